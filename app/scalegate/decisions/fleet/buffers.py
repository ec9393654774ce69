"""The Buffer, Counter and List policies: Agones's arithmetic, in integers and without its loops."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import ClassVar, Literal

from pydantic import StrictStr

from scalegate.decisions.fleet.fleets import Fill, Fleet, Tally, Totals
from scalegate.decisions.fleet.models import Int64, Model, Replicas
from scalegate.decisions.fleet.outcomes import NoRecommendation, Recommendation
from scalegate.decisions.text import quoted


class Buffer(Model):
    buffer_size: Int64 | StrictStr = 0
    min_replicas: Replicas = 0
    max_replicas: Replicas

    def recommend(self, fleet: Fleet) -> Recommendation:
        allocated = fleet.status.allocated_replicas
        wanted = allocated + _spare(self.buffer_size, allocated)
        limited = not self.min_replicas <= wanted <= self.max_replicas
        return Recommendation(min(max(wanted, self.min_replicas), self.max_replicas), limited)


class Counter(Model):
    group: ClassVar[Literal["counters", "lists"]] = "counters"

    key: str
    buffer_size: Int64 | StrictStr
    min_capacity: Int64 = 0
    max_capacity: Int64

    @property
    def tally(self) -> Tally:
        return self.group, self.key

    def recommend(self, fleet: Fleet) -> Recommendation:
        totals = self._totals(fleet)
        buffer = _spare(self.buffer_size, totals.allocated_count)
        if isinstance(self.buffer_size, str) and totals.allocated_count <= 0 and self._one_is_enough(fleet):
            return Recommendation(1, True)
        free = totals.capacity - totals.count
        if totals.capacity < self.min_capacity:
            return self._reach_minimum(fleet, totals)
        if free > buffer:
            return self._shed_surplus(fleet, totals, buffer)
        if totals.capacity > self.max_capacity:
            return self._fit_maximum(fleet, totals)
        if free < buffer:
            return self._grow(fleet, totals, buffer - free)
        return Recommendation(fleet.status.replicas, False)

    def _one_is_enough(self, fleet: Fleet) -> bool:
        return self.min_capacity <= 0 or self._new_server(fleet).capacity >= self.min_capacity

    def _reach_minimum(self, fleet: Fleet, totals: Totals) -> Recommendation:
        each = self._new_server(fleet).capacity
        if each <= 0:
            raise NoRecommendation("zero-template-capacity", f"the Fleet's template gives {self} no capacity")
        return Recommendation(
            fleet.status.replicas + ceil_div(self.min_capacity - totals.capacity, each), True
        )

    def _grow(self, fleet: Fleet, totals: Totals, shortfall: int) -> Recommendation:
        used, each = self._new_server(fleet)
        if each <= max(used, 0):
            raise NoRecommendation("no-room-per-replica", f"{self} is already full in the Fleet's template")
        needed, allowed = ceil_div(shortfall, each - used), (self.max_capacity - totals.capacity) // each
        return Recommendation(fleet.status.replicas + min(needed, allowed), needed > allowed)

    def _fit_maximum(self, fleet: Fleet, totals: Totals) -> Recommendation:
        replicas, capacity = fleet.status.replicas, totals.capacity
        for fill in self._removable(fleet):
            replicas -= 1
            capacity -= fill.capacity if fill else 0
            if capacity <= self.max_capacity:
                break
        return Recommendation(max(replicas, 1), True)

    def _shed_surplus(self, fleet: Fleet, totals: Totals, buffer: int) -> Recommendation:
        replicas, capacity, free = fleet.status.replicas, totals.capacity, totals.capacity - totals.count
        if capacity == self.min_capacity:
            return Recommendation(replicas, True)
        for fill in self._removable(fleet):
            replicas -= 1
            if fill is None:
                continue
            capacity -= fill.capacity
            free -= fill.capacity - fill.used
            if free < buffer or capacity < self.min_capacity:
                return Recommendation(replicas + 1, free >= buffer)
            if free == buffer or capacity == self.min_capacity:
                return Recommendation(replicas, free != buffer)
        return Recommendation(max(replicas, 1), False)

    def _totals(self, fleet: Fleet) -> Totals:
        if fleet.template is not None and self.tally not in fleet.template:
            raise NoRecommendation("key-not-in-template", f"the Fleet's template has no {self}")
        totals = fleet.status.totals(self.tally)
        if totals is None:
            raise NoRecommendation("key-not-in-status", f"the Fleet's status has no {self}")
        return totals

    def _new_server(self, fleet: Fleet) -> Fill:
        if fleet.template is None:
            raise NoRecommendation(
                "fleet-unknown", f"{self} needs the Fleet's template, which cannot be seen"
            )
        return fleet.template[self.tally]

    def _removable(self, fleet: Fleet) -> Iterable[Fill | None]:
        if fleet.removable is None:
            raise NoRecommendation("fleet-unknown", f"{self} needs the game servers, which cannot be seen")
        return fleet.removable(self.tally)

    def __str__(self) -> str:
        return f"{type(self).__name__} {quoted(self.key)}"


class List(Counter):
    group = "lists"


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def _spare(size: int | str, in_use: int) -> int:
    """A percentage is a share of the resulting whole, not of what is in use."""
    return size if isinstance(size, int) else ceil_div(in_use * 100, 100 - _percent(size)) - in_use


@lru_cache(maxsize=256)
def _percent(size: str) -> int:
    """As lenient as Agones is at run time. Admission holds the size to 1% through 99%."""
    digits = size.replace("%", "")
    if not re.fullmatch(r"[+-]?[0-9]{1,18}", digits) or int(digits) == 100:
        raise NoRecommendation("bad-buffer-size", f"bufferSize {quoted(size)} must be a number, or 1% to 99%")
    return int(digits)

"""The pods of one budget, indexed so that a decision reads only the unavailable ones."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from sys import intern
from typing import NamedTuple

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.records import Pod, Zone, split_name
from scalegate.decisions.eviction.timers import Timers

MAX_REPLICAS = 150_000
"""The most pods that Kubernetes supports in a cluster. A larger zone is not indexed, and refuses."""

EVERYWHERE = ""
"""The scope of a pod without a zone or partition, which counts against them all."""


class Seat(NamedTuple):
    """Where a pod's name counts, whether or not the pod exists."""

    zone: str
    scope: str
    """Its partition, or in zone mode its zone."""


_NO_SEAT = Seat("", EVERYWHERE)


class Group:
    def __init__(self, budget: Budget, pods: Mapping[str, Pod], timers: Timers) -> None:
        self.budget, self.timers, self._pods = budget, timers, pods
        self.zones: dict[str, Zone] = {}
        self.seats: dict[str, Seat] = {}
        self.scopes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """For each zone, how many seats it has in each scope."""
        self._unavailable: dict[str, dict[str, None]] = {}
        self._recoveries: list[tuple[float, str]] = []

    def unavailable(self, now: float) -> Mapping[str, Mapping[str, None]]:
        """For each scope, the names of the pods that count against it, longest first."""
        self._recover(now)
        return self._unavailable

    def member(self, name: str) -> Pod | None:
        """The pod that fills a seat, or None if the seat's pod is missing."""
        pod, seat = self._pods.get(name), self.seats[name]
        fills = pod and self.budget.selects(pod.labels) and (not seat.zone or pod.owner == seat.zone)
        return pod if fills else None

    def available_from(self, pod: Pod) -> float:
        """When a pod stops counting against its own zone."""
        if pod.terminating or not pod.ready:
            return math.inf
        return max(self.timers.claim_ends(pod), self.timers.settles(pod))

    def scope_of(self, name: str, zone: str) -> str:
        if (seat := self.seats.get(name)) and seat.zone == zone:
            return seat.scope
        return intern(self.budget.partition(name) or EVERYWHERE) if self.budget.regex else zone

    def put_zone(self, name: str, zone: Zone | None, now: float) -> None:
        old = self.zones.get(name)
        if zone and self.budget.selects(zone.labels):
            self.zones[name] = zone
        else:
            self.zones.pop(name, None)
            zone = None
        before, after = _ordinals(old), _ordinals(zone)
        for ordinal in chain(_without(before, after), _without(after, before)):
            self.refresh(f"{name}-{ordinal}", now)
        if (old is None) != (zone is None):
            for pod in self._pods.values():
                if pod.owner == name:
                    self.refresh(pod.name, now)

    def refresh(self, name: str, now: float) -> None:
        """Bring one name up to date, after its pod or its zone has changed."""
        self._place(name, now)
        self._recover(now)

    def _recover(self, now: float) -> None:
        while self._recoveries and self._recoveries[0][0] <= now:
            self._place(heapq.heappop(self._recoveries)[1], now, scheduled=True)

    def _place(self, name: str, now: float, *, scheduled: bool = False) -> None:
        seat, until = self._standing(name, now)
        if (old := self.seats.get(name)) != seat:
            if old:
                self._mark(name, old, unavailable=False)
                self._count(old, -1)
                del self.seats[name]
            if seat:
                self.seats[name] = seat
                self._count(seat, 1)
        if seat:
            self._mark(name, seat, unavailable=until > now)
            if now < until < math.inf and not scheduled:
                heapq.heappush(self._recoveries, (until, name))

    def _standing(self, name: str, now: float) -> tuple[Seat | None, float]:
        """A name's seat, and until when it counts as unavailable there."""
        pod = self._pods.get(name)
        if pod and self.budget.selects(pod.labels):
            until = self.available_from(pod)
            if pod.owner is not None and pod.owner in self.zones:
                delayed = pod.ready_changed + self.budget.delay if self.budget.delay else 0
                return Seat(pod.owner, self.scope_of(name, pod.owner)), max(until, delayed)
            if until > now:
                return _NO_SEAT, until
        zone, ordinal = split_name(name)
        if ordinal in _ordinals(self.zones.get(zone)) and name == f"{zone}-{ordinal}":
            return Seat(intern(zone), self.scope_of(name, zone)), math.inf
        return None, 0

    def _mark(self, name: str, seat: Seat, *, unavailable: bool) -> None:
        if unavailable:
            self._unavailable.setdefault(seat.scope, {})[name] = None
        elif name in (names := self._unavailable.get(seat.scope, {})):
            del names[name]
            if not names:
                del self._unavailable[seat.scope]

    def _count(self, seat: Seat, change: int) -> None:
        scopes = self.scopes[seat.zone]
        scopes[seat.scope] += change
        if not scopes[seat.scope]:
            del scopes[seat.scope]


def _ordinals(zone: Zone | None) -> range:
    return zone.expected if zone and len(zone.expected) <= MAX_REPLICAS else range(0)


def _without(these: range, those: range) -> Iterable[int]:
    below = range(these.start, min(these.stop, those.start))
    return chain(below, range(max(these.start, those.stop), these.stop))

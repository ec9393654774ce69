"""A HorizontalPodAutoscaler's `behavior`: how fast the size may follow what is wanted."""

from functools import cached_property
from typing import Literal

from pydantic import Field

from scalegate.decisions.fleet.buffers import ceil_div
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.history import Change, History, Level, Trail, extend, observe, recent
from scalegate.decisions.fleet.models import Model
from scalegate.decisions.fleet.outcomes import Limit


class Rate(Model):
    type: Literal["Pods", "Percent"]
    value: int = Field(ge=1)
    period_seconds: int = Field(ge=1, le=1800)

    def reach(self, size: int, changes: tuple[Change, ...], now: int, sign: int) -> int:
        """How far up (sign 1) or down (-1) the size may go, counting from its size a period ago."""
        since = now - self.period_seconds
        start = size - sum(after - before for at, before, after in changes if at > since)
        # At least one, because a percentage of zero would never wake an idle Fleet.
        step = self.value if self.type == "Pods" else max(ceil_div(start * self.value, 100), 1)
        return start + sign * step


class Rules(Model):
    """For one direction."""

    window: int = Field(0, ge=0, le=3600, validation_alias="stabilizationWindowSeconds")
    select_policy: Literal["Max", "Min", "Disabled"] = "Max"
    policies: tuple[Rate, ...] = Field((), max_length=8)

    def pace(self, size: int, target: int, changes: tuple[Change, ...], now: int) -> int:
        """As much of the way from `size` to `target` as the rates allow."""
        if self.select_policy == "Disabled" or target == size:
            return size
        if not self.policies:
            return target
        sign = 1 if target > size else -1
        select = max if self.select_policy == "Max" else min
        room = select(sign * (rate.reach(size, changes, now, sign) - size) for rate in self.policies)
        return size + sign * min(max(room, 0), abs(target - size))


class Behavior(Model):
    scale_up: Rules = Field(default_factory=Rules)
    scale_down: Rules = Field(default_factory=Rules)

    @cached_property
    def longest_period(self) -> int:
        rates = self.scale_up.policies + self.scale_down.policies
        return max((rate.period_seconds for rate in rates), default=0)

    @cached_property
    def needs_history(self) -> bool:
        return bool(self.longest_period or self.scale_up.window or self.scale_down.window)

    def recall(self, past: History | None, fleet: Fleet, now: int) -> Trail:
        """Where the history does not account for the present size, that size counts as wanted until now."""
        size, down = fleet.size, self.scale_down.window
        if past is None or past.expired(now):
            past = History(now, size, size)
        peaks, troughs, changes = past.trail
        if peaks and (fleet.spec_replicas or 0) > max(past.current, past.desired):
            # Someone scaled it up by hand, or we did and could not record it.
            peaks = observe(peaks, size, now, down, 1)
        return Trail(
            (peaks or (Level(size),)) if down else (),
            (troughs or (Level(size),)) if self.scale_up.window else (),
            recent(changes, size, now, self.longest_period),
        )

    def note_wanted(self, trail: Trail, wanted: int, now: int) -> Trail:
        peaks = observe(trail.peaks, wanted, now, self.scale_down.window, 1)
        return Trail(peaks, observe(trail.troughs, wanted, now, self.scale_up.window, -1), trail.changes)

    def damp(self, trail: Trail, size: int, wanted: int, now: int) -> tuple[int, Limit]:
        """The window comes first and the rates second, as in a HorizontalPodAutoscaler."""
        if wanted > size:
            stable = max(trail.troughs[0].replicas, size) if trail.troughs else wanted
            paced = self.scale_up.pace(size, stable, trail.changes, now)
            return (
                paced,
                "scale-up-rate" if paced != stable else "scale-up-window" if stable != wanted else "",
            )
        stable = min(trail.peaks[0].replicas, size) if trail.peaks else wanted
        paced = self.scale_down.pace(size, stable, trail.changes, now)
        return (
            paced,
            "scale-down-rate" if paced != stable else "scale-down-window" if stable != wanted else "",
        )

    def note_answer(self, trail: Trail, size: int, replicas: int, now: int) -> Trail:
        if replicas == size or not self.longest_period:
            return trail
        return trail._replace(changes=extend(trail.changes, Change(now, size, replicas)))

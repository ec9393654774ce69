"""A HorizontalPodAutoscaler's `behavior`: how fast the size may follow what is wanted."""

from functools import cached_property
from typing import Literal

from pydantic import Field

from scalegate.decisions.fleet.buffers import ceil_div
from scalegate.decisions.fleet.history import Change
from scalegate.decisions.fleet.models import Model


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

    stabilization_window_seconds: int = Field(0, ge=0, le=3600)
    select_policy: Literal["Max", "Min", "Disabled"] = "Max"
    policies: tuple[Rate, ...] = Field((), max_length=8)

    def pace(self, size: int, target: int, changes: tuple[Change, ...], now: int) -> int:
        """As much of the way from `size` to `target` as the rates allow."""
        if self.select_policy == "Disabled":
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
        windows = (rules.stabilization_window_seconds for rules in (self.scale_up, self.scale_down))
        return bool(self.longest_period or any(windows))

"""When a Schedule is active."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple, Self, TypeVar

from scalegate.decisions.kube.cron import Cron, Every
from scalegate.decisions.specs.agones.policies import Schedule

LEAD = timedelta(seconds=90)
"""Agones opens each window this long before its cron fires."""

FOREVER = timedelta(days=290 * 365)
"""What Agones takes an omitted duration to be."""

T = TypeVar("T")


class Window(NamedTuple):
    """None stands for "since always" and "for ever"."""

    opens: datetime | None
    closes: datetime | None


@dataclass(eq=False)
class Timetable:
    """A Schedule's `between` and `activePeriod`."""

    start: datetime | None
    end: datetime | None
    cron: Cron | Every | None
    zone: tzinfo
    duration: timedelta
    _last_search: tuple[datetime, datetime | None] | None = field(default=None, init=False, repr=False)
    """A moment and the first firing after it, which is also the answer for every moment in between."""

    @classmethod
    def of(cls, schedule: Schedule) -> Self:
        """For a Schedule without faults."""
        between, period = schedule.between, schedule.active_period
        start, end = map(_parsed, between.moments.values()) if between else (None, None)
        if period is None or period.cron is None:
            return cls(start, end, None, UTC, FOREVER)
        nanoseconds = _parsed(period.nanoseconds)
        duration = FOREVER if nanoseconds is None else timedelta(microseconds=nanoseconds // 1000)
        return cls(start, end, _parsed(period.cron), _parsed(period.zone) or UTC, duration)

    def active(self, now: datetime) -> bool:
        if (self.start and now < self.start) or (self.end and now > self.end):
            return False
        if self.cron is None:
            return True
        if isinstance(self.cron, Every):
            return self.cron.interval < self.duration + LEAD
        firing = self._first_firing(self.cron, now.astimezone(UTC) - self.duration)
        return firing is not None and firing - LEAD < now

    def windows(self, now: datetime) -> Iterator[Window]:
        """The windows that have not closed yet, one for each firing, in order. There may be no last one."""
        since = max(now, self.start or now)
        if since.year >= datetime.max.year - 300 or (self.end and self.end < since):  # noqa: DTZ901
            return
        if not isinstance(self.cron, Cron) or self.duration == FOREVER:
            if self.active(since):
                yield Window(self.start, self.end)
            return
        firing: datetime | None = since.astimezone(UTC) - self.duration
        while firing and self.duration > -LEAD and (firing := self.cron.next_after(firing, self.zone)):
            opens, closes = firing - LEAD, firing + self.duration
            if self.end and opens >= self.end:
                return
            yield Window(max(opens, self.start or opens), min(closes, self.end or closes))

    def _first_firing(self, cron: Cron, after: datetime) -> datetime | None:
        if self._last_search:
            since, firing = self._last_search
            if since <= after and (firing is None or after < firing):
                return firing
        firing = cron.next_after(after, self.zone)
        self._last_search = after, firing
        return firing


def _parsed(value: T | ValueError) -> T:
    if isinstance(value, ValueError):
        raise value
    return value

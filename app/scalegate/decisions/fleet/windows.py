"""When a Schedule is active."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple, Self, TypeVar
from zoneinfo import ZoneInfo

from scalegate.decisions.kube.cron import Cron, Every, parse_cron
from scalegate.decisions.kube.durations import parse_duration
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.timestamps import parse_time
from scalegate.decisions.text import quoted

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
    def parse(cls, schedule: Json) -> Self:
        """Raises ValueError with a message that starts with the field at fault."""
        start, end = (_read(schedule, "between", edge, parse_time) for edge in ("start", "end"))
        cron = _read(schedule, "activePeriod", "startCron", parse_cron)
        if cron is None:
            return cls(start, end, None, UTC, FOREVER)
        zone = _read(schedule, "activePeriod", "timezone", parse_zone) or UTC
        nanoseconds = _read(schedule, "activePeriod", "duration", parse_duration)
        duration = FOREVER if nanoseconds is None else timedelta(microseconds=nanoseconds // 1000)
        return cls(start, end, cron, zone, duration)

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


def parse_zone(name: str) -> tzinfo:
    """An IANA time zone. `Local` is UTC, as it is in Agones's container. Raises ValueError."""
    if name in ("", "Local"):
        return UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError, RecursionError):
        raise ValueError(f"{quoted(name)} is not a time zone; use an IANA name like Europe/Paris") from None


def _read(schedule: Json, block: str, name: str, parse: Callable[[str], T]) -> T | None:
    text = dig(schedule, block, name)
    try:
        return None if text in (None, "") else parse(str(text))
    except ValueError as error:
        raise ValueError(f"{block}.{name}: {error}") from None

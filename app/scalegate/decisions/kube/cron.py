"""Cron expressions, in the dialect that Agones reads (robfig/cron's standard parser).

The cron libraries for Python differ from it in grammar and around clock changes. Here a local time that is
skipped does not fire, and one that occurs twice fires twice.
"""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from typing import NamedTuple

from scalegate.decisions.kube.durations import parse_duration
from scalegate.decisions.text import quoted

DAY = timedelta(days=1)
LONGEST_WAIT_YEARS = 8  # from one 29 February to the next, across 2100

SHORTHANDS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


@dataclass(frozen=True)
class Every:
    """`@every D`. It fires D after whenever it is asked, so it has no fixed firings."""

    interval: timedelta


@dataclass(frozen=True)
class Cron:
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]
    months: tuple[int, ...]
    weekdays: tuple[int, ...]
    either_day: bool
    """Both day fields are restricted, so a date needs to match only one of them."""

    @cached_property
    def ever_fires(self) -> bool:
        lengths = (calendar.monthrange(2000, month)[1] for month in self.months)  # a leap year
        by_day, by_weekday = bool(self.days) and self.days[0] <= max(lengths, default=0), bool(self.weekdays)
        some_day = (by_day or by_weekday) if self.either_day else (by_day and by_weekday)
        return some_day and all((self.minutes, self.hours, self.months))

    def next_after(self, moment: datetime, zone: tzinfo) -> datetime | None:
        """The first firing later than `moment`, in UTC, or None if there will be none."""
        # If the clocks are about to go back, wall times that have already passed will come again.
        offset = min((moment + ahead).astimezone(zone).utcoffset() or timedelta() for ahead in (0 * DAY, DAY))
        repeats: list[datetime] = []
        for wall in self._wall_times(moment.astimezone(UTC) + offset, zone):
            first, second = wall.astimezone(UTC), wall.replace(fold=1).astimezone(UTC)
            if first > second:  # how zoneinfo reports a time that is skipped
                continue
            if first > moment:
                return min([first, *repeats])
            if second > moment:
                repeats.append(second)
        return min(repeats, default=None)

    def _wall_times(self, start: datetime, zone: tzinfo) -> Iterator[datetime]:
        """The matching times in `zone`, from the one whose clock reads like `start`."""
        if not self.ever_fires:
            return
        for day in self._dates(start.date()):
            earliest = (start.hour, start.minute) if day == start.date() else (0, 0)
            for hour in self.hours:
                for minute in self.minutes if hour >= earliest[0] else ():
                    if (hour, minute) >= earliest:
                        yield datetime(day.year, day.month, day.day, hour, minute, tzinfo=zone)

    def _dates(self, start: date) -> Iterator[date]:
        for year in range(start.year, min(start.year + LONGEST_WAIT_YEARS + 1, date.max.year)):
            for month in self.months:
                if (year, month) < (start.year, start.month):
                    continue
                monday_based, length = calendar.monthrange(year, month)
                for day in range(start.day if (year, month) == (start.year, start.month) else 1, length + 1):
                    by_day, by_weekday = day in self.days, (monday_based + day) % 7 in self.weekdays
                    if (by_day or by_weekday) if self.either_day else (by_day and by_weekday):
                        yield date(year, month, day)


class _Field(NamedTuple):
    name: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    def parse(self, text: str) -> tuple[tuple[int, ...], bool]:
        """The values that the field lists, and whether it leaves them unrestricted."""
        values: set[int] = set()
        unrestricted = False
        for item in dict.fromkeys(filter(None, text.split(","))):
            span, slash, stride = item.partition("/")
            step = _number(stride) if slash else 1
            if not step:
                raise ValueError(f"the step in {self.name} {quoted(item)} must be a number above 0")
            first, dash, last = span.partition("-")
            if first in ("*", "?"):
                low, high = self.low, self.high
                unrestricted |= step == 1
            else:
                low = self._value(first)
                high = self._value(last) if dash else self.high if slash else low
            if low > high:
                raise ValueError(f"{self.name} range {quoted(span)} runs backwards; write it as two ranges")
            values.update(range(low, high + 1, step))
        return tuple(sorted(values)), unrestricted

    def _value(self, text: str) -> int:
        value = self.low + self.names.index(text.lower()) if text.lower() in self.names else _number(text)
        if value is None or not self.low <= value <= self.high:
            names = f" or {self.names[0]} to {self.names[-1]}" if self.names else ""
            raise ValueError(f"{self.name} {quoted(text)} must be {self.low} to {self.high}{names}")
        return value


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of month", 1, 31),
    _Field("month", 1, 12, _MONTHS),
    _Field("weekday", 0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)


def _number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"\+?[0-9]{1,18}", text) else None


def parse_cron(text: str) -> Cron | Every:
    """Raises ValueError with a message that names the field at fault."""
    if "TZ" in text:
        raise ValueError("a time zone does not belong in the cron expression; set timezone instead")
    if text.startswith("@every "):
        seconds = parse_duration(text.removeprefix("@every ")) // 10**9
        return Every(timedelta(seconds=max(seconds, 1)))
    if text.startswith("@") and text not in SHORTHANDS:
        raise ValueError(f"{quoted(text)} is not one of {', '.join(SHORTHANDS)}")
    parts = SHORTHANDS.get(text, text).split()
    if len(parts) != len(_FIELDS):
        raise ValueError(f"it needs 5 fields (minute, hour, day of month, month, weekday), not {len(parts)}")
    (minutes, _), (hours, _), (days, any_day), (months, _), (weekdays, any_weekday) = (
        field.parse(part) for field, part in zip(_FIELDS, parts, strict=True)
    )
    return Cron(minutes, hours, days, months, weekdays, either_day=not (any_day or any_weekday))

"""Reading a trace's times and numbers.

A column is read in one way from top to bottom. Where two ways fit and disagree (03/04/2026, or 1,234),
the user is asked to choose.
"""

import contextlib
import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import TypeVar
from zoneinfo import ZoneInfo

from scalegate.decisions.fleet.outcomes import MAX_REPLICAS
from scalegate.decisions.text import quoted
from scalegate.traces.table import BadLine, Cell

LAST_TIME = datetime(2200, 1, 1, tzinfo=UTC).timestamp()
GAPS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "undefined"})
DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y", "%d.%m.%y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
CLOCKS = (" %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ", %H:%M:%S", ", %I:%M:%S %p", "")
CHANGING_ZONES = (
    *("Europe/London", "Europe/Berlin", "Europe/Athens", "America/New_York", "America/Santiago"),
    *("Australia/Sydney", "Pacific/Auckland", "Africa/Cairo", "Asia/Jerusalem", "Asia/Beirut"),
)
"""One zone for each date and local hour at which clocks commonly go back."""

T = TypeVar("T")


def read_times(cells: list[Cell], zone: tzinfo | None, time_format: str | None) -> list[float]:
    """In seconds since the epoch."""
    if not time_format and re.fullmatch(r"\d+(\.\d*)?([eE]\+?\d+)?", cells[0].text):
        times = _epoch_times(cells)
    else:
        written: list[Callable[[str], datetime]] = [partial(_by_date, date) for date in DATES]
        ways: list[Callable[[str], datetime]] = (
            [partial(_by_format, time_format)] if time_format else [_by_iso, *written]
        )
        hint = "--time-format, such as '%d/%m/%Y %H:%M'"
        times = _instants(cells, _one_reading(cells, ways, f"a time; try {hint}", hint), zone)
    for cell, time in zip(cells, times, strict=True):
        if not 0 <= time < LAST_TIME:
            raise BadLine(cell.line, f"{quoted(cell.text)} is not between 1970 and 2200")
    return times


def read_demands(cells: list[Cell], decimal_mark: str | None) -> list[int | None]:
    """None for a gap."""
    ways = [_numbers(mark, other) for mark, other in ((".", ","), (",", ".")) if decimal_mark in (None, mark)]
    expected = f"a number from 0 to {MAX_REPLICAS}, with no unit (in Grafana, turn off Formatted data)"
    return _one_reading(cells, ways, expected, "--decimal-mark")


def _one_reading(
    cells: list[Cell], ways: Sequence[Callable[[str], T]], expected: str, option: str
) -> list[T]:
    readings: list[list[T]] = [[] for _ in ways]
    for way, reading in zip(ways, readings, strict=True):
        with contextlib.suppress(ValueError, re.error):
            reading.extend(way(cell.text) for cell in cells)
        if way is _by_iso and len(reading) == len(cells):
            return reading
    whole = [reading for reading in readings if len(reading) == len(cells)]
    if not whole:
        line, text = cells[max(map(len, readings))]
        raise BadLine(line, f"{quoted(text)} is not {expected}")
    for (line, text), first, *others in zip(cells, *whole, strict=True):
        if any(other != first for other in others):
            raise BadLine(line, f"{quoted(text)} can be read in two ways; choose with {option}")
    return whole[0]


def _epoch_times(cells: list[Cell]) -> list[float]:
    """Seconds, or the milli-, micro- or nanoseconds that their size shows them to be."""
    numbers = _one_reading(cells, [float], "a number, like the times above it", "")
    if 40_000 < min(numbers) <= max(numbers) < 80_000:
        fix = "give the column a date and time format, and save again"
        raise BadLine(cells[0].line, f"{quoted(cells[0].text)} looks like a spreadsheet's day number; {fix}")
    unit = next((unit for unit in (1, 1e3, 1e6) if numbers[0] / unit < LAST_TIME), 1e9)
    return [number / unit for number in numbers]


def _by_iso(text: str) -> datetime:
    return datetime.fromisoformat(text.replace(" UTC", "Z"))


def _by_format(form: str, text: str) -> datetime:
    return datetime.strptime(text, form)  # noqa: DTZ007 - `_instants` adds the zone


def _by_date(date: str, text: str) -> datetime:
    """The clock may vary within a column: a spreadsheet leaves it out at midnight."""
    for clock in CLOCKS:
        with contextlib.suppress(ValueError):
            return _by_format(date + clock, text)
    raise ValueError(text)


def _instants(cells: list[Cell], moments: list[datetime], zone: tzinfo | None) -> list[float]:
    """From the oldest row on, a local time that repeats or steps back is after the clocks went back."""
    order = -1 if moments[0].replace(tzinfo=None) > moments[-1].replace(tzinfo=None) else 1
    times: list[float] = []
    seen: dict[datetime, int] = {}
    latest = None
    for cell, moment in zip(cells[::order], moments[::order], strict=True):
        if moment.tzinfo:
            times.append(moment.timestamp())
            continue
        latest = max(latest or moment, moment)
        again = moment in seen or 0 < (latest - moment).total_seconds() < 3600
        if again and not zone and any(_comes_twice(moment, ZoneInfo(name)) for name in CHANGING_ZONES):
            fault = f"is also on line {seen[moment]}" if moment in seen else "is out of order"
            fix = "the clocks seem to go back, so name the zone with --timezone, such as Europe/Berlin"
            raise BadLine(cell.line, f"{quoted(cell.text)} {fault}; {fix}")
        second = again and zone is not None and _comes_twice(moment, zone)
        times.append(moment.replace(tzinfo=zone or UTC, fold=second).timestamp())
        seen[moment] = cell.line
    return times[::order]


def _comes_twice(moment: datetime, zone: tzinfo) -> bool:
    return moment.replace(tzinfo=zone).timestamp() < moment.replace(tzinfo=zone, fold=1).timestamp()


def _numbers(mark: str, thousands: str) -> Callable[[str], int | None]:
    grouped, fraction = rf"[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+", rf"([{mark}]\d*)?"
    shape = re.compile(rf"\+?({grouped}{fraction}|\d*{fraction}([eE][+-]?\d\d?)?)")
    plain = str.maketrans(mark, ".", thousands + " '")

    def read(text: str) -> int | None:
        if text.lower() in GAPS:
            return None
        if not shape.fullmatch(text) or (number := float(text.translate(plain))) > MAX_REPLICAS:
            raise ValueError(text)
        return math.ceil(number)

    return read

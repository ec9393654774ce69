"""What one Headroom policy remembers of one Fleet, and how that is stored.

Amounts are in servers, or in the units of a Counter or List. headroom.py says how each is used.
"""

import base64
import binascii
import math
import struct
import zlib
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, Self

from scalegate.decisions.kube.objects import Json

VERSION = 3
HOUR, DAY = 3600, 86400
USUAL_INTERVAL = 30
SLOTS = 96
"""Quarters of an hour, in UTC."""
_SLOT = struct.Struct("<f")
NO_DAYS = bytes(SLOTS * _SLOT.size)
STEEPNESS = 4.5
"""The logarithm of the gain, once the whole allowance is blamed."""


class Recent(NamedTuple):
    """What changes at every sync."""

    at: float
    used: float
    interval: float = USUAL_INTERVAL
    age: float = 0
    peak: float = 0
    """The most that was used at two syncs in a row. It fades over a week."""
    margin: float = 0
    mean_standing: float = 0
    """What the usual errors have called for over about a day, before the gain."""
    quick: float = 0
    slow: float = 0
    """The sums of the latest changes, over a moment and over about a lead time."""
    jump: float = 0
    """By how much the last change exceeded the forecast and its usual error."""
    surge: float = 0
    hidden: float = 0
    """1 if nothing was free."""


class Record(NamedTuple):
    """How full the Fleet has been."""

    seconds_seen: float = 0
    seconds_full: float = 0
    """Both mostly of the last week."""
    pending: float = 0
    """Seconds of the shortage that is not over yet. It may still turn out to be an outage."""
    awaited: float = 0
    """How much has to have started for that shortage to be over. 0 once it has."""
    longest: float = 0
    second_longest: float = 0
    blamed: float = 0
    """Seconds of two earlier shortages, which are forgiven, and of all the others."""


class Learned(NamedTuple):
    """What changes when a round closes."""

    rounds: float = 0
    error_lately: float = 0
    error_usually: float = 0
    """Over the square root of what is used, as the scatter of independent players is."""
    worst_in_slot: float = 0
    replacing: float = 0
    """As a share of what is used."""


class Trend(NamedTuple):
    """A least-squares fit of a round's rise to the quick and the slow sum of the changes before it."""

    quick: float = 0
    slow: float = 0
    """Their weights: positive where a rise tends to go on, and negative where it falls back."""
    quick_squared: float = 0
    quick_times_slow: float = 0
    slow_squared: float = 0
    quick_times_rise: float = 0
    slow_times_rise: float = 0

    @classmethod
    def solved(cls, *averages: float) -> Self:
        """A little is added to the squares, so that flat demand and a straight ramp have a solution too."""
        quick_squared, both, slow_squared, by_quick, by_slow = averages
        quick_squared, slow_squared = 1.001 * quick_squared + 0.001, 1.001 * slow_squared + 0.001
        determinant = max(quick_squared * slow_squared - both * both, 1e-6)
        quick = (by_quick * slow_squared - by_slow * both) / determinant
        slow = (by_slow * quick_squared - by_quick * both) / determinant
        return cls(within(quick, 10), within(slow, 10), *averages)

    def forecast(self, sums: "Recent | Round") -> float:
        return self.quick * sums.quick + self.slow * sums.slow

    def moved(self, quick: float, slow: float, rise: float, variance: float, share: float) -> Self:
        products = quick * quick, quick * slow, slow * slow, quick * rise, slow * rise
        pairs = zip(self[2:], products, strict=True)
        return self.solved(*[old + share * (new / variance - old) for old, new in pairs])


class Round(NamedTuple):
    """The lead time that is under way: how it began, and what has happened since."""

    opened: float
    quick: float = 0
    slow: float = 0
    rise: float = 0
    least_size: float = 1e30
    """All of that should have started by its end."""


class State(NamedTuple):
    recent: Recent
    record: Record
    learned: Learned
    trend: Trend
    round: Round
    time_of_day: bytes
    """For each slot, the worst error that it brings on an average day."""

    @classmethod
    def read(cls, stored: Any) -> Self | None:
        """None for what is damaged or of an unknown version, which then counts as a cold start."""
        try:
            data = binascii.a2b_base64(stored["data"])
            if stored["checksum"] != zlib.crc32(data):
                return None
            packed, time_of_day = data[: -len(NO_DAYS)], data[-len(NO_DAYS) :]
            numbers = {VERSION: _NUMBERS.unpack, 2: _from_version_2}[stored["version"]](packed)
        except (KeyError, TypeError, ValueError, OverflowError, struct.error):
            return None
        recent, record, learned, trend, current = (kind(*numbers[place]) for kind, place in _PLACES)
        least = min(recent.age, *record, *learned, trend.quick_squared, trend.slow_squared)
        sound = math.hypot(*numbers) < 1e60 and recent.interval > 0 and least >= 0
        return cls(recent, record, learned, trend, current, time_of_day) if sound else None

    def as_json(self) -> Json:
        """Packed, since it is read at every sync. As a merge patch it replaces a stored state whole."""
        data = _NUMBERS.pack(*chain(*self[:-1])) + self.time_of_day
        return {"version": VERSION, "data": base64.b64encode(data).decode(), "checksum": zlib.crc32(data)}


_KINDS: tuple[Any, ...] = Recent, Record, Learned, Trend, Round
_ENDS = list(accumulate((len(kind._fields) for kind in _KINDS), initial=0))
_PLACES = [(kind, slice(*ends)) for kind, ends in zip(_KINDS, pairwise(_ENDS), strict=True)]
_NUMBERS = struct.Struct(f"<{_ENDS[-1]}d")


def _from_version_2(packed: bytes) -> tuple[float, ...]:
    """Enough of its shortages stay blamed to give about the same gain, unless a long one wound that up."""
    old = struct.unpack("<33d", packed)
    at, used, _, _, interval, age, _, _, _, margin = old[:10]
    seen, full, blamed, _, log_gain = old[11:16]
    rounds, lately, usually, worst, replacing = old[16:21]
    standing = margin / math.exp(max(log_gain, 0))
    if full > HOUR / 2:
        log_gain, margin = 0, standing
    return (
        *Recent(at, used, interval, age, used, margin, standing),
        # It had steered to spend about its whole allowance.
        *Record(seen, full, blamed=blamed * max(log_gain, 0) / STEEPNESS),
        *Learned(rounds, lately, usually / math.sqrt(used + 1), worst, replacing),
        # Its slow sum reached back 2.5 times as far.
        *Trend.solved(0, 0, old[25] / 2.5**2, 0, old[27] / 2.5),
        *Round(at),
    )


def within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def slot(time: float) -> int:
    return int(time % DAY * SLOTS / DAY) % SLOTS


def error_at(time_of_day: bytes, time: float) -> float:
    error: float = _SLOT.unpack_from(time_of_day, slot(time) * _SLOT.size)[0]
    return error if 0 < error < 1e30 else 0


def with_error_at(time_of_day: bytes, time: float, error: float) -> bytes:
    at = slot(time) * _SLOT.size
    return time_of_day[:at] + _SLOT.pack(min(error, 1e30)) + time_of_day[at + _SLOT.size :]

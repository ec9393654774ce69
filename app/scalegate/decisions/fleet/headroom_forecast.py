"""What Headroom expects of demand over the next lead time, and how wrong it has been.

The lead time is the start-up time plus the sync interval: how long it takes to answer a rise with Ready
servers. Time is cut into rounds of about that length. A round opens with a forecast of how far demand will
rise within it, and closes by learning from what happened. So nothing here counts syncs.
"""

import math
import struct
from typing import NamedTuple, Self

HOUR, DAY = 3600, 86400
SLOTS = 96
"""Quarters of an hour, in UTC."""
_SLOT = struct.Struct("<f")
NO_DAYS = bytes(SLOTS * _SLOT.size)
NEW_DAY = 1 / 7
"""How much today counts in its slot's average. It remembers about a week."""
OUTLIER = 10
"""What is remembered for days counts as at most this many times the usual. What recurs soon grows."""
RIDGE = 0.001
"""Keeps the weights at zero while demand is flat."""


def rate(seconds: float, memory: float) -> float:
    """How far an average that forgets over `memory` seconds moves towards a value that lasted `seconds`."""
    return -math.expm1(-seconds / memory)


class Trend(NamedTuple):
    """A least-squares fit, over about a day, of a round's rise to two measures of momentum.

    They are how far demand was above its quick and its slow average. Where a rise tends to go on, their
    weights come out positive. Where it is noise that falls back, they come out negative, and the Fleet does
    not chase it. The fields are the weights, and the averages of the products that they are solved from.
    """

    quick: float = 0
    slow: float = 0
    quick_quick: float = 0
    quick_slow: float = 0
    slow_slow: float = 0
    quick_rise: float = 0
    slow_rise: float = 0

    def learn(self, quick: float, slow: float, rise: float, variance: float, seconds: float) -> Self:
        """A round counts less the more it was expected to be off, or was off, so no spike takes over."""
        step = rate(seconds, DAY)
        products = quick * quick, quick * slow, slow * slow, quick * rise, slow * rise
        qq, qs, ss, qr, sr = (
            old + step * (new / variance - old) for old, new in zip(self[2:], products, strict=True)
        )
        determinant = max((qq + RIDGE) * (ss + RIDGE) - qs * qs, RIDGE * (qq + ss + RIDGE))
        of_quick = min(max((qr * (ss + RIDGE) - sr * qs) / determinant, -10), 10)
        of_slow = min(max((sr * (qq + RIDGE) - qr * qs) / determinant, -10), 10)
        return type(self)(of_quick, of_slow, qq, qs, ss, qr, sr)


class Round(NamedTuple):
    """How things stood when it opened."""

    opened: float
    used: float
    quick: float = 0
    slow: float = 0
    forecast: float = 0


def slot(time: float) -> int:
    return int(time % DAY * SLOTS / DAY) % SLOTS


def usual(days: bytes, time: float) -> float:
    """The worst surprise that this time of day brings, on an average day."""
    surprise: float = _SLOT.unpack_from(days, slot(time) * _SLOT.size)[0]
    return surprise if 0 < surprise < 1e30 else 0


def with_day(days: bytes, time: float, worst: float, typical: float) -> bytes:
    before, at = usual(days, time), slot(time) * _SLOT.size
    worst = min(worst, OUTLIER * (before + typical) + 1)
    return days[:at] + _SLOT.pack(before + NEW_DAY * (worst - before)) + days[at + _SLOT.size :]

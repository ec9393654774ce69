"""The Headroom policy: how much spare to hold, so that a Fleet is full for no more than a share of time.

    spare = growth + gain x surprise + replacements

Growth is the forecast of headroom_forecast.py. Surprise is how far off that forecast has been: in the last
minute or so, the last hour, the last days, and at this time of day. The gain closes the loop. It rises when
the Fleet is found full, and otherwise sinks at a rate that balances a little under `timeShort`. Replacements
are the servers that are always starting, where each exits after its session.

While the Fleet is full, demand is hidden, so the spare surges until some of it stays free.

The constants were fitted together; docs/headroom.md says on what, and `benchmarks.headroom` measures them.
"""

import base64
import binascii
import math
import struct
import zlib
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

from scalegate.decisions.fleet.headroom_forecast import (
    DAY,
    HOUR,
    NO_DAYS,
    OUTLIER,
    Round,
    Trend,
    rate,
    slot,
    usual,
    with_day,
)
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS
from scalegate.decisions.kube.objects import Json

VERSION = 2
WEEK = 7 * DAY
USUAL_INTERVAL = 30
SAME_REQUEST_SECONDS = 0.5

QUICK, SLOW, LATEST, REPLACING = 1 / 3, 3, 1 / 2, 5
"""How long each average remembers, in lead times."""
TIME_OF_DAY = 1.5
"""What the surprise of this time of day counts for, beside the other three."""
ROUNDING = 1 / 3
"""How far off a change between two whole numbers is on average, which is no surprise."""
FIRST_GAIN = 0.5
"""Times -ln(timeShort), which is how the margin grows where large errors are exponentially rare."""
AIM = 0.75
"""The share of `timeShort` that it aims for: one shortage can be a fifth of two weeks' allowance."""
LEAST_DEBT, MOST_DEBT = -2, 3
SURGE = 3
"""Times the margin, while nothing is free."""
FIRST_SHARE, FIRST_SERVERS, FIRST_SECONDS = 0.2, 5, 1800
"""The margin of a cold start, which fades as it learns."""


class Settings(NamedTuple):
    time_short: float
    """A share, above 0 and below 1: 0.001 for 0.1%."""
    startup_seconds: float
    min_replicas: int = 0
    max_replicas: int = MAX_REPLICAS


class Reading(NamedTuple):
    """What Agones sent, in servers or in the units of a Counter or List."""

    used: int
    """Allocated servers, or the count."""
    free: int
    """What could be handed out at once: Ready servers, or the room on Ready and Allocated ones."""
    per_server: int = 1
    """The room that one new server brings."""


class Record(NamedTuple):
    """How full the Fleet has been, mostly over the last week."""

    seconds_seen: float = 0
    seconds_full: float = 0
    seconds_blamed: float = 0
    """The part of those that more spare might have prevented."""
    full_for: float = 0
    """How long the present shortage has lasted."""
    debt: float = 0
    """The logarithm of how far the gain has moved from where it began."""


class Recent(NamedTuple):
    """What changes at every sync."""

    at: float
    used: float
    quick_average: float
    slow_average: float
    interval: float = USUAL_INTERVAL
    age: float = 0
    surprise: float = 0
    surge: float = 0
    growth: float = 0
    margin: float = 0
    least_asked: float = 0
    """The least room that was asked for in this round. All of that should have started by its end."""


class Learned(NamedTuple):
    """What changes when a round closes."""

    rounds: float = 0
    hour: float = 0
    days: float = 0
    worst_in_slot: float = 0
    replacing: float = 0
    """As a share of what is used."""


class State(NamedTuple):
    """What one Headroom policy remembers of one Fleet. The fields are this module's own."""

    recent: Recent
    record: Record
    learned: Learned
    trend: Trend
    round: Round
    time_of_day: bytes

    @classmethod
    def read(cls, stored: Any) -> Self | None:
        """None for what is damaged or of another version, which then counts as a cold start."""
        try:
            data = binascii.a2b_base64(stored["data"])
            if stored["version"] != VERSION or stored["checksum"] != zlib.crc32(data):
                return None
            numbers, time_of_day = _NUMBERS.unpack(data[: -len(NO_DAYS)]), data[-len(NO_DAYS) :]
        except (KeyError, TypeError, ValueError, struct.error):
            return None
        # `tuple.__new__` skips the checks of length, which `unpack` has made.
        recent, record, learned, trend, opened = [
            tuple.__new__(kind, numbers[place]) for kind, place in _PLACES
        ]
        sound = math.hypot(*numbers) < 1e60 and recent.interval > 0 and min(*record[:-1], *learned) >= 0
        return cls(recent, record, learned, trend, opened, time_of_day) if sound else None

    def as_json(self) -> Json:
        """Packed, since it is read at every sync. As a merge patch it replaces a stored state whole."""
        data = (
            _NUMBERS.pack(*self.recent, *self.record, *self.learned, *self.trend, *self.round)
            + self.time_of_day
        )
        return {"version": VERSION, "data": base64.b64encode(data).decode(), "checksum": zlib.crc32(data)}


_KINDS: tuple[Any, ...] = Recent, Record, Learned, Trend, Round
_ENDS = list(accumulate((len(kind._fields) for kind in _KINDS), initial=0))
_PLACES = [(kind, slice(*ends)) for kind, ends in zip(_KINDS, pairwise(_ENDS), strict=True)]
_NUMBERS = struct.Struct(f"<{_ENDS[-1]}d")


class Step(NamedTuple):
    state: State
    """The very object that was given, if there is nothing new to store."""
    spare: int
    """To hold above what is used, in the units of the reading. At least 1."""
    replicas: int
    """Enough full servers for what is used and the spare, within the settings' bounds."""
    limited: bool
    """The bounds changed `replicas`."""

    @property
    def why(self) -> str:
        recent = self.state.recent
        if recent.surge > max(recent.growth + recent.margin, 2):
            return f"{self.spare} spare: nothing was free, so demand is hidden"
        replacing = round(self.state.learned.replacing * recent.used)
        growth = min(max(round(recent.growth), 0), self.spare)
        purpose = "while it learns" if recent.age < HOUR else "for surprises"
        parts = [
            f"{growth} for growth",
            f"{max(self.spare - growth - replacing, 0)} {purpose}",
            *([f"{replacing} asked for but not Ready"] if replacing else []),
        ]
        return f"{self.spare} spare: {', '.join(parts)}"

    @property
    def time_short(self) -> float:
        """The share of recent time, mostly the last week, in which nothing was free."""
        record = self.state.record
        return record.seconds_full / record.seconds_seen if record.seconds_seen else 0


def step(state: State | None, settings: Settings, reading: Reading, now: float) -> Step:
    """`now` is in seconds since the epoch. A request that is repeated teaches nothing and is answered."""
    used, _, per_server = reading
    if state is None or abs(seconds := now - state.recent.at) > DAY:
        state = _cold(reading, now)
    elif not -HOUR / 60 < seconds < 4 * state.recent.interval + settings.startup_seconds:
        state = _resume(state, used, now)
    elif seconds >= SAME_REQUEST_SECONDS:
        state = _advance(state, settings, reading, now)
    recent = state.recent
    spare = _spare(recent.growth + recent.margin, recent.surge, state.learned.replacing, used)
    wanted = -(-(used + spare) // per_server)
    replicas = min(max(wanted, settings.min_replicas), settings.max_replicas)
    return Step(state, spare, replicas, replicas != wanted)


def _spare(usual_spare: float, surge: float, replacing: float, used: int) -> int:
    """A Fleet in use gets at least two: with one, every allocation would leave it full."""
    return max(math.ceil(max(usual_spare, surge) + replacing * used + 0.5), 2 if used else 1)


def _first_margin(reading: Reading, age: float) -> float:
    return (FIRST_SHARE * reading.used + FIRST_SERVERS * reading.per_server) * math.exp(-age / FIRST_SECONDS)


def _cold(reading: Reading, now: float) -> State:
    used = reading.used
    recent = Recent(now, used, used, used, margin=_first_margin(reading, 0))
    return State(recent, Record(), Learned(), Trend(), Round(now, used), NO_DAYS)


def _resume(state: State, used: int, now: float) -> State:
    """After a silence or a jump of the clock, the change is no surprise and the time is not on record.

    If the silence is the new sync interval, the estimate of that soon catches up with it.
    """
    old = state.recent
    interval = min(max(now - old.at, old.interval), 2 * old.interval)
    recent = Recent(now, used, used, used, interval, old.age, old.surprise, 0, max(old.growth, 0), old.margin)
    return state._replace(recent=recent, round=Round(now, used))


def _advance(state: State, settings: Settings, reading: Reading, now: float) -> State:
    old, record, learned, trend, opened, time_of_day = state
    used, free, per_server = reading
    seconds, most = now - old.at, settings.max_replicas * per_server
    # Weighted by time, so that a burst of retries does not pass for the interval.
    interval = old.interval + (seconds - old.interval) * seconds / (seconds + 8 * old.interval)
    lead = settings.startup_seconds + interval
    leads = seconds / lead

    jump = max(used - old.used - old.growth * leads - ROUNDING, 0) / math.sqrt(leads)
    latest = old.surprise + (jump - old.surprise) * rate(leads, LATEST)
    quick_average = old.quick_average + (used - old.quick_average) * rate(leads, QUICK)
    slow_average = old.slow_average + (used - old.slow_average) * rate(leads, SLOW)
    quick, slow = used - quick_average, used - slow_average
    record = _record(record, settings, reading, old, seconds, lead)
    gain = FIRST_GAIN * -math.log(settings.time_short) * math.exp(record.debt)

    least_asked = old.least_asked
    if closing := now - opened.opened >= lead - interval / 2:
        length, rise = now - opened.opened, used - opened.used
        error = rise - opened.forecast
        variance = (old.margin / gain) ** 2 + 0.2 * error**2 + 0.25
        trend = trend.learn(opened.quick, opened.slow, rise, variance, length)
        learned = _learn(learned, old, reading, error, length)
    if slot(now) != slot(old.at):
        time_of_day = with_day(time_of_day, old.at, learned.worst_in_slot, learned.days)
        learned = learned._replace(worst_in_slot=0)

    growth = trend.quick * quick + trend.slow * slow
    at_this_time = max(usual(time_of_day, now), usual(time_of_day, now + lead))
    surprise = latest + learned.hour + learned.days + TIME_OF_DAY * at_this_time
    margin = max(gain * surprise, _first_margin(reading, old.age + seconds))
    surge = max(old.surge, SURGE * margin) if free <= 0 else old.surge * math.exp(-leads / LATEST)
    asked = min(used + _spare(growth + margin, surge, learned.replacing, used), most)
    if closing:
        opened, least_asked = Round(now, used, quick, slow, growth), asked
    recent = Recent(
        now,
        used,
        quick_average,
        slow_average,
        interval,
        old.age + seconds,
        latest,
        surge,
        growth,
        margin,
        min(least_asked, asked),
    )
    return State(recent, record, learned, trend, opened, time_of_day)


def _learn(learned: Learned, old: Recent, reading: Reading, error: float, seconds: float) -> Learned:
    """From a round that has closed. Early on, each average is that of all the rounds so far."""
    rounds, hour, days, worst_in_slot, replacing = learned
    used, free, _ = reading
    rounds += 1
    size = min(max(abs(error) - ROUNDING, 0), old.margin + 1)
    hour += (size - hour) * max(rate(seconds, HOUR), 1 / rounds)
    days += (min(size, OUTLIER * days + 1) - days) * max(rate(seconds, 3 * DAY), 1 / rounds)
    if free > 0:  # with nothing free, servers may as well be failing to start at all
        missing = min(max(old.least_asked - used - free, 0) / max(used, 1), 1)
        replacing += (missing - replacing) / min(rounds, REPLACING)
    return Learned(rounds, hour, days, max(worst_in_slot, error - ROUNDING), replacing)


def _record(
    record: Record, settings: Settings, reading: Reading, old: Recent, seconds: float, lead: float
) -> Record:
    """Only the start of a shortage raises the gain, so an outage does not wind it up.

    It rises little while the Fleet is within its allowance, and much when it is over. It moves less as the
    record grows. It stands still while something else sizes the Fleet: a bound, or another policy.
    """
    seen, seconds_full, blamed, full_for, debt = record
    used, free, per_server = reading
    allowance, full = settings.time_short * seen, free <= 0
    inertia = lead + allowance * 3 / 7
    if full and used < settings.max_replicas * per_server:
        spent_before = max(blamed - full_for, 0) / (allowance + 2 * lead)
        rise = min((0.25 + 1.5 * spent_before) * lead / inertia, 1)
        debt += rise * min(seconds, max(lead - full_for, 0)) / lead
        blamed += min(seconds, max(3 * lead - full_for, 0))
    elif 0 < free <= 2 * (old.margin + abs(old.growth) + per_server):
        debt -= AIM * settings.time_short * seconds / inertia
    fade, debt = math.exp(-seconds / WEEK), min(max(debt, LEAST_DEBT), MOST_DEBT)
    full_for = full_for + seconds if full else 0
    return Record(seen * fade + seconds, seconds_full * fade + full * seconds, blamed * fade, full_for, debt)

"""The Headroom policy: how much spare to hold, so that a Fleet is full for no more than a share of time.

    spare = replacements + growth + margin

The lead time is the start-up time plus the sync interval: how long it takes to answer a rise with Ready
servers. Time is cut into rounds of about that length, so nothing here counts syncs. A round opens with a
forecast of how far use will rise, and closes by learning how wrong that was. The margin is a
multiple of those errors. While the Fleet is full, demand is hidden, so a surge stands in for growth and
margin until something stays free.

A gain closes the loop. It follows from the share of the allowance that is spent, so it cannot wind up.

Three rules keep an incident from being remembered:
- A change counts for no more than the spare that was held. One of three times that counts for nothing: it
  was foreseen by something else, such as a Schedule, or is a false reading.
- No shortage counts for more than a lead time. The two longest are forgiven, and so is any that lasts.
- The Fleet is never asked to be over three times the most that it has used.

The constants were fitted together; docs/headroom.md says on what, and `benchmarks.headroom` measures them.
"""

import math
from typing import NamedTuple

from scalegate.decisions.fleet.headroom_state import (
    DAY,
    HOUR,
    NO_DAYS,
    STEEPNESS,
    Learned,
    Recent,
    Record,
    Round,
    State,
    Trend,
    error_at,
    slot,
    with_error_at,
    within,
)
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS

WEEK = 7 * DAY
SAME_REQUEST_SECONDS = 0.5
SESSION_SECONDS = 900
"""How long a server stays Allocated, where nothing better is known."""

QUICK_LEADS, SLOW_LEADS, REPLACING_SECONDS, TIME_OF_DAY_DAYS, BLAME_SECONDS = 0.35, 1.2, 900, 4, 2 * WEEK
"""How long each average remembers."""
ROUNDING = 1 / 3
"""How far off a change between two whole numbers is on average, which is no error."""
UNUSUAL, A_JUMP = 1.5, 4.7
"""Times the usual error. Up to there, the error of a round or of one sync is chance."""
FIRST_ROUNDS = 10
"""In these it does not know the usual error yet."""
USUALLY, TIME_OF_DAY, LATELY, JUMP = 5, 0.18, 6, 5.5
"""What each error counts for in the margin, at a `timeShort` of 0.1%."""
BURSTY = 3.5
"""Where the usual error is a large share of what is used, the rare ones are far larger still."""

YOUNG, YOUNG_SECONDS = 0.75, 2.5 * DAY
"""What the gain has extra in the first days, when it has seen no rare rise."""
LEAST_GAIN, MOST_GAIN = 0.75, 20
"""The least is about what independent players need, so that no quiet week leaves a Fleet unprepared."""
RESERVE_LEADS = 10
"""An allowance this small is kept for rare rises. Half of the rest is meant to be spent."""
FIRST_ALLOWANCE_LEADS = 1
"""Added to the allowance, so that a young Fleet's first shortages do not use it up."""
OUTAGE_LEADS = 4
"""A shortage that lasts longer lacked something other than spare."""

SURGE, SURGE_PER_RISE = 5, 1.5
"""Times the margin, and times the demand that a shortage has turned out to hide."""
TIMES_THE_PEAK = 3
FIRST_SHARE, FIRST_SERVERS, FIRST_SECONDS = 0.2, 5, 1800
"""The margin of a cold start, which fades as it learns."""


class Settings(NamedTuple):
    time_short: float
    """A share, above 0 and below 1: 0.001 for 0.1%."""
    startup_seconds: float
    min_replicas: int = 0
    max_replicas: int = MAX_REPLICAS


class Reading(NamedTuple):
    """A Fleet's status, in servers or in the units of a Counter or List."""

    used: int
    """Allocated servers, or the count."""
    free: int
    """What could be handed out at once: Ready servers, or the room on Ready and Allocated ones."""
    starting: int = 0
    per_server: int = 1
    """The room that one new server brings."""
    asked: bool = True
    """False while its Schedule or Chain passes it over. The Fleet may then be full on purpose."""

    @property
    def size(self) -> int:
        return self.used + self.free + self.starting

    @property
    def hides_demand(self) -> bool:
        return self.asked and self.free <= 0 < self.used


class Step(NamedTuple):
    state: State
    """The very object that was given, if there is nothing new to store."""
    spare: int
    """To hold above what is used, in the units of the reading. At least 1."""
    replicas: int
    """Enough full servers for what is used and the spare, within the settings' bounds."""

    @property
    def why(self) -> str:
        recent, learned, growth = self.state.recent, self.state.learned, _growth(self.state)
        if recent.surge > max(growth + recent.margin, 2):
            return f"{self.spare} spare: nothing was free, so demand is hidden"
        replacing = min(round(learned.replacing * recent.used), self.spare)
        growing = min(max(round(growth), 0), self.spare - replacing)
        purpose = "while it learns" if recent.age < HOUR else "for surprises"
        parts = [
            *([f"{replacing} for replacements"] if replacing else []),
            f"{growing} for growth",
            f"{self.spare - replacing - growing} {purpose}",
        ]
        return f"{self.spare} spare: {', '.join(parts)}"

    @property
    def time_short(self) -> float:
        """The share of recent time, mostly the last week, in which nothing was free."""
        record = self.state.record
        return record.seconds_full / record.seconds_seen if record.seconds_seen else 0


def step(state: State | None, settings: Settings, reading: Reading, now: float) -> Step:
    """`now` is in seconds since the epoch. A request that is repeated teaches nothing and is answered."""
    if (
        state is None
        or abs(seconds := now - state.recent.at) > DAY
        or not (state.recent.age or reading.used or reading.free)
    ):
        state = _cold(settings, reading, now)
    elif not -HOUR / 60 < seconds < 4 * state.recent.interval + settings.startup_seconds:
        state = _resume(state, reading, now)
    elif seconds >= SAME_REQUEST_SECONDS:
        state = _advance(state, settings, reading, now)
    spare = _spare(state, reading)
    wanted = -(-(reading.used + spare) // reading.per_server)
    return Step(state, spare, min(max(wanted, settings.min_replicas), settings.max_replicas))


def _spare(state: State, reading: Reading) -> int:
    """A Fleet in use gets at least two: with one, every allocation would leave it full."""
    recent, learned, used = state.recent, state.learned, reading.used
    wanted = learned.replacing * used + max(_growth(state) + recent.margin, recent.surge)
    most = max(TIMES_THE_PEAK * max(recent.peak, used) - used, FIRST_SERVERS * reading.per_server)
    return max(min(math.ceil(wanted), int(most)), 2 if used else 1)


def _growth(state: State) -> float:
    """The forecast, and more the more it rests on the last moment: a rise may steepen and a fall may turn."""
    recent, trend = state.recent, state.trend
    return trend.forecast(recent) + min(abs(trend.quick * recent.quick), recent.margin / 2)


def _first_margin(used: float, per_server: int, age: float) -> float:
    return (FIRST_SHARE * used + FIRST_SERVERS * per_server) * math.exp(-age / FIRST_SECONDS)


def _cold(settings: Settings, reading: Reading, now: float) -> State:
    """Until the first round closes, servers are taken to exit after a session of the usual length."""
    recent = Recent(now, reading.used, margin=_first_margin(reading.used, reading.per_server, 0))
    learned = Learned(replacing=settings.startup_seconds / SESSION_SECONDS)
    return State(recent, Record(), learned, Trend(), Round(now), NO_DAYS)


def _resume(state: State, reading: Reading, now: float) -> State:
    """After a silence or a jump of the clock, the change is no error and the time is not on record.

    If the silence is the new sync interval, the estimate of that soon catches up with it.
    """
    old = state.recent
    interval = min(max(now - old.at, old.interval), 2 * old.interval)
    recent = Recent(now, reading.used, interval, old.age, old.peak, old.margin, old.mean_standing)
    return state._replace(recent=recent, round=Round(now))


def _advance(state: State, settings: Settings, reading: Reading, now: float) -> State:
    old, _, learned, trend, current, time_of_day = state
    used, per_server, seconds = reading.used, reading.per_server, now - old.at
    # Weighted by time, so that a burst of retries does not pass for the interval.
    interval = old.interval + (seconds - old.interval) * seconds / (seconds + 8 * old.interval)
    lead = settings.startup_seconds + interval
    leads, age, sure = seconds / lead, old.age + seconds, min(used, old.used)
    peak, forecast = max(old.peak * math.exp(-seconds / WEEK), sure), trend.forecast(old)

    held = min(max(old.margin, old.surge) + abs(forecast), TIMES_THE_PEAK * peak) + 2 * per_server
    change = within(used - old.used, held) if abs(used - old.used) < TIMES_THE_PEAK * held else 0
    # What comes to light after a shortage tells of our own servers arriving, not of where demand is going.
    fresh, revealed = (0, change) if old.hidden else (change, 0)
    quick = old.quick * math.exp(-leads / QUICK_LEADS) + fresh
    slow = old.slow * math.exp(-leads / SLOW_LEADS) + fresh
    scatter = math.sqrt(sure + 1)
    error = (fresh - forecast * leads - ROUNDING) / math.sqrt(leads)
    excess = max(error - A_JUMP * learned.error_usually * scatter, 0)
    jump = old.jump + (excess - old.jump) * _rate(leads, QUICK_LEADS)

    record = _record(state, settings, reading, seconds, lead)
    # As if large errors were exponentially rare.
    caution = math.log(settings.time_short, 0.001)
    gain, young = _gain(record, settings.time_short, age, lead), 1 + YOUNG * math.exp(-age / YOUNG_SECONDS)
    current = Round(*current[:3], current.rise + change, min(current.least_size, float(reading.size)))
    if now - current.opened >= lead - interval / 2:
        most = min(old.margin, held) + 1
        learned, trend = _learn(state, current, reading, most, USUALLY * caution * gain * young, now)
        current = Round(now, quick, slow)
    if slot(now) != slot(old.at):
        before = error_at(time_of_day, old.at)
        after = before + (learned.worst_in_slot - before) / TIME_OF_DAY_DAYS
        time_of_day, learned = with_error_at(time_of_day, old.at, after), learned._replace(worst_in_slot=0)

    usual = learned.error_usually * scatter
    at_this_time = max(error_at(time_of_day, now), error_at(time_of_day, now + lead))
    bursty = 1 + BURSTY * usual / (sure + 1)
    standing = bursty * (USUALLY * usual + TIME_OF_DAY * at_this_time)
    mean_standing = old.mean_standing + (standing - old.mean_standing) * seconds / min(age, DAY)
    # A spike is no smaller at low load, so what shortages add is the same all day.
    standing = young * (min(gain, 1) * standing + max(gain - 1, 0) * mean_standing)
    lately, daily = max(learned.error_lately - UNUSUAL * usual, 0), max(at_this_time - UNUSUAL * usual, 0)
    passing = JUMP * jump + LATELY * lately + daily
    # One more, since a Fleet is full as soon as the last is taken.
    margin = max(caution * (standing + passing) + min(sure, 1), _first_margin(sure, per_server, age))
    if hidden := reading.hides_demand:
        surge = max(old.surge + SURGE_PER_RISE * revealed, SURGE * max(margin, per_server))
        surge = min(surge, TIMES_THE_PEAK * (peak + held))
    else:  # it adds nothing more to what is there
        surge = min(old.surge * math.exp(-leads), max(reading.size - used - learned.replacing * used, 0))
    recent = Recent(now, used, interval, age, peak, margin, mean_standing, quick, slow, jump, surge, hidden)
    return State(recent, record, learned, trend, current, time_of_day)


def _learn(
    state: State, closed: Round, reading: Reading, most: float, multiple: float, now: float
) -> tuple[Learned, Trend]:
    """No error counts for more than `most`, which is about `multiple` times the error that was expected."""
    learned, trend = state.learned, state.trend
    rounds, seconds, scatter = learned.rounds + 1, now - closed.opened, math.sqrt(reading.used + 1)

    def average(old: float, new: float, memory: float) -> float:
        """Early on, that of all the rounds so far."""
        return old + (new - old) * max(_rate(seconds, memory), 1 / rounds)

    # Servers that cannot start look like replacements, so these may grow only by a margin at a time.
    missing = max(closed.least_size - reading.used - reading.free, 0)
    more = min(missing - learned.replacing * reading.used, most)
    if state.recent.surge > 1:  # its servers are Ready, and hide how many are being replaced
        more = max(more, 0)
    replacing = learned.replacing + more / max(reading.used, FIRST_SERVERS * reading.per_server)
    error = closed.rise - trend.forecast(closed)
    size = min(max(abs(error) - ROUNDING, 0), most)
    usual = size if rounds <= FIRST_ROUNDS else min(size, UNUSUAL * learned.error_usually * scatter + 1)
    if reading.hides_demand:  # use stands still, which is no sign that demand does
        usual = max(usual, learned.error_usually * scatter)
    learned = Learned(
        rounds,
        average(learned.error_lately, size, HOUR),
        average(learned.error_usually, usual / scatter, DAY),
        max(learned.worst_in_slot, min(error - ROUNDING, most)),
        min(max(average(learned.replacing, replacing, REPLACING_SECONDS), 0), TIMES_THE_PEAK),
    )
    # A round counts less in the fit the more it was expected to be off, or was off, so no spike takes over.
    variance = (most / multiple) ** 2 + error**2 / 2 + 0.25
    return learned, trend.moved(closed.quick, closed.slow, closed.rise, variance, _rate(seconds, DAY))


def _record(state: State, settings: Settings, reading: Reading, seconds: float, lead: float) -> Record:
    """A shortage is over when more servers have started, and the surge has passed.

    So where the cluster has no room, each flicker of Ready belongs to the same one. Neither a cold start nor
    time at the maximum is blamed.
    """
    old, (seen, seconds_full, pending, awaited, longest, second, blamed) = state.recent, state.record
    if reading.hides_demand:
        # More than chance brings, when fewer replacements happen to be starting.
        by_chance = 3 * math.sqrt(state.learned.replacing * reading.used * reading.per_server)
        awaited = reading.used + by_chance + old.margin / 2
        if seen > FIRST_SECONDS and reading.size < settings.max_replicas * reading.per_server:
            pending += seconds
    elif reading.used + reading.free >= awaited:
        awaited = 0
        if pending and old.surge <= old.margin:
            least, second, longest = sorted((_blame(pending, lead), second, longest))
            pending, blamed = 0, blamed + least
    fade, forget = math.exp(-seconds / WEEK), math.exp(-seconds / BLAME_SECONDS)
    seconds_full = seconds_full * fade + (reading.asked and reading.free <= 0) * seconds
    earlier = longest * forget, second * forget, blamed * forget
    return Record(seen * fade + seconds, seconds_full, pending, awaited, *earlier)


def _blame(seconds_full: float, lead: float) -> float:
    """How much of a shortage counts against the allowance."""
    return 0 if seconds_full > OUTAGE_LEADS * lead else min(seconds_full, lead)


def _gain(record: Record, time_short: float, age: float, lead: float) -> float:
    """It is at its most well before the allowance is spent, since not all time short is blamed."""
    allowance = time_short * BLAME_SECONDS * _rate(age, BLAME_SECONDS) + FIRST_ALLOWANCE_LEADS * lead
    blamed = record.blamed + min(_blame(record.pending, lead), record.second_longest)
    spent = (blamed - max(allowance - RESERVE_LEADS * lead, 0) / 2) / allowance
    return max(math.exp(min(STEEPNESS * spent, math.log(MOST_GAIN))), LEAST_GAIN)


def _rate(seconds: float, memory: float) -> float:
    """How far an average that forgets over `memory` moves towards a value that lasted `seconds`."""
    return -math.expm1(-seconds / memory)

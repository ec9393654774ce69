"""The Headroom policy: how much spare to hold, so that a Fleet is short for no more than a share of time.

spare = recent growth over the start-up time + gain x recent surprise

Surprise is the smoothed distance of each change from the trend. The gain rises at each sync that finds
nothing free, and otherwise decays at the rate that balances at `timeShort`.
"""

import math
from typing import Any, NamedTuple, Self

from scalegate.decisions.fleet.outcomes import MAX_REPLICAS
from scalegate.decisions.kube.objects import Json

VERSION = 1
DAY = 86400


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


class State(NamedTuple):
    """What one Headroom policy remembers of one Fleet. The fields are this module's own."""

    at: float
    used: float
    trend: float = 0
    surprise: float = 0
    gain: float = 4
    seconds_short: float = 0
    seconds_seen: float = 0

    @classmethod
    def read(cls, stored: Any) -> Self | None:
        """None for what is damaged or of another version, which then counts as a cold start."""
        try:
            values = stored["values"]
            if stored["version"] == VERSION and all(abs(value) < 2**64 for value in values):
                return cls(*values)
        except (KeyError, TypeError):
            pass
        return None

    def as_json(self) -> Json:
        """Its keys never change, so as a merge patch it replaces a stored state whole."""
        return {"version": VERSION, "values": list(self)}


class Step(NamedTuple):
    state: State
    """The very object that was given, if there is nothing new to store."""
    spare: int
    """To hold above what is used, in the units of the reading. At least 1."""
    replicas: int
    """Enough full servers for what is used and the spare, within the settings' bounds."""
    limited: bool
    """The bounds changed `replicas`."""
    growth: float
    margin: float

    @property
    def why(self) -> str:
        return f"{self.spare} spare: {self.growth:.0f} for growth, {self.margin:.0f} for surprises"

    @property
    def time_short(self) -> float:
        """The share of recent time, mostly the last week, in which nothing was free."""
        return self.state.seconds_short / self.state.seconds_seen if self.state.seconds_seen else 0


def step(state: State | None, settings: Settings, reading: Reading, now: float) -> Step:
    """`now` is in seconds since the epoch. A request that is repeated teaches nothing and is answered."""
    used, free, per_server = reading
    if state is None or abs(now - state.at) > DAY:
        state = State(now, used, surprise=math.sqrt(used) / 20)
    elif (seconds := now - state.at) >= 1:
        change, short, fade = used - state.used, free <= 0, math.exp(-seconds / (7 * DAY))
        off = abs(change - state.trend * seconds) / math.sqrt(seconds)
        state = State(
            now,
            used,
            state.trend + (change / seconds - state.trend) * -math.expm1(-seconds / 300),
            state.surprise + (off - state.surprise) * -math.expm1(-seconds / 7200),
            min(state.gain * math.exp(min(seconds, 60) / 300 * (short - settings.time_short)), 50),
            state.seconds_short * fade + short * seconds,
            state.seconds_seen * fade + seconds,
        )
    lead = settings.startup_seconds + 30
    growth, margin = max(state.trend, 0) * lead, state.gain * state.surprise * math.sqrt(lead)
    spare = max(math.ceil(growth + margin), 1)
    wanted = -(-(used + spare) // per_server)
    replicas = min(max(wanted, settings.min_replicas), settings.max_replicas)
    return Step(state, spare, replicas, replicas != wanted, growth, margin)

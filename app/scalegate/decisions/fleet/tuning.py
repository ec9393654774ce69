"""The search for the cheapest policy that is short for no more than a share of a trace's time.

It takes some sixty simulations, so each answers by its policy's arithmetic alone, without the wire format
and the rest of a decision. A test holds that to the same result. What is reported is simulated in full.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from scalegate.decisions.fleet import headroom
from scalegate.decisions.fleet.buffers import ceil_div
from scalegate.decisions.fleet.history import Level, observe
from scalegate.decisions.fleet.simulation import WARM_UP_SYNCS, Answer, Run, Sample, Servers, Setup, play
from scalegate.decisions.kube.objects import Json

WINDOWS = (0, 300, 900, 3600)
HEADROOM_AIMS = (1, 0.7, 0.4, 0.15)
"""Its `timeShort`, as shares of what is acceptable. A higher one could pass only by its generous start."""
LEAST_TIME_SHORT = 1e-5
CLOSE_ENOUGH = 1.03

Family = Literal["Buffer", "Buffer with a window", "Headroom"]
FAMILIES: tuple[Family, ...] = ("Buffer", "Buffer with a window", "Headroom")


class Problem(NamedTuple):
    trace: list[Sample]
    setup: Setup
    until: float
    """The search sees nothing after this time."""
    time_short: float
    min_replicas: int
    max_replicas: int


class BufferChoice(NamedTuple):
    size: int
    percent: bool = False
    window: int = 0

    @property
    def family(self) -> Family:
        return "Buffer with a window" if self.window else "Buffer"

    def __str__(self) -> str:
        return f"Buffer {self.size}{'%' * self.percent}" + (f", {self.window}s window" if self.window else "")

    def spec(self, problem: Problem) -> Json:
        buffer = (
            {"bufferSize": f"{self.size}%", "minReplicas": 1} if self.percent else {"bufferSize": self.size}
        )
        return {
            "policies": [{"type": "Buffer", "buffer": buffer | {"maxReplicas": problem.max_replicas}}],
            **({"minReplicas": problem.min_replicas} if problem.min_replicas else {}),
            **(
                {"behavior": {"scaleDown": {"stabilizationWindowSeconds": self.window}}}
                if self.window
                else {}
            ),
        }

    def start(self, problem: Problem) -> Answer:
        (size, percent, window), least, most = self, max(problem.min_replicas, 1), problem.max_replicas
        peaks: tuple[Level, ...] = ()

        def answer(servers: Servers, now: float, _: Run) -> int:
            nonlocal peaks
            wanted = ceil_div(servers.allocated * 100, 100 - size) if percent else servers.allocated + size
            wanted = min(max(wanted, least), most)
            if not window:
                return wanted
            peaks = observe(peaks or (Level(servers.replicas),), wanted, int(now), window, 1)
            return max(wanted, min(peaks[0].replicas, servers.replicas))

        return answer


class HeadroomChoice(NamedTuple):
    percent: float

    @property
    def family(self) -> Family:
        return "Headroom"

    def __str__(self) -> str:
        return f"Headroom {self.percent:g}%"

    def spec(self, problem: Problem) -> Json:
        settings = {
            "timeShort": f"{self.percent:g}%",
            "startupSeconds": math.ceil(problem.setup.startup_seconds),
            **({"minReplicas": problem.min_replicas} if problem.min_replicas else {}),
            "maxReplicas": problem.max_replicas,
        }
        return {"policies": [{"type": "Headroom", "headroom": settings}]}

    def start(self, problem: Problem) -> Answer:
        startup = math.ceil(problem.setup.startup_seconds)
        settings = headroom.Settings(self.percent / 100, startup, problem.min_replicas, problem.max_replicas)
        state = None

        def answer(servers: Servers, now: float, _: Run) -> int:
            nonlocal state
            reading = headroom.Reading(servers.allocated, servers.started - servers.allocated)
            step = headroom.step(state, settings, reading, now)
            state = step.state
            return step.replicas

        return answer


Choice = BufferChoice | HeadroomChoice


class Trial(NamedTuple):
    choice: Choice
    server_hours: float
    idle_hours: float
    share_short: float


def attempt(choice: Choice, problem: Problem) -> Run:
    trace, setup = problem.trace, problem.setup
    servers = Servers(trace[0].value, setup.capacity, frozenset())
    undamped = choice._replace(window=0) if isinstance(choice, BufferChoice) else choice
    for _ in range(WARM_UP_SYNCS):
        servers.resize(undamped.start(problem)(servers, trace[0].time, Run()))
    return play(choice.start(problem), servers, trace, setup, [problem.until])[0]


def search(problem: Problem) -> Iterator[Trial]:
    """Every policy that was tried."""
    for percent, largest in ((False, problem.max_replicas), (True, 99)):
        enough = largest
        for window in WINDOWS:  # a longer window never needs a larger buffer
            trials = list(bisect(problem, BufferChoice(enough, percent, window)))
            enough = min(
                (size for size, trial in trials if trial.share_short <= problem.time_short), default=enough
            )
            yield from (trial for _, trial in trials)
    aims = (round(max(problem.time_short * aim, LEAST_TIME_SHORT) * 100, 3) for aim in HEADROOM_AIMS)
    for aim in dict.fromkeys(aims):
        yield _trial(HeadroomChoice(aim), problem)


def bisect(
    problem: Problem, largest: BufferChoice, close: float = CLOSE_ENOUGH
) -> Iterator[tuple[int, Trial]]:
    """Close in on the smallest size that is enough, by ratios, since it may be 3 or 3,000."""
    too_small, enough = 0, largest.size + 1
    while enough > max(too_small + 1, too_small * close):
        size = min(max(round(math.sqrt((too_small or 1) * enough)), too_small + 1), enough - 1)
        trial = _trial(largest._replace(size=size), problem)
        too_small, enough = (too_small, size) if trial.share_short <= problem.time_short else (size, enough)
        yield size, trial


def finalists(trials: list[Trial], time_short: float) -> list[Trial]:
    """The best of each family, best first: the cheapest that is enough, or else the least short."""
    ranked = sorted(trials, key=lambda trial: (max(trial.share_short, time_short), trial.server_hours))
    best: dict[Family, Trial] = {}
    for trial in ranked:
        best.setdefault(trial.choice.family, trial)
    return list(best.values())


def frontier(trials: list[Trial]) -> list[Trial]:
    """Those that no other beats in both cost and shortage, from the least short to the cheapest."""
    kept: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: (trial.share_short, trial.server_hours)):
        if not kept or trial.server_hours < kept[-1].server_hours:
            kept.append(trial)
    return kept


def _trial(choice: Choice, problem: Problem) -> Trial:
    run = attempt(choice, problem)
    return Trial(choice, run.server_hours, run.idle_hours, run.share_short)

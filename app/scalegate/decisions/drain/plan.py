"""A pool's waves: sets of nodes whose held pods may all be down at once."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from scalegate.decisions.drain.cautions import Caution, cautions
from scalegate.decisions.drain.demands import WHOLE, Blocked, Demand, Limits, Survey
from scalegate.decisions.drain.estimate import Estimator
from scalegate.decisions.drain.packing import pack, waves_needed
from scalegate.decisions.drain.pool import Options
from scalegate.decisions.drain.state import State

SUSPECTS = 3
"""For how many budgets the pool is planned again, to see what raising each would save."""


@dataclass(frozen=True, slots=True)
class Wave:
    nodes: list[str]
    zone: str
    seconds: int


@dataclass(frozen=True, slots=True)
class Bottleneck:
    """Were `budget` to let twice its `allowance` be down at once, the plan would be `saves` waves shorter."""

    budget: str
    allowance: int
    saves: int


@dataclass(frozen=True, slots=True)
class Plan:
    waves: list[Wave]
    lower_bound: int
    blocked: list[Blocked]
    warnings: list[Caution]
    bottleneck: Bottleneck | None
    max_nodes: int

    @property
    def seconds(self) -> int:
        return sum(wave.seconds for wave in self.waves)


class Arrangement:
    """The waves alone, which is all that a running drain needs."""

    def __init__(self, state: State, pool: Iterable[str], options: Options, at_once: int, now: float) -> None:
        survey = Survey(state, options, now)
        self.demands = {name: survey.demand(name) for name in sorted(pool)}
        self.blocked = [demand.blocked for demand in self.demands.values() if demand.blocked]
        self.zones: defaultdict[str, list[Demand]] = defaultdict(list)
        for name, demand in self.demands.items():
            if not demand.blocked:
                self.zones[options.zone_of(state.nodes[name])].append(demand)
        self.waves: list[tuple[str, list[str]]] = []
        self.lower_bound = 0
        self.loads = {zone: [demand.load() for demand in demands] for zone, demands in self.zones.items()}
        for zone in sorted(self.zones, key=lambda zone: (-max(d.disruption for d in self.zones[zone]), zone)):
            waves, bound = pack(self.loads[zone], at_once)
            waves.sort(key=lambda wave: (-max(self.demands[name].disruption for name in wave), wave))
            self.waves += [(zone, wave) for wave in waves]
            self.lower_bound += bound


def make_plan(
    state: State,
    pool: Collection[str],
    options: Options,
    now: float,
    *,
    unenforced: Mapping[str, str] | None = None,
    finished: int = 0,
) -> Plan:
    """`finished` nodes are no longer in `pool`, but a share of the pool is still a share of them too."""
    at_once = options.at_once(len(pool) + finished)
    arranged, estimator = (
        Arrangement(state, pool, options, at_once, now),
        Estimator(state, options.action_seconds),
    )
    demands = [[arranged.demands[name] for name in nodes] for _, nodes in arranged.waves]
    waves = []
    for number, (zone, nodes) in enumerate(arranged.waves, start=1):
        last = number == len(arranged.waves)
        turning = last or arranged.waves[number][0] != zone
        waves.append(
            Wave(nodes, zone, estimator.seconds(demands[number - 1], last=last, last_of_zone=turning))
        )
    warnings = cautions(state, demands, unenforced or {}, now)
    return Plan(
        waves, arranged.lower_bound, arranged.blocked, warnings, _bottleneck(arranged, at_once), at_once
    )


def _bottleneck(arranged: Arrangement, at_once: int) -> Bottleneck | None:
    """None where the zones and the limit on nodes account for every wave."""
    counts = Counter(zone for zone, _ in arranged.waves)
    slack = [
        zone for zone, demands in arranged.zones.items() if counts[zone] > math.ceil(len(demands) / at_once)
    ]
    needed = sum((waves_needed(arranged.loads[zone]) for zone in slack), Counter[str]())
    budgets = {limits.title: limits for zone in slack for d in arranged.zones[zone] for limits in d.down}

    def raised(limits: Limits) -> Bottleneck:
        saves = 0
        for zone in slack:
            pairs = list(zip(arranged.zones[zone], arranged.loads[zone], strict=True))
            if any(limits in demand.down for demand, _ in pairs):
                loads = [demand.load(limits) if limits in demand.down else load for demand, load in pairs]
                saves += max(counts[zone] - len(pack(loads, at_once)[0]), 0)
        scoped = [most for scope, most in limits.most.items() if scope != WHOLE and most]
        return Bottleneck(limits.title, min(scoped, default=0) or limits.most[WHOLE], saves)

    suspects = sorted(budgets, key=lambda title: (-needed[title], title))[:SUSPECTS]
    return max((raised(budgets[title]) for title in suspects), key=lambda each: each.saves, default=None)

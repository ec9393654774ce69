"""Which nodes of a running drain may start now.

The plan only gives the order. A node starts as soon as its held pods may be down together with those of the
nodes in progress, and with whatever else is down. Nodes in progress are always of one zone. The drain stays
with that zone, or goes to the plan's first; it tries the others only when it has stood still for longer than
pods take to recover, since a node that started there would hold up the zone whose turn it is.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from scalegate.decisions.drain.demands import Demand, Limits, Survey
from scalegate.decisions.drain.evictions import Tally, Wait
from scalegate.decisions.drain.packing import Bin, Load
from scalegate.decisions.drain.plan import Arrangement
from scalegate.decisions.drain.pool import Options
from scalegate.decisions.drain.records import Resident
from scalegate.decisions.drain.state import State


@dataclass(slots=True)
class Orders:
    start: list[str] = field(default_factory=list)
    cordoned: list[str] = field(default_factory=list)
    """The rest of the wave that has begun. Any other node that has not started is to be uncordoned."""
    waits: dict[str, Wait] = field(default_factory=dict)


class Schedule:
    def __init__(self, state: State, options: Options, at_once: int) -> None:
        self._state, self._options, self._at_once = state, options, at_once
        self._waves: list[tuple[str, list[str]]] = []
        self._zone: str | None = None
        self._started: dict[str, Load] = {}
        """What each node that is being emptied took when it started. Once it is empty, the budgets' own
        counts say how many of its pods are still down."""
        self.blocked: dict[str, Wait] = {}
        self.delay = 0.0
        """The longest for which a budget makes the next zone wait on purpose."""

    def plan(self, pending: Iterable[str], now: float) -> None:
        arranged = Arrangement(self._state, pending, self._options, self._at_once, now)
        self._waves = arranged.waves
        self.delay = max((each.delay for d in arranged.demands.values() for each in d.down), default=0)
        self.blocked = {each.node: Wait(each.reason, each.message) for each in arranged.blocked}

    def orders(
        self,
        pending: Collection[str],
        cordoned: Collection[str],
        active: Collection[str],
        leaving: Iterable[Resident],
        now: float,
        *,
        stalled: bool,
    ) -> Orders:
        """`cordoned` are those of `pending` whose wave has begun. `leaving` pods have just been evicted."""
        survey, tally = Survey(self._state, self._options, now), Tally(self._state, now, leaving)
        self._count_in(active, survey, tally)
        waves = [(zone, [name for name in wave if name in pending]) for zone, wave in self._waves]
        waves = [(zone, wave) for zone, wave in waves if wave]
        zones = list(dict.fromkeys(zone for zone, _ in waves))
        own = [self._zone] if self._zone is not None and self._zone in zones else []
        orders = Orders(waits={name: wait for name, wait in self.blocked.items() if name in pending})
        taken, slots = Bin(self._started.values()), self._at_once - len(active)
        for zone in dict.fromkeys(own if active else own + zones[: None if stalled else 1]):
            queue = [name for each, wave in waves if each == zone for name in wave]
            for name in sorted(queue, key=lambda name: name not in cordoned):
                if len(orders.start) >= slots:
                    break
                if wait := _obstacle(demand := survey.demand(name), taken, tally):
                    orders.waits[name] = wait
                else:
                    taken.add(self._started.setdefault(name, demand.load()))
                    orders.start.append(name)
            if orders.start:
                self._zone = zone
                break
        if active or orders.start or not stalled:
            mine = [wave for zone, wave in waves if zone == self._zone]
            rest = [name for wave in mine for name in wave if name in cordoned]
            if not rest and mine and set(mine[0]) & set(orders.start):
                rest = mine[0]
            rest = [name for name in rest if name not in orders.start]
            orders.cordoned = rest[: max(slots - len(orders.start), 0)]
        return orders

    def _count_in(self, active: Collection[str], survey: Survey, tally: Tally) -> None:
        before, self._started = self._started, {}
        for name in active:
            if self._zone is None and (node := self._state.nodes.get(name)):  # resumed
                self._zone = self._options.zone_of(node)
            if self._state.to_remove(name):
                demand = survey.demand(name)
                self._started[name] = before.get(name) or demand.load()
                for resident, _ in demand.held:
                    tally.add(resident)


def _obstacle(demand: Demand, taken: Bin, tally: Tally) -> Wait | None:
    """If there is none, the node's held pods have joined the tally."""
    if demand.blocked:
        return Wait(demand.blocked.reason, demand.blocked.message)
    if budget := taken.obstacle(demand.load()):
        return Wait("in-use", f"{budget} has no room beside the nodes in progress")
    exceeded = {limits for limits in demand.down if demand.exceeds(limits)}
    added, begun = list[Resident](), set[Limits]()
    for resident, budgets in sorted(demand.held, key=lambda pod: pod[0].pod.ready):
        if resident in tally or begun.intersection(budgets):  # pods that must take turns need room for one
            continue
        if wait := tally.refusal(resident):
            for each in added:
                tally.remove(each)
            return wait
        tally.add(resident)
        added.append(resident)
        begun |= exceeded.intersection(budgets)
    for resident, _ in demand.held:
        tally.add(resident)
    return None

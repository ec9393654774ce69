"""How long a wave takes: its pods stop, the action runs, and its held pods start again."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from scalegate.decisions.drain.demands import WHOLE, Demand, Limits
from scalegate.decisions.drain.records import Resident, Workload
from scalegate.decisions.drain.state import State

LONGEST_STARTUP = 3600
"""A pod that turned Ready later than this has had a relapse, which says nothing of how it starts."""
UNKNOWN_STARTUP = 30
CONTROL_PLANE_SECONDS = 1
"""For the calls that cordon, evict and uncordon, and for the scheduler to try the held pods again."""


class Estimator:
    def __init__(self, state: State, action_seconds: float) -> None:
        self._action = action_seconds
        samples: defaultdict[Workload | None, list[float]] = defaultdict(list)
        for each in state.everyone():
            if each.startup is not None and each.startup <= LONGEST_STARTUP:
                samples[each.workload].append(each.startup)
        self._startups = {workload: median(times) for workload, times in samples.items()}

    def seconds(self, wave: Sequence[Demand], *, last: bool, last_of_zone: bool) -> int:
        """Until the next wave can start. The last one ends when its nodes are back."""
        emptied = CONTROL_PLANE_SECONDS + self._emptied(wave)
        back = ends = emptied + self._action
        for resident, budgets in (pod for demand in wave for pod in demand.held if not last):
            ready = back + self._startup(resident)
            for limits in budgets:
                ends = max(ends, ready + limits.delay * last_of_zone, resident.grace + limits.settle)
        return math.ceil(ends)

    def _startup(self, resident: Resident) -> float:
        return self._startups.get(resident.workload, UNKNOWN_STARTUP)

    def _emptied(self, wave: Sequence[Demand]) -> float:
        """Pods that take turns each wait for the replacements of those before them."""
        slowest, queued = 0.0, Counter[Limits]()
        for demand in wave:
            for resident, budgets in demand.moving:
                queued.update(budgets)
                turns = max((math.ceil(queued[each] / each.most[WHOLE]) for each in budgets), default=1)
                slowest = max(slowest, (turns - 1) * self._replaced(resident) + resident.grace)
            excess = {each: _turns(demand, each) for each in demand.down if demand.exceeds(each)}
            for resident, budgets in demand.held:
                slowest = max(slowest, resident.grace)
                for each in excess.keys() & budgets:
                    turn = max(self._replaced(resident), resident.grace + each.settle)
                    slowest = max(slowest, (excess[each] - 1) * turn + resident.grace)
        return slowest

    def _replaced(self, resident: Resident) -> float:
        """A StatefulSet's pod must have gone before its replacement is made."""
        in_place = resident.workload is not None and resident.workload.kind == "StatefulSet"
        return resident.grace * in_place + self._startup(resident)


def _turns(demand: Demand, limits: Limits) -> int:
    turns = {scope: math.ceil(count / limits.most[scope]) for scope, count in demand.down[limits].items()}
    whole = turns.pop(WHOLE, 1)
    return max(whole, sum(turns.values()) if limits.one_scope else max(turns.values(), default=1))

"""What emptying a node asks of each budget, and what each budget has to give.

No allowance is worked out here. A scope's limit is found by asking the webhook's own `BudgetCheck` how many
pods may leave together once every pod has recovered, and what it refuses even then, waiting will not free.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from scalegate.decisions.drain.packing import Load
from scalegate.decisions.drain.pool import Options
from scalegate.decisions.drain.records import Resident
from scalegate.decisions.drain.state import State
from scalegate.decisions.eviction.arithmetic import BudgetCheck
from scalegate.decisions.eviction.decide import decide
from scalegate.decisions.eviction.decide import guarding as guarding_of
from scalegate.decisions.eviction.group import Group
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.membership import Seat
from scalegate.decisions.eviction.native import native_refusal
from scalegate.decisions.eviction.records import NativeBudget, Pod
from scalegate.decisions.eviction.verdict import Eviction, Verdict

WHOLE = "*"
"""The scope of a limit on all of a budget's pods together."""


@dataclass(frozen=True, slots=True)
class Blocked:
    """A node that waiting will not free."""

    node: str
    reason: str
    message: str


@dataclass(eq=False)
class Limits:
    """How many pods of one budget may be down at once, in each scope that has been asked about."""

    title: str
    """Its kind, namespace and name."""
    one_scope: bool = False
    """Only one of its scopes may be disrupted at a time."""
    delay: float = 0
    """How long a pod that is Ready again still counts against the other zones."""
    settle: float = 0
    most: dict[str, int] = field(default_factory=dict)
    counted: bool = True
    """False for a native budget whose controller has not said what it allows."""


@dataclass(slots=True)
class Demand:
    node: str
    held: list[tuple[Resident, list[Limits]]] = field(default_factory=list)
    moving: list[tuple[Resident, list[Limits]]] = field(default_factory=list)
    down: dict[Limits, Counter[str]] = field(default_factory=dict)
    """The held pods, by budget and scope."""
    blocked: Blocked | None = None
    disruption: int = 0
    """2 if one of its held pods is down already, and 1 if another pod of such a pod's zone is."""

    def exceeds(self, limits: Limits, factor: int = 1) -> bool:
        """Its own pods may not all be down at once."""
        scopes = self.down[limits]
        spread = limits.one_scope and len(scopes) - (WHOLE in scopes) > 1
        return spread or any(count > limits.most[scope] * factor for scope, count in scopes.items())

    def load(self, doubled: Limits | None = None) -> Load:
        sides = {each.title: WHOLE for _, budgets in self.moving for each in budgets}
        takes = []
        for limits, scopes in self.down.items():
            factor = 2 if limits is doubled else 1
            if self.exceeds(limits, factor):
                sides[limits.title] = f"node {self.node}"
                continue
            sides[limits.title] = next(iter(scopes)) if limits.one_scope else WHOLE
            takes += [((limits.title, scope), n, limits.most[scope] * factor) for scope, n in scopes.items()]
        return Load(self.node, tuple(sorted(sides.items())), tuple(sorted(takes)))


class _Recovered(Group):
    """A group as it will be when all of its pods are available."""

    def __init__(self, group: Group) -> None:
        vars(self).update(vars(group))

    def unavailable(self, now: float) -> Mapping[str, Mapping[str, None]]:
        return {}

    def is_available(self, name: str, now: float) -> bool:
        return True


class _Probe:
    def __init__(self, namespace: str, group: Group, now: float) -> None:
        self._namespace, self._group, self._now, budget = namespace, _Recovered(group), now, group.budget
        title = f"{budget.kind} {namespace}/{budget.name}"
        self.limits = Limits(title, not budget.partitioned, budget.delay, group.timers.settle)
        self.fault = group.fault()
        self.down = {name for names in group.unavailable(now).values() for name in names}
        self.disrupted = {group.seats[name].zone for name in self.down if name in group.seats}
        if (spare := self._group.spare(now)) is not None:
            self.limits.most[WHOLE] = spare

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name, seat in self._group.seats.items():
            names[seat.scope].append(name)
        return names

    def refusal(self, pod: Pod, leaving: list[str]) -> Verdict | None:
        healthy = pod if pod.ready else replace(pod, ready=True)
        return BudgetCheck(self._namespace, self._group, healthy, self._now, leaving).refusal()

    def seat(self, pod: Pod) -> Seat | None:
        """None for a pod that can never go."""
        seat = self.fault or self._group.membership.seat_of(pod)
        if not isinstance(seat, Seat):
            return None
        if seat.scope not in self.limits.most:
            others = [name for name in self._names[seat.scope] if name != pod.name]
            self.limits.most[seat.scope] = bisect_left(
                range(len(others) + 1), True, key=lambda count: self.refusal(pod, others[:count]) is not None
            )
        return seat if self.limits.most[seat.scope] else None


def guarding(ledger: Ledger, pod: Pod) -> list[Group]:
    """The zone budgets that have a say in a pod's eviction."""
    if not ledger.groups:
        return []
    return guarding_of(ledger, Eviction(pod.name), pod)


def refused_by_kubectl(resident: Resident, options: Options) -> tuple[str, str] | None:
    """The reason and the message, for a pod that `kubectl drain` would not take either."""
    if resident.workload is None and not options.force:
        return "unmanaged", f"no controller would replace {resident}; move it yourself, or add --force"
    if resident.has_empty_dir and not options.delete_emptydir_data:
        return "emptydir", f"{resident} would lose its emptyDir data; add --delete-emptydir-data"
    return None


class Survey:
    """The demands of nodes at one moment. It remembers the limits that it has found."""

    def __init__(self, state: State, options: Options, now: float) -> None:
        self._state, self._options, self._now = state, options, now
        self._probes: dict[Group, _Probe] = {}
        self._native: dict[tuple[str, str], Limits] = {}

    def demand(self, node: str) -> Demand:
        demand = Demand(node)
        for resident in self._state.to_remove(node):
            if not resident.pod.terminating:
                self._add(demand, resident)
        return demand

    def _add(self, demand: Demand, resident: Resident) -> None:
        ledger, pod = self._state.ledger(resident.namespace), self._state.pod(resident)
        groups, budgets = guarding(ledger, pod), list[Limits]()
        held = bool(groups) or resident.has_claim
        (demand.held if held else demand.moving).append((resident, budgets))
        obstacle = refused_by_kubectl(resident, self._options)
        for group in groups:
            if not (probe := self._probes.get(group)):
                probe = self._probes[group] = _Probe(ledger.namespace, group, self._now)
            if seat := probe.seat(pod):
                budgets.append(probe.limits)
                scopes = [seat.scope, WHOLE] if WHOLE in probe.limits.most else [seat.scope]
                demand.down.setdefault(probe.limits, Counter()).update(scopes)
                disruption = 2 if pod.name in probe.down else int(seat.zone in probe.disrupted)
                demand.disruption = max(demand.disruption, disruption)
            elif not self._goes_anyway(ledger, pod) and (refusal := probe.refusal(pod, [])) is not None:
                obstacle = refusal.reason, refusal.explanation
        native = ledger.native_budgets.matching(pod.labels)
        if len(native) == 1 and (limits := self._limits_of(ledger, *native.values())).most[WHOLE]:
            budgets.append(limits)
            if held:
                demand.down.setdefault(limits, Counter())[WHOLE] += 1
                demand.disruption = max(demand.disruption, 0 if pod.ready else 2)
        elif native and (refused := native_refusal(ledger, pod)):
            never = f"because the PodDisruptionBudget {min(native)} allows none, even with every pod healthy"
            cause, remedy = refused if len(native) > 1 else (never, "add a replica, or relax the budget")
            obstacle = "native-budget", f"Kubernetes cannot evict {resident} {cause}; {remedy}"
        if obstacle and not demand.blocked:
            demand.blocked = Blocked(demand.node, *obstacle)

    def _goes_anyway(self, ledger: Ledger, pod: Pod) -> bool:
        """As one does that is Pending, or that `scalegate allow` has let go."""
        verdict = decide(ledger, Eviction(pod.name, dry_run=True), pod, self._now)
        return (verdict.allowed or verdict.reason == "native-budget") and not verdict.observed

    def _limits_of(self, ledger: Ledger, budget: NativeBudget) -> Limits:
        if (key := (ledger.namespace, budget.name)) not in self._native:
            most = max(budget.room, 1) if budget.allowance is None else budget.allowance
            title = f"PodDisruptionBudget {ledger.namespace}/{budget.name}"
            self._native[key] = Limits(title, most={WHOLE: most}, counted=budget.allowance is not None)
        return self._native[key]

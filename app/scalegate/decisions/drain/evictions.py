"""Which pods a drain may evict now. It obeys the budgets itself, whether or not a webhook would stop it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scalegate.decisions.drain.demands import guarding, refused_by_kubectl
from scalegate.decisions.drain.pool import Options
from scalegate.decisions.drain.records import Resident
from scalegate.decisions.drain.state import State
from scalegate.decisions.eviction.decide import decide
from scalegate.decisions.eviction.group import Group
from scalegate.decisions.eviction.native import native_refusal
from scalegate.decisions.eviction.verdict import Eviction, Verdict


class Wait(NamedTuple):
    """What a node waits for. While the reason stays the same, the message may count seconds."""

    reason: str = ""
    message: str = ""
    fix: str = ""
    """For when the waiting has been given up. Until then, it is often the drain itself that is the cause."""


class Tally:
    """Pods that count as gone although no watch shows it yet, and whether one more may join them."""

    def __init__(self, state: State, now: float, leaving: Iterable[Resident] = ()) -> None:
        self._state, self._now = state, now
        self._leaving: defaultdict[Group, set[str]] = defaultdict(set)
        self._used: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._counted: set[str] = set()
        for resident in leaving:
            self.add(resident)

    def add(self, resident: Resident) -> None:
        if str(resident) not in self._counted:
            self._counted.add(str(resident))
            self._count(resident, 1)

    def remove(self, resident: Resident) -> None:
        self._counted.remove(str(resident))
        self._count(resident, -1)

    def __contains__(self, resident: Resident) -> bool:
        return str(resident) in self._counted

    def _count(self, resident: Resident, sign: int) -> None:
        ledger, pod = self._state.ledger(resident.namespace), self._state.pod(resident)
        for group in guarding(ledger, pod):
            (self._leaving[group].add if sign > 0 else self._leaving[group].discard)(pod.name)
        if pod.ready and not pod.finished:
            for name in ledger.native_budgets.matching(pod.labels):
                self._used[ledger.namespace][name] += sign

    def refusal(self, resident: Resident) -> Wait | None:
        ledger, pod = self._state.ledger(resident.namespace), self._state.pod(resident)
        if ledger.groups and ledger.pods.get(pod.name) is not pod:
            return Wait("unknown-state", f"the watch on its budgets has not yet shown {resident}")
        leaving = set[str]().union(*(self._leaving[group] for group in guarding(ledger, pod)))
        # A dry run, because what only a server can do, such as storing a roster, is not ours to wait for.
        verdict = decide(ledger, Eviction(pod.name, dry_run=True), pod, self._now, leaving)
        refusal: Verdict | None = next(iter(verdict.observed), None) if verdict.allowed else verdict
        if refusal is not None:
            return Wait(refusal.reason, refusal.message, refusal.remedy)
        used = Counter(self._used[ledger.namespace])
        used.subtract(ledger.native_budgets.matching(pod.labels).keys() if resident in self else ())
        if native := native_refusal(ledger, pod, +used):
            return Wait("native-budget", f"Kubernetes cannot evict {resident} {native[0]}", native[1])
        return None


def has_left(state: State, resident: Resident) -> bool:
    """Every watch shows that the pod has gone or is going."""
    ledger = state.guarded.get(resident.namespace)
    listed = state.residents.get(resident.pod.node, {}).get((resident.namespace, resident.pod.name))
    copies = (listed.pod if listed else None, ledger.pods.get(resident.pod.name) if ledger else None)
    return all(pod is None or pod.uid != resident.pod.uid or pod.finished for pod in copies)


def next_evictions(
    state: State, pods: Sequence[Resident], tally: Tally, options: Options
) -> tuple[list[Resident], dict[str, Wait]]:
    """Those of `pods` to evict now, which join the tally, and what the others' nodes wait for.

    Pods that are down already go first, since that costs nothing. Moving pods go before the held pods of
    their native budget, which could otherwise keep its whole allowance until their nodes are back.
    """

    def is_held(resident: Resident) -> bool:
        return resident.has_claim or bool(guarding(state.ledger(resident.namespace), resident.pod))

    chosen, waits = list[Resident](), dict[str, Wait]()
    queued: set[tuple[str, str]] = set()
    for resident in sorted(pods, key=lambda each: (each.pod.ready, is_held(each))):
        matching = state.ledger(resident.namespace).native_budgets.matching(resident.pod.labels)
        native = {(resident.namespace, name) for name in matching}
        if refused := refused_by_kubectl(resident, options):
            waits.setdefault(resident.pod.node, Wait(*refused))
        elif wait := tally.refusal(resident):
            waits.setdefault(resident.pod.node, wait)
            queued |= set() if is_held(resident) else native
        elif native & queued and is_held(resident):
            message = f"{resident} goes after the moving pods of its PodDisruptionBudget"
            waits.setdefault(resident.pod.node, Wait("native-budget", message))
        else:
            tally.add(resident)
            chosen.append(resident)
    return chosen, waits

"""One namespace, as far as evictions care. Watches feed it, and decisions read it.

Budgets are indexed by their selectors and pods by their owners, so that a change costs what it touches,
however many budgets and pods the namespace has.
"""

from collections.abc import Iterable
from typing import Self

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.group import Group
from scalegate.decisions.eviction.records import NativeBudget, Pod, StatefulSet, split_name
from scalegate.decisions.eviction.statefulsets import StatefulSetMembership
from scalegate.decisions.eviction.timers import Timers
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import SelectorIndex


class Ledger:
    """Each `put` takes None for an object that has gone. `now` never runs backwards."""

    def __init__(self, namespace: str, timers: Timers) -> None:
        self.namespace, self.timers = namespace, timers
        self.pods: dict[str, Pod] = {}
        self.statefulsets: dict[str, StatefulSet] = {}
        self.native_budgets = SelectorIndex[NativeBudget]()
        self.groups: dict[str, Group] = {}
        self._selecting = SelectorIndex[Group]()
        self._zone_of: dict[str, dict[str, Group]] = {}
        """For each StatefulSet, the groups that select it."""
        self._owned: dict[str | None, dict[str, None]] = {}
        self._erased: dict[str, float] = {}
        """When pods were claimed whose claims then vanished, and had no copy."""

    @classmethod
    def of(cls, namespace: str, objects: Iterable[Json], timers: Timers, now: float) -> Self:
        """From plain objects. Those of other kinds and other namespaces are passed over."""
        ledger = cls(namespace, timers)
        for obj in objects:
            if (dig(obj, "metadata", "namespace") or namespace) != namespace:
                continue
            name = dig(obj, "metadata", "name")
            match obj.get("kind"):
                case "Pod":
                    ledger.put_pod(name, Pod.parse(obj), now)
                case "StatefulSet":
                    ledger.put_statefulset(name, StatefulSet.parse(obj), now)
                case "PodDisruptionBudget":
                    ledger.put_native_budget(name, NativeBudget.parse(obj))
                case "ZoneAwarePodDisruptionBudget":
                    ledger.put_budget(name, Budget.parse(obj), now)
        return ledger

    def selecting(self, pod: Pod) -> list[Group]:
        return [group for _, group in sorted(self._selecting.matching(pod.labels).items())]

    def expecting(self, name: str) -> list[Group]:
        """The groups that have a seat for this name, whether or not a pod fills it."""
        return [group for group in self._zone_of.get(split_name(name)[0], {}).values() if name in group.seats]

    def enforces(self, *, deletes: bool) -> bool:
        """Whether any budget could refuse an eviction, or a delete."""
        budgets = (group.budget for group in self.groups.values())
        return any(not budget.observe and (budget.guards_deletes or not deletes) for budget in budgets)

    def dated(self, pod: Pod, now: float) -> Pod:
        """Restate a pod's times on our clock: nothing happened later than we first saw it."""
        known = self.pods.get(pod.name)
        if known and known.uid != pod.uid:
            known = None
        pod.born = known.born if known else min(pod.created + self.timers.skew, now)
        if pod.claim:
            pod.claimed = known.claimed if known and known.claim == pod.claim else min(pod.claim.at, now)
        if known and pod.name in self._erased:
            pod.claimed = max(pod.claimed, self._erased[pod.name])
        return pod

    def put_pod(self, name: str, pod: Pod | None, now: float) -> None:
        old = self.pods.get(name)
        if not (old and pod and old.uid == pod.uid):
            self._erased.pop(name, None)
        elif old.claim and not old.claim.copied and not (pod.claim and pod.claim.at >= old.claim.at):
            self._erased[name] = old.claimed  # there is no telling this from a take-back
        groups = self._zone_of.get(split_name(name)[0], {}).copy()
        if old and not (pod and pod.owner == old.owner and pod.shared_labels is old.shared_labels):
            groups |= self._selecting.matching(old.labels)
            del self._owned[old.owner][name]
            if not self._owned[old.owner]:
                del self._owned[old.owner]
        if pod:
            self.pods[name] = self.dated(pod, now)
            self._owned.setdefault(pod.owner, {})[name] = None
            groups |= self._selecting.matching(pod.labels)
        else:
            self.pods.pop(name, None)
        for group in groups.values():
            group.refresh(name, now)

    def put_statefulset(self, name: str, new: StatefulSet | None, now: float) -> None:
        old, groups = self.statefulsets.pop(name, None), self._zone_of.pop(name, {})
        if new:
            self.statefulsets[name] = new
            self._zone_of[name] = self._selecting.matching(new.labels)
            groups |= self._zone_of[name]
        for group in groups.values():
            for pod in group.membership.owner_changed(name):
                group.refresh(pod, now)
        if not (old and new and old.labels == new.labels):
            self._refresh(self._owned.get(name, ()), now)

    def put_native_budget(self, name: str, budget: NativeBudget | None) -> None:
        if budget:
            self.native_budgets.put(name, budget.selector, budget)
        else:
            self.native_budgets.remove(name)

    def put_budget(self, name: str, budget: Budget | None, now: float) -> None:
        if old := self.groups.pop(name, None):
            self._selecting.remove(name)
            for owner in old.membership.zones:
                del self._zone_of[owner][name]
        if budget is None:
            return
        membership = StatefulSetMembership(budget, self.pods, self.statefulsets)
        group = self.groups[name] = Group(budget, membership, self.timers)
        self._selecting.put(name, budget.selector, group)
        for zone in self.statefulsets.values():
            if budget.selects(zone.labels):
                self._zone_of[zone.name][name] = group
                for pod in membership.owner_changed(zone.name):
                    group.refresh(pod, now)
        for each in self.pods.values():
            if each.name not in group.seats and budget.selects(each.labels):
                group.refresh(each.name, now)

    def put_timers(self, timers: Timers, now: float) -> None:
        settling = now - max(timers.settle, self.timers.settle)
        self.timers = timers
        for group in self.groups.values():
            group.timers = timers
        self._refresh([name for name, pod in self.pods.items() if pod.born > settling or pod.claimed], now)

    def _refresh(self, pods: Iterable[str], now: float) -> None:
        for name in pods:
            for group in self._selecting.matching(self.pods[name].labels).values():
                group.refresh(name, now)

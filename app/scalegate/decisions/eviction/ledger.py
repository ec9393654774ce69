"""One namespace, as far as evictions care. Watches feed it, and decisions read it.

Budgets are indexed by their selectors and pods by their owners, so that a change costs what it touches,
however many budgets and pods the namespace has.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.group import Group
from scalegate.decisions.eviction.owners import DEPLOYMENT, STATEFULSET, WATCHED, Owner
from scalegate.decisions.eviction.records import NativeBudget, Pod, StatefulSet, selected, split_name
from scalegate.decisions.eviction.statefulsets import StatefulSetMembership
from scalegate.decisions.eviction.timers import Timers
from scalegate.decisions.eviction.topology.census import Census
from scalegate.decisions.eviction.topology.gaps import close_gaps, due_reviews
from scalegate.decisions.eviction.topology.membership import TopologyMembership
from scalegate.decisions.eviction.topology.nodes import Node, Nodes
from scalegate.decisions.eviction.topology.roster import Roster
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import SelectorIndex
from scalegate.decisions.specs import tdb, zpdb


class Ledger:
    """Each `put` takes None for an object that has gone. `now` never runs backwards."""

    def __init__(self, namespace: str, timers: Timers, nodes: Nodes | None = None) -> None:
        """`nodes` is shared by all ledgers. Whoever changes it calls `node_changed`."""
        self.namespace, self.timers, self.nodes = namespace, timers, {} if nodes is None else nodes
        self.pods: dict[str, Pod] = {}
        self.statefulsets: dict[str, StatefulSet] = {}
        self.owners: dict[str, Owner] = {}
        self.native_budgets = SelectorIndex[NativeBudget]()
        self.groups: dict[str, Group] = {}
        """By their budgets' keys."""
        self.censuses: dict[str, Census] = {}
        """Of the groups that have a TopologyDisruptionBudget."""
        self._zones: dict[str, StatefulSetMembership] = {}
        """Of the others."""
        self._selecting = SelectorIndex[Group]()
        self._zone_of: dict[str, dict[str, Group]] = {}
        """For each StatefulSet, the groups in which it is a zone."""
        self._followers: dict[str, dict[str, Group]] = {}
        self._owned: dict[str, dict[str, None]] = {}
        self._erased: dict[str, float] = {}
        """When pods were claimed whose claims then vanished, and had no copy."""

    @classmethod
    def of(
        cls, namespace: str, objects: Iterable[Json], timers: Timers, now: float, nodes: Nodes | None = None
    ) -> Self:
        """From plain objects. Those of other kinds and other namespaces are passed over."""
        own = [obj for obj in objects if (dig(obj, "metadata", "namespace") or namespace) == namespace]
        if nodes is None:
            nodes = {obj["metadata"]["name"]: Node.parse(obj) for obj in own if obj.get("kind") == "Node"}
        ledger, rosters = cls(namespace, timers, nodes), {}
        for obj in own:
            name = dig(obj, "metadata", "name")
            match obj.get("kind"):
                case "Pod":
                    ledger.put_pod(name, Pod.parse(obj), now)
                case "StatefulSet":
                    ledger.put_statefulset(name, StatefulSet.parse(obj), now)
                case "Deployment":
                    ledger.put_owner(DEPLOYMENT + name, Owner.of_deployment(obj), now)
                case "PodDisruptionBudget":
                    ledger.put_native_budget(name, NativeBudget.parse(obj))
                case zpdb.KIND | tdb.KIND:
                    budget = Budget.parse(obj)
                    ledger.put_budget(budget.key, budget, now)
                    rosters[budget.key] = Roster.read(dig(obj, "status", "roster"), budget)
        for key in ledger.censuses:
            ledger.load_roster(key, rosters[key], now)
            ledger.close_gaps_at_rest(key, now)
        return ledger

    @contextmanager
    def trying(self, budget: Budget, now: float, nodes: Nodes | None = None) -> Iterator["Ledger"]:
        """A ledger of the same pods under this budget alone. They are not copied, so let none change."""
        trial = Ledger(self.namespace, self.timers, self.nodes if nodes is None else nodes)
        trial.pods, trial._owned, trial.statefulsets = self.pods, self._owned, self.statefulsets
        trial.native_budgets, trial.owners = self.native_budgets, self.owners.copy()
        trial._zone_of = {name: {} for name in self.statefulsets}
        try:
            trial.put_budget(budget.key, budget, now)
            if budget.key in trial.censuses:
                trial.load_roster(budget.key, None, now)
            yield trial
        finally:
            vars(trial).clear()  # a census refers back to it, and a server seldom collects cycles

    def selecting(self, pod: Pod) -> list[Group]:
        return [group for _, group in sorted(self._selecting.matching(pod.labels).items())]

    def expecting(self, name: str) -> list[Group]:
        """The groups that have a seat for this name, although no pod that they select may fill it."""
        groups = self._zone_of.get(split_name(name)[0], {}) | self._followers.get(name, {})
        return [group for group in groups.values() if name in group.seats]

    def owned_by(self, owner: str) -> Collection[str]:
        return self._owned.get(owner, ())

    def follow(self, subject: str, budget: str, *, follows: bool) -> None:
        if follows:
            self._followers.setdefault(subject, {})[budget] = self.groups[budget]
        elif (groups := self._followers.get(subject)) and groups.pop(budget, None) and not groups:
            del self._followers[subject]
            if not subject.startswith(WATCHED):  # nothing would correct or remove it
                self.owners.pop(subject, None)

    def enforces(self, *, deletes: bool) -> bool:
        """Whether any budget could refuse an eviction, or a delete."""
        budgets = (group.budget for group in self.groups.values())
        return any(not budget.observe and (budget.guards_deletes or not deletes) for budget in budgets)

    def dated(self, pod: Pod, now: float) -> Pod:
        """Restate a pod's times on our clock: nothing happened later than we first saw it."""
        if known := self.pods.get(pod.name):
            pod.name = known.name  # the copy that the indexes hold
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
        if old and not (pod and pod.controller == old.controller and pod.shared_labels is old.shared_labels):
            groups |= self._selecting.matching(old.labels)
            del self._owned[old.controller][name]
            if not self._owned[old.controller]:
                del self._owned[old.controller]
        for subject in (name, pod.controller if pod else "") if self._followers else ():
            groups |= self._followers.get(subject, {})
        if pod:
            self.pods[name] = self.dated(pod, now)
            self._owned.setdefault(pod.controller, {})[name] = None
            groups |= self._selecting.matching(pod.labels)
        else:
            self.pods.pop(name, None)
        for group in groups.values():
            if not old and name in group.seats:  # keep one copy of the name, not the seat's own as well
                group.seats[name] = group.seats.pop(name)
            group.refresh(name, now)

    def put_statefulset(self, name: str, new: StatefulSet | None, now: float) -> None:
        old, groups = self.statefulsets.pop(name, None), self._zone_of.pop(name, {})
        if new:
            self.statefulsets[name] = new
            selecting = self._selecting.matching(new.labels)
            self._zone_of[name] = {key: group for key, group in selecting.items() if key in self._zones}
            groups |= self._zone_of[name]
        for key, group in groups.items():
            group.refresh_all(self._zones[key].owner_changed(name), now)
        if not (old and new and old.labels == new.labels):
            self._refresh(self.owned_by(STATEFULSET + name), now)
        self.put_owner(STATEFULSET + name, new.as_owner() if new else None, now)

    def put_owner(self, key: str, new: Owner | None, now: float) -> None:
        old = self.owners.pop(key, None)
        if new:
            self.owners[key] = new
        if self.censuses and old != new:
            expecting = self._selecting.matching(new.template) if new and new.template is not None else {}
            for budget in self.censuses.keys() & (self._followers.get(key, {}) | expecting):
                self.groups[budget].refresh_all(self.censuses[budget].owner_changed(key), now)

    def node_changed(self, name: str, old: Node | None, now: float) -> None:
        new = self.nodes.get(name)
        for key, census in self.censuses.items():
            label = census.budget.node_label
            if not (old and new and old.label(label) == new.label(label)) and (
                pods := census.node_changed(name)
            ):
                self.groups[key].refresh_all(pods, now)

    def put_native_budget(self, name: str, budget: NativeBudget | None) -> None:
        if budget:
            self.native_budgets.put(name, budget.selector, budget)
        else:
            self.native_budgets.remove(name)

    def put_budget(self, key: str, budget: Budget | None, now: float) -> None:
        """A TopologyDisruptionBudget then refuses until its roster is loaded."""
        if key in self.censuses:
            self.censuses.pop(key).close()
        for owner in self._zones.pop(key).zones if key in self._zones else ():
            del self._zone_of[owner][key]
        self.groups.pop(key, None)
        self._selecting.remove(key)
        if budget is None:
            return
        group = (
            self._topology_group(key, budget, now)
            if budget.kind == tdb.KIND
            else self._zone_group(key, budget, now)
        )
        self._selecting.put(key, budget.selector, group)
        pods = selected(self.pods.values(), budget.selector)
        group.refresh_all([pod.name for pod in pods if pod.name not in group.seats], now)

    def _zone_group(self, key: str, budget: Budget, now: float) -> Group:
        zones = self._zones[key] = StatefulSetMembership(budget, self.pods, self.statefulsets, self.nodes)
        group = self.groups[key] = Group(budget, zones, self.timers)
        for zone in self.statefulsets.values():
            if budget.selects(zone.labels):
                self._zone_of[zone.name][key] = group
                group.refresh_all(zones.owner_changed(zone.name), now)
        return group

    def _topology_group(self, key: str, budget: Budget, now: float) -> Group:
        census = self.censuses[key] = Census(budget, self)
        group = self.groups[key] = Group(budget, TopologyMembership(census), self.timers)
        for owner in (*self.owners, key):
            group.refresh_all(census.owner_changed(owner), now)
        return group

    def load_roster(self, key: str, stored: Roster | None, now: float) -> None:
        self.groups[key].refresh_all(self.censuses[key].load(stored, now), now)

    def close_gaps_at_rest(self, key: str, now: float) -> None:
        """For a single look, where no watch can be behind, so that the owners need not be read again."""
        census = self.censuses[key]
        for review in list(due_reviews(census)):
            self.groups[key].refresh_all(close_gaps(census, review, census.owner), now)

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

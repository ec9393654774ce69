"""Who belongs to a TopologyDisruptionBudget, where each member is, and where a missing one was.

Each selected pod that is scheduled gets an entry. When it is gone, unscheduled or finished, the entry stays
as a *gap*, which counts against its zone and shard. A gap closes here when a live pod of the same name is
scheduled, and in `gaps` when its owner no longer misses it. Each owner's pods are counted too, so that a loss
that left no gap still shows.

A list of pods hides what happened before it. So after each one the census is not `loaded`, and its budget
refuses, until `load` has compared the entries with the stored roster.

The methods that take in a change give the names whose seats the group must then look at again.
"""

from collections.abc import Collection
from typing import Protocol

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.membership import EVERYWHERE
from scalegate.decisions.eviction.owners import GONE, JOB, STATEFULSET, UNREAD, WATCHED, Owner
from scalegate.decisions.eviction.records import Pod
from scalegate.decisions.eviction.timers import Timers
from scalegate.decisions.eviction.topology.headcount import Headcount
from scalegate.decisions.eviction.topology.nodes import Nodes
from scalegate.decisions.eviction.topology.placement import completed, entry_for, is_live
from scalegate.decisions.eviction.topology.roster import Entry, Roster
from scalegate.decisions.eviction.topology.sizes import ZoneSizes
from scalegate.decisions.specs.tdb import MAX_PODS


class Surroundings(Protocol):
    """What a census sees of its ledger."""

    timers: Timers
    pods: dict[str, Pod]
    owners: dict[str, Owner]
    nodes: Nodes

    def owned_by(self, owner: str) -> Collection[str]: ...

    def follow(self, subject: str, budget: str, *, follows: bool) -> None:
        """Ask to hear of an owner and its pods, or of a pod's name, although the selector may not match."""


class Census:
    def __init__(self, budget: Budget, ledger: Surroundings) -> None:
        self.budget, self.ledger = budget, ledger
        self.entries: dict[str, Entry] = {}
        self.sizes = ZoneSizes()
        self.headcounts: dict[str, Headcount] = {}
        """By owner. Under `replicas` there is one, and the budget is its owner."""
        self.uncounted: dict[str, None] = {}
        """The owners whose wanted number is not known."""
        self.unplaced: dict[str, None] = {}
        """The live members that have no zone, no shard or no owner."""
        self.loaded = False
        self.followed_until = 0
        """While not loaded: the pod version up to which the entries missed nothing."""
        self._seen: set[str] = set()
        """While not loaded: the names that have been live since the list."""
        self._counted_in: dict[str, tuple[str, ...]] = {}
        self._on_node: dict[str, set[str]] = {}
        self._node_of: dict[str, str] = {}

    @property
    def oversized(self) -> bool:
        """Gaps have room of their own, since replacements with new names come beside them."""
        entries = len(self.entries)
        gaps = sum(len(count.gaps) for count in self.headcounts.values()) if entries > MAX_PODS else 0
        return entries - min(gaps, MAX_PODS) > MAX_PODS

    def owner(self, key: str) -> Owner:
        if key == self.budget.key and self.budget.replicas is not None:
            return Owner(range(self.budget.replicas))
        return self.ledger.owners.get(key) or (GONE if key.startswith(WATCHED) else UNREAD)

    def counted_by(self, owner: str) -> str:
        return owner if self.budget.replicas is None else self.budget.key

    def is_counted(self, pod: Pod, owner: str) -> bool:
        """A living owner replaces a pod that it has let go, so that one must not hide a loss."""
        if self.budget.replicas is not None or pod.controller or owner.startswith(STATEFULSET):
            return True
        return bool(owner) and (self.owner(owner).wanted is None or self.owner(owner).terminating)

    def entry_for(self, pod: Pod) -> Entry:
        return entry_for(self.budget, pod, self.ledger.nodes, self.entries.get(pod.name))

    def pod_changed(self, name: str, now: float) -> list[str]:
        if "/" in name:
            self._forget_if_idle(name)
            return []
        pod, entry = self.ledger.pods.get(name), self.entries.get(name)
        selected = bool(pod and not pod.controller.startswith(JOB) and self.budget.selects(pod.labels))
        found = pod and self.entry_for(pod)
        if pod and found and is_live(pod):
            claimed = entry and entry.uid == found.uid and now < self.ledger.timers.claim_ends(pod)
            entry = found if selected else entry if claimed else None
            if not self.loaded:
                self._seen.add(name)
        elif entry:
            if pod and found and selected and pod.node and found.seat.scope != EVERYWHERE:
                entry = found  # a finished pod opens no gap of its own, but says best where its name was
            entry = entry if self.counted_by(entry.owner) else None  # nothing would bring it back
        self.put_entry(name, entry, up=bool(pod and pod.ready and is_live(pod)))
        self._file_under_node(name, pod.node if pod and entry and self.budget.reads_nodes else "")
        return self._count(name, pod, found.owner if found else "", selected=selected)

    def _file_under_node(self, name: str, node: str) -> None:
        if old := self._node_of.pop(name, None):
            self._on_node[old].remove(name)
            if not self._on_node[old]:
                del self._on_node[old]
        if node:
            self._node_of[name] = node
            self._on_node.setdefault(node, set()).add(name)

    def put_entry(self, name: str, entry: Entry | None, *, up: bool = False) -> None:
        old = self.entries.pop(name, None)
        if old and old.seat.zone:
            self.sizes.remove(old.seat.zone, name)
        if entry:
            self.entries[name] = entry
            if entry.seat.zone:
                self.sizes.add(entry.seat.zone, name, up=up)
        for each in filter(None, (old, entry)):
            self.sizes.update(each.seat.zone)

    def _count(self, name: str, pod: Pod | None, owner: str, *, selected: bool) -> list[str]:
        before, keys, siblings = self._counted_in.pop(name, ()), [], list[str]()
        for key in self.headcounts.keys() & before:
            self.headcounts[key].remove(name)
        self.unplaced.pop(name, None)
        entry, live = self.entries.get(name), bool(pod and is_live(pod))
        if entry and not live:
            keys.append(self.counted_by(entry.owner))
            self._headcount(keys[0], siblings).put_gap(name)
        if pod:
            member, counted = (
                bool(entry and live) or (selected and not pod.finished),
                self.is_counted(pod, owner),
            )
            if (key := self.counted_by(owner)) and (member or owner in self.headcounts):
                keys.append(key)
                self._headcount(key, siblings).put_pod(
                    pod, selected=member, live=live and counted, unscheduled=not (live or pod.finished)
                )
            if entry and live and selected and not (counted and entry.seat.scope != EVERYWHERE):
                self.unplaced[name] = None
        if keys:
            self._counted_in[name] = tuple(keys)
        self.ledger.follow(name, self.budget.key, follows=bool(keys) and not (live and selected))
        return [*{*before, *keys}, *siblings]

    def _headcount(self, owner: str, to_count: list[str]) -> Headcount:
        if owner not in self.headcounts:
            self.headcounts[owner] = Headcount(owner)
            self._take_wanted(owner)
            self.ledger.follow(owner, self.budget.key, follows=True)
            to_count += self.ledger.owned_by(owner)
        return self.headcounts[owner]

    def _take_wanted(self, key: str) -> None:
        """An owner that is gone, or not read yet, keeps the last number that it wanted."""
        count, owner = self.headcounts[key], self.owner(key)
        count.wanted = count.wanted if owner.wanted is None else owner.wanted
        if count.wanted is None or (owner.problem and owner is not UNREAD):
            self.uncounted[key] = None
        else:
            self.uncounted.pop(key, None)

    def _is_expected(self, key: str) -> bool:
        """An owner whose template is selected counts even while it has no pod at all."""
        if self.budget.replicas is not None:
            return key == self.budget.key
        return (template := self.owner(key).template) is not None and self.budget.selects(template)

    def _forget_if_idle(self, key: str) -> None:
        count = self.headcounts.get(key)
        if self.loaded and count and not (count.selected or count.gaps or self._is_expected(key)):
            del self.headcounts[key]
            self.uncounted.pop(key, None)
            self.ledger.follow(key, self.budget.key, follows=False)

    def owner_changed(self, key: str) -> list[str]:
        if key not in self.headcounts and not self._is_expected(key):
            return []
        names = [key]
        count = self._headcount(key, names)
        self._take_wanted(key)
        return [*count.pods, *count.gaps, *names]

    def node_changed(self, node: str) -> list[str]:
        return sorted(self._on_node.get(node, ()))

    def roster(self, version: int) -> Roster:
        counts = self.headcounts.values() if self.budget.replicas is None else ()
        wanted = {count.owner: count.wanted for count in counts if count.wanted is not None}
        return Roster(version, dict(self.entries), wanted, dict(self.sizes.before))

    def unload(self, followed_until: int) -> None:
        """The pods have been listed."""
        self.followed_until = followed_until if self.loaded else min(followed_until, self.followed_until)
        self.loaded, pods = False, self.ledger.pods
        self._seen = {name for name in self.entries if name in pods and is_live(pods[name])}

    def load(self, stored: Roster | None, now: float) -> list[str]:
        """Of the stored roster and our own, the newer wins. What we have seen since the list beats both."""
        names, sizes = list(self.entries), dict(self.sizes.before) if self.followed_until else {}
        if stored and stored.version > self.followed_until:
            names, sizes = list(dict.fromkeys((*names, *stored.members))), dict(stored.sizes)
            for name in names:
                own = self.entries.get(name) if name in self._seen else None
                self.put_entry(name, completed(own, stored.members.get(name)))
            for key, wanted in stored.wanted.items() if self.budget.replicas is None else ():
                self._headcount(key, names).wanted = wanted
                self._take_wanted(key)
        for name in names:
            self.pod_changed(name, now)
        self.sizes.restore(sizes)
        self.loaded, self._seen = True, set()
        return [*names, *(name for key in self.headcounts for name in (*self.ledger.owned_by(key), key))]

    def close(self) -> None:
        for subject in (*self.headcounts, *self._counted_in):
            self.ledger.follow(subject, self.budget.key, follows=False)

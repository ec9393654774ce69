"""A TopologyDisruptionBudget's membership: what the arithmetic needs of its census, and its faults.

If an owner lacks more pods than it has gaps, nothing says where those were. The owner's own key then takes a
seat, which counts against every zone.
"""

from collections.abc import Collection, Iterable, Iterator

from scalegate.decisions.eviction.membership import EVERYWHERE, NO_SEAT, Concern, Seat
from scalegate.decisions.eviction.owners import GONE, JOB, UNREAD, WATCHED
from scalegate.decisions.eviction.records import UNSCHEDULABLE, Pod
from scalegate.decisions.eviction.topology.census import Census
from scalegate.decisions.eviction.topology.placement import is_live
from scalegate.decisions.eviction.verdict import Cause
from scalegate.decisions.specs.tdb import MAX_PODS

MAX_OWNERS = 200
"""Each is read before an eviction is allowed."""
NOT_LOADED = Cause("unknown-state", "its roster has not been read yet", "try again")
NO_PODS = Concern("selects-nothing", "it selects no pod; check spec.selector")


class TopologyMembership:
    def __init__(self, census: Census) -> None:
        self.census, self._budget, self._pods = census, census.budget, census.ledger.pods

    @property
    def zones(self) -> Collection[str]:
        return self.census.sizes.members

    def fault(self) -> Cause | None:
        census, replicas = self.census, self._budget.replicas
        if not census.loaded:
            return NOT_LOADED
        if census.oversized:
            because = f"it has {len(census.entries)} pods, and a budget holds at most {MAX_PODS}"
            return Cause("invalid-budget", because, "split them among several budgets")
        if (owners := len(census.headcounts)) > MAX_OWNERS:
            because = f"its pods have {owners} owners, and a budget reads at most {MAX_OWNERS}"
            return Cause("invalid-budget", because, f"narrow the selector, or {self._set_replicas()}")
        if owner := min(census.uncounted, default=None):
            return self._uncounted(owner)
        if replicas is not None and (live := census.headcounts[self._budget.key].live) > replicas:
            because = f"it has {live} pods but spec.replicas is {replicas}, so a loss could go unseen"
            return Cause("invalid-budget", because, self._set_replicas())
        return None

    def _uncounted(self, key: str) -> Cause:
        owner = self.census.owner(key)
        if owner == GONE:
            because = f"the owner {key} does not exist, so nothing says how many pods there should be"
            return Cause("invalid-budget", because, f"create it again, or {self._set_replicas()}")
        if not owner.has_scale:
            because = f"the owner {key} has no /scale to say how many pods there should be"
            return Cause("invalid-budget", because, self._set_replicas())
        if owner is UNREAD:
            return Cause(
                "unknown-state", f"the owner {key} has not been read", f"wait, or {self._set_replicas()}"
            )
        fix = f"let scalegate get its /scale, or {self._set_replicas()}"
        return Cause("unknown-state", f"the owner {key} cannot be read ({owner.problem})", fix)

    def _set_replicas(self) -> str:
        return f"set spec.replicas to {self._selected()}"

    def _selected(self) -> int:
        ownerless = sum(
            not self.census.counted_by(self.census.entries[n].owner) for n in self.census.unplaced
        )
        return ownerless + sum(len(count.selected) for count in self.census.headcounts.values())

    def place(self, name: str) -> tuple[Seat, Pod | None] | None:
        if entry := self.census.entries.get(name):
            pod = self._pods.get(name)
            return entry.seat, pod if pod and (is_live(pod) or pod.terminating or not pod.ready) else None
        count = self.census.headcounts.get(name)
        return (NO_SEAT, None) if count and count.unexplained else None

    def absence(self, name: str) -> tuple[str, str]:
        entry = self.census.entries.get(name)
        count = self.census.headcounts[self.census.counted_by(entry.owner) if entry else name]
        why = "missing" if entry else f"short of {count.unexplained} of its {len(count.wanted or ())} pods"
        if stuck := count.unschedulable:
            return f"{why}, and {stuck} is {UNSCHEDULABLE}", f"no node fits {stuck}: uncordon or add one"
        if count.owner == self._budget.key and not count.unscheduled and name not in self._pods:
            return why, f"wait for the missing pods, or if they were scaled away, {self._set_replicas()}"
        return why, ""

    def counts(self, pod: Pod) -> bool:
        return not pod.controller.startswith(JOB)

    def seat_of(self, pod: Pod) -> Seat | Cause:
        entry, budget = self.census.entry_for(pod), self._budget
        if not self.census.is_counted(pod, entry.owner):
            because = "it has no owner to say how many pods there should be"
            return Cause("invalid-budget", because, self._set_replicas())
        if entry.seat.scope != EVERYWHERE:
            return entry.seat
        if budget.partitioned or budget.pod_label:
            lacks = next((key for key in budget.partition_labels if key not in pod.labels), budget.pod_label)
            field = "partitionLabels" if budget.partitioned else "zone.podLabel"
            return Cause("no-zone", f"it has no label {lacks}", f"label the pod, or correct spec.{field}")
        if pod.node not in self.census.ledger.nodes:
            return Cause("no-zone", f"its node {pod.node} is unknown", f"see kubectl get node {pod.node}")
        because = f"its node {pod.node} has no label {budget.node_label}"
        return Cause("no-zone", because, "label the node, or correct spec.zone")

    def allowance(self, zone: str) -> int:
        budget, sizes = self._budget, self.census.sizes
        members = len(sizes.members.get(zone, ())) or 1
        allowance = budget.allowance(members if budget.percentage == 100 else sizes.before.get(zone, members))
        # Where there is no other zone to carry on, the whole of this one would be an outage.
        return min(allowance, 1) if len(sizes.members) == 1 and not budget.partitioned else allowance

    def expected(self) -> int:
        surplus_gaps = sum(len(count.gaps) - count.short for count in self.census.headcounts.values())
        return len(self.census.entries) - surplus_gaps

    def surplus(self) -> int:
        return sum(count.surplus for count in self.census.headcounts.values())

    def in_every_zone(self) -> bool:
        return False

    def rollout_allowance(self, pod: Pod) -> int:
        return self.census.owner(pod.controller).rollout_allowance

    def is_wanted(self, pod: Pod) -> bool:
        """Which pods a smaller Deployment sheds is not known, and a `/scale` may be out of date. Those are
        judged like any other delete."""
        owner = self.census.owner(pod.controller)
        if owner.wanted is None or not pod.controller.startswith(WATCHED):
            return True
        return pod.is_wanted_by(owner)

    def never(self) -> str | None:
        for name in [min(self.census.unplaced)] if self.census.unplaced else ():
            if isinstance(cause := self.seat_of(self._pods[name]), Cause):
                return f"{name} cannot be evicted, because {cause.because}; {cause.remedy}"
        count = self.census.headcounts.get(self._budget.key)
        if count and count.unexplained and count.live and not count.unscheduled:
            lack = f"it has {count.live} pods but spec.replicas is {self._budget.replicas}"
            return f"{lack}, so the rest count against every zone; create them, or {self._set_replicas()}"
        return None

    def concerns(self) -> Iterator[Concern]:
        sizes = {zone: len(names) for zone, names in sorted(self.census.sizes.members.items())}
        if not self.census.entries and not self.census.headcounts.keys() - {self._budget.key}:
            yield NO_PODS
        elif self._budget.partitioned or any(count.unexplained for count in self.census.headcounts.values()):
            return  # pods that are still to come may well even it out
        elif len(sizes) == 1:
            message = (
                f"all of its pods are in {min(sizes)}, so only one may go at a time; spread them over zones"
            )
            yield Concern("one-zone", message)
        elif sizes:
            zone, total = max(sizes, key=sizes.__getitem__), sum(sizes.values())
            if 2 * sizes[zone] >= total:
                message = f"{zone} holds {sizes[zone]} of its {total} pods, so no majority is left without it"
                yield Concern("lopsided", f"{message}; spread them over more zones")

    def pod_changed(self, name: str, now: float) -> Iterable[str]:
        return self.census.pod_changed(name, now)

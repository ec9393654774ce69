"""One budget's answer for one running pod: zones, partitions and allowances."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, islice

from scalegate.decisions.admission.rules.zpdb.budget import UNHEALTHY_POLICY
from scalegate.decisions.eviction.group import EVERYWHERE, MAX_REPLICAS, Group
from scalegate.decisions.eviction.records import Pod, Zone
from scalegate.decisions.eviction.verdict import Reason, Verdict
from scalegate.decisions.kube.durations import spoken
from scalegate.decisions.text import quoted

NAMED = 5
"""How many blocking pods a refusal names. The rest are counted."""


def fault(group: Group) -> tuple[str, str] | None:
    """Why a budget refuses all of its running pods, and the fix."""
    if group.budget.fault:
        return "it is invalid", f"fix {group.budget.fault}"
    if len(group.zones) < 2:
        found = f"only {next(iter(group.zones))}" if group.zones else "no StatefulSet"
        return f"it selects {found}", "give the selector's labels to one StatefulSet in each zone"
    for zone in group.zones.values():
        if len(zone.expected) > MAX_REPLICAS:
            return f"{zone.name} has more than {MAX_REPLICAS} replicas", "scale it down"
    return None


def why_unavailable(group: Group, name: str, now: float) -> str:
    pod, timers = group.member(name), group.timers
    if pod is None:
        return "missing"
    if pod.terminating:
        return "terminating"
    if not pod.ready:
        return f"not ready for {spoken(now - pod.ready_changed)}" if pod.ready_changed else "not ready"
    if now < timers.claim_ends(pod):
        return f"cleared for eviction {spoken(now - pod.claimed)} ago"
    if now < timers.settles(pod):
        return f"new, settling for another {spoken(timers.settles(pod) - now)}"
    if now < (delayed := pod.ready_changed + group.budget.delay):
        return f"within crossZoneEvictionDelay for another {spoken(delayed - now)}"
    return "being evicted"


def against_partition(group: Group, zone: str, partition: str, now: float) -> tuple[list[str], list[str]]:
    """What a pod of `zone` sees in its partition: unavailable pods, and zones that have no pod for it."""
    names = [
        name
        for name in group.unavailable(now).get(partition, ())
        # The delay is for other zones.
        if group.seats[name].zone != zone
        or not (pod := group.member(name))
        or now < group.available_from(pod)
    ]
    return names, [other for other in group.zones if other != zone and partition not in group.scopes[other]]


@dataclass(slots=True)
class Question:
    """May `pod` go under `group`'s budget? `leaving` names pods that count although they look available."""

    namespace: str
    group: Group
    pod: Pod
    now: float
    leaving: Collection[str] = ()
    deleting: bool = False

    def refusal(self) -> Verdict | None:
        group, pod, budget = self.group, self.pod, self.group.budget
        if broken := fault(group):
            return self.refuse("invalid-budget", f"because {broken[0]}", broken[1])
        if not (zone := group.zones.get(pod.owner or "")):
            remedy = "give its StatefulSet the selector's labels, or narrow the selector"
            return self.refuse("no-zone", "because no StatefulSet of this budget owns it", remedy)
        if (scope := group.scope_of(pod.name, zone.name)) == EVERYWHERE:
            cause = f"because podNamePartitionRegex {quoted(budget.regex)} finds no partition in its name"
            return self.refuse("invalid-budget", cause, "make the regex match the whole name")
        if budget.lets_unready_go and not pod.ready:
            return None
        # A frozen budget stops drains, not rollouts.
        if (allowance := max(budget.allowance(zone), self.deleting)) == 0:
            field = "maxUnavailable" if budget.percentage is None else "maxUnavailablePercentage"
            return self.refuse("zero-allowance", "because the allowance is 0", f"raise {field}")
        names, count = self._others(EVERYWHERE)
        if count:
            cause = f"while a pod without a {'partition' if budget.regex else 'zone'} is unavailable"
            return self._blocked("stray-pod", cause, names, count, 1)
        if budget.regex:
            return self._in_partition(zone, scope, allowance)
        return self._in_zone(zone, allowance)

    def _in_zone(self, zone: Zone, allowance: int) -> Verdict | None:
        others = {other: self._others(other) for other in self.group.zones if other != zone.name}
        if disrupted := [other for other, (_, count) in others.items() if count]:
            cause = f"while {' and '.join(disrupted)} {'is' if len(disrupted) == 1 else 'are'} disrupted"
            names = chain.from_iterable(names for names, _ in others.values())
            return self._blocked("other-zone", cause, names, sum(count for _, count in others.values()), 1)
        own, count = self._others(zone.name)
        if count >= allowance:
            cause = f"while {zone.name} is at its limit of {allowance} unavailable"
            return self._blocked("zone-full", cause, own, count, allowance)
        return None

    def _in_partition(self, zone: Zone, partition: str, allowance: int) -> Verdict | None:
        unavailable, absent = against_partition(self.group, zone.name, partition, self.now)
        names = [
            name for name in dict.fromkeys(unavailable + self._leaving(partition)) if name != self.pod.name
        ]
        if len(names) + len(absent) < allowance:
            return None
        lack = (
            f"{' and '.join(absent)} {'has' if len(absent) == 1 else 'have'} no pod for partition {partition}"
        )
        if len(absent) >= allowance:
            remedy = "waiting will not help: even out the zones' replicas, or raise maxUnavailable"
            remedy = remedy if zone.keeps(self.pod.name) else "wait for the scale-down to remove it"
            return self.refuse("uneven-zones", f"because {lack}", remedy)
        cause = f"while partition {partition} is at its limit of {allowance} unavailable"
        cause += f", counting that {lack}" if absent else ""
        return self._blocked("partition-full", cause, names, len(names), allowance - len(absent))

    def _others(self, scope: str) -> tuple[Iterable[str], int]:
        """The other pods that count against a scope, and how many they are, without walking them all."""
        known = self.group.unavailable(self.now).get(scope, {})
        extra = [name for name in self._leaving(scope) if name not in known and name != self.pod.name]
        names = (name for name in chain(known, extra) if name != self.pod.name)
        return names, len(known) + len(extra) - (self.pod.name in known)

    def _leaving(self, scope: str) -> list[str]:
        return [name for name in self.leaving if (seat := self.group.seats.get(name)) and seat.scope == scope]

    def _blocked(self, reason: Reason, cause: str, names: Iterable[str], count: int, limit: int) -> Verdict:
        named = sorted(islice(names, NAMED))
        details = [f"{name} {why_unavailable(self.group, name, self.now)}" for name in named]
        details += [f"and {count - len(named)} more"] if count > len(named) else []
        which = "it" if count == 1 else "them" if limit == 1 else f"{count - limit + 1} of them"
        remedy = f"wait for {which} to recover"
        if not self.pod.ready and any(_running_unready(self.group.member(name)) for name in named):
            remedy = (
                "these unready pods block each other: repair one, "
                f"or annotate the budget with {UNHEALTHY_POLICY}=AlwaysAllow"
            )
        verdict = self.refuse(reason, f"{cause} ({', '.join(details)})", remedy)
        verdict.blockers = named
        return verdict

    def refuse(self, reason: Reason, cause: str, remedy: str) -> Verdict:
        action = "delete" if self.deleting else "evict"
        budget = f"{self.namespace}/{self.group.budget.name}"
        return Verdict(False, reason, f"budget {budget}: cannot {action} {self.pod.name} {cause}", remedy)


def _running_unready(pod: Pod | None) -> bool:
    return pod is not None and pod.phase == "Running" and not pod.ready and not pod.terminating

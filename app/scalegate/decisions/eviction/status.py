"""A budget at a glance, zone by zone."""

from collections import Counter
from dataclasses import dataclass
from itertools import repeat

from scalegate.decisions.eviction.arithmetic import against_partition, fault
from scalegate.decisions.eviction.group import EVERYWHERE, Group
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.records import Zone


@dataclass(frozen=True, slots=True)
class ZoneStatus:
    name: str
    replicas: int
    ready: int
    unavailable: int
    claimed: int
    allowed: int
    """How many available pods may go now, if no other zone's go first."""


@dataclass(frozen=True, slots=True)
class BudgetStatus:
    namespace: str
    name: str
    mode: str
    observe: bool
    zones: list[ZoneStatus]
    strays: list[str]
    """Unavailable pods without a zone or partition, which block every eviction."""
    fault: str | None
    """Why it refuses every eviction as it is written, and the fix."""
    never: str | None
    """Why some of its pods cannot be evicted however long one waits."""
    sample_pod: str | None


def statuses(ledger: Ledger, now: float) -> list[BudgetStatus]:
    return [_status(ledger, ledger.groups[name], now) for name in sorted(ledger.groups)]


def live_claims(ledger: Ledger, now: float) -> int:
    scopes = (names for group in ledger.groups.values() for names in group.unavailable(now).values())
    pods = filter(None, map(ledger.pods.get, set().union(*scopes)))
    return sum(now < ledger.timers.claim_ends(pod) for pod in pods)


def _status(ledger: Ledger, group: Group, now: float) -> BudgetStatus:
    tally: Counter[tuple[str, str]] = Counter()
    for names in group.unavailable(now).values():
        for name in names:
            zone, pod = group.seats[name].zone, group.member(name)
            tally[zone, "unready"] += not pod or not pod.ready or pod.terminating
            tally[zone, "unavailable"] += not pod or now < group.available_from(pod)
            tally[zone, "claimed"] += bool(pod and now < group.timers.claim_ends(pod))
    broken, strays = fault(group), sorted(group.unavailable(now).get(EVERYWHERE, ()))
    zones = []
    for name in sorted(group.zones):
        seats, unavailable = group.scopes[name].total(), tally[name, "unavailable"]
        room = 0 if broken or strays else min(_room(group, group.zones[name], now), seats - unavailable)
        ready = seats - tally[name, "unready"]
        zones.append(ZoneStatus(name, seats, ready, unavailable, tally[name, "claimed"], room))
    return BudgetStatus(
        ledger.namespace,
        group.budget.name,
        "partition" if group.budget.regex else "zone",
        group.budget.observe,
        zones,
        strays,
        broken and "; ".join(broken),
        None if broken else _never(group),
        next((name for name in group.seats if group.member(name)), None),
    )


def _room(group: Group, zone: Zone, now: float) -> int:
    allowance, unavailable = group.budget.allowance(zone), group.unavailable(now)
    if not group.budget.regex:
        disrupted_elsewhere = unavailable.keys() - {zone.name}
        return 0 if disrupted_elsewhere else max(allowance - len(unavailable.get(zone.name, ())), 0)
    # Start from every partition being whole, and correct for the few that are not.
    seats = group.scopes[zone.name]
    room = sum(map(min, seats.values(), repeat(allowance))) - min(seats[EVERYWHERE], allowance)
    for partition in (_uneven(group, zone.name) | (seats.keys() & unavailable.keys())) - {EVERYWHERE}:
        names, absent = against_partition(group, zone.name, partition, now)
        available = seats[partition] - sum(group.seats[name].zone == zone.name for name in names)
        room += max(min(available, allowance - len(names) - len(absent)), 0) - min(
            seats[partition], allowance
        )
    return room


def _uneven(group: Group, zone: str) -> set[str]:
    """The zone's partitions that another zone lacks."""
    own = group.scopes[zone].keys()
    return set().union(*(own - group.scopes[other].keys() for other in group.zones if other != zone))


def _never(group: Group) -> str | None:
    for zone in group.zones.values():
        allowance = group.budget.allowance(zone)
        if zone.wanted and zone.present and not allowance:
            return "its allowance is 0; raise it"
        if EVERYWHERE in group.scopes[zone.name]:
            return f"podNamePartitionRegex misses pods of {zone.name}; make it match their whole names"
        for partition in sorted(_uneven(group, zone.name)) if group.budget.regex else ():
            if len(absent := [z for z in group.zones if partition not in group.scopes[z]]) >= allowance:
                return f"{absent[0]} has no pod for partition {partition}; even out the zones' replicas"
    return None

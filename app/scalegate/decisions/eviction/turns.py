"""Giving the other zones a turn, when something after us keeps refusing pods that we have claimed.

Each retry renews such a claim, and several pods can relay each other. So the hold is measured by zone: every
claim carries the time at which its zone's unbroken run of claims began, and no claim joins a run that is
`renewal` old. Whatever the rhythm, the run then ends within `renewal + expiry`. Claims on pods that go are no
part of any run.

Once a run has expired, requests are let in by turns, so that those which may well succeed come first. The
other zones go at once, and the run's own zone after `rest`. A pod that was ever cleared without going waits a
third of `rest` more, and another third after a claim of its own.
"""

import math

from scalegate.decisions.eviction.group import Group
from scalegate.decisions.eviction.membership import NO_SEAT
from scalegate.decisions.eviction.records import Pod


def run_began(group: Group, pod: Pod, now: float) -> float:
    """When the run that a new claim on `pod` would join began. `now` if it would begin one."""
    timers, began = group.timers, math.inf
    for other in _lingering(group, pod, now):
        # This runs for each claim in the group, so the cheapest test comes first.
        if not other.claim or (other.claim.first >= began and other.claimed >= began):
            continue
        if _same_zone(group, pod, other) and now < timers.claim_ends(other) + timers.rest:
            began = min(other.claim.first, other.claimed)
    return now if began == math.inf else began


def waits_for_turn(group: Group, pod: Pod, now: float) -> tuple[float, Pod] | None:
    """Until when `pod` may not be claimed, and the lingering pod that is the cause."""
    if _joins_young_run(group, pod, now):
        return None
    waits = (
        (group.timers.claim_ends(other) + group.timers.rest * thirds / 3, other)
        for other in _lingering(group, pod, now)
        if (thirds := 3 * _same_zone(group, pod, other) + bool(pod.claim) + (other is pod))
    )
    until, cause = max(waits, key=lambda wait: wait[0], default=(now, pod))
    return (until, cause) if now < until else None


def whose_turn(group: Group, zone: str, most: int, now: float) -> dict[str, int]:
    """For the zone's scopes where pods may have to wait: how many available ones need not, up to `most`."""
    lingering, scopes = group.lingering(now), group.scopes[zone].keys()
    counts = dict.fromkeys(
        scopes & lingering.keys() if group.budget.partitioned or not lingering else scopes, 0
    )
    open_scopes = set(counts)
    for name, seat in group.seats.items() if counts else ():
        if seat.zone == zone and seat.scope in open_scopes:
            if not (pod := group.member(name)) or now < group.available_from(pod):
                continue
            waits = waits_for_turn(group, pod, now)
            counts[seat.scope] += not waits
            if counts[seat.scope] >= most or (waits and not pod.claim):  # none goes before one never cleared
                open_scopes.remove(seat.scope)
    return counts


def _joins_young_run(group: Group, pod: Pod, now: float) -> bool:
    own_zone = (other for other in _lingering(group, pod, now) if _same_zone(group, pod, other))
    live = any(now < group.timers.claim_ends(other) for other in own_zone)
    return live and now - run_began(group, pod, now) < group.timers.renewal


def _lingering(group: Group, pod: Pod, now: float) -> list[Pod]:
    """The lingering pods that compete with `pod`, itself among them."""
    # Itself as it was handed to us, which may be newer than the group's.
    found = [pod] if now < group.timers.lingers_until(pod) else []
    scope, lingering = group.seats.get(pod.name, NO_SEAT).scope, group.lingering(now)
    for pods in [lingering.get(scope, {})] if group.budget.partitioned else lingering.values():
        found += [other for name, other in pods.items() if name != pod.name]
    return found


def _same_zone(group: Group, pod: Pod, other: Pod) -> bool:
    return other is pod or group.seats[other.name].zone == group.seats.get(pod.name, NO_SEAT).zone

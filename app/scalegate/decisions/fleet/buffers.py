"""The Buffer, Counter and List policies: Agones's arithmetic, in integers and without its loops."""

from collections.abc import Iterable

from scalegate.decisions.fleet.fleets import Fleet, Totals, Usage
from scalegate.decisions.fleet.outcomes import NoRecommendation, Recommendation
from scalegate.decisions.specs.agones.buffers import Buffer, Counter
from scalegate.decisions.text import quoted


def buffer_replicas(policy: Buffer, fleet: Fleet) -> Recommendation:
    allocated = fleet.status.allocated_replicas
    wanted = allocated + _spare(policy, allocated)
    limited = not policy.minimum <= wanted <= policy.maximum
    return Recommendation(min(max(wanted, policy.minimum), policy.maximum), limited)


def buffer_capacity(policy: Counter, fleet: Fleet) -> Recommendation:
    """For a Counter or a List."""
    totals = _totals(policy, fleet)
    buffer = _spare(policy, totals.allocated_count)
    if isinstance(policy.buffer_size, str) and totals.allocated_count <= 0 and _one_is_enough(policy, fleet):
        return Recommendation(1, True)
    free = totals.capacity - totals.count
    if totals.capacity < policy.minimum:
        return _reach_minimum(policy, fleet, totals)
    if free > buffer:
        return _shed_surplus(policy, fleet, totals, buffer)
    if totals.capacity > policy.maximum:
        return _fit_maximum(policy, fleet, totals)
    if free < buffer:
        return _grow(policy, fleet, totals, buffer - free)
    return Recommendation(fleet.status.replicas, False)


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def _spare(policy: Buffer, in_use: int) -> int:
    """A percentage is a share of the resulting whole, not of what is in use."""
    if isinstance(size := policy.buffer_size, int):
        return size
    if (percent := policy.percent) is None or percent == 100:
        raise NoRecommendation("bad-buffer-size", f"bufferSize {quoted(size)} must be a number, or 1% to 99%")
    return ceil_div(in_use * 100, 100 - percent) - in_use


def _one_is_enough(policy: Counter, fleet: Fleet) -> bool:
    return policy.minimum <= 0 or _new_server(policy, fleet).capacity >= policy.minimum


def _reach_minimum(policy: Counter, fleet: Fleet, totals: Totals) -> Recommendation:
    each = _new_server(policy, fleet).capacity
    if each <= 0:
        raise NoRecommendation("zero-template-capacity", f"the Fleet's template gives {policy} no capacity")
    return Recommendation(fleet.status.replicas + ceil_div(policy.minimum - totals.capacity, each), True)


def _grow(policy: Counter, fleet: Fleet, totals: Totals, shortfall: int) -> Recommendation:
    used, each = _new_server(policy, fleet)
    if each <= max(used, 0):
        raise NoRecommendation("no-room-per-replica", f"{policy} is already full in the Fleet's template")
    needed, allowed = ceil_div(shortfall, each - used), (policy.maximum - totals.capacity) // each
    return Recommendation(fleet.status.replicas + min(needed, allowed), needed > allowed)


def _fit_maximum(policy: Counter, fleet: Fleet, totals: Totals) -> Recommendation:
    replicas, capacity = fleet.status.replicas, totals.capacity
    for server in _removable(policy, fleet):
        replicas -= 1
        capacity -= server.capacity if server else 0
        if capacity <= policy.maximum:
            break
    return Recommendation(max(replicas, 1), True)


def _shed_surplus(policy: Counter, fleet: Fleet, totals: Totals, buffer: int) -> Recommendation:
    replicas, capacity, free = fleet.status.replicas, totals.capacity, totals.capacity - totals.count
    if capacity == policy.minimum:
        return Recommendation(replicas, True)
    for server in _removable(policy, fleet):
        replicas -= 1
        if server is None:
            continue
        capacity -= server.capacity
        free -= server.capacity - server.used
        if free < buffer or capacity < policy.minimum:
            return Recommendation(replicas + 1, free >= buffer)
        if free == buffer or capacity == policy.minimum:
            return Recommendation(replicas, free != buffer)
    return Recommendation(max(replicas, 1), False)


def _totals(policy: Counter, fleet: Fleet) -> Totals:
    if fleet.template is not None and policy.reads not in fleet.template:
        raise NoRecommendation("key-not-in-template", f"the Fleet's template has no {policy}")
    totals = fleet.status.totals(policy.reads)
    if totals is None:
        raise NoRecommendation("key-not-in-status", f"the Fleet's status has no {policy}")
    return totals


def _new_server(policy: Counter, fleet: Fleet) -> Usage:
    if fleet.template is None:
        raise NoRecommendation("fleet-unknown", f"{policy} needs the Fleet's template, which cannot be seen")
    return fleet.template[policy.reads]


def _removable(policy: Counter, fleet: Fleet) -> Iterable[Usage | None]:
    if fleet.removable is None:
        raise NoRecommendation("fleet-unknown", f"{policy} needs the game servers, which cannot be seen")
    return fleet.removable(policy.reads)

"""The Buffer, Counter and List policies: Agones's arithmetic, in integers and without its loops."""

from collections.abc import Iterable

from scalegate.decisions.fleet.fleets import Alike, Fleet, Totals, Usage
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
    totals = totals_of(policy, fleet)
    buffer = _spare(policy, totals.allocated_count)
    if isinstance(policy.buffer_size, str) and totals.allocated_count <= 0 and _one_is_enough(policy, fleet):
        return Recommendation(1, True)
    return keep_free(policy, fleet, totals, buffer)


def keep_free(policy: Counter, fleet: Fleet, totals: Totals, buffer: int) -> Recommendation:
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


def wants_more(policy: Buffer, fleet: Fleet) -> bool:
    """Whether a policy that is limited is held down by its maximum, and not up by its minimum."""
    if not isinstance(policy, Counter):
        allocated = fleet.status.allocated_replicas
        return allocated + _spare(policy, allocated) > policy.maximum
    totals = totals_of(policy, fleet)
    short = totals.capacity - totals.count < _spare(policy, totals.allocated_count)
    return short and totals.capacity >= policy.minimum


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
    return policy.minimum <= 0 or new_server(policy, fleet).capacity >= policy.minimum


def _reach_minimum(policy: Counter, fleet: Fleet, totals: Totals) -> Recommendation:
    each = new_server(policy, fleet).capacity
    if each <= 0:
        raise NoRecommendation("zero-template-capacity", f"the Fleet's template gives {policy} no capacity")
    return Recommendation(fleet.status.replicas + ceil_div(policy.minimum - totals.capacity, each), True)


def _grow(policy: Counter, fleet: Fleet, totals: Totals, shortfall: int) -> Recommendation:
    used, each = new_server(policy, fleet)
    if each <= max(used, 0):
        raise NoRecommendation("no-room-per-replica", f"{policy} is already full in the Fleet's template")
    needed, allowed = ceil_div(shortfall, each - used), (policy.maximum - totals.capacity) // each
    return Recommendation(fleet.status.replicas + min(needed, allowed), needed > allowed)


def _fit_maximum(policy: Counter, fleet: Fleet, totals: Totals) -> Recommendation:
    gone, each, servers = _surely_removed(_removable(policy, fleet), totals.capacity - policy.maximum)
    replicas, capacity = fleet.status.replicas - gone, totals.capacity - gone * each.capacity
    for server in servers:
        replicas -= 1
        capacity -= server.capacity if server else 0
        if capacity <= policy.maximum:
            break
    return Recommendation(max(replicas, 1), True)


def _shed_surplus(policy: Counter, fleet: Fleet, totals: Totals, buffer: int) -> Recommendation:
    replicas, capacity, free = fleet.status.replicas, totals.capacity, totals.capacity - totals.count
    if capacity == policy.minimum:
        return Recommendation(replicas, True)
    gone, each, servers = _surely_removed(_removable(policy, fleet), capacity - policy.minimum, free - buffer)
    replicas, capacity = replicas - gone, capacity - gone * each.capacity
    free -= gone * (each.capacity - each.used)
    for server in servers:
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


def _surely_removed(
    servers: Iterable[Usage | None], capacity: int, room: int | None = None
) -> tuple[int, Usage, Iterable[Usage | None]]:
    """How many go before `capacity` or free `room` is used up, the usage of each, and the servers left."""
    if (
        not isinstance(servers, Alike)
        or (each := servers.usage) is None
        or not 0 <= each.used < each.capacity
    ):
        return 0, Usage(0, 0), servers
    gone = min(servers.count, max(capacity - 1, 0) // each.capacity)
    if room is not None:
        gone = min(gone, (room - 1) // (each.capacity - each.used))
    return gone, each, Alike(each, servers.count - gone)


def totals_of(policy: Counter, fleet: Fleet) -> Totals:
    if fleet.template is not None and policy.reads not in fleet.template:
        raise NoRecommendation("key-not-in-template", f"the Fleet's template has no {policy}")
    totals = fleet.status.totals(policy.reads)
    if totals is None:
        raise NoRecommendation("key-not-in-status", f"the Fleet's status has no {policy}")
    return totals


def new_server(policy: Counter, fleet: Fleet) -> Usage:
    if fleet.template is None:
        raise NoRecommendation("fleet-unknown", f"{policy} needs the Fleet's template, which cannot be seen")
    return fleet.template[policy.reads]


def _removable(policy: Counter, fleet: Fleet) -> Iterable[Usage | None]:
    if fleet.removable is None:
        raise NoRecommendation("fleet-unknown", f"{policy} needs the game servers, which cannot be seen")
    return fleet.removable(policy.reads)

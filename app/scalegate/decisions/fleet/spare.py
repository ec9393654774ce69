"""A FleetPolicy's Headroom policies, fitted to a Fleet: what each follows, and the size that its spare takes.

Each takes a step at every sync, also while its Schedule is inactive or its Chain does not reach it, so that
it is ready when its turn comes.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from scalegate.decisions.fleet.buffers import keep_free, new_server, totals_of
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.headroom import Reading, Settings, Step, step
from scalegate.decisions.fleet.outcomes import NoRecommendation, Recommendation
from scalegate.decisions.specs.fleetheadroom import Headroom


class Follower(NamedTuple):
    """One Headroom policy."""

    path: str
    follows: str
    """Such as `servers` or `counters/players`. It names the state, which so outlives an edit of the spec."""
    block: Headroom
    settings: Settings

    def step(self, fleet: Fleet, now: float) -> Step:
        """Raises NoRecommendation."""
        return step(fleet.headroom.get(self.follows), self.settings, _reading(self.block, fleet), now)


def followers(blocks: Iterable[tuple[str, Headroom]]) -> list[Follower]:
    """The second to follow the same thing is told apart as `servers#2`."""
    found, seen = [], Counter[str]()
    for path, block in blocks:
        name = "/".join(block.capacity.reads) if block.capacity else "servers"
        seen[name] += 1
        settings = Settings(block.share_short or 0, block.startup_seconds, block.minimum, block.maximum)
        found.append(Follower(path, name if seen[name] == 1 else f"{name}#{seen[name]}", block, settings))
    return found


def headroom_replicas(block: Headroom, taken: Step, fleet: Fleet) -> Recommendation:
    """Servers in use are rarely full, so spare capacity is turned into servers as a Counter's buffer is."""
    if (capacity := block.capacity) is None:
        return Recommendation(taken.replicas, taken.limited)
    wanted = keep_free(capacity, fleet, totals_of(capacity, fleet), taken.spare).replicas
    replicas = min(max(wanted, block.minimum), block.maximum)
    return Recommendation(replicas, replicas != wanted)


def _reading(block: Headroom, fleet: Fleet) -> Reading:
    status = fleet.status
    if (capacity := block.capacity) is None:
        return Reading(status.in_use, status.ready_replicas)
    totals, (preset, each) = totals_of(capacity, fleet), new_server(capacity, fleet)
    if each <= max(preset, 0):
        raise NoRecommendation("no-room-per-replica", f"{capacity} is already full in the Fleet's template")
    # What a server counts from its start is no demand, and would make every scale-up look like growth.
    unallocated = totals.count - totals.allocated_count
    joined = max(unallocated - preset * (status.replicas - status.allocated_replicas), 0)
    on_ready = max(status.ready_replicas * (each - preset) - joined, 0)
    on_allocated = max(totals.allocated_capacity - totals.allocated_count, 0)
    return Reading(max(totals.allocated_count, 0) + joined, on_allocated + on_ready, each - preset)

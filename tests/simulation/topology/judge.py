"""Whether an eviction broke a TopologyDisruptionBudget. It shares no code with scalegate.

A replacement may be scheduled in another zone after an eviction was allowed, which nobody could foresee. So
an outage is in a zone for a request if it was there at some moment since the request began.
"""

import math
from dataclasses import dataclass, field

from tests.simulation.store import BudgetBroken


@dataclass
class Outage:
    name: str
    shard: str
    since: float
    """For a loss, when it happened. An eviction counts against requests of any age."""
    zones: dict = field(default_factory=dict)
    """Until when it was in each."""
    missing: bool = True

    def move_to(self, zone, now):
        self.zones = {each: min(until, now) for each, until in self.zones.items()} | {zone: math.inf}


class Judge:
    def __init__(self, clock, *, most, least, sharded):
        self.clock, self.most, self.least, self.sharded = clock, most, least, sharded
        self.outages = {}
        self.unplaced_since = None
        """Since when a pod that has never been anywhere is missing, if nothing else ever was."""

    def begin(self, name, zone, shard, *, evicted=False, missing=True):
        self.outages[name] = Outage(name, shard, 0 if evicted else self.clock.now, {zone: math.inf}, missing)

    def scheduled(self, name, zone, shard):
        if outage := self.outages.get(name):
            outage.move_to(zone, self.clock.now)
            outage.missing = False
        else:
            self.begin(name, zone, shard, missing=False)

    def end(self, name):
        self.outages.pop(name, None)

    def end_missing(self):
        """An owner that wants only a number has it."""
        self.outages = {name: outage for name, outage in self.outages.items() if not outage.missing}

    def check(self, name, zone, shard, began, size):
        known = [each for each in self.outages.values() if each.since < began and each.name != name]
        if self.unplaced_since is not None and self.unplaced_since < began:
            raise BudgetBroken(f"{name} went while a pod was missing from no known zone")
        # Under an owner that wants a number, an outage may have its replacement among the others.
        down = max(sum(each.missing for each in known), sum(not each.missing for each in known))
        if size - down - 1 < self.least:
            raise BudgetBroken(f"{name} went with {known}, below the floor of {self.least}")
        if self.sharded:
            known = [each for each in known if each.shard == shard]
        elif others := [each for each in known if each.zones.get(zone, 0) < began]:
            raise BudgetBroken(f"{name} went from {zone} during {others}")
        if len(known) >= self.most:
            raise BudgetBroken(f"{name} went during {known}, beyond the limit of {self.most}")

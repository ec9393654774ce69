"""One seeded run: drains, rollouts and faults, until every drain is done."""

import random
from dataclasses import dataclass, replace

from scalegate.cluster.evictions.claims import Claims
from scalegate.decisions.eviction.timers import CLOCK_SKEW, Timers
from scalegate.decisions.eviction.verdict import Eviction
from tests.simulation.clock import Clock, once, suspend
from tests.simulation.replica import Replica
from tests.simulation.world import BudgetBroken, World

REQUEST_SECONDS = 34
"""How long the API server keeps a request alive."""
PATIENCE = 3000


@dataclass(frozen=True)
class Design:
    """What the replicas run."""

    timers: Timers
    require_pin: bool = False
    upgrade: bool = False
    """One replica is 0.1 at first."""
    follows_peers: bool = True
    copies: bool = True
    protocol: type = Claims

    def timed(self, **timers):
        return replace(self, timers=replace(self.timers, **timers))


SETTLING = Design(Timers(skew=CLOCK_SKEW))
PINS = Design(Timers(settle=0, skew=CLOCK_SKEW), require_pin=True)
UPGRADE = replace(PINS, upgrade=True)


class Schedule:
    def __init__(self, seed, design):
        self.rng = rng = random.Random(seed)
        self.clock, self.design = Clock(), design
        # 0.1 survives neither an erased claim nor orphans.
        self.world = world = World(self.clock, rng, erases=not design.upgrade)
        stormy = world.calm - self.clock.now
        upgraded = self.clock.now + rng.uniform(0, stormy) if design.upgrade else 0
        peers = upgraded if design.follows_peers else None
        self.replicas = [Replica(world, design, old_until=upgraded, peer_until=peers)]
        self.replicas += [
            Replica(world, design, peer_until=peers) for _ in range(rng.randint(design.upgrade, 2))
        ]
        self.webhook_seconds = rng.choice([10, 30])
        self.unfinished = self.landed = self.conflicts = 0
        self.early_conflicts, self.holds, self.longest_hold = [], {}, 0
        self.vetoed = self._vetoed_pods() if rng.random() < 0.15 else []
        """Pods that another webhook refuses for ever."""
        for name in self.vetoed:
            self.clock.spawn(self._drain(name, rng.uniform(0, 100), pause=rng.choice([(5, 20), (40, 130)])))

        starts = [0, 0, rng.uniform(0, stormy)]
        for _ in range(rng.randint(2, 4)):
            if (name := rng.choice(world.names())) not in self.vetoed:
                start, request = rng.choice(starts), rng.choice([self._evict] * 4 + [self._delete])
                self._expect(self._drain(name, start, request))
                for _ in range(rng.choice([0, 1, 3])):  # other clients, who ask once
                    self._expect(self._evict(name, start + rng.choice([0, 0.05, 2, 9])))
        if rng.random() < 0.2:
            self.clock.after(rng.uniform(0, stormy), world.lose, rng.choice(world.names()))
        if rng.random() < 0.2:
            self.clock.after(rng.uniform(0, stormy), self._scale, max(world.size + rng.choice([-1, 1]), 1))
        if rng.random() < 0.2 and not design.upgrade:
            self.clock.after(
                start := rng.choice([0.5, rng.uniform(0, stormy)]), self._orphan, rng.choice(world.zones)
            )
            self.clock.after(start + rng.uniform(0, 200), self._orphan, None)

    def _vetoed_pods(self):
        names = self.world.names()
        return self.rng.sample(
            self.rng.choice([names, names[: self.world.size]]), min(self.rng.randint(1, 2), self.world.size)
        )

    def run(self):
        """None, or what went wrong."""
        try:
            self.clock.run(until=lambda: not self.unfinished, limit=self.world.calm + PATIENCE)
        except BudgetBroken as error:
            return f"budget broken: {error}"
        if self.early_conflicts:
            return f"409 for {self.early_conflicts}, replaced before admission"
        if self.unfinished:
            return "drain stuck"
        if self.vetoed:
            self.clock.run(until=lambda: False, limit=max(self.clock.now, self.world.calm) + 500)
        return f"zone held for {self.longest_hold:.0f} s" if self.longest_hold > 240 else None

    def _expect(self, coroutine):
        def finished(_):
            self.unfinished -= 1

        self.unfinished += 1
        self.clock.spawn(coroutine, finished)

    def _scale(self, size):
        self.world.scale(size)
        self._see_zones()

    def _orphan(self, zone):
        self.world.set_orphaned(zone)
        self._see_zones()

    def _see_zones(self):
        for replica in self.replicas:  # the promise starts once the change has been watched
            self.clock.after(self.rng.uniform(0, 1), replica.see_zones)

    async def _drain(self, name, start, request=None, pause=(5, 20)):
        await self.clock.sleep(start)
        first = self.world.pods.get(name)
        while first and (pod := self.world.pods.get(name)) and pod.uid == first.uid:
            await (request or self._evict)(name, self.rng.uniform(0, 0.1))
            await self.clock.sleep(self.rng.uniform(*pause))

    async def _evict(self, name, start):
        await self.clock.sleep(start)
        began = self.clock.now
        eviction = await self._pinned(name)
        admitted = self.world.pods.get(name)
        if await self._admitted(eviction, began):
            excused = self._excused(name, began)
            await self._linger(began)
            if (pod := self.world.pods.get(name)) is None or eviction.uid in (None, pod.uid):
                self._land(name, excused)
            elif admitted and admitted.uid == eviction.uid:
                self.conflicts += 1
            elif not self.design.upgrade:  # 0.1 takes a stale pin for the caller's own
                self.early_conflicts.append(name)

    async def _pinned(self, name):
        """Under `failurePolicy: Ignore`, an eviction goes on without a pin when none comes."""
        if not self.design.require_pin:
            return Eviction(name)
        uid = None if self.world.goes_wrong() else self.rng.choice(self.replicas).pin(Eviction(name))
        await self.clock.sleep(self.world.delay(5))
        return Eviction(name, uid=uid, pinned_by_us=uid is not None)

    async def _delete(self, name, start):
        """A DELETE is conditional on the pod that was admitted, and is admitted again if that has changed."""
        await self.clock.sleep(start)
        began = self.clock.now
        while (pod := self.world.pods.get(name)) and self.clock.now < began + REQUEST_SECONDS:
            if not await self._admitted(Eviction(name, deleting=replace(pod)), began):
                return
            excused = self._excused(name, began)
            await self._linger(began)
            if self.world.pods.get(name) is pod:
                self._land(name, excused)
                return

    async def _admitted(self, eviction, began):
        def arrange(resume):
            resume = once(resume)
            self.rng.choice(self.replicas).admit(eviction, seconds - 1.5, resume)
            self.clock.after(seconds, resume, None)

        seconds = min(self.webhook_seconds, began + REQUEST_SECONDS - self.clock.now)
        verdict = await suspend(arrange)
        if verdict and verdict.needs_claim and eviction.name in self.vetoed:
            self._hold(eviction.name[0])
        lost = self.world.goes_wrong(0.3)
        return verdict is not None and verdict.allowed and not lost and eviction.name not in self.vetoed

    def _hold(self, zone):
        """Once the faults are over, claims on pods that never go must leave a gap every four minutes."""
        now, (since, until) = self.clock.now, self.holds.get(zone, (0, 0))
        if now > self.world.calm + 60 and not self.world.partitioned:
            self.holds[zone] = since, until = since if now < until else now, now + self.design.timers.expiry
            self.longest_hold = max(self.longest_hold, until - since)

    def _excused(self, name, began):
        """A pod that was out of service anyway may be evicted: that takes nothing from the budget."""
        return self.world.excused.get(name, 0) >= began

    async def _linger(self, began):
        left = max(began + REQUEST_SECONDS - self.clock.now, 0)
        late = self.world.goes_wrong(3)
        await self.clock.sleep(
            self.rng.choice([left, self.rng.uniform(0, left)]) if late else min(0.01, left)
        )

    def _land(self, name, excused):
        self.landed += 1
        self.world.land(name, excused=excused)

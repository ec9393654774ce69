"""One seeded run: drains, rollouts and faults, until every drain is done."""

import random
from dataclasses import replace

from scalegate.cluster.evictions.claims import Claims
from scalegate.decisions.eviction.timers import CLOCK_SKEW, Timers
from scalegate.decisions.eviction.verdict import Eviction
from tests.simulation.clock import Clock, once, suspend
from tests.simulation.replica import Replica
from tests.simulation.world import BudgetBroken, World

TIMERS = Timers(skew=CLOCK_SKEW)
REQUEST_SECONDS = 34
"""How long the API server keeps a request alive."""
PATIENCE = 3000


class Schedule:
    def __init__(self, seed, protocol=Claims, timers=TIMERS):
        self.rng = rng = random.Random(seed)
        self.clock = Clock()
        self.world = world = World(self.clock, rng)
        self.replicas = [Replica(world, protocol, timers) for _ in range(rng.randint(1, 3))]
        self.webhook_seconds = rng.choice([10, 30])
        self.unfinished = self.landed = 0
        self.vetoed = rng.choice(world.names()) if rng.random() < 0.15 else None
        """A pod that another webhook refuses for ever."""
        if self.vetoed:
            self.clock.spawn(self._drain(self.vetoed, 0))

        stormy = world.calm - self.clock.now
        starts = [0, 0, rng.uniform(0, stormy)]
        for _ in range(rng.randint(2, 4)):
            if (name := rng.choice(world.names())) != self.vetoed:
                start, request = rng.choice(starts), rng.choice([self._evict] * 4 + [self._delete])
                self._expect(self._drain(name, start, request))
                for _ in range(rng.choice([0, 1, 3])):  # other clients, who ask once
                    self._expect(self._evict(name, start + rng.choice([0, 0.05, 2, 9])))
        if rng.random() < 0.2:
            self.clock.after(rng.uniform(0, stormy), world.lose, rng.choice(world.names()))
        if rng.random() < 0.2:
            self.clock.after(rng.uniform(0, stormy), self._scale, max(world.size + rng.choice([-1, 1]), 1))

    def run(self):
        """None, or what went wrong."""
        try:
            self.clock.run(until=lambda: not self.unfinished, limit=self.world.calm + PATIENCE)
        except BudgetBroken as error:
            return f"budget broken: {error}"
        return "drain stuck" if self.unfinished else None

    def _expect(self, coroutine):
        def finished(_):
            self.unfinished -= 1

        self.unfinished += 1
        self.clock.spawn(coroutine, finished)

    def _scale(self, size):
        self.world.scale(size)
        for replica in self.replicas:  # the promise starts once the change has been watched
            self.clock.after(self.rng.uniform(0, 1), replica.see_zones)

    async def _drain(self, name, start, request=None):
        await self.clock.sleep(start)
        first = self.world.pods.get(name)
        while first and (pod := self.world.pods.get(name)) and pod.uid == first.uid:
            await (request or self._evict)(name, self.rng.uniform(0, 0.1))
            await self.clock.sleep(self.rng.uniform(5, 20))

    async def _evict(self, name, start):
        await self.clock.sleep(start)
        began = self.clock.now
        if await self._admitted(Eviction(name), began):
            excused = self._excused(name, began)
            await self._linger(began)
            self._land(name, excused)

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
        lost = self.world.goes_wrong(0.3)
        return verdict is not None and verdict.allowed and not lost and eviction.name != self.vetoed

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

"""One seeded run under a TopologyDisruptionBudget."""

import random

from tests.simulation.clients import Clients
from tests.simulation.clock import Clock
from tests.simulation.topology.replica import Replica
from tests.simulation.topology.world import World


class Schedule(Clients):
    def __init__(self, seed, design):
        rng = random.Random(seed)
        world = World(Clock(), rng)
        super().__init__(
            world, [Replica(world, design) for _ in range(rng.randint(1 + world.hectic, 2))], design
        )
        stormy = world.calm - self.clock.now

        def maybe(chance, action):
            if rng.random() < chance:
                self.clock.after(rng.choice([0.5, rng.uniform(0, stormy)]), action)

        for _ in range(rng.randint(3, 5)):
            self.expect(self._drain_some_pod(rng.choice([1, 1, rng.uniform(0, 20), rng.uniform(0, stormy)])))
        if world.hectic:
            self.expect(self._chase(self._some_pod()))
        maybe(0.2, lambda: world.lose(self._some_pod(), fails=rng.random() < 0.5))
        maybe(0.4, lambda: world.scale(world.wanted + rng.choice([-1, 1])))
        maybe(0.1, lambda: world.lose_node(rng.choice(list(world.nodes))))
        maybe(0.1, world.surge)
        maybe(0.3, lambda: rng.choice(self.replicas).crash())

    def replica(self):
        following = [replica for replica in self.replicas if replica.is_following]
        return self.rng.choice(following if following and self.world.hectic else self.replicas)

    def _some_pod(self):
        return self.rng.choice([*self.world.pods, "db-0"])

    async def _chase(self, name):
        """A drain meets the replacement on its next node, before the roster may show it."""
        for _ in range(3):
            await self.drain(name, 0.5, pause=(0.5, 2))
            newest = max(self.world.pods.values(), key=lambda pod: int(pod.uid[1:]), default=None)
            if not (newest and newest.ready and self.clock.now < self.world.calm):
                return
            name = newest.name

    async def _drain_some_pod(self, start):
        await self.clock.sleep(start + 4 * self.world.hectic)
        request = self.rng.choice([self.evict] * 4 + [self.delete])
        await self.drain(self._some_pod(), 0, request, pause=self.rng.choice([(1, 5), (5, 20)]))

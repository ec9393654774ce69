"""The truth: stored pods, their controllers, and a judge that shares no arithmetic with scalegate."""

import math
from dataclasses import replace

from scalegate.cluster.source import ClusterError
from scalegate.decisions.eviction.records import Pod


class BudgetBroken(Exception):
    pass


class World:
    def __init__(self, clock, rng):
        self.clock, self.rng = clock, rng
        self.calm = clock.now + rng.choice([40, 100, 250])
        self.fault_rate = rng.choice([0.02, 0.1, 0.3])
        self.skews = rng.choice([[0], [0, 20], [0, 7, 20]])
        self.skew = rng.choice(self.skews)
        self.zones, self.size = "abc"[: rng.randint(2, 3)], rng.randint(1, 3)
        self.allowance, self.partitioned = rng.choice([1, 1, 2]), rng.random() < 0.3
        self.pods, self.log, self.watchers = {}, [], []
        self.evicted = set()
        """Names that are out of service because of an eviction."""
        self.excused = {}
        """Names that are out of service for another reason, each with the time when it came back."""
        for name in self.names():
            self._store(name, replace(self._new(name), created=0, phase="Running", ready=True))

    def names(self):
        return [f"{zone}-{ordinal}" for zone in self.zones for ordinal in range(self.size)]

    def goes_wrong(self, scale=1.0):
        return self.clock.now < self.calm and self.rng.random() < self.fault_rate * scale

    def delay(self, worst):
        return self.rng.uniform(0, worst if self.goes_wrong() else 0.05)

    def write_claim(self, pod, claim):
        stored = self.pods.get(pod.name)
        if stored is None or stored.version != pod.version:
            raise ClusterError(409 if stored else 404, "conflict")
        claim = claim and replace(claim, at=math.floor(claim.at), first=math.floor(claim.first))
        return self._store(pod.name, replace(stored, claim=claim))

    def land(self, name, *, excused):
        """An allowed request deletes whichever pod has the name now."""
        pod = self.pods.get(name)
        if pod is None or pod.terminating:
            return
        if excused or name not in self.names():
            self.excused[name] = math.inf
        elif pod.ready:
            self.evicted.add(name)
            self._judge()
        self._terminate(pod)

    def _judge(self):
        if self.partitioned:
            ordinals = [name[2:] for name in self.evicted]
            broken = max(map(ordinals.count, ordinals)) > self.allowance
        else:
            broken = len({name[0] for name in self.evicted}) > 1 or len(self.evicted) > self.allowance
        if broken:
            raise BudgetBroken(f"{sorted(self.evicted)} are evicted together")

    def lose(self, name):
        """A pod dies on its own, and is replaced."""
        if (pod := self.pods.get(name)) and not pod.terminating:
            self.excused[name] = math.inf
            self._terminate(pod)

    def scale(self, size):
        before, self.size = set(self.names()), size
        for name in sorted(before ^ set(self.names())):
            self.evicted.discard(name)
            self.excused[name] = math.inf
            self.clock.after(1, self.lose if name in before else self._create, name)

    def _terminate(self, pod):
        self._store(pod.name, replace(pod, terminating=True))
        self.clock.after(self.rng.choice([0, 1, 10]), self._remove, pod.name)

    def _remove(self, name):
        self._store(name, None)
        self.clock.after(self.rng.choice([0, 1]), self._create, name)

    def _create(self, name):
        if name in self.names() and name not in self.pods:
            pod = self._store(name, self._new(name))
            self.clock.after(self.rng.choice([0.5, 2]), self._advance, pod, False)
            self.clock.after(self.rng.choice([2.5, 3, 8, 50]), self._advance, pod, True)

    def _advance(self, born, ready):
        pod = self.pods.get(born.name)
        if pod and pod.uid == born.uid and not pod.terminating:
            self._store(pod.name, replace(pod, phase="Running", ready=ready))
            if ready:
                self.evicted.discard(pod.name)
                if self.excused.get(pod.name) == math.inf:
                    self.excused[pod.name] = self.clock.now

    def _new(self, name):
        created = math.floor(self.clock.now + self.skew)
        uid = f"uid-{len(self.log)}"
        return Pod(name, uid, "", {}, (), name[0], "", "Pending", created, False, False, created, None)

    def _store(self, name, pod):
        if pod:
            pod.version = str(len(self.log) + 1)
            self.pods[name] = pod
        else:
            del self.pods[name]
        self.log.append((name, pod))
        for watcher in self.watchers:
            watcher.notify()
        return pod

"""A policy against a demand trace, in a closed loop: it sees only the servers that it has provided."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import repeat
from typing import NamedTuple

from scalegate.decisions.fleet.buffers import ceil_div
from scalegate.decisions.fleet.decision import FleetPolicy, WantedSize
from scalegate.decisions.fleet.fleets import Fleet, Status, Usage
from scalegate.decisions.fleet.history import History
from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.specs.agones.buffers import CounterOrList
from scalegate.decisions.specs.fleetpolicy import Behavior

WARM_UP_SYNCS = 5

Ask = Callable[[Fleet, datetime, Json], WantedSize]
"""Stands in for `FleetPolicy.want`. It also gets the status as Agones would send it, to pass on in calls."""


class Sample(NamedTuple):
    """A value that holds from `time`, in seconds since the epoch, until the next sample."""

    time: float
    value: int


class Setup(NamedTuple):
    sync_seconds: float = 30
    startup_seconds: float = 60
    capacity: int = 1
    """How much demand one server takes."""


@dataclass
class Run:
    replicas: list[Sample] = field(default_factory=list)
    shortages: list[tuple[float, float]] = field(default_factory=list)
    """From when to when demand exceeded the servers that had started."""
    server_hours: float = 0
    scale_ups: int = 0
    scale_downs: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    """How many syncs met each fault."""

    @property
    def seconds_short(self) -> float:
        return sum(end - start for start, end in self.shortages)

    def note_short(self, start: float, end: float) -> None:
        if self.shortages and self.shortages[-1][1] == start:
            start = self.shortages.pop()[0]
        self.shortages.append((start, end))


class Servers:
    """A Fleet as Agones runs it. Demand usage one server before the next, and frees them as it falls."""

    def __init__(self, demand: int, capacity: int, counters_and_lists: frozenset[CounterOrList]) -> None:
        self.demand, self.capacity, self.counters_and_lists = demand, capacity, counters_and_lists
        self.replicas = self.started = self.needed
        self.starting = 0
        self.batches: deque[Sample] = deque()
        """The starting servers, by when they will be Ready."""

    @property
    def needed(self) -> int:
        return ceil_div(self.demand, self.capacity)

    @property
    def allocated(self) -> int:
        return min(self.needed, self.started)

    @property
    def total(self) -> int:
        return self.started + self.starting

    def reconcile(self, now: float, startup_seconds: float) -> None:
        """Start or remove servers to match `replicas`. Starting ones go first, and Allocated ones stay."""
        if self.replicas > self.total:
            self.batches.append(Sample(now + startup_seconds, self.replicas - self.total))
            self.starting += self.batches[-1].value
        while self.batches and self.total > self.replicas:
            ready_at, count = self.batches.pop()
            kept = max(count - (self.total - self.replicas), 0)
            self.starting -= count - kept
            if kept:
                self.batches.append(Sample(ready_at, kept))
        self.started = min(self.started, max(self.replicas, self.allocated))
        while self.batches and self.batches[0].time <= now:
            count = self.batches.popleft().value
            self.started, self.starting = self.started + count, self.starting - count

    def report(self) -> tuple[Fleet, Json]:
        """The Fleet as a policy sees it, and its status on the wire."""
        allocated, empty = self.allocated, Usage(0, self.capacity)
        used, spare = min(self.demand, allocated * self.capacity), self.total - allocated
        status: Json = {
            "replicas": self.total,
            "readyReplicas": self.started - allocated,
            "reservedReplicas": 0,
            "allocatedReplicas": allocated,
        }
        for group, key in self.counters_and_lists:
            status.setdefault(group, {})[key] = {
                "count": used,
                "capacity": self.total * self.capacity,
                "allocatedCount": used,
                "allocatedCapacity": allocated * self.capacity,
            }
        totals, template = Status.read(status, "status"), dict.fromkeys(self.counters_and_lists, empty)
        return Fleet(totals, self.replicas, template, lambda _: repeat(empty, spare)), status


def simulate(policy: FleetPolicy, trace: list[Sample], setup: Setup, ask: Ask | None = None) -> Run:
    ask = ask or (lambda fleet, now, _: policy.want(fleet, now, {}))
    now, end = trace[0].time, trace[-1].time
    # The Fleet has whatever the policy reads. But an empty key must not pass for a result.
    named = frozenset((group, key) for group, key in policy.counters_and_lists if key)
    servers = _warm_up(policy, Servers(trace[0].value, setup.capacity, named), now, ask)
    run, coming, syncs = Run([Sample(now, servers.replicas)]), deque(trace), 0
    history: History | None = None
    while now < end:
        while coming[0].time <= now:
            servers.demand = coming.popleft().value
        servers.reconcile(now, setup.startup_seconds)
        if now >= trace[0].time + syncs * setup.sync_seconds:
            syncs += 1
            history = _sync(policy, servers, history, now, ask, run)
            servers.reconcile(now, setup.startup_seconds)
        next_ready = servers.batches[0].time if servers.batches else math.inf
        then = min(coming[0].time, trace[0].time + syncs * setup.sync_seconds, next_ready)
        run.server_hours += servers.total * (then - now) / 3600
        if servers.needed > servers.started:
            run.note_short(now, then)
        now = then
    return run


def _warm_up(policy: FleetPolicy, servers: Servers, now: float, ask: Ask) -> Servers:
    """Start where the policy settles on the first sample, so that a cold start is not held against it."""
    undamped = FleetPolicy(policy.spec.model_copy(update={"behavior": Behavior()}))
    for _ in range(WARM_UP_SYNCS):
        _sync(undamped, servers, None, now, ask, Run())
        servers.reconcile(now, 0)
    return servers


def _sync(
    policy: FleetPolicy, servers: Servers, past: History | None, now: float, ask: Ask, run: Run
) -> History | None:
    try:
        fleet, status = servers.report()
        fleet = policy.recall(fleet, past)
        want = ask(fleet, datetime.fromtimestamp(now, UTC), status)
    except NoRecommendation as failure:
        run.failures.update(() if failure.idle else [str(failure)])
        return past
    run.failures.update(map(str, want.all_failures))
    replicas, _, history = policy.decide(want, fleet, past, int(now))
    if replicas != servers.replicas:
        run.scale_ups += replicas > servers.replicas
        run.scale_downs += replicas < servers.replicas
        run.replicas.append(Sample(now, replicas))
        servers.replicas = replicas
    return history

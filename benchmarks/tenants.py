"""Many guarded namespaces, and many budgets in one."""

import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count

from benchmarks import workload
from benchmarks.answers import WRITES, allowing, door_of, refusing
from benchmarks.client import medians
from benchmarks.figures import Figure
from benchmarks.stage import connect
from benchmarks.usage import cpu_seconds, resident
from scalegate.cluster.resources import BUDGETS, LEASES, NAMESPACES, PODS, STATEFULSETS
from tests.objects.zpdb import budget

GUARDED, READY_SECONDS, IDLE_CORES = 1_000, 30, 0.1
IDLE_SECONDS, SCRAPE_SECONDS, RENEWALS_PER_SECOND = 30, 15, 20
BUDGETS_IN_ONE, THEIR_PODS = 200, 6_000


def _add_tenant(api, namespace):
    api.call("POST", NAMESPACES.path(), {"metadata": {"name": namespace}})
    api.call("POST", BUDGETS.path(namespace), budget(maxUnavailable=1))
    api.call("POST", STATEFULSETS.path(namespace), workload.statefulset(workload.ZONES[0], 1))
    api.call("POST", PODS.path(namespace), workload.pod(workload.BLOCKER))


@contextmanager
def _renewing_a_lease(cluster):
    """As kubelets do. While etcd's revision moves, an API server waits for its cache at each list."""
    stop, leases = threading.Event(), LEASES.path("default")
    cluster.create(leases, {"metadata": {"name": "node"}})

    def renew():
        with cluster.connect() as api:
            for turn in count():
                api.call("PATCH", f"{leases}/node", {"spec": {"leaseTransitions": turn}})
                if stop.wait(1 / RENEWALS_PER_SECOND):
                    return

    with ThreadPoolExecutor(1) as pool:
        renewing = pool.submit(renew)
        try:
            yield
        finally:
            stop.set()
            renewing.result()


def _idle_cpu_seconds(server):
    before = cpu_seconds(server)
    for _ in range(IDLE_SECONDS // SCRAPE_SECONDS):
        server.plain("/metrics").raise_for_status()
        time.sleep(SCRAPE_SECONDS)
    return cpu_seconds(server) - before


def namespaces(stage):
    work = f"{GUARDED:,} guarded namespaces"
    with stage.own_cluster(300) as cluster, ExitStack() as stack:
        cluster.for_each(_add_tenant, [f"tenant-{number}" for number in range(1, GUARDED)])
        with _renewing_a_lease(cluster):
            started = time.monotonic()
            server = stack.enter_context(cluster.scalegate())
            yield Figure(f"Ready, {work}", time.monotonic() - started, "the limit", READY_SECONDS, 1, "s")
            idle = _idle_cpu_seconds(server)
        unready = server.metric("scalegate_unavailable_pods", zone=workload.ZONES[0])
        if unready != GUARDED or server.metric("scalegate_watch_unusable"):
            raise RuntimeError(f"not every namespace is known and fresh:\n{server.output[-2000:]}")
        yield Figure(f"CPU when idle, {work}", idle, "the time passed", IDLE_SECONDS, IDLE_CORES, "s")
        with connect(server) as many, door_of(stage.cluster(300)) as one:
            ours, theirs = medians(refusing(many), refusing(one))
            yield Figure(f"Refused eviction, {work}", ours, "with one", theirs, 1.5)
            ours, theirs = medians(allowing(many), allowing(one), **WRITES)
            yield Figure(f"Allowed eviction, {work}", ours, "with one", theirs, 1.5)


def _cpu_for_churn(server, replay, allow):
    before = cpu_seconds(server)
    replay.call("POST", "/churn")
    allow()  # its claim comes after the churn on the watch
    return cpu_seconds(server) - before


def budgets(stage):
    work, against = f"{BUDGETS_IN_ONE} budgets over {THEIR_PODS:,} pods (replayed)", "with one budget"
    with (
        stage.replayed(THEIR_PODS, groups=BUDGETS_IN_ONE) as (many, many_replay),
        stage.replayed(THEIR_PODS) as (one, one_replay),
        connect(many) as many_door,
        connect(one) as one_door,
    ):
        yield Figure(f"CPU until ready, {work}", cpu_seconds(many), against, cpu_seconds(one), 1.2, "s")
        ours, theirs = medians(refusing(many_door), refusing(one_door))
        yield Figure(f"Refused eviction, {work}", ours, against, theirs, 1.2)
        sides = (many, many_replay, allowing(many_door, 5)), (one, one_replay, allowing(one_door, 5))
        turns = [[_cpu_for_churn(*side) for side in sides] for _ in range(5)]
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        yield Figure(f"CPU for a change to every pod, {work}", ours, against, theirs, 1.2, "s")
        yield Figure(f"Peak memory, {work}", resident(many), against, resident(one), 1.2, "MiB")


ROWS = (namespaces, budgets)

"""Many evictions at once, through the real API server, while other pods keep changing."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from benchmarks import workload
from benchmarks.cluster import PODS, remove_pod, replace_pod
from benchmarks.figures import Figure

EVICTIONS, CHANGES_PER_SECOND, LANES = 500, 200, 100
DEADLINE = 10
"""A webhook's default `timeoutSeconds`."""


@contextmanager
def _changing(cluster, names):
    """Yields the times at which changes were stored. Many lanes keep the rate up when writes are slow."""
    stored, stop, started = [], threading.Event(), time.monotonic()

    def lane(first):
        with cluster.connect() as api:
            for turn in range(first, 60 * CHANGES_PER_SECOND, LANES):
                if stop.wait(max(started + turn / CHANGES_PER_SECOND - time.monotonic(), 0)):
                    return
                patch = {"status": {"message": f"change {started} {turn}"}}
                api.call("PATCH", f"{PODS}/{names[turn % len(names)]}/status", patch)
                stored.append(time.monotonic())

    with ThreadPoolExecutor(LANES) as pool:
        lanes = pool.map(lane, range(LANES))
        try:
            yield stored
        finally:
            stop.set()
            list(lanes)


def _set_blocker(cluster, *, ready):
    with cluster.connect() as api:
        api.call("PATCH", f"{PODS}/{workload.BLOCKER}/status", workload.pod_status(ready))


def _start_small(api, name):
    """The API server shares the machine, and cannot store 200 changes a second to pods of full size."""
    metadata = workload.pod(name)["metadata"] | {"labels": {"rollout-group": "ingester"}, "annotations": {}}
    api.call("POST", PODS, {"metadata": metadata, "spec": {"containers": [{"name": "c", "image": "i"}]}})
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    api.call("PATCH", f"{PODS}/{name}/status", {"status": status})


def storm(stage):
    cluster = stage.cluster(3_000)
    victims = [f"{workload.ZONES[n % 3]}-{1 + n // 3}" for n in range(EVICTIONS)]
    others = [f"{workload.ZONES[n % 3]}-{1000 + n // 3}" for n in range(CHANGES_PER_SECOND)]
    cluster.for_each(_start_small, others)
    with cluster.scalegate() as server, cluster.guarded_by(server), ExitStack() as stack:
        _set_blocker(cluster, ready=True)
        callers = {name: stack.enter_context(cluster.connect()) for name in victims}
        with _changing(cluster, others) as changes:
            time.sleep(2)
            started = time.monotonic()
            for name, api in callers.items():
                api.send(api.encode("POST", f"{PODS}/{name}/eviction", workload.eviction(name)))
            replies = {name: api.reply() for name, api in callers.items()}
            seconds = time.monotonic() - started
        decided = [line for line in server.decisions() if not line.get("dryRun")]
    pods = cluster.api.get(PODS).json()["items"]
    gone = [pod["metadata"]["name"] for pod in pods if "deletionTimestamp" in pod["metadata"]]
    cluster.for_each(replace_pod, gone)
    cluster.for_each(remove_pod, others)
    _set_blocker(cluster, ready=False)
    if not gone:
        raise RuntimeError(f"no eviction passed: {replies[victims[0]]}")

    unanswered = sum(b'"code":201' not in text and b'"code":429' not in text for text in replies.values())
    late = unanswered + sum(line["reason"] in ("deadline", "unknown-state") for line in decided)
    rate = sum(started <= moment <= started + seconds for moment in changes) / seconds
    work = f"Slowest answer to {EVICTIONS} simultaneous evictions (callers waited up to {seconds:.1f} s)"
    yield Figure(work, max(line["ms"] for line in decided) / 1000, "the deadline", DEADLINE, 1, "s")
    yield Figure("Meanwhile, pod changes due each second", CHANGES_PER_SECOND, "stored", rate, 1.05, "")
    yield Figure("Of those, timed out or undecided", late, "sent", EVICTIONS, 0, "")
    yield Figure("Of those, pods evicted", len(gone), "the budget", workload.ALLOWANCE, 1, "")
    zones = {name.rpartition("-")[0] for name in gone}
    yield Figure("Of those, zones disrupted", len(zones), "the budget", 1, 1, "")


ROWS = (storm,)

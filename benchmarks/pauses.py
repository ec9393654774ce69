"""What other work in the server does to the slowest refusals."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import workload
from benchmarks.answers import refusing
from benchmarks.client import p99, steady_load
from benchmarks.figures import Figure
from benchmarks.stage import connect

IDLE_SECONDS, TURNS = 2, 3


def _beside(work, ask, disturb):
    def during(other):
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(other)
            latencies = steady_load(ask, job.done)
            job.result()
        return latencies

    idle, busy = [], []
    for _ in range(TURNS):
        idle += during(lambda: time.sleep(IDLE_SECONDS))
        busy += during(disturb)
    return Figure(f"p99 of a refusal {work}", p99(busy), "idle p99", p99(idle), 20)


def pauses(stage):
    with stage.replayed(30_000) as (server, replay), connect(server) as door, connect(server) as other:
        ask = refusing(door)
        yield _beside(
            "during a relist of 30,000 pods (replayed)", ask, lambda: replay.call("POST", "/relist")
        )
        validate = other.asking(workload.VALIDATE, workload.largest_update(), workload.ALLOWED)
        yield _beside("beside the update of a 3 MiB object (30,000 pods, replayed)", ask, validate)


ROWS = (pauses,)

"""The CPU time of the fleet answers that keep a state or walk game servers, beside a Buffer's.

The whole app runs in this process, on a snapshot. With no TLS or HTTP on either side, the ratios are higher
than a client would see. Demand moves at every sync, so every answer reads a newly stored history.
"""

import asyncio
import math
import os
import statistics
import time
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import orjson

from benchmarks.figures import Figure
from scalegate.cluster.fleet.history import Histories
from scalegate.cluster.snapshot import Snapshot
from scalegate.server.app import create_app
from scalegate.server.fleet.door import FleetDoor, FleetSettings
from scalegate.server.telemetry import Telemetry
from tests.objects.fleets import headroom
from tests.unit.fleet.door import fleet, game_server, policy, review, status_of, watches_catch_up
from tests.unit.fleet.scenario import NOON, buffer, counter

ROUNDS = 1000
SERVERS, PER_NODE = 20_000, 40


class _Door:
    def __init__(self, log, *objects):
        self.cluster, self.now, telemetry = Snapshot(objects), NOON, Telemetry(log)
        self.door = FleetDoor(self.cluster, FleetSettings(), telemetry, lambda: self.now)
        self._app = create_app([self.door.router], self.door.ready, telemetry)
        self._writing = 0

    async def _seconds(self, name, status):
        """Of one answer, less its write."""
        sent, request = [], {"type": "http.request", "body": orjson.dumps(review(status))}
        scope = {
            "type": "http",
            "method": "POST",
            "path": f"/fleet/{name}",
            "headers": [],
            "query_string": b"",
        }

        async def receive():
            return request

        async def send(message):
            sent.append(message)

        self._writing, started = 0, time.process_time()
        await self._app(scope, receive, send)
        seconds = time.process_time() - started - self._writing
        if sent[0]["status"] != 200:
            raise RuntimeError(f"{name} gave no answer: {sent}")
        await watches_catch_up()
        return seconds

    async def medians(self, names, sync):
        """`sync(turn)` changes the cluster and gives the Fleet's status. The policies take turns."""
        record, times = Histories.record, {name: [] for name in names}

        async def timed(*arguments):
            started = time.process_time()
            recorded = await record(*arguments)
            self._writing += time.process_time() - started
            return recorded

        running = asyncio.create_task(self.door.run())
        await watches_catch_up()
        with patch.object(Histories, "record", timed):
            for turn in range(ROUNDS + ROUNDS // 10):
                self.now += timedelta(seconds=30)
                status = sync(turn)
                await watches_catch_up()
                for name in names[:: 1 if turn % 2 else -1]:
                    times[name].append(await self._seconds(name, status))
        running.cancel()
        return [statistics.median(times[name][-ROUNDS:]) for name in names]


def _beside_a_buffer(other, objects, sync):
    policies = policy(other, name="other"), policy(buffer(50, high=10**6), name="buffer")
    with Path(os.devnull).open("w") as log:
        door = _Door(log, *policies, *objects)
        return asyncio.run(door.medians(["other", "buffer"], lambda turn: sync(door.cluster, turn)))


def fleet_headroom(_):
    def sync(_, turn):
        used = round(600 + 400 * math.sin(turn / 200)) + turn * 7 % 23
        return {"replicas": used + 50, "readyReplicas": 50, "allocatedReplicas": used}

    ours, theirs = _beside_a_buffer(headroom(), [fleet(1000)], sync)
    yield Figure("Fleet answer, Headroom (CPU, without its write)", ours, "Buffer", theirs, 1.5)


def _counter(capacity, surplus):
    """All the servers are Ready, and so could go. `surplus` of them are to."""

    def server(number):
        return game_server(f"server-{number}", capacity=capacity(number), node=f"node-{number // PER_NODE}")

    servers = [server(number) for number in range(SERVERS)]
    status = status_of(*servers)
    players = status["counters"]["players"]

    def sync(cluster, turn):
        cluster.put(server(turn * 17 % SERVERS) | {"status": {"state": "Allocated"}})
        cluster.put(server(turn * 17 % SERVERS))
        moved = {"players": players | {"count": 20 * (turn % 2)}}
        return status | {"allocatedReplicas": turn % 2, "counters": moved}

    wanted = counter(players["capacity"] - 10 * surplus, high=10**7)
    return _beside_a_buffer(wanted, [fleet(SERVERS), *servers], sync)


def fleet_counter(_):
    for work, capacity, surplus in (
        ("all alike, 19,000 to go", lambda _: 10, 19_000),
        ("of two sizes, 100 to go", lambda number: 8 + number % 2 * 4, 100),
    ):
        ours, theirs = _counter(capacity, surplus)
        yield Figure(
            f"Fleet answer, Counter among {SERVERS:,} GameServers {work} (CPU)", ours, "Buffer", theirs, 3
        )


ROWS = (fleet_headroom, fleet_counter)

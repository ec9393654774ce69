"""`SCHEDULES=100000 pytest tests/simulation -k keeps` is the long run."""

import os
from dataclasses import replace

import pytest

from scalegate.cluster.evictions.claims import Claims
from scalegate.cluster.source import ClusterError
from scalegate.decisions.eviction.decide import decide
from tests.simulation.schedule import TIMERS, Schedule

SCHEDULES = int(os.environ.get("SCHEDULES", "1500"))


def test_every_schedule_keeps_the_budget_and_finishes_its_drains():
    faults, landed = {}, 0
    for seed in range(SCHEDULES):
        schedule = Schedule(seed)
        if fault := schedule.run():
            faults[seed] = fault
        landed += schedule.landed
    assert faults == {}
    assert landed > 2 * SCHEDULES


def test_a_seed_replays_exactly():
    first, second = Schedule(7), Schedule(7)
    first.run(), second.run()
    assert first.world.log == second.world.log != Schedule(7).world.log


class NotWaitingForTheWatch(Claims):
    async def _second_decision(self, attempt, deadline):
        return decide(self.ledger, attempt.eviction, attempt.before, self._port.now())


class PuttingBackUnconditionally(Claims):
    async def _put_back(self, attempt, pod):
        try:
            if pod := await self._port.read(attempt.before.name):
                await self._port.write(pod, attempt.before.claim)
        except ClusterError:
            pass


@pytest.mark.parametrize(
    ("protocol", "timers", "fault"),
    [
        pytest.param(NotWaitingForTheWatch, TIMERS, "budget broken", id="without step 3"),
        pytest.param(PuttingBackUnconditionally, TIMERS, "budget broken", id="unconditional step 5"),
        pytest.param(Claims, replace(TIMERS, expiry=1e9), "drain stuck", id="without expiry"),
        pytest.param(Claims, replace(TIMERS, expiry=10), "budget broken", id="with a short expiry"),
        pytest.param(Claims, replace(TIMERS, renewal=1e9), "drain stuck", id="without the renewal limit"),
        pytest.param(Claims, replace(TIMERS, settle=0), "budget broken", id="without settling"),
        pytest.param(Claims, replace(TIMERS, skew=0), "budget broken", id="settling by the timestamp alone"),
    ],
)
def test_the_simulation_catches_a_weakened_protocol(protocol, timers, fault):
    outcomes = (Schedule(seed, protocol, timers).run() or "" for seed in range(10_000))
    assert any(outcome.startswith(fault) for outcome in outcomes)

"""What Headroom asks for in an incident, and how soon it has forgotten it."""

import json
from random import Random

import pytest

from scalegate.decisions.fleet.headroom import Reading, step
from scalegate.decisions.fleet.sessions import Sample, Setup
from tests.objects.demand import DAY, HOUR
from tests.rig.tools import ROOT
from tests.unit.fleet.loop import EXACT, EXITS, REUSE, SETTINGS, Loop, during, idle, steady
from tests.unit.simulate.running import run as simulate

CASES = ROOT / "tests" / "cases" / "fleet"
START = 12 * HOUR
each_model = pytest.mark.parametrize("setup", [EXITS, REUSE], ids=["exits", "reuse"])


@each_model
@pytest.mark.parametrize("cause", ["maximum", "room"])
@pytest.mark.parametrize("ceiling", [400, 510, 550])
def test_two_hours_after_an_hour_at_a_ceiling_it_idles_as_before(setup, cause, ceiling):
    ends = START - 3 * HOUR, START, START + 3 * HOUR, START + 4 * HOUR, START + DAY - HOUR
    loop = Loop(steady(500, START + DAY + 2 * HOUR), ends, setup, **{cause: during(START, HOUR, ceiling)})
    _, before, incident, after, _, next_day = loop.runs
    assert incident.seconds_full > 600 or (setup.reuse and ceiling == 550)
    assert max(idle(after), idle(next_day)) < 1.3 * idle(before)
    assert incident.peak_replicas < 3 * ceiling


@pytest.mark.parametrize("setup", [EXITS, REUSE, EXACT], ids=["exits", "reuse", "exact"])
def test_a_step_from_10_to_60_gets_at_most_three_times_that_and_no_more_once_it_is_met(setup):
    syncs = Loop([Sample(0, 10), *(Sample(START + t, 60) for t in (0, HOUR))], (), setup).between(START)
    assert max(sync.taken.replicas for sync in syncs) <= 3 * max(sync.reading.used for sync in syncs)
    over = max(index for index, sync in enumerate(syncs[:30]) if not sync.reading.free)
    assert syncs[over].time < START + 360
    assert max(sync.taken.spare for sync in syncs[over + 1 :]) <= syncs[over].taken.spare


@pytest.mark.parametrize("flags", [(), ("--reuse",)], ids=["exits", "reuse"])
def test_a_launch_that_a_schedule_has_provided_for_is_no_cause_for_alarm(flags):
    files = CASES / "launch.yaml", "--trace", CASES / "launch.csv"
    [figures] = json.loads(simulate(*files, *flags, "-o", "json", trace=None).stdout)["policies"]
    assert figures["secondsShort"] == 0
    assert 1200 <= figures["peakReplicas"] <= 1500


@pytest.mark.parametrize("free", [0, 30])
@pytest.mark.parametrize("at", [600, START])
def test_one_reading_of_two_billion_moves_nothing_for_long(at, free):
    trace, settings = steady(500, at + 3 * HOUR), SETTINGS._replace(max_replicas=5000)
    false = during(at, 1, Reading(2_000_000_000, free), None)
    calm, misled = (Loop(trace, (), EXITS, settings, **how) for how in ({}, {"misread": false}))
    for usual, sync in zip(calm.between(at + 300), misled.between(at + 300), strict=True):
        assert sync.taken.spare < 1.4 * usual.taken.spare


def test_a_new_and_empty_fleet_gets_five_servers_and_their_start_is_no_shortage():
    state, steps = None, []
    for time in range(0, 600, 30):
        steps.append(step(state, SETTINGS, Reading(0, *((0, 5) if time < 300 else (5, 0))), time))
        state = steps[-1].state
    assert {(each.replicas, each.time_short) for each in steps[:12]} == {(5, 0)}
    assert steps[-1].time_short == 0 < steps[-1].state.record.seconds_seen


def test_a_ceiling_that_is_reached_every_day_does_not_add_up():
    ends = [day * DAY + hours * HOUR for day in range(5) for hours in (8, 12)]
    runs = Loop(
        steady(100, 4.6 * DAY), ends, EXITS, room=lambda now: during(START, HOUR, 100)(now % DAY)
    ).runs
    assert idle(runs[-2]) < 1.3 * idle(runs[1])


@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize(
    ("setup", "room"), [(REUSE, 530), (Setup(30, 210, 1, 600), 720)], ids=["reuse", "exits"]
)
def test_a_cluster_that_is_barely_large_enough_is_one_incident_however_often_it_is_full(setup, room, seed):
    start = 4 * DAY
    trace, ends = steady(500, start + 13 * HOUR), [start + 10 * HOUR]
    settings = SETTINGS._replace(startup_seconds=setup.startup_seconds)
    usual, cramped = (
        Loop(trace, ends, setup, settings, seed, **how)
        for how in ({}, {"room": during(start, 8 * HOUR, room)})
    )
    assert len(cramped.runs[0].shortages) > 3
    assert idle(cramped.runs[1]) < 1.3 * idle(usual.runs[1])


def test_hours_at_the_maximum_do_not_pass_for_calm_demand():
    ends, cap = [START + 13 * HOUR], during(START, 12 * HOUR, 400)
    usual, capped = (
        Loop(steady(500, START + 16 * HOUR), ends, REUSE, **how) for how in ({}, {"maximum": cap})
    )
    assert idle(capped.runs[1]) > 0.9 * idle(usual.runs[1])


@each_model
@pytest.mark.parametrize("start", [6 * HOUR, 5 * DAY], ids=["young", "mature"])
def test_two_surprises_in_a_row_are_both_forgotten(setup, start):
    calm = steady(200, start + 8 * HOUR)
    steps = [Sample(start + hour * HOUR, level) for hour, level in enumerate([400, 200, 800, 200])]
    (_, usual), (before, after) = (
        Loop(trace, [start + 6 * HOUR], setup).runs for trace in (calm, [calm[0], *steps, calm[1]])
    )
    assert sum(shortage.peak > 50 for shortage in before.shortages) == 2
    assert idle(after) < 1.3 * idle(usual)


@pytest.mark.parametrize("seed", range(60))
def test_whatever_befalls_it_its_peak_is_bounded_and_it_recovers_in_hours(seed):
    dice, start = Random(seed), 6 * HOUR
    level, seconds = dice.choice([8, 60, 500, 4000]), dice.choice([120, 900, HOUR, 4 * HOUR])
    setup = dice.choice([EXITS, REUSE])._replace(
        startup_seconds=dice.choice([45, 90, 210]), session_seconds=dice.choice([600, 900, 2400])
    )
    settings, end = SETTINGS._replace(startup_seconds=setup.startup_seconds), start + seconds
    calm = trace = steady(level, end + 6 * HOUR)
    how, low = {}, round(level * dice.uniform(0.3, 1.1))
    for trouble in dice.sample(
        ["cap", "full cluster", "outage", "step", "false reading"], dice.choice([1, 2])
    ):
        if trouble == "step":
            trace = [
                calm[0],
                Sample(start, round(level * dice.choice([0, 0.3, 2, 6]))),
                Sample(end, level),
                calm[1],
            ]
        elif trouble == "false reading":
            false = Reading(*(dice.choice([0, level, 2**31 - 1]) for _ in range(3)))
            how["misread"] = during(dice.uniform(start, end - 30), 30, false, None)
        else:
            cause = "maximum" if trouble == "cap" else "room"
            how[cause] = during(start, seconds, 0 if trouble == "outage" else low)
    usual, troubled = (
        Loop(demand, [end + 3 * HOUR], setup, settings, seed, **each)
        for demand, each in ((calm, {}), (trace, how))
    )
    believed = [sync for sync in troubled.syncs if not how.get("misread", lambda _: None)(sync.time)]
    most = max(sync.reading.used for sync in believed)
    assert max(sync.taken.replicas for sync in believed) <= 3 * most
    assert idle(troubled.runs[1]) < 1.3 * idle(usual.runs[1]) + 2
    assert troubled.runs[1].seconds_full <= usual.runs[1].seconds_full + 300

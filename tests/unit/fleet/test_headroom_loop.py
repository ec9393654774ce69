"""Headroom in a closed loop, on demand of known shapes."""

import base64
import json
import math
import random
import struct
import zlib
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.fleet.headroom import Reading, Settings, step
from scalegate.decisions.fleet.headroom_state import State
from scalegate.decisions.fleet.sessions import Sample
from scalegate.decisions.fleet.tuning import BufferChoice, Search, attempt
from tests.objects.demand import DAY, HOUR, daily, demand
from tests.rig.tools import ROOT
from tests.unit.fleet.loop import EXACT, EXITS, SETTINGS, Loop, full, idle


def loop(trace, ends=(), settings=SETTINGS, sync=30, setup=EXACT, **how):
    """The runs up to each of `ends` and to the trace's end, and the last step."""
    played = Loop(trace, ends, setup._replace(sync_seconds=sync), settings, **how)
    return *played.runs, played.last


def test_it_starts_generous_and_says_so():
    first = step(None, SETTINGS, Reading(100, 0), 0)
    assert (first.replicas, first.why) == (
        135,
        "35 spare: 10 for replacements, 0 for growth, 25 while it learns",
    )


@pytest.mark.parametrize(("target", "days"), [(0.01, 4), (0.001, 10)])
def test_it_keeps_to_its_target_and_knows_what_it_achieved(target, days):
    run, last = loop(demand(days, daily), settings=SETTINGS._replace(time_short=target))
    assert full(run) < 1.2 * target
    assert last.time_short == pytest.approx(full(run), rel=0.3, abs=target / 10)


def test_on_a_smooth_wave_it_needs_far_less_than_a_buffer():
    trace = demand(3, lambda time: 10 * daily(time), noise=0)
    run, _ = loop(trace)
    search = Search(trace, EXACT, trace[-1].time, 0.001, 0, 100_000)
    plain = next(
        each
        for size in range(14, 99)
        if full(each := attempt(BufferChoice(size), search, search.plays[0])) <= 0.001
    )
    assert full(run) <= 0.001
    assert idle(run) < 0.7 * idle(plain)


@pytest.mark.parametrize(("factor", "seconds"), [(2, math.inf), (2, 1200), (30, 1200)])
def test_one_step_or_spike_is_soon_met_and_soon_forgotten(factor, seconds):
    calm = demand(3.25, lambda _: 300)
    jumped = [
        Sample(time, value + 300 * (factor - 1) * (0 <= time - 2 * DAY < seconds)) for time, value in calm
    ]
    ends = 2 * DAY, 2 * DAY + 6 * HOUR
    (_, _, usual, _), (_, during, after, _) = loop(calm, ends), loop(jumped, ends)
    assert during.seconds_short <= (240 if factor == 2 else 480)
    assert max(size for _, size in during.replicas) < 300 * factor * 4
    assert idle(after) < 1.5 * idle(usual)


def test_a_sharp_peak_at_the_same_time_each_day_is_learned():
    trace = demand(
        8, lambda time: 300 + 200 * min(max(time % DAY - 18 * HOUR, 0) / 300, 1) * (time % DAY < 19 * HOUR)
    )
    first, _, last, _ = loop(trace, (DAY, 7 * DAY))
    at_the_peak = [
        [each for each in run.shortages if 0 <= each.start % DAY - 18 * HOUR < 600] for run in (first, last)
    ]
    assert [bool(found) for found in at_the_peak] == [True, False]
    assert idle(last) < 50


def test_an_empty_fleet_keeps_one_server_and_wakes_up():
    trace = [Sample(0, 0), Sample(DAY, 50), Sample(DAY + HOUR, 50)]
    night, morning, _ = loop(trace, [DAY])
    assert night.replicas[-1].value == 1
    assert morning.seconds_short <= 360


def test_a_tiny_fleet_keeps_to_its_target():
    run, _ = loop(demand(5, lambda _: 2), settings=SETTINGS._replace(time_short=0.01))
    assert full(run) < 0.015
    assert idle(run) < 4


def test_a_small_and_smooth_fleet_needs_only_two():
    _, run, _ = loop(demand(3, lambda time: daily(time) / 20, noise=0), [DAY])
    assert (full(run), idle(run)) == (0, pytest.approx(2, abs=0.1))


def test_days_at_the_maximum_do_not_wind_it_up():
    trace, ends = demand(3.2, daily), [2.8 * DAY]
    _, night, last = loop(trace, ends, SETTINGS._replace(max_replicas=400))
    _, usual, _ = loop(trace, ends)
    assert last.time_short > 0.25
    assert idle(night) < 1.5 * idle(usual)


@pytest.mark.parametrize("target", [0.001, 0.05])
def test_a_large_minimum_does_not_teach_it_that_nothing_is_needed(target):
    trace, settings = demand(8, lambda _: 300), Settings(target, 90)
    _, last = loop(trace[: 7 * 2880], settings=settings._replace(min_replicas=1000))
    without, _ = loop(trace[7 * 2880 :], settings=settings, state=last.state)
    assert full(without) < 1.5 * target


def test_a_loose_target_is_used_to_save_servers():
    trace, ends = demand(8, daily), [4 * DAY]
    (_, strict, _), (_, loose, _) = (loop(trace, ends, Settings(target, 90)) for target in (0.001, 0.02))
    assert 0.008 < full(loose) < 0.02
    assert idle(loose) < 0.65 * idle(strict)


@pytest.mark.parametrize("every", [900, 1800, 4300, 7 * HOUR])
def test_shortages_that_keep_coming_raise_the_margin_until_they_stop(every):
    """Even those that follow each other so closely that they might pass for one outage."""
    trace = demand(6, lambda time: 300 + 200 * (time % every < 120))
    first, later, _ = loop(trace, [3 * DAY])
    assert first.seconds_full < 1000
    assert full(later) < 0.0015


def test_spikes_at_low_load_are_met_without_multiplying_the_margin_at_high_load():
    def level(time):
        wave = max(30, -3000 * math.cos(time / DAY * 2 * math.pi))
        return wave + 100 * (wave == 30 and time % 9700 < 120)

    ends = [5 * DAY + hour * HOUR for hour in (0, 4, 10, 14)]
    _, night, _, noon, _, _ = loop(demand(6, level), ends)
    assert night.seconds_full == 0
    assert idle(noon) < 3 * idle(night)


def test_servers_that_exit_after_each_session_are_replaced_in_time():
    run, last = loop(
        demand(2, lambda time: 5 * daily(time), 0), (), SETTINGS._replace(time_short=0.01), setup=EXITS
    )
    assert full(run) < 0.015
    assert "for replacements" in last.why


@pytest.mark.parametrize(
    "how",
    [
        {"sync": 5},
        {"sync": 120},
        {"sync": 900},
        {"sync": 10, "asked": [0, 0, 0, 1]},
        {"asked": [1, 2, 3]},
        {"stored": [True, True, False]},
    ],
    ids=["often", "seldom", "very seldom", "irregular", "repeated", "lost writes"],
)
def test_it_does_not_depend_on_how_it_is_asked(how):
    dice, trace, settings = random.Random(2), demand(3, daily), SETTINGS._replace(time_short=0.01)
    how = {
        key: value if key == "sync" else lambda among=value: dice.choice(among) for key, value in how.items()
    }
    (usual, _), (run, _) = loop(trace, settings=settings), loop(trace, settings=settings, **how)
    assert full(run) < 0.015
    assert idle(run) < 1.5 * idle(usual) * math.sqrt(max(90 + how.get("sync", 30), 120) / 120)


def test_the_same_request_again_has_the_same_answer_and_nothing_to_store():
    _, last = loop(demand(0.2, daily))
    again = step(last.state, SETTINGS, Reading(last.replicas - last.spare, 3), 0.2 * DAY - 30)
    assert again.state is last.state
    assert again.replicas == last.replicas


@pytest.mark.parametrize("jump", [-5 * HOUR, 5 * HOUR])
def test_a_silence_or_a_jump_of_the_clock_is_no_surprise(jump):
    _, last = loop(demand(1, lambda _: 300))
    taken = [last]
    for sync in range(20):
        taken.append(step(taken[-1].state, SETTINGS, Reading(900, 10), DAY + jump + 30 * sync))
    # Three times the players scatter by the square root of that.
    assert max(each.spare for each in taken) < math.sqrt(900 / last.state.recent.used) * last.spare
    assert all(first.state != second.state for first, second in pairwise(taken))


def test_what_0_2_learnt_carries_over():
    objects = json.loads((ROOT / "tests/released/0.2.0/stored.json").read_text())["objects"]
    statuses = (each.get("status", {}).get("fleets", {}) for each in objects if each["kind"] == "FleetPolicy")
    [held] = [each for fleets in statuses for fleet in fleets.values() for each in fleet.get("headroom", ())]
    state = State.read(held["state"])
    assert (held["state"]["version"], state.learned.rounds > 0, state.recent.age > 0) == (2, True, True)
    taken = step(state, SETTINGS, Reading(int(state.recent.used), held["spare"]), state.recent.at + 30)
    assert held["spare"] <= taken.spare <= 2.5 * held["spare"], "a cold start would hold 155"
    assert taken.state.record.seconds_seen > state.record.seconds_seen > 0


def test_a_gain_that_0_2_had_raised_stays_unless_an_outage_wound_it_up():
    def spare(seconds_full, log_gain):
        recent = [0, 500, 500, 500, 30, 20 * DAY, 0, 0, 0, 60 * math.exp(log_gain), 0]
        record, learned = [7 * DAY, seconds_full, seconds_full, 0, log_gain], [14_000, 10, 10, 0, 0]
        data = struct.pack("<33d", *recent, *record, *learned, *[0] * 12) + bytes(384)
        stored = {"version": 2, "data": base64.b64encode(data).decode(), "checksum": zlib.crc32(data)}
        return step(State.read(stored), SETTINGS, Reading(500, 60), 30).spare

    assert 1.5 < spare(600, 1) / spare(600, 0) < math.e
    assert spare(HOUR, 3) == spare(600, 0) == spare(600, -1)


def test_the_state_is_small_and_comes_back_whole():
    _, last = loop(demand(1, daily))
    stored = json.dumps(last.state.as_json())
    assert len(stored) < 1000
    assert State.read(json.loads(stored)) == last.state


COLD = step(None, SETTINGS, Reading(9, 9), 0).state
STORED = COLD.as_json()


@pytest.mark.parametrize(
    "stored",
    [
        *(None, [], "x", {}, {"version": 1, "values": [0, 9]}),
        *(STORED | {"data": data} for data in (7, "é", "", STORED["data"][:-8], "B" + STORED["data"][1:])),
        STORED | {"version": 2},
        *(COLD._replace(recent=COLD.recent._replace(interval=bad)).as_json() for bad in (0, math.nan)),
        COLD._replace(learned=COLD.learned._replace(rounds=-1)).as_json(),
        STORED | {"data": "", "checksum": 0},
    ],
)
def test_a_damaged_state_is_no_state(stored):
    assert State.read(stored) is None


@given(
    st.lists(
        st.tuples(
            st.sampled_from([-99, 0, 0.6, 30, 200, 4000, 1e6]),
            st.sampled_from([0, 1, 40, 2**63]),
            st.sampled_from([0, 1, 2**63]),
        ),
        max_size=40,
    ),
    st.sampled_from([Settings(1e-9, 0, 3, 9), Settings(0.5, 3600), SETTINGS]),
)
def test_whatever_it_is_told_it_answers_within_its_bounds(requests, settings):
    state, now = None, 1e9
    for wait, used, free in requests:
        taken = step(state, settings, Reading(used, free), now := now + wait)
        state = State.read(taken.state.as_json())
        assert state == taken.state
        assert settings.min_replicas <= taken.replicas <= settings.max_replicas
        assert taken.spare >= 1
        assert 0 <= taken.time_short <= 1

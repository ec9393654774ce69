"""Several policies, bounds and idle hours."""

from datetime import datetime, timedelta

import pytest

from scalegate.decisions.fleet.calls import CallsNeeded
from scalegate.decisions.fleet.outcomes import NoRecommendation
from tests.unit.fleet.scenario import (
    NOON,
    Game,
    at_night,
    buffer,
    chain,
    counter,
    fleet_of,
    policy_of,
    schedule,
    slow_down,
    wasm,
    webhook,
)

BROKEN = counter(5)  # these Fleets have no Counters


def calls_of(policy, answers):
    with pytest.raises(CallsNeeded) as needs:
        policy.want(fleet_of(10), NOON, answers)
    return needs.value.calls


def test_a_percentage_with_a_floor():
    game = Game(buffer("20%", low=1), buffer(6))
    assert (game.sync(5), game.history.winner) == (11, "policies[1] Buffer")
    assert (game.sync(100), game.history.winner) == (125, "policies[0] Buffer")


def test_the_bounds_are_hard_and_say_so():
    game = Game(minReplicas=4, maxReplicas=20, size=50, behavior=slow_down(300))
    assert (game.sync(30), game.limit) == (20, "max-replicas")
    game = Game(minReplicas=4, size=0, behavior={"scaleUp": {"selectPolicy": "Disabled"}})
    assert (game.sync(1), game.limit) == (4, "min-replicas")


def test_a_policy_held_by_its_own_maximum_says_so():
    game = Game(buffer(5, high=12))
    assert (game.sync(30), game.limit) == (12, "policy-bounds")


def test_while_one_policy_fails_the_fleet_grows_but_does_not_shrink():
    game = Game(BROKEN, buffer(0))
    assert game.syncs(20, 5) == [20, 20]
    assert game.limit == "failed-policy"


def test_an_inactive_schedule_is_no_failure():
    assert Game(at_night(buffer(50)), buffer(0)).sync(5) == 5


def test_a_failure_that_a_chain_passes_over_is_no_failure():
    game = Game(chain(first=BROKEN, fallback=buffer(1)))
    assert (game.sync(2), game.history.winner) == (3, "policies[0] Chain:fallback:Buffer")


@pytest.mark.parametrize(
    ("cron", "zone", "evening", "wakes"),
    [
        ("0 9 * * *", "Europe/Berlin", "2026-03-28T15:00:00Z", "2026-03-29T06:58:31Z"),
        ("0 9 * * *", "America/New_York", "2026-10-31T20:00:00Z", "2026-11-01T13:58:31Z"),
    ],
    ids=["clocks go forward", "clocks go back"],
)
def test_an_idle_fleet_sleeps_and_wakes_on_schedule_across_a_clock_change(cron, zone, evening, wakes):
    hours = schedule(buffer(8), cron, "8h", zone)
    game = Game(hours, idleReplicas=0, behavior=slow_down(300), size=8, now=datetime.fromisoformat(evening))
    assert game.sync(0, after=1) == 8
    assert game.syncs(*[0] * 132)[117:] == [8] * 13 + [0] * 2  # closing time, and then the window
    while game.sync(0) == 0:
        assert game.history.winner == "idleReplicas"
    assert (game.now, game.size) == (datetime.fromisoformat(wakes), 8)
    assert game.now - datetime.fromisoformat(evening) > timedelta(hours=15)


def test_without_idle_replicas_an_idle_fleet_is_left_alone():
    with pytest.raises(NoRecommendation, match="idleReplicas is not set"):
        Game(at_night(buffer(5))).sync(0)


def test_a_chain_of_inactive_schedules_is_idle():
    assert Game(chain(a=at_night(buffer(5)), b=at_night(buffer(6))), idleReplicas=1).sync(0) == 1


@pytest.mark.parametrize(
    "policies", [[BROKEN, at_night(buffer(5))], [chain(a=BROKEN, b=at_night(buffer(5)))]]
)
def test_a_failure_never_sends_a_fleet_to_sleep(policies):
    with pytest.raises(NoRecommendation, match='no Counter "players"'):
        Game(*policies, idleReplicas=0).sync(0)


def test_calls_are_asked_for_together_but_in_a_chain_only_when_reached():
    first, second, other = (webhook(f"http://{name}.test") for name in ("first", "second", "other"))
    policy = policy_of(chain(a=first, b=second), other, at_night(webhook("http://never.test")))
    one, two = calls_of(policy, {})
    assert (one.url, two.url) == ("http://first.test", "http://other.test")
    assert policy.want(fleet_of(10), NOON, {one: 7, two: 3}).replicas == 7
    [three] = calls_of(policy, {one: NoRecommendation("remote-failed", "down"), two: 3})
    assert three.url == "http://second.test"


def test_scale_false_is_the_present_count_without_a_surge():
    policy = policy_of(webhook("http://hook.test"))
    answers = dict.fromkeys(calls_of(policy, {}))
    assert policy.want(fleet_of(8, surge=2), NOON, answers).replicas == 8
    assert policy.want(fleet_of(8, surge=-3), NOON, answers).replicas == 5


@pytest.mark.parametrize(
    ("service", "bundle", "address"),
    [
        ({}, {}, "http://hook.default.svc:8000/"),
        ({"namespace": "games", "path": "scale", "port": 80}, {}, "http://hook.games.svc:80/scale"),
        ({"path": "/a?b#c"}, {"caBundle": "eA=="}, "https://hook.default.svc:8000/a%3Fb%23c"),
    ],
)
def test_a_service_becomes_the_url_that_agones_would_call(service, bundle, address):
    policy = policy_of({"type": "Webhook", "webhook": {"service": {"name": "hook", **service}, **bundle}})
    assert [call.address for call in calls_of(policy, {})] == [address]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"type": "Bufer"}, r"policies\[0\].type must be one of Buffer"),
        (
            {"type": "Buffer", "buffer": {"bufferSize": 1}},
            r"policies\[0\].buffer.maxReplicas: Field required",
        ),
        (buffer("100%"), "must be a number, or 1% to 99%"),
        (
            schedule(buffer(1), "0 25 * * *", "1h"),
            r'schedule.activePeriod.startCron: hour "25" must be 0 to 23',
        ),
        (schedule(buffer(1), "@daily", "1h", "Mars/Olympus"), "timezone: .* is not a time zone"),
        (chain(a=chain(b=buffer(1))), r"chain\[0\].type must be one of"),
        ({"type": "Webhook", "webhook": {}}, "either url or service"),
    ],
)
def test_a_broken_policy_names_its_field(policy, message):
    with pytest.raises(NoRecommendation, match=message):
        Game(policy).sync(0)


@pytest.mark.parametrize(
    "broken",
    [buffer(5, high="9"), buffer(5, low=-1), {"type": ["Buffer"]}, at_night(buffer(1)) | {"schedule": 5}, 5],
)
def test_a_chain_passes_over_an_entry_that_cannot_be_read(broken):
    assert Game({"type": "Chain", "chain": [broken, buffer(1)]}).sync(2) == 3


def test_a_block_that_is_not_used_is_not_read():
    assert Game(buffer(1) | {"counter": "nonsense"}).sync(2) == 3


def test_a_stored_policy_runs_although_admission_would_refuse_it():
    assert Game(buffer(5, low=9, high=3)).sync(0) == 3
    assert Game(buffer("50")).sync(4) == 8


def test_schedules_nested_without_end_are_one_broken_policy():
    policy = buffer(1)
    for _ in range(5000):
        policy = {"type": "Schedule", "schedule": {"policy": policy}}
    with pytest.raises(NoRecommendation, match=r"policies\[0\].schedule.policy.type must be one of"):
        Game(policy).sync(0)


def test_what_agones_reads_as_a_plain_value_runs_as_that():
    assert Game(buffer("0" * 30 + "50%"), buffer(1.0, high=20.0)).sync(4) == 8
    [call] = calls_of(policy_of(wasm("http://a.test", function="", config={"a": None})), {})
    assert (call.function, call.config) == ("scale", ())

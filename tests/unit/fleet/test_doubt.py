"""Which FleetPolicy answers, and what Agones is told when something is not known."""

import pytest

from scalegate.decisions.fleet.history import History
from scalegate.decisions.fleet.requests import NoAnswer, policy_name, require_growth_if_stale, require_policy
from tests.unit.fleet.scenario import NOON, buffer, fleet_of, policy_of, slow_down

NOW = int(NOON.timestamp())
PLAIN, STEADY = policy_of(buffer(0)), policy_of(buffer(0), behavior=slow_down(300))


def decide(policy, fleet, past=None):
    return policy.decide(policy.want(fleet, NOON, {}), fleet, past, NOW)


@pytest.mark.parametrize(
    ("sent", "on_the_fleet", "used"),
    [("gold", "silver", "gold"), (None, "silver", "silver"), ("", "", "arena"), (5, None, "arena")],
)
def test_the_request_names_the_policy_before_the_fleet_does(sent, on_the_fleet, used):
    assert policy_name({"name": "arena", "annotations": {"scalegate.io/policy": sent}}, on_the_fleet) == used


@pytest.mark.parametrize(
    ("found", "sent_by_us", "synced", "reason"),
    [
        (PLAIN, True, True, "loop"),
        (None, True, False, "loop"),
        (PLAIN, False, False, "unknown-state"),
        (None, False, False, "unknown-state"),
        (None, False, True, "no-policy"),
    ],
)
def test_a_policy_is_missing_only_once_the_cluster_has_been_read(found, sent_by_us, synced, reason):
    with pytest.raises(NoAnswer) as refusal:
        require_policy(found, "games", "arena", sent_by_us=sent_by_us, synced=synced)
    assert refusal.value.reason == reason


@pytest.mark.parametrize(
    ("allocated", "surge", "answered"),
    [(11, 0, True), (10, 0, False), (9, 0, False), (12, 2, False), (13, 2, True)],
)
def test_on_a_stale_view_a_fleet_of_ten_may_only_outgrow_every_count_known(allocated, surge, answered):
    decision = decide(PLAIN, fleet_of(10, allocated, surge))
    require_growth_if_stale(decision, fresh=True)
    if answered:
        require_growth_if_stale(decision, fresh=False)
    else:
        with pytest.raises(NoAnswer, match="may only grow"):
            require_growth_if_stale(decision, fresh=False)


def test_without_its_history_a_damped_fleet_grows_but_does_not_shrink():
    def answer(policy, allocated):
        fleet = fleet_of(10, allocated)
        return policy.without_history(decide(PLAIN, fleet), fleet)[:2]

    assert answer(STEADY, 12) == (12, "")
    assert answer(STEADY, 4) == (10, "history-unavailable")
    assert answer(PLAIN, 4) == (4, "")


def test_a_size_that_is_not_the_last_answer_is_doubted_where_it_would_enter_a_history():
    past = History(NOW, current=10, desired=30)
    assert STEADY.doubts_size(fleet_of(10), past)
    assert not STEADY.doubts_size(fleet_of(30), past)
    assert not STEADY.doubts_size(fleet_of(10), None)
    assert not STEADY.doubts_size(fleet_of(10)._replace(spec_replicas=None), past)
    assert not PLAIN.doubts_size(fleet_of(10), past)

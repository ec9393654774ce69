"""`behavior`, and the history behind it."""

import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.fleet.fleets import Fleet, Status
from scalegate.decisions.fleet.history import BUCKETS, EXPIRY_SECONDS, MAX_CHANGES, History
from tests.unit.fleet.scenario import Game, buffer, counter, policy_of, slow_down


def rates(direction, *policies, **rules):
    written = [{"type": kind, "value": value, "periodSeconds": period} for kind, value, period in policies]
    return {direction: {"policies": written, **rules}}


def test_there_is_no_damping_by_default():
    assert Game().syncs(10, 300, 10) == [10, 300, 10]


def test_a_swing_grows_the_fleet_at_once_and_shrinks_it_only_after_the_window():
    game = Game(behavior=slow_down(300))
    assert game.syncs(10, 30, 10) == [10, 30, 30]
    assert (game.sync(10, after=299), game.limit) == (30, "scale-down-window")
    assert (game.sync(10, after=31), game.limit) == (10, "")


def test_with_no_history_the_present_size_counts_as_wanted():
    game = Game(size=40, behavior=slow_down(60))
    assert game.syncs(10, 10, 10, 10) == [40, 40, 40, 10]


def test_a_window_shorter_than_the_sync_interval_still_lets_go():
    assert Game(size=40, behavior=slow_down(5)).syncs(10, 10) == [40, 10]


def test_a_scale_up_window_waits_out_a_spike():
    game = Game(behavior={"scaleUp": {"stabilizationWindowSeconds": 60}})
    assert game.syncs(10, 50, 10, 20, 20, 30, 30, 30, 30) == [10, 10, 10, 10, 10, 10, 20, 20, 30]


@pytest.mark.parametrize("behavior", [slow_down(300), rates("scaleDown", ("Percent", 10, 60)), {}])
def test_a_rolling_update_does_not_ratchet_the_fleet_up(behavior):
    game = Game(size=40, behavior=behavior)
    sizes = [game.sync(30, surge=game.size // 4) for _ in range(20)]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] <= 40
    assert sizes[-1] == 30


def test_growth_that_was_not_recorded_is_held_like_any_other():
    game = Game(behavior=slow_down(60))
    game.sync(10)
    game.size = 30
    assert game.syncs(10, 10, 10, 10) == [30, 30, 30, 10]


def test_a_failing_policy_does_not_renew_the_window():
    game = Game(size=30, behavior=slow_down(60))
    game.syncs(10, 10)
    healthy, game.policy = game.policy, policy_of(buffer(0), counter(1), behavior=slow_down(60))
    assert game.syncs(10, 10) == [30, 30]
    game.policy = healthy
    assert game.sync(10) == 10


def test_the_worked_example_of_the_hpa_documentation():
    """4 pods or 10% a minute, whichever is more, from 80: 72, then 64, and by fours from 40 down."""
    game = Game(size=80, behavior=rates("scaleDown", ("Pods", 4, 60), ("Percent", 10, 60)))
    sizes = game.syncs(*[10] * 20)
    assert sizes[::2] == sizes[1::2] == [72, 64, 57, 51, 45, 40, 36, 32, 28, 24]
    assert game.limit == "scale-down-rate"


@pytest.mark.parametrize(
    ("select", "up", "down"), [("Max", 150, 50), ("Min", 104, 96), ("Disabled", 100, 100)]
)
def test_select_policy(select, up, down):
    both = ("Pods", 4, 60), ("Percent", 50, 60)
    behavior = rates("scaleUp", *both, selectPolicy=select) | rates("scaleDown", *both, selectPolicy=select)
    assert Game(size=100, behavior=behavior).sync(900) == up
    assert Game(size=100, behavior=behavior).sync(0) == down


def test_a_percentage_can_wake_a_fleet_from_zero():
    assert Game(size=0, behavior=rates("scaleUp", ("Percent", 100, 30))).syncs(6, 6, 6, 6) == [1, 2, 4, 6]


def test_an_answer_that_agones_did_not_apply_is_not_counted():
    game = Game(size=100, behavior=rates("scaleDown", ("Pods", 10, 60)))
    assert game.syncs(0, 0, 0, after=3, applied=False) == [90, 90, 90]


def test_a_steady_fleet_is_written_once_an_hour():
    game = Game(behavior=slow_down(300) | rates("scaleUp", ("Pods", 5, 60), stabilizationWindowSeconds=60))
    game.syncs(*[10] * 241)
    assert game.writes == 3


def test_noise_within_a_bucket_is_not_written():
    game = Game(size=30, behavior=slow_down(3600))
    game.syncs(*[11, 14, 12, 13] * 50, after=1)
    assert game.writes == 1


def test_history_expires():
    game = Game(size=100, behavior=slow_down(60))
    game.sync(100)
    game.size = 20
    game.sync(10, after=EXPIRY_SECONDS)
    assert [level.replicas for level in game.history.state.peaks] == [20]


@pytest.mark.parametrize(
    ("behavior", "sizes"),
    [(slow_down(60), [30, 30, 30, 10]), (rates("scaleDown", ("Pods", 5, 60)), [25, 25, 20, 20])],
)
def test_what_was_recorded_by_a_clock_that_ran_ahead_holds_no_longer_for_it(behavior, sizes):
    game = Game(size=30, behavior=behavior)
    game.sync(10, after=7200)
    assert [game.sync(10, after=-7200), *game.syncs(10, 10, 10)] == sizes


@pytest.mark.parametrize(
    "stored",
    [
        None,
        [],
        {},
        {"updated": 5},
        {"updated": "9999-12-31T23:59:59Z", "currentReplicas": 1, "desiredReplicas": 1},
        {"updated": "2026-01-01T00:00:00Z", "currentReplicas": -1},
    ],
)
def test_unreadable_history_is_no_history(stored):
    assert History.read(stored) is None


@given(st.integers(1, 3600), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 50)), max_size=60))
def test_the_window_holds_what_an_exact_record_would_and_at_most_a_bucket_more(window, steps):
    game, ended, level, clock = Game(size=25, behavior=slow_down(window)), [], 25, 0
    for after, demand in steps:
        clock += after
        ended.append((clock, level))
        level, size = demand, game.sync(demand, after=after)

        def peak(seconds, clock=clock, demand=demand):
            return max([demand, *(wanted for until, wanted in ended if until > clock - seconds)])

        # Noise inside a bucket is not recorded, so it is known to have lasted only to the bucket's end.
        sampled = max([demand, *(wanted for (at, _), (_, wanted) in pairwise(ended) if at > clock - window)])
        assert sampled <= size <= peak(window + -(-window // BUCKETS))


@pytest.mark.parametrize("seed", range(5))
def test_history_is_bounded_and_rates_hold_however_often_agones_asks(seed):
    dice = random.Random(seed)
    behavior = rates(
        "scaleDown", ("Pods", 1, 5), ("Pods", 100, 600), selectPolicy="Min", stabilizationWindowSeconds=20
    )
    game, sizes = Game(size=1000, behavior=behavior), []
    for second in range(1500):
        sizes.append(game.sync(max(990 - second - dice.randrange(5), 0), after=1))
        assert len(game.history.state.peaks) <= BUCKETS + 2
        assert len(game.history.state.changes) <= MAX_CHANGES
    assert max(earlier - later for earlier, later in zip(sizes, sizes[600:], strict=False)) == 100
    assert sizes[-1] <= 775  # merging changes costs a little speed


@pytest.mark.parametrize(("allocated", "reserved"), [(8, 0), (5, 3)])
@pytest.mark.parametrize("before", [[8], [6, 8]], ids=["steady", "just scaled up"])
def test_after_a_gitops_sync_rates_count_from_the_servers_in_use(allocated, reserved, before):
    game = Game(buffer(2), size=before[0] + 2, behavior=rates("scaleUp", ("Pods", 2, 20)) | slow_down(600))
    assert game.syncs(*before)[-1] == 10
    game.size, game.policy = 2, policy_of(buffer(20), behavior=game.policy.spec.behavior)
    status = Status.read({"replicas": 8, "allocatedReplicas": allocated, "reservedReplicas": reserved}, "")
    fleet, now = Fleet(status, 2), int(game.now.timestamp()) + 5
    game.size, _, game.history = game.policy.decide(
        game.policy.want(fleet, game.now, {}), fleet, game.history, now
    )
    assert [game.size, game.sync(8, after=10), game.sync(8, after=20)] == [10, 10, 12]

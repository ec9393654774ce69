import pytest

from scalegate.decisions.eviction.records import CLAIM, Claim, Pod
from scalegate.decisions.eviction.timers import Timers
from tests.unit.eviction.scenario import NOW, pod, zones


def lifts_after(group, name):
    return next(later for later in range(1000) if group.evict(name, later=later).allowed)


def test_a_claim_expires():
    assert lifts_after(zones(a=1, b=1).claimed("b-0", seconds_ago=20), "a-0") == 100


def test_a_claim_from_the_future_expires_counting_from_when_it_was_first_seen():
    group = zones(a=1, b=1).claimed("b-0", seconds_ago=-86400)
    assert lifts_after(group, "a-0") == 120
    ledger = group.ledger()
    ledger.put_pod("b-0", Pod.parse(group.objects[-1]), NOW + 100)
    assert ledger.timers.claim_ends(ledger.pods["b-0"]) == NOW + 120


@pytest.mark.parametrize("time", [None, "0000-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00"])
def test_a_claim_with_an_odd_time_counts_expires_and_can_be_put_back(time):
    odd = pod("b-0")
    odd["status"]["conditions"].append({"type": CLAIM, "status": "True", "lastProbeTime": time})
    assert lifts_after(zones(a=1, b=1).plus(odd), "a-0") == 120
    claim = Pod.parse(odd).claim
    assert Claim.parse(claim.condition()) == claim


def test_a_retry_renews_the_claim_and_keeps_the_first_time():
    claimed = zones(a=1, b=1).claimed("a-0", seconds_ago=5, span=10).ledger().pods["a-0"]
    assert Timers().next_claim(claimed, "new", NOW) == Claim("new", NOW, NOW - 15)
    assert Timers().next_claim(claimed, "new", NOW + 145) == Claim("new", NOW + 145, NOW + 145)


def test_a_pod_that_keeps_renewing_gives_the_other_zones_a_turn():
    assert zones(a=1, b=1).claimed("a-0", seconds_ago=0, span=59).evict("a-0").allowed
    group = zones(a=1, b=1).claimed("a-0", seconds_ago=0, span=60)
    assert group.evict("a-0").reason == "resting"
    assert (lifts_after(group, "b-0"), lifts_after(group, "a-0")) == (120, 150)


@pytest.mark.parametrize(
    ("timers", "age", "wait"),
    [
        (Timers(), 15, 25),
        (Timers(settle=0), -15, 0),
        (Timers(), -3600, 40),
        (Timers(skew=20), 15, 40),
        (Timers(skew=20), 50, 10),
    ],
)
def test_a_new_pod_settles(timers, age, wait):
    group = zones(a=1, b=1).pod("b-0", age=age)
    group.timers = timers
    assert lifts_after(group, "a-0") == wait


def test_the_stored_form_of_a_claim_never_changes():
    stored = {
        "type": "scalegate.io/EvictionClaim",
        "status": "True",
        "reason": "EvictionRequested",
        "message": "9f86d081884c7d65",
        "lastProbeTime": "2030-01-01T00:00:00Z",
        "lastTransitionTime": "2029-12-31T23:59:45Z",
    }
    assert Claim.parse(stored) == Claim("9f86d081884c7d65", NOW, NOW - 15)
    assert Claim.parse(stored).condition() == stored

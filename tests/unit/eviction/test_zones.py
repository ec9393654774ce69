import pytest

from tests.unit.eviction.scenario import ago, pod, statefulset, zones


def test_a_healthy_group_lets_a_pod_go_once_it_is_claimed():
    verdict = zones(a=3, b=3, c=3).evict("a-0")
    assert (verdict.allowed, verdict.reason, verdict.needs_claim) == (True, "within-budget", True)


def test_a_refusal_names_each_pod_and_why_it_counts():
    verdict = zones(a=9, b=9).not_ready("a-1").claimed("a-7").evict("b-4")
    assert verdict.explanation == (
        "budget prod/db: cannot evict b-4 while a is disrupted "
        "(a-1 not ready for 3m, a-7 cleared for eviction 8s ago); wait for them to recover"
    )


def test_a_lost_node_blocks_the_other_zones_although_its_containers_look_ready():
    lost = pod("b-0", ready="Unknown")
    lost["status"]["containerStatuses"] = [{"name": "db", "ready": True}]
    assert zones(a=3, b=3, c=3).plus(lost).evict("a-0").blockers == ["b-0"]


@pytest.mark.parametrize(
    ("state", "why"),
    [
        ({"deletionTimestamp": ago(1)}, "terminating"),
        ({"age": 10}, "new, settling for another 30s"),
        ({"phase": "Failed", "ready": False, "since": 5}, "not ready for 5s"),
        ({"labels": {}}, "missing"),
        ({"owner": None}, "missing"),
    ],
)
def test_every_way_of_being_unavailable_blocks_the_other_zones(state, why):
    verdict = zones(a=2, b=2).pod("b-1", **state).evict("a-0")
    assert verdict.reason == "other-zone"
    assert f"(b-1 {why})" in verdict.message


def test_a_zone_expects_the_larger_replica_count_from_its_first_ordinal():
    assert zones(a=2, b=2).without("b-1").evict("a-0").blockers == ["b-1"]
    assert zones(a=2, b=2).plus(statefulset("b", 3, present=2)).evict("a-0").blockers == ["b-2"]
    assert zones(a=2, b=2).plus(statefulset("b", 2, present=3)).evict("a-0").blockers == ["b-2"]
    assert zones(a=2, b=0).plus(statefulset("b", 2, start=5), pod("b-5")).evict("a-0").blockers == ["b-6"]


def test_a_zone_may_lose_as_many_pods_as_the_allowance():
    group = zones(a=4, b=4).budget(maxUnavailable=2).not_ready("a-1")
    assert group.evict("a-0").allowed
    assert group.claimed("a-2").evict("a-0").reason == "zone-full"


def test_a_pod_does_not_count_against_itself():
    assert zones(a=2, b=2).not_ready("a-0").evict("a-0").allowed
    assert zones(a=2, b=2).claimed("a-0").evict("a-0").allowed


def test_claims_in_flight_count_once():
    assert zones(a=2, b=2).evict("a-0", leaving=["b-1"]).blockers == ["b-1"]
    assert zones(a=3, b=3).budget(maxUnavailable=2).claimed("a-1").evict("a-0", leaving=["a-1"]).allowed


@pytest.mark.parametrize(
    ("percentage", "wanted", "present", "allowance"),
    [
        (50, 9, 9, 4),
        (10, 3, 3, 1),
        (50, 10, 4, 2),
        (50, 4, 10, 2),
        (0, 9, 9, 0),
        (50, 9, 0, 0),
        (100, 9, 9, 9),
    ],
)
def test_a_percentage_rounds_down_to_at_least_one(percentage, wanted, present, allowance):
    group = (
        zones(a=10, b=1).plus(statefulset("a", wanted, present)).budget(maxUnavailablePercentage=percentage)
    )
    assert group.status().zones[0].allowed == allowance


def test_an_allowance_of_zero_refuses_and_says_what_to_raise():
    verdict = zones(a=2, b=2).budget(maxUnavailable=0).evict("a-0")
    assert (verdict.reason, verdict.remedy) == ("zero-allowance", "raise maxUnavailable")


def test_an_unavailable_pod_without_a_zone_blocks_every_zone():
    group = zones(a=2, b=2).budget(maxUnavailable=5).plus(statefulset("web", 1, labels={}))
    assert group.pod("web-0").evict("a-0").allowed
    verdict = group.not_ready("web-0").evict("a-0")
    assert (verdict.reason, verdict.blockers) == ("stray-pod", ["web-0"])


def test_a_long_list_of_blockers_is_cut_and_counted():
    verdict = zones(a=1, b=1).plus(statefulset("b", 1000)).evict("a-0")
    assert len(verdict.blockers) == 5
    assert "and 994 more" in verdict.message


def test_a_zone_larger_than_any_cluster_refuses_without_being_indexed():
    assert zones(a=1, b=1).plus(statefulset("b", 150_000)).evict("a-0").reason == "other-zone"
    for replicas in (150_001, 2**31 - 1):
        assert "more than 150000" in zones(a=1, b=1).plus(statefulset("b", replicas)).evict("a-0").message

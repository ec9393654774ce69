"""The cases around the arithmetic."""

import pytest

from tests.unit.eviction.scenario import ago, native, statefulset, zones

ALWAYS = {"unhealthy-pod-eviction-policy": "AlwaysAllow"}
GUARD = {"guard-deletes": "true"}


def blocked():
    return zones(a=2, b=2).not_ready("b-0")


@pytest.mark.parametrize(
    ("state", "reason", "claimed"),
    [
        ({"labels": {"group": "web"}}, "unguarded", False),
        ({"phase": "Succeeded"}, "finished", False),
        ({"phase": "Failed"}, "finished", False),
        ({"deletionTimestamp": ago(1)}, "finished", False),
        ({"phase": "Pending", "ready": False}, "pending", True),
    ],
)
def test_some_pods_go_whatever_the_budget_says(state, reason, claimed):
    verdict = blocked().plus(native()).pod("a-0", **state).evict("a-0")
    assert (verdict.allowed, verdict.reason, verdict.needs_claim) == (True, reason, claimed)


def test_a_pod_that_does_not_exist_is_left_to_the_api_server():
    assert blocked().evict("a-9").reason == "no-such-pod"


def test_every_budget_that_selects_the_pod_must_allow():
    group = zones(a=3, b=3).budget(maxUnavailable=3).not_ready("a-1")
    assert group.evict("a-0").allowed
    assert group.budget("strict").evict("a-0").message.startswith("budget prod/strict:")


def test_unready_pods_that_block_each_other_are_told_the_way_out():
    group = blocked().not_ready("a-0")
    assert "scalegate.io/unhealthy-pod-eviction-policy=AlwaysAllow" in group.evict("a-0").remedy
    assert "AlwaysAllow" not in group.evict("a-1").remedy
    group.budget(annotations=ALWAYS)
    assert group.evict("a-0").needs_claim
    assert not group.evict("a-1").allowed


@pytest.mark.parametrize(
    ("group", "words"),
    [
        (zones(a=2, b=2).budget(podNamePartitionRegex="a-("), "invalid; fix spec.podNamePartitionRegex"),
        (zones(a=2, b=2).budget(maxUnavailable="two"), "invalid; fix spec.maxUnavailable"),
        (zones(a=2, b=2).budget(annotations={"mode": "off"}), "invalid; fix metadata.annotations"),
        (zones(a=2), "selects only a; give the selector's labels"),
        (zones(a=2, b=2).pod("a-0", owner="web"), "no StatefulSet of this budget owns it"),
    ],
)
def test_a_budget_that_cannot_be_applied_refuses_with_the_cause_and_the_fix(group, words):
    verdict = group.evict("a-0")
    assert not verdict.allowed
    assert words in verdict.explanation


@pytest.mark.parametrize(
    ("natives", "ready", "allowed"),
    [
        ([native()], True, False),
        ([native(disruptionsAllowed=1)], True, True),
        ([native(disruptionsAllowed=1, observedGeneration=1)], True, False),
        ([native("one", disruptionsAllowed=1), native("two", disruptionsAllowed=1)], True, False),
        ([native(spec={"selector": {}})], True, False),
        ([native(spec={"selector": None})], True, True),
        ([native(spec={"selector": {"matchExpressions": [{"key": "x", "operator": "Exists"}]}})], True, True),
        ([native(currentHealthy=3, desiredHealthy=3)], False, True),
        ([native(currentHealthy=3, desiredHealthy=3)], True, False),
        ([native(currentHealthy=2, desiredHealthy=3)], False, False),
        ([native(currentHealthy=0, desiredHealthy=0)], False, False),
        ([native(spec={"unhealthyPodEvictionPolicy": "AlwaysAllow"})], False, True),
        ([native(spec={"unhealthyPodEvictionPolicy": "AlwaysAllow"})], True, False),
    ],
)
def test_what_a_native_budget_would_refuse_is_refused_without_a_claim(natives, ready, allowed):
    verdict = zones(a=2, b=2).plus(*natives).pod("a-0", ready=ready).evict("a-0")
    assert verdict.reason == ("within-budget" if allowed else "native-budget")
    assert verdict.needs_claim == allowed


def test_a_selector_can_name_a_single_pod():
    label = {"statefulset.kubernetes.io/pod-name": "a-0"}
    group = zones(a=2, b=2).pod("a-0", labels={"group": "db"} | label)
    group.plus(native(spec={"selector": {"matchLabels": label}}))
    assert (group.evict("a-0").allowed, group.evict("a-1").allowed) == (False, True)


def test_preconditions():
    other = blocked().evict("a-0", uid="an-earlier-pod")
    assert (other.allowed, other.needs_claim) == (True, False)
    assert not blocked().evict("a-0", uid="uid-a-0").allowed
    assert zones(a=2, b=2).evict("a-0", pinned=True).reason == "version-precondition"


def test_an_observing_budget_allows_claims_nothing_and_says_what_it_would_do():
    verdict = blocked().budget(annotations={"mode": "observe"}).evict("a-0")
    assert (verdict.allowed, verdict.needs_claim) == (True, False)
    assert [refusal.blockers for refusal in verdict.observed] == [["b-0"]]


def test_deletes_are_guarded_only_when_the_budget_asks():
    assert blocked().delete("a-0").reason == "unguarded"
    assert "cannot delete a-0" in blocked().budget(annotations=GUARD).delete("a-0").message


def test_a_frozen_or_native_budget_stops_drains_but_not_rollouts():
    group = zones(a=2, b=2).budget(annotations=GUARD, maxUnavailable=0).plus(native())
    assert group.delete("a-0").needs_claim
    assert not group.not_ready("a-1").delete("a-0").allowed


def test_deletes_that_always_pass():
    def guarded():
        return blocked().budget(annotations=GUARD)

    assert guarded().not_ready("a-0").delete("a-0").reason == "not-ready"
    assert guarded().plus(statefulset("a", 1, present=2)).delete("a-1").reason == "exempt"
    assert not guarded().plus(statefulset("a", 1, present=2)).delete("a-0").allowed
    assert guarded().plus(statefulset("a", 2, deletionTimestamp=ago(1))).delete("a-0").reason == "exempt"
    assert guarded().without("a", "StatefulSet").delete("a-0").reason == "exempt"

"""DELETE of pods under a budget that guards deletes."""

import pytest

from tests.e2e.evictions.answers import allowed, refusal
from tests.rig.drains import Site
from tests.rig.processes import wait_for

GUARD = {"scalegate.io/guard-deletes": "true"}


@pytest.fixture
def db(zones, replicas):
    return zones(a=2, b=2).with_budget(GUARD).seen_by(*replicas)


@pytest.fixture
def disrupted(db, replicas):
    db.set_ready("a-0", False)
    return db.seen_by(*replicas, unavailable=1)


@pytest.mark.parametrize("options", [{}, {"gracePeriodSeconds": 0}], ids=["graceful", "forced"])
def test_a_delete_is_admitted_again_after_its_claim_and_holds_the_other_zone(db, replicas, options):
    assert allowed(db.delete("a-0", **options))
    asked = [d for server in replicas for d in server.decisions() if d["namespace"] == db.namespace]
    # The API server may start each of its one or two writes from a cached pod, and then ask once more.
    assert 2 <= [d["reason"] for d in asked].count("within-budget") <= 5

    assert "cannot delete db-b-0 while db-a is disrupted" in refusal(db.delete("b-0", **options))
    assert "cannot evict db-b-0 while db-a is disrupted" in refusal(db.evict("b-0"))


def test_a_collection_delete_takes_one_pod(cluster, db):
    assert "cannot delete db-" in refusal(cluster.api.delete(db.pods_path))
    assert db.terminating() == db.claimed() == ["a-0"]


def test_a_dry_run_delete_writes_nothing(db):
    before = db.pods()
    assert allowed(db.delete("a-0", dryRun=["All"]))
    assert db.pods() == before


def test_exempt_users_and_unready_pods_pass(disrupted):
    assert not allowed(disrupted.delete("b-0", user="alice"))
    assert allowed(disrupted.delete("b-0", user="system:node:worker-1"))
    assert allowed(
        disrupted.delete("b-1", user="system:serviceaccount:kube-system:generic-garbage-collector")
    )
    assert allowed(disrupted.delete("a-0", user="alice"))
    assert disrupted.claimed() == []


def test_a_scale_down_passes_for_the_pods_that_it_removes(cluster, disrupted):
    cluster.patch(f"{disrupted.zones_path}/db-b", {"spec": {"replicas": 1}}).raise_for_status()
    wait_for(lambda: allowed(disrupted.delete("b-1")))
    assert not allowed(disrupted.delete("b-0"))


def test_a_budget_without_the_annotation_leaves_deletes_alone(zones, replicas):
    db = zones(a=1, b=1).with_budget().seen_by(*replicas)
    assert allowed(db.delete("a-0"))
    assert allowed(db.delete("b-0"))
    assert db.claimed() == []


def test_a_frozen_budget_stops_drains_but_not_rollouts(zones, replicas):
    db = zones(a=1, b=1).with_budget(GUARD, maxUnavailable=0).seen_by(*replicas)
    assert "the allowance is 0" in refusal(db.evict("a-0"))
    assert allowed(db.delete("a-0"))
    assert not allowed(db.delete("b-0"))


def test_under_a_frozen_budget_a_rollout_keeps_its_own_pace(cluster, zones, replicas):
    db = zones(a=3, b=1)
    pace = {"metadata": {"annotations": {"rollout-max-unavailable": "2"}}}
    cluster.patch(f"{db.zones_path}/db-a", pace).raise_for_status()
    db.with_budget(GUARD, maxUnavailable=0).seen_by(*replicas)
    assert allowed(db.delete("a-2"))
    assert allowed(db.delete("a-1"))
    assert "db-a is at its limit of 2 unavailable" in refusal(db.delete("a-0"))


def test_rolling_updates_of_three_zones_at_once_take_turns(controlled):
    with Site(controlled, "--settle-seconds=0", pods=1, annotations=GUARD, startup=0.2) as site:
        controlled.kubectl("set", "image", "statefulsets", "--all", "db=db:2", "-n", site.database.namespace)
        wait_for(lambda: site.witness.disruptions == 3, 180)
        site.wait_whole()

        assert {pod["spec"]["containers"][0]["image"] for pod in site.database.pods().values()} == {"db:2"}
        assert site.witness.breaches == []

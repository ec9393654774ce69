"""Which pods count: StatefulSets' own, and their orphans."""

from datetime import UTC, datetime

import pytest

import scalegate
from scalegate.manifests.snapshots import read_snapshot
from tests.rig.tools import ROOT
from tests.unit.eviction.scenario import LABELS, NOW, PARTITIONS, statefulset, zones


def controlled_by(kind):
    return {"ownerReferences": [{"kind": kind, "name": "other", "controller": True}]}


def case(name, evicted):
    objects = read_snapshot(str(ROOT / f"tests/cases/eviction/{name}.yaml"))
    return scalegate.may_evict(evicted, objects, now=datetime.fromtimestamp(NOW, UTC))


def test_a_zone_that_lost_its_statefulset_and_a_pod_blocks_the_others():
    verdict = case("orphan-missing", "ingester-zone-b-0")
    assert (verdict.allowed, verdict.blockers) == (False, ["ingester-zone-a-0"])
    assert verdict.remedy.startswith("create the StatefulSet ingester-zone-a again")


def test_a_finished_jobs_pod_blocks_nothing():
    assert case("job-done", "ingester-zone-a-0").reason == "within-budget"


@pytest.mark.parametrize("spec", [{}, {"podNamePartitionRegex": PARTITIONS}], ids=["zones", "partitions"])
@pytest.mark.parametrize("owner", [None, "c"], ids=["released", "its StatefulSet's deletion seen first"])
def test_orphans_block_until_they_are_adopted(spec, owner):
    group = zones(a=2, b=2).budget(**spec).pod("c-0", owner=owner)
    assert "c-0 orphaned" in group.evict("a-1").message
    assert group.evict("c-0").reason == "no-zone"
    assert group.plus(statefulset("c", 2)).pod("c-0").evict("a-1").blockers == ["c-1"]
    assert group.pod("c-1").evict("a-1").allowed


def test_an_orphan_that_has_failed_still_shows_that_there_was_a_zone():
    labels = LABELS | {"statefulset.kubernetes.io/pod-name": "c-0"}
    group = zones(a=1, b=1).pod("c-0", owner=None, ready=False, phase="Failed", labels=labels)
    assert group.evict("a-0").blockers == ["c-0"]


@pytest.mark.parametrize("name", ["other-x7k2p", "other-24567"])
@pytest.mark.parametrize("kind", ["Job", "ReplicaSet", "DaemonSet"])
def test_other_controllers_pods_neither_block_nor_wait(kind, name):
    group = zones(a=1, b=1).pod(name, ready=False, **controlled_by(kind))
    assert group.evict("a-0").allowed
    assert group.not_ready("b-0").evict(name).reason == "unguarded"


def test_a_bare_pod_blocks_nothing():
    assert zones(a=1, b=1).pod("debug", owner=None, ready=False).evict("a-0").allowed
    assert zones(a=1, b=1).pod("debug-1", owner=None, ready=False, phase="Succeeded").evict("a-0").allowed


def test_a_budget_over_nothing_but_a_deployment_does_not_seem_to_work():
    assert (
        zones().pod("web-x7k2p", **controlled_by("ReplicaSet")).evict("web-x7k2p").reason == "invalid-budget"
    )

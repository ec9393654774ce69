"""What other controllers and webhooks do to a group."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.e2e.evictions.answers import allowed, ask, refusal
from tests.rig.control_plane import ControlPlane
from tests.rig.drains import RULES, guarded
from tests.rig.processes import wait_for
from tests.rig.server import Server, registered
from tests.rig.webhook import Webhook
from tests.rig.zones import CLAIM, LABELS, Database, condition, running


@pytest.fixture
def own(tmp_path):
    """A garbage collector would remove the other tests' pods whose owners are made up."""
    with ControlPlane(tmp_path) as cluster:
        cluster.install_crds()
        cluster.start_controllers("garbagecollector")
        with Server(
            tmp_path, f"--kubeconfig={cluster.kubeconfig}", "--door=eviction", "--settle-seconds=0"
        ) as server:
            yield cluster, server


def test_orphans_block_the_other_zones_across_a_restart_until_they_are_adopted(own):
    cluster, server = own
    db = Database(cluster, cluster.new_namespace(), a=2, b=2, c=2).with_pods().with_budget().seen_by(server)
    db.delete("a-1", gracePeriodSeconds=0).raise_for_status()
    cluster.kubectl("delete", "statefulset", "db-a", "--cascade=orphan", "-n", db.namespace)
    with guarded(db, server.url):
        wait_for(lambda: "db-a-0 orphaned" in refusal(db.evict("b-0")))
        server.kill()
        server.start().wait_ready()
        assert "create the StatefulSet db-a again" in refusal(db.evict("b-0"))

        db.restore_zone("a", adopting=["a-0"])
        wait_for(lambda: "(db-a-1 missing)" in refusal(db.evict("b-0")))
        db.add_pod("a-1")
        assert allowed(db.seen_by(server).evict("b-0"))


def test_a_claim_outlasts_a_merge_patch_of_the_conditions_and_a_restart(cluster, zones, replicas, serve):
    db = zones(a=1, b=1).with_budget().seen_by(*replicas)
    assert ask(replicas[0], db, "a-0")
    cluster.patch(f"{db.path('a-0')}/status", running()).raise_for_status()
    assert db.claimed() == []
    for server in (*replicas, serve("--door=eviction", "--settle-seconds=0")):
        assert not ask(server, db, "b-0")
    assert "db-a-0 cleared for eviction" in refusal(db.evict("b-0"))


def test_a_jobs_pod_neither_blocks_nor_waits(cluster, zones, replicas):
    db = zones(a=1, b=1)
    job = {"apiVersion": "batch/v1", "kind": "Job", "name": "migrate", "uid": "1", "controller": True}
    for name, status in (("done", {"status": {"phase": "Succeeded"}}), ("busy", running())):
        metadata = {"name": f"db-{name}", "labels": LABELS, "ownerReferences": [job]}
        cluster.create(
            db.pods_path, {"metadata": metadata, "spec": {"containers": [{"name": "c", "image": "i"}]}}
        )
        cluster.patch(f"{db.path(name)}/status", status).raise_for_status()
    assert allowed(db.with_budget().seen_by(*replicas).evict("a-0"))
    assert allowed(db.evict("busy"))


def age_claims(db, seconds):
    """Moves the stored claims into the past, in place of waiting."""

    def earlier(text):
        return (
            f"{datetime.fromisoformat(text).astimezone(UTC) - timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"
        )

    for name in db.claimed():
        claim = condition(db.pod(name), CLAIM)
        times = {key: earlier(claim[key]) for key in ("lastProbeTime", "lastTransitionTime")}
        copy = {"scalegate.io/eviction-claim": " ".join([claim["message"], *times.values()])}
        patch = {"metadata": {"annotations": copy}, "status": {"conditions": [claim | times]}}
        db.cluster.patch(f"{db.path(name)}/status", patch, "strategic-merge").raise_for_status()


def test_two_pods_that_another_webhook_refuses_cannot_relay_their_hold(cluster, zones, serve):
    server = serve("--door=eviction", "--settle-seconds=0")
    db = zones(labels={}, a=2, b=1).with_budget(maxUnavailable=2).seen_by(server)
    with (
        guarded(db, server.url),
        Webhook(cluster) as other,
        registered(cluster, other.url, RULES[:1], db.namespace),
    ):
        other.refuses = {"db-a-0", "db-a-1"}
        wait_for(lambda: "vetoed" in db.evict("a-0", dry_run=True).text)
        for name in ("a-0", "a-1"):
            assert "vetoed" in refusal(db.evict(name))
            wait_for(lambda name=name: name in db.claimed())
            age_claims(db, 35)
        other.refuses = set()
        wait_for(lambda: "was cleared and is still here" in db.evict("a-1", dry_run=True).text)
        assert "cleared for eviction" in refusal(db.evict("b-0"))

        age_claims(db, 86)
        db.seen_by(server)
        for name in ("a-0", "a-1"):
            assert "was cleared and is still here" in refusal(db.evict(name))
        assert allowed(db.evict("b-0"))

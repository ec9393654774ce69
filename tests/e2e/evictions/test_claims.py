"""Claims on real pods: races between replicas, crashes, and putting back."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier

import pytest

from tests.e2e.evictions.answers import allowed, ask, refusal
from tests.rig.drains import guarded
from tests.rig.network import ApiProxy
from tests.rig.processes import wait_for
from tests.rig.server import Server
from tests.rig.zones import CLAIM, condition


def at_once(action, items):
    start = Barrier(len(items))

    def act(item):
        start.wait()
        return action(item)

    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(act, items))


def test_of_30_simultaneous_evictions_over_two_servers_exactly_one_passes(zones, replicas):
    db = zones(a=10, b=10, c=10).with_budget()
    for _ in range(5):
        db.seen_by(*replicas)
        passed = [
            name for name, ok in zip(db.names, map(allowed, at_once(db.evict, db.names)), strict=True) if ok
        ]
        assert len(passed) == 1
        assert db.terminating() == db.claimed() == passed
        db.replace_pod(*passed)
    for server in replicas:
        assert any(decision["namespace"] == db.namespace for decision in server.decisions())


def test_a_claim_survives_sigkill(zones, serve):
    server = serve("--door=eviction", "--settle-seconds=0")
    db = zones(labels={}, a=1, b=1).with_budget().seen_by(server)
    assert ask(server, db, "a-0")
    server.kill()
    server.start().wait_ready()

    with guarded(db, server.url):
        assert "db-a-0 cleared for eviction" in refusal(db.evict("b-0"))
        assert server.metric("scalegate_claims", namespace=db.namespace) == 1
        assert allowed(db.evict("a-0"))


@contextmanager
def behind_a_proxy(cluster, db):
    with (
        ApiProxy(cluster) as proxy,
        Server(
            cluster.folder, f"--kubeconfig={proxy.kubeconfig}", "--door=eviction", "--settle-seconds=0"
        ) as server,
        guarded(db.seen_by(server), server.url, timeoutSeconds=30),
    ):
        yield proxy, server


@pytest.fixture
def stalled(cluster, zones):
    """A database, and a way to silence the pod watch of the server that guards it."""
    db = zones(labels={}, a=1, b=1).with_budget()
    with behind_a_proxy(cluster, db) as (proxy, server):
        yield db, server, lambda: wait_for(lambda: proxy.stall(db.pods_path))


def test_a_replica_that_missed_an_earlier_claim_yields_and_removes_its_own(stalled, replicas):
    db, _, stall = stalled
    db.seen_by(*replicas)
    before = db.pod("b-0")
    stall()
    assert ask(replicas[0], db, "a-0")

    assert "db-a-0 cleared for eviction" in refusal(db.evict("b-0"))
    after = db.pod("b-0")
    assert after["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"]
    assert after["status"] == before["status"]


def test_a_refused_retry_puts_the_first_requests_claim_back(stalled):
    db, server, stall = stalled
    assert ask(server, db, "a-0")
    before = db.pod("a-0")
    stall()
    db.set_ready("b-0", False)

    assert "db-b-0 not ready" in refusal(db.evict("a-0"))
    after = db.pod("a-0")
    assert after["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"]
    assert condition(after, CLAIM) == condition(before, CLAIM) is not None


def test_a_pod_that_was_replaced_unseen_is_not_taken_for_the_terminating_one(stalled):
    db, _, stall = stalled
    assert allowed(db.evict("a-0"))
    wait_for(lambda: "db-a-0 terminating" in refusal(db.evict("b-0")))
    stall()
    db.replace_pod("a-0")
    db.set_ready("b-0", False)

    assert "db-b-0 not ready" in refusal(db.evict("a-0"))
    assert db.terminating() == db.claimed() == []


@pytest.mark.parametrize("change", ["created again", "scaled up"])
def test_a_delete_is_not_exempt_on_the_word_of_a_stalled_watch_of_its_owner(cluster, zones, change):
    db = zones(labels={}, a=2, b=2).with_budget({"scalegate.io/guard-deletes": "true"})
    db.set_ready("a-0", False)
    if change == "created again":
        cluster.api.delete(f"{db.zones_path}/db-b").raise_for_status()
    else:
        cluster.patch(f"{db.zones_path}/db-b", {"spec": {"replicas": 1}}).raise_for_status()
    flags = "--door=eviction", "--settle-seconds=0"
    with (
        ApiProxy(cluster) as proxy,
        Server(cluster.folder, f"--kubeconfig={proxy.kubeconfig}", *flags) as server,
        guarded(db, server.url),
    ):
        wait_for(lambda: allowed(db.delete("b-1", dryRun=["All"])))
        wait_for(lambda: proxy.stall(db.zones_path) + proxy.stall("/apis/apps/v1/statefulsets"))
        if change == "created again":
            db.restore_zone("b", adopting=["b-0", "b-1"])
        else:
            cluster.patch(f"{db.zones_path}/db-b", {"spec": {"replicas": 2}}).raise_for_status()
        assert refusal(db.delete("b-1"))
        assert db.terminating() == []

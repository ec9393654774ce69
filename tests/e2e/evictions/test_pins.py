"""Evictions that are pinned to the pod that was judged, through the real API server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.e2e.evictions.answers import allowed, refusal
from tests.rig.drains import RULES, guarded
from tests.rig.processes import wait_for
from tests.rig.server import MUTATING_CONFIGURATIONS, Server, registered
from tests.rig.webhook import Webhook

PIN = "scalegate.io/pinned-uid"


@pytest.fixture(scope="module")
def server(cluster):
    with Server(
        cluster.folder, f"--kubeconfig={cluster.kubeconfig}", "--door=eviction", "--require-pin"
    ) as one:
        yield one


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def unpinned(zones, server, stack):
    db = zones(labels={}, a=2, b=2).with_budget().seen_by(server)
    stack.enter_context(guarded(db, server.url))
    return db


def mutating(db, url, **fields):
    return registered(db.cluster, url, RULES[:1], db.namespace, path=MUTATING_CONFIGURATIONS, **fields)


@pytest.fixture
def db(unpinned, server, stack):
    fields = {"failurePolicy": "Ignore", "reinvocationPolicy": "IfNeeded"}
    stack.enter_context(mutating(unpinned, f"{server.url}/admission/pin-eviction", **fields))
    wait_for(lambda: allowed(unpinned.evict("a-0", dry_run=True)))
    return unpinned


def beside(db, stack, register):
    """Another webhook, from the moment that it is called."""
    other = stack.enter_context(Webhook(db.cluster))
    stack.enter_context(register(other.url))
    wait_for(lambda: db.evict("a-7", dry_run=True) is not None and other.requests)
    return other


def validating(db):
    return lambda url: registered(db.cluster, url, RULES[:1], db.namespace)


def test_without_its_pin_an_eviction_waits_unless_the_caller_brings_one(unpinned):
    assert "is not pinned" in refusal(unpinned.evict("a-0"))
    assert unpinned.claimed() == []
    assert allowed(unpinned.evict("a-0", preconditions={"uid": unpinned.pod("a-0")["metadata"]["uid"]}))


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_a_pin_keeps_the_callers_options_and_the_replacement_need_not_settle(db, server, version):
    assert allowed(db.evict("a-0", version=version, gracePeriodSeconds=77))
    assert db.pod("a-0")["metadata"]["deletionGracePeriodSeconds"] == 77
    db.replace_pod("a-0")
    assert allowed(db.seen_by(server).evict("b-0", version=version))


def test_an_eviction_that_lands_late_leaves_the_replacement_alone(db, stack):
    slow = beside(db, stack, validating(db))
    with ThreadPoolExecutor() as threads, slow.holding():
        late = threads.submit(db.evict, "a-0")
        wait_for(lambda: db.claimed() == ["a-0"])
        db.delete("a-0", user="system:node:a", gracePeriodSeconds=0).raise_for_status()
        db.add_pod("a-0")
        replacement = db.pod("a-0")

    assert late.result().status_code == 409
    assert db.pod("a-0") == replacement


def test_a_pod_that_is_replaced_between_its_pin_and_its_admission_is_a_429(db, server, stack):
    slow = beside(db, stack, lambda url: mutating(db, url, name="z-after-ours.example.com"))
    with ThreadPoolExecutor() as threads, slow.holding():
        late = threads.submit(db.evict, "a-0")
        wait_for(lambda: PIN in slow.requests[-1]["object"]["metadata"].get("annotations", ()))
        db.delete("a-0", user="system:node:a", gracePeriodSeconds=0).raise_for_status()
        db.add_pod("a-0")

    assert "it has just been replaced" in refusal(late.result())
    assert db.claimed() == db.terminating() == []
    assert allowed(db.seen_by(server).evict("a-0"))


def test_a_callers_own_precondition_is_kept(db):
    assert db.evict("a-0", preconditions={"uid": "an-earlier-pod"}).status_code == 409
    assert db.claimed() == db.terminating() == []


def test_an_absent_pod_is_not_found(db):
    answer = db.evict("a-7")
    assert (answer.status_code, answer.json()["reason"]) == (404, "NotFound")
    assert "denied the request" in answer.json()["message"]


def test_pods_that_are_unguarded_or_only_observed_are_not_pinned(cluster, db, stack):
    after = beside(db, stack, validating(db))
    cluster.create(
        db.pods_path, {"metadata": {"name": "db-web"}, "spec": {"containers": [{"name": "c", "image": "i"}]}}
    )
    assert allowed(db.evict("web"))
    assert "preconditions" not in after.requests[-1]["object"]["deleteOptions"]

    def pinned():
        db.evict("a-0", dry_run=True)
        return "preconditions" in after.requests[-1]["object"]["deleteOptions"]

    assert pinned()
    observe = {"metadata": {"annotations": {"scalegate.io/mode": "observe"}}}
    cluster.patch(f"{db.budgets_path}/db", observe).raise_for_status()
    wait_for(lambda: not pinned())


def test_kubectl_drain_works_under_pins(cluster, db):
    db.with_nodes()
    assert "drained (server dry run)" in cluster.kubectl("drain", db.node("a"), "--dry-run=server").stdout
    cluster.patch(f"{db.budgets_path}/db", {"spec": {"maxUnavailable": 2}}).raise_for_status()
    with ThreadPoolExecutor() as threads:
        drain = threads.submit(cluster.kubectl, "drain", db.node("a"))
        wait_for(lambda: db.terminating() == ["a-0", "a-1"])
        for name in ("a-0", "a-1"):
            db.delete(name, gracePeriodSeconds=0).raise_for_status()
    assert "drained" in drain.result().stdout

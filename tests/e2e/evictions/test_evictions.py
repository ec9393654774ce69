"""Each kind of request, through the real API server and two replicas."""

import pytest

from tests.e2e.evictions.answers import allowed, refusal
from tests.rig.drains import guarded
from tests.rig.processes import wait_for
from tests.rig.zones import LABELS


@pytest.fixture
def db(zones, replicas):
    return zones(a=2, b=2, c=2).with_budget().seen_by(*replicas)


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_an_eviction_holds_the_other_zones_until_its_pod_is_back(db, replicas, version):
    assert allowed(db.evict("a-0", version=version))
    db.seen_by(*replicas, unavailable=1)
    message = refusal(db.evict("b-0", version=version))
    assert message.startswith(
        f"budget {db.namespace}/db: cannot evict db-b-0 while db-a is disrupted (db-a-0 "
    )
    assert "db-a is at its limit of 1" in refusal(db.evict("a-1", version=version))
    assert db.terminating() == db.claimed() == ["a-0"]

    db.replace_pod("a-0")
    assert allowed(db.seen_by(*replicas).evict("b-0", version=version))


def test_an_eviction_holds_only_its_own_partition(zones, replicas):
    db = zones(a=2, b=2, c=2).with_budget(podNamePartitionRegex="db-[a-z]-([0-9]+)").seen_by(*replicas)
    assert allowed(db.evict("a-0"))
    assert "partition 0 is at its limit of 1" in refusal(db.evict("b-0"))
    assert allowed(db.evict("b-1"))
    assert "partition 1 is at its limit of 1" in refusal(db.evict("c-1"))
    assert db.terminating() == ["a-0", "b-1"]


def test_a_pod_that_does_not_exist_gets_the_api_servers_own_404(db):
    assert db.evict("a-7").status_code == 404


@pytest.mark.parametrize("form", [{"dry_run": True}, {"dryRun": ["All"]}], ids=["request", "deleteOptions"])
def test_a_dry_run_gets_the_real_verdict_and_writes_nothing(db, replicas, form):
    before = db.pods()
    assert allowed(db.evict("a-0", **form))
    assert allowed(db.evict("b-0", **form))
    assert db.pods() == before

    db.set_ready("a-0", False)
    assert "db-a-0 not ready" in refusal(db.seen_by(*replicas, unavailable=1).evict("b-0", **form))


def test_a_drain_with_a_server_dry_run_writes_nothing(cluster, db, replicas):
    before = db.with_nodes().pods()
    assert "drained (server dry run)" in cluster.kubectl("drain", db.node("a"), "--dry-run=server").stdout
    assert db.pods() == before
    asked = [d for server in replicas for d in server.decisions() if d["namespace"] == db.namespace]
    assert {(d["pod"], d["dryRun"]) for d in asked} == {("db-a-0", True), ("db-a-1", True)}


@pytest.mark.parametrize("other", ["an-earlier-pod", ""])
def test_a_uid_precondition_claims_only_the_pod_that_it_names(db, other):
    earlier = db.evict("a-0", preconditions={"uid": other})
    assert earlier.status_code == 409, earlier.text
    assert db.claimed() == db.terminating() == []

    assert allowed(db.evict("b-0", preconditions={"uid": db.pod("b-0")["metadata"]["uid"]}))
    assert db.claimed() == db.terminating() == ["b-0"]


def test_a_resource_version_precondition_is_refused_with_the_reason(db):
    before = db.pod("a-0")
    pinned = {"resourceVersion": before["metadata"]["resourceVersion"]}
    assert "use a uid precondition" in refusal(db.evict("a-0", preconditions=pinned))
    assert db.pod("a-0") == before


def native_budget(db, name, selector, **status):
    path = f"/apis/policy/v1/namespaces/{db.namespace}/poddisruptionbudgets"
    db.cluster.create(path, {"metadata": {"name": name}, "spec": {"selector": selector, "maxUnavailable": 1}})
    patch = {"status": {"observedGeneration": 1, **status}}
    db.cluster.patch(f"{path}/{name}/status", patch).raise_for_status()


ROOM, ALL = {"disruptionsAllowed": 1}, {"matchLabels": LABELS}
NATIVE_BUDGETS = {
    "room": (True, [(ALL, ROOM)], True),
    "no room": (True, [(ALL, {})], False),
    "status behind": (True, [(ALL, ROOM | {"observedGeneration": 0})], False),
    "two of them": (True, [(ALL, ROOM), (ALL, ROOM)], False),
    "empty selector": (True, [({}, {})], False),
    "null selector": (True, [(None, {})], True),
    "unready, enough healthy": (False, [(ALL, {"currentHealthy": 1, "desiredHealthy": 1})], True),
    "unready, too few healthy": (False, [(ALL, {"currentHealthy": 1, "desiredHealthy": 2})], False),
}


@pytest.mark.parametrize(("ready", "native_budgets", "passes"), NATIVE_BUDGETS.values(), ids=NATIVE_BUDGETS)
def test_a_pod_is_claimed_only_if_its_native_budget_will_let_it_go(
    zones, replicas, ready, native_budgets, passes
):
    db, unguarded = zones(a=1, b=1), zones(labels={}, a=1, b=1)
    for each in (db, unguarded):
        each.set_ready("a-0", ready)
        for number, (selector, status) in enumerate(native_budgets):
            native_budget(each, f"native-{number}", selector, **status)
    assert unguarded.evict("a-0").is_success == passes

    answer = db.with_budget().seen_by(*replicas, unavailable=not ready).evict("a-0")
    assert allowed(answer) if passes else "PodDisruptionBudget" in refusal(answer)
    assert db.claimed() == (["a-0"] if passes else [])


def test_a_budget_that_observes_warns_and_writes_nothing(zones, replicas):
    db = zones(a=1, b=1).with_budget({"scalegate.io/mode": "observe"}).seen_by(*replicas)
    assert "warning" not in db.evict("a-0").headers
    second = db.seen_by(*replicas, unavailable=1).evict("b-0")
    assert f"would refuse: budget {db.namespace}/db: cannot evict db-b-0" in second.headers["warning"]
    assert (db.terminating(), db.claimed()) == (["a-0", "b-0"], [])


def test_a_replacement_counts_as_unavailable_until_it_has_settled(zones, serve):
    server = serve("--door=eviction", "--settle-seconds=3600")
    db = zones(labels={}, a=1, b=1).with_budget().seen_by(server, unavailable=2)
    with guarded(db, server.url):
        assert "db-b-0 new, settling" in refusal(db.evict("a-0"))


def test_editing_and_deleting_a_budget_takes_effect(cluster, db):
    cluster.patch(f"{db.budgets_path}/db", {"spec": {"maxUnavailable": 0}}).raise_for_status()
    wait_for(lambda: "the allowance is 0" in db.evict("a-0", dry_run=True).text)
    cluster.api.delete(f"{db.budgets_path}/db").raise_for_status()
    wait_for(lambda: allowed(db.evict("a-0")))
    wait_for(lambda: allowed(db.evict("b-0")))

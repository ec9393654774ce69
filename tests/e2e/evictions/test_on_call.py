"""`scalegate status` and `scalegate explain` against a live cluster."""

import json
import signal
import subprocess

import pytest

from tests.e2e.evictions.answers import allowed, ask, refusal
from tests.rig.processes import Process, wait_for
from tests.rig.server import SCALEGATE


@pytest.fixture
def db(zones, replicas):
    return zones(a=2, b=2).with_nodes(1).with_budget().seen_by(*replicas)


def command(db, *words):
    return [*SCALEGATE, *words, f"--kubeconfig={db.cluster.kubeconfig}", "--settle-seconds=0"]


def scalegate(db, *words):
    return subprocess.run(command(db, *words), capture_output=True, text=True, timeout=60)


def counts(report):
    """For each zone: ready, unavailable, claimed, and how many may go."""
    (budget,) = json.loads(report)["budgets"]
    return {z["name"]: (z["ready"], z["unavailable"], z["claimed"], z["allowed"]) for z in budget["zones"]}


WHOLE = {"db-a": (2, 0, 0, 1), "db-b": (2, 0, 0, 1)}
A_DISRUPTED = {"db-a": (1, 1, 1, 0), "db-b": (2, 0, 0, 0)}


def test_status_shows_what_the_servers_enforce(db, replicas):
    assert allowed(db.evict("a-0"))
    assert counts(scalegate(db, "status", "-n", db.namespace, "-o", "json").stdout) == A_DISRUPTED
    rows = [line.split() for line in scalegate(db, "status", "-A").stdout.splitlines()]
    assert [db.namespace, "db", "zone", "db-a", "1/2", "1", "1", "0"] in rows
    for server in replicas:
        db.seen_by(server, unavailable=1)
        assert server.metric("scalegate_disruptions_allowed", namespace=db.namespace) == 0


def test_status_watch_follows_an_eviction_until_it_is_interrupted(db, tmp_path):
    watching = Process(command(db, "status", "-n", db.namespace, "-o", "json", "--watch"), tmp_path / "log")

    def shows(expected):
        lines = watching.output.split("\n")[:-1]
        return lines and counts(lines[-1]) == expected

    try:
        watching.start().wait_until(lambda: shows(WHOLE))
        assert allowed(db.evict("a-0"))
        watching.wait_until(lambda: shows(A_DISRUPTED))
        db.replace_pod("a-0")
        watching.wait_until(lambda: shows(WHOLE))
        watching.popen.send_signal(signal.SIGINT)
        watching.popen.wait(60)
        assert "Traceback" not in watching.output
    finally:
        watching.kill()


def test_explain_gives_the_reason_that_a_drain_would_get_and_writes_nothing(db, replicas):
    before = db.pods()
    free = scalegate(db, "explain", f"node/{db.node('b')}")
    assert (free.returncode, "its pods must go in turn" in free.stdout) == (0, True), free
    assert db.pods() == before

    assert allowed(db.evict("a-0"))
    why, _, remedy = refusal(db.seen_by(*replicas, unavailable=1).evict("b-0")).partition("; ")
    why = why.partition("(")[0]
    for subject in (["pod/db-b-0", "-n", db.namespace], [f"node/{db.node('b')}"]):
        blocked = scalegate(db, "explain", *subject)
        assert blocked.returncode == 1
        assert f"why: {why}(db-a-0 terminating)" in blocked.stdout
        assert f"to unblock it: {remedy}" in blocked.stdout


def described(db, kind, name):
    return db.cluster.kubectl("describe", kind, name, "-n", db.namespace).stdout.partition("Events:")[2]


def events(db):
    return db.cluster.api.get(f"/api/v1/namespaces/{db.namespace}/events").json()["items"]


def test_many_refusals_leave_one_event_on_the_pod_and_one_on_the_budget(db, replicas):
    db.set_ready("a-0", False)
    db.seen_by(*replicas, unavailable=1)
    refusal(db.evict("b-1", dry_run=True))
    for server in replicas * 25:
        assert not ask(server, db, "b-0")
    wait_for(lambda: [event["count"] > 1 for event in events(db)] == [True, True])
    for kind, name in (("pod", "db-b-0"), ("zpdb", "db")):
        assert "EvictionRefused" in (text := described(db, kind, name))
        assert "cannot evict db-b-0 while db-a is disrupted" in text
    counted = [
        s.metric("scalegate_eviction_refusals_total", namespace=db.namespace, budget="db") for s in replicas
    ]
    assert counted == [25, 25]


def test_one_pod_can_be_let_go_under_guarded_deletes_and_that_is_recorded(zones, replicas):
    db = zones(a=2, b=2).with_budget({"scalegate.io/guard-deletes": "true"})
    db.set_ready("a-0", False)
    db.seen_by(*replicas, unavailable=1)

    def allow(name, *flags):
        words = [
            *SCALEGATE,
            "allow",
            f"pod/db-{name}",
            "-n",
            db.namespace,
            f"--kubeconfig={db.cluster.kubeconfig}",
        ]
        return subprocess.run([*words, *flags], capture_output=True, text=True, timeout=60)

    assert "may go until" in allow("b-1").stdout
    assert "under its budgets again" in allow("b-1", "--for=0").stdout
    assert (allow("b-0").returncode, allow("b-9").returncode) == (0, 2)
    assert not allowed(db.delete("b-1"))
    assert allowed(db.delete("b-0", user="alice"))
    for kind, name in (("pod", "db-b-0"), ("zpdb", "db")):
        wait_for(
            lambda kind=kind, name=name: "alice was allowed to delete db-b-0" in described(db, kind, name)
        )

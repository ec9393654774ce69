"""`scalegate status` and `scalegate explain` against a live cluster."""

import json
import signal
import subprocess

import pytest

from tests.e2e.evictions.answers import allowed, refusal
from tests.rig.processes import Process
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

"""`status`, `explain` and `may_evict`, on snapshots."""

import json
import sys
from datetime import UTC, datetime

import pytest

import scalegate
from scalegate.cli.main import main
from scalegate.manifests.snapshots import read_snapshot
from tests.rig.tools import ROOT
from tests.unit.eviction.scenario import NOW, PARTITIONS, Scenario, native, pod, thing, zones

MOMENT = datetime.fromtimestamp(NOW, UTC)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(scenario, *words, timers=("--settle-seconds=0",)):
        path = tmp_path / "snapshot.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": scenario.objects}))
        monkeypatch.setattr(sys, "argv", ["scalegate", *words, f"--snapshot={path}", *timers])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code or 0, "".join(capsys.readouterr())

    return run


def test_status_shows_each_zone(run):
    assert run(zones(a=4, b=2).budget(maxUnavailable=3).not_ready("a-0").claimed("a-1"), "status") == (
        0,
        "NAMESPACE   BUDGET   MODE   ZONE   READY   UNAVAILABLE   CLAIMED   MAY GO\n"
        "prod        db       zone   a      3/4     2             1         1\n"
        "prod        db       zone   b      2/2     0             0         0\n",
    )


def test_status_as_json(run):
    group = zones(a=3, b=3).budget(podNamePartitionRegex=PARTITIONS).not_ready("a-0")
    (budget,) = json.loads(run(group, "status", "-A", "-o", "json")[1])["budgets"]
    assert (budget["namespace"], budget["name"], budget["mode"]) == ("prod", "db", "partition")
    expected = {"name": "b", "replicas": 3, "ready": 3, "unavailable": 0, "claimed": 0, "allowed": 2}
    assert budget["zones"][1] == expected


@pytest.mark.parametrize(
    ("group", "words", "note"),
    [
        (zones(), [], "prod/db refuses every eviction: it selects no StatefulSet"),
        (zones(a=1, b=1).budget(maxUnavailable=0), [], "prod/db can never be met: its allowance is 0"),
        (zones(a=1, b=1).pod("x\x1b[2J", owner="web", ready=False), [], r"have no zone: x\x1b[2J"),
        (zones(a=1, b=1), ["-n", "other"], "No budgets in namespace other"),
    ],
)
def test_status_says_what_the_numbers_cannot(run, group, words, note):
    assert note in run(group, "status", *words)[1]


def test_explain_a_pod(run):
    group = zones(a=1, b=1).without("b-0")
    assert run(group, "explain", "pod/a-0") == (
        1,
        "pod prod/a-0 cannot go now\n"
        "  why: budget prod/db: cannot evict a-0 while b is disrupted (b-0 missing)\n"
        "  to unblock it: wait for it to recover\n",
    )
    assert run(group.pod("b-0"), "explain", "pod/a-0") == (
        0,
        "pod prod/a-0 can go now: its budget has room\n",
    )


def test_explain_a_node_whose_pods_must_take_turns(run):
    status, text = run(zones(a=2, b=2), "explain", "node/node-a")
    assert status == 0
    assert "must go in turn" in text
    assert "a-1 can go once the replacement of a-0 is available" in text


def web(*names, kind="ReplicaSet"):
    owner = [{"kind": kind, "name": "web", "controller": True}]
    return Scenario().plus(*(pod(name, ownerReferences=owner) for name in names))


@pytest.mark.parametrize("subject", ["pod/a-x", "node/node-a"])
def test_an_ordinary_budget_blocks_even_where_there_is_no_zone_budget(run, subject):
    status, text = run(web("a-x").plus(native()), "explain", subject)
    assert (status, "the PodDisruptionBudget pdb allows no disruption" in text) == (1, True)
    status, text = run(web("a-x").plus(native(disruptionsAllowed=1)), "explain", subject)
    assert (status, "can go now: its PodDisruptionBudget has room" in text) == (0, True)


@pytest.mark.parametrize("group", [web("a-0", "a-1", "a-2"), zones(a=3, b=1).budget(maxUnavailable=3)])
def test_three_pods_that_share_one_disruption_take_turns(run, group):
    text = run(group.plus(native(disruptionsAllowed=1)), "explain", "node/node-a")[1]
    assert text.startswith("node node-a cannot be drained at once")
    assert "a-2 can go once the replacement of a-0 is available" in text
    assert "can be drained now" in run(group.plus(native(disruptionsAllowed=3)), "explain", "node/node-a")[1]


def test_a_daemonsets_pod_is_not_drained(run):
    assert run(web("a-x", kind="DaemonSet").plus(native()), "explain", "node/node-a")[0] == 0


def installed(mode="enforce", covering="prod", settle="0"):
    webhook = {
        "name": "evictions.scalegate.io",
        "clientConfig": {"url": "https://gate.example/admission/pod-eviction"},
        "rules": [{"operations": ["CREATE"], "apiGroups": [""], "resources": ["pods/eviction"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": covering}},
    }
    notes = {"scalegate.io/mode": mode, "scalegate.io/settle-seconds": settle}
    kind = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"
    return thing(*kind, "scalegate", namespace=None, annotations=notes) | {"webhooks": [webhook]}


@pytest.mark.parametrize(
    ("installation", "state", "cause"),
    [
        (installed(mode="observe"), "observed", "scalegate is set to observe"),
        (installed(covering="other"), "not covered", "no webhook sends the evictions of prod"),
    ],
)
def test_a_budget_that_is_not_in_force_raises_no_alarm(run, installation, state, cause):
    group = zones(a=1, b=1).not_ready("b-0").plus(installation)
    for words in (["explain", "pod/a-0"], ["explain", "node/node-a"], ["status"]):
        status, text = run(group, *words)
        assert (status, f"The zone budgets in prod refuse nothing, because {cause}" in text) == (0, True)
        assert words == ["status"] or "if enforced: budget prod/db: cannot evict a-0" in text
    assert json.loads(run(group, "status", "-o", "json")[1])["budgets"][0]["enforcement"] == state
    assert "would refuse every eviction" in run(zones(a=1).plus(installation), "status")[1]
    assert run(group.plus(native()), "explain", "pod/a-0")[0] == 1
    assert run(zones(a=1, b=1).not_ready("b-0").plus(installed()), "explain", "pod/a-0")[0] == 1


@pytest.mark.parametrize(
    ("settle", "flags", "status"), [("0", [], 0), ("40", [], 1), ("40", ["--settle-seconds=0"], 0)]
)
def test_the_servers_settling_time_applies_unless_one_is_given(run, settle, flags, status):
    group = zones(a=1, b=1).pod("b-0", age=0).plus(installed(settle=settle))
    assert run(group, "explain", "pod/a-0", timers=flags)[0] == status


def test_explain_a_blocked_node(run):
    status, text = run(zones(a=2, b=2).not_ready("b-0"), "explain", "node/node-a")
    assert status == 1
    assert text.startswith("node node-a cannot be drained now: 2 of its 2 guarded pods cannot go")


@pytest.mark.parametrize("subject", ["pod/typo", "node/typo"])
def test_a_name_that_does_not_exist_is_an_error_and_not_a_yes(run, subject):
    status, text = run(zones(a=1, b=1), "explain", subject)
    assert status == 2
    assert f"there is no {subject.replace('/', ' ')}" in text


def test_a_misshapen_snapshot_is_refused_with_the_field(run):
    status, text = run(zones(a=1, b=1).pod("a-0", labels={"shard": 7}), "status")
    assert status == 2
    assert "snapshot.json:1: metadata.labels[shard]:" in text


def test_an_empty_list_is_a_snapshot_and_an_empty_file_is_not(run, tmp_path):
    assert run(Scenario(), "status") == (0, "No budgets.\n")
    (tmp_path / "empty.yaml").write_text("# nothing\n")
    with pytest.raises(scalegate.InputError, match="is empty"):
        read_snapshot(str(tmp_path / "empty.yaml"))


def test_may_evict():
    objects = zones(a=2, b=2).not_ready("b-1").objects
    assert scalegate.may_evict("prod/a-0", objects, now=MOMENT).blockers == ["b-1"]
    assert not scalegate.may_evict("a-0", objects, now=MOMENT)
    assert scalegate.may_evict("b-1", objects, now=MOMENT)
    with pytest.raises(scalegate.InputError, match="name its namespace"):
        scalegate.may_evict("a-0", [*objects, pod("a-0", namespace="test")])


def test_the_example_snapshot_blocks_zone_b():
    objects = read_snapshot(str(ROOT / "examples/snapshot.yaml"))
    assert scalegate.may_evict("ingester-zone-b-0", objects).blockers == ["ingester-zone-a-1"]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("value", [None, "", "x", -1, 1.5, 2**70, True, [], [None], {}, {"a": 1}], ids=repr)
def test_any_one_wrong_value_gives_a_verdict_or_a_clear_error(value):
    objects = json.loads(json.dumps(zones(a=1, b=1).claimed("a-0").plus(native()).objects))
    for parent, key in list(places(objects)):
        right, parent[key] = parent[key], value
        try:
            outcome = scalegate.may_evict("prod/a-0", objects, now=MOMENT).message
        except scalegate.InputError as error:
            outcome = str(error)
        assert outcome
        parent[key] = right

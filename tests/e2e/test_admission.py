"""The admission door behind a real API server, as kubectl shows it."""

import json
import re

import pytest

from scalegate.decisions.admission.rules import KINDS
from tests.e2e.admission import guarding
from tests.objects import fleets
from tests.objects.scaler import RETRY, scaler
from tests.objects.zpdb import PARTITION, budget
from tests.rig.processes import wait_for
from tests.rig.server import Server
from tests.unit.kinds.cases import EXAMPLES


@pytest.fixture(scope="module")
def server(cluster):
    with Server(cluster.folder, f"--kubeconfig={cluster.kubeconfig}") as server:
        yield server


@pytest.fixture
def kubectl(cluster, server, namespace):
    with guarding(cluster, server, namespace) as kubectl:
        yield kubectl


def apply(kubectl, obj, check=True):
    return kubectl("apply", "-f", "-", stdin=json.dumps(obj), check=check)


def test_a_budget_with_a_bad_regex_is_refused_with_the_field_and_the_fix_and_a_good_one_is_stored(kubectl):
    refused = apply(kubectl, budget("ingester-zone-[a-z]-([0-9]+"), check=False)
    assert refused.returncode == 1
    assert (
        'The ZoneAwarePodDisruptionBudget "ingester" is invalid: spec.podNamePartitionRegex:'
        in refused.stderr
    )
    assert "write it like [a-z-]+-zone-[a-z]-([0-9]+) [zpdb/regex]" in refused.stderr
    apply(kubectl, budget(PARTITION))
    assert kubectl("get", "zpdb", "ingester", "-o=jsonpath={.spec.podNamePartitionRegex}").stdout == PARTITION


def test_every_kinds_good_example_is_stored_and_its_bad_one_refused_for_the_reasons_given(kubectl, server):
    goods = sorted(EXAMPLES.glob("*/good.yaml"))
    for bad in (good.with_name("bad.yaml") for good in goods):
        refused = kubectl("apply", "-f", bad, check=False)
        promised = set(re.findall(r" # (\w+/[\w-]+):", bad.read_text()))
        assert refused.returncode == 1
        if "schema/range" not in promised:  # the API server refuses that one before it calls us
            assert set(re.findall(r"\[(\w+/[\w-]+)\]", refused.stderr)) == promised
    stored = kubectl("apply", *(f"--filename={good}" for good in goods))
    assert stored.stdout.count(" created") == len(KINDS)
    lonely = re.findall(r"\[(\w+/[\w-]+)\]", stored.stderr)  # the examples come without their workloads
    assert sorted(lonely) == ["tdb/selects-nothing", "wiring/no-fleet", "zpdb/too-few-zones"]
    assert len(stored.stderr.splitlines()) == len(lonely)
    assert {line["kind"] for line in server.decisions() if line["outcome"] == "allowed"} >= {
        k for _, k in KINDS
    }


def test_a_scaler_holds_its_size_through_a_resize(kubectl):
    def enter(state):
        patch = [{"op": "add", "path": "/status", "value": scaler(3, state)["status"]}]
        return kubectl(
            "patch", "scaler/sample", "--subresource=status", "--type=json", "-p", json.dumps(patch)
        )

    def scale(replicas):
        return kubectl("scale", "scaler/sample", f"--replicas={replicas}", check=False)

    apply(kubectl, scaler(3))
    assert enter("idle").stderr == ""
    assert scale(5).returncode == 0
    assert enter("preScaling").stderr == ""
    assert "cannot change from 5 to 0 while the state is preScaling" in scale(0).stderr
    assert "cannot change from 5 to 7" in apply(kubectl, scaler(7), check=False).stderr
    assert scale(5).returncode == 0
    assert "Warning: status.state: went from preScaling to postScaling" in enter("postScaling").stderr
    enter("failed")
    assert f'{RETRY}: "true"' in scale(0).stderr
    assert kubectl("get", "scaler/sample", "-o=jsonpath={.spec.replicas}").stdout == "0"


def test_a_stored_invalid_object_can_be_changed_and_deleted_but_not_made_worse(cluster, server, namespace):
    stored = fleets.autoscaler(fleets.chain(), namespace=namespace)
    stored["metadata"]["finalizers"] = ["example.com/hold"]
    cluster.apply(stored)
    with guarding(cluster, server, namespace) as kubectl:

        def patch(change, check=True):
            return kubectl("patch", "fas/sample", "--type=merge", "-p", json.dumps(change), check=check)

        assert "(already stored)" in kubectl("label", "fas/sample", "team=red").stderr
        patch({"spec": {"fleetName": "lobby"}})
        kubectl("delete", "fas/sample", "--wait=false")
        assert "[policy/block-missing]" in patch({"spec": {"policy": {"type": "List"}}}, check=False).stderr
        patch({"metadata": {"finalizers": None}})
        assert kubectl("get", "fas", "-o=name").stdout == ""


def test_neighbours_in_the_cluster_give_warnings(kubectl, namespace):
    apply(kubectl, fleets.autoscaler(name="first", namespace=namespace))
    second = json.dumps(fleets.autoscaler(name="second", namespace=namespace))
    wait_for(
        lambda: '"first" also scales' in kubectl("create", "--dry-run=server", "-f-", stdin=second).stderr
    )

    labels = budget()["spec"]["selector"]["matchLabels"]
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "ingester"}]}}
    zone = {"selector": {"matchLabels": labels}, "template": pod}
    metadata = {"name": "ingester-zone-a", "labels": labels}
    apply(kubectl, {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": zone})
    apply(
        kubectl, pod | {"apiVersion": "v1", "kind": "Pod", "metadata": metadata | {"name": "ingester-canary"}}
    )
    warnings = apply(kubectl, budget(PARTITION)).stderr
    assert 'selects only "ingester-zone-a"' in warnings
    assert 'misses "ingester-canary"' in warnings
    again = json.dumps(budget(name="again"))
    wait_for(
        lambda: (
            'with the budget "ingester"' in kubectl("create", "--dry-run=server", "-f-", stdin=again).stderr
        )
    )


def test_a_large_object_is_judged_and_the_count_of_its_warnings_gets_through(kubectl, namespace):
    entries = [fleets.cron("@daily", duration="")] * 3_000
    large = fleets.autoscaler(fleets.chain(*entries, ids=map(str, range(3_000))), namespace=namespace)
    *shown, rest = kubectl("create", "--dry-run=server", "-f-", stdin=json.dumps(large)).stderr.splitlines()
    assert rest.startswith(f"Warning: {3_001 - len(shown)} more warnings")  # one is for the missing Fleet

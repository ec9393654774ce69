"""FleetAutoscaler and FleetPolicy."""

import copy
import json
import re

import pytest

import scalegate
from scalegate.decisions.admission.rules import kind_of
from tests.objects.fleets import (
    autoscaler,
    between,
    buffer,
    chain,
    fleet_policy,
    headroom,
    prometheus,
    wasm,
    webhook,
)
from tests.objects.manifests import manifest
from tests.unit.kinds.cases import ROOT, Update, errors, findings, rules
from tests.unit.kinds.cases.fleets import EVENINGS, PAST


def test_an_end_that_has_passed_only_warns_in_a_fleet_policy():
    assert [finding.severity for finding in findings(fleet_policy(between(end=PAST)))] == ["warning"]


def test_a_chain_with_an_expired_entry_can_still_be_edited():
    stored = autoscaler(chain(between(end=PAST), buffer()))
    edited = autoscaler(chain(EVENINGS, between(end=PAST), buffer()))
    assert [finding.severity for finding in findings(Update(stored, edited))] == ["warning"]
    assert errors(Update(stored, autoscaler(chain(between(end="2020-01-01T00:00:00Z"), buffer()))))


def test_agones_defaults_are_applied_to_a_copy():
    obj = autoscaler(chain(wasm({"service": {"name": "modules"}}, hash="")), sync={"type": ""})
    before = copy.deepcopy(obj)
    assert kind_of(obj).defaults(obj)["spec"]["sync"] == {
        "type": "FixedInterval",
        "fixedInterval": {"seconds": 30},
    }
    assert rules(obj) == []
    assert obj == before


def test_a_fleet_autoscaler_without_a_spec_lacks_its_required_fields():
    found = errors(manifest("FleetAutoscaler", None))
    assert [(each.rule, each.path) for each in found] == [
        ("schema/required", "spec.fleetName"),
        ("schema/required", "spec.policy"),
    ]


@pytest.mark.parametrize("policy", [headroom(), prometheus(), chain(headroom())])
def test_a_fleet_autoscaler_cannot_have_a_fleet_policys_own_types(policy):
    assert [each.rule for each in errors(autoscaler(policy))] == ["schema/enum"]
    assert not errors(fleet_policy(policy))


def test_a_password_in_a_url_stays_out_of_the_message():
    [error] = errors(autoscaler(webhook("ftp://me:hunter2@scaler.example")))
    assert "hunter2" not in error.message


VECTORS = [
    json.loads(line) for line in (ROOT / "tests/vectors/fleet-validate.jsonl").read_text().splitlines()
]
GATE_WAS_OFF = {"128", "139"}
AGONES_MISSES = {
    "059": "endpoint/url-or-service", "060": "endpoint/url", "061": "endpoint/url", "065": "endpoint/service",
    "066": "endpoint/service", "130": "endpoint/service", "102": "schedule/duration",
    "103": "schedule/duration", "108": "policy/block-missing", "109": "policy/block-missing",
    "110": "policy/block-missing", "126": "policy/block-missing", "111": "policy/buffer-size",
    "113": "policy/buffer-size", "112": "policy/min-above-max", "115": "policy/chain-empty",
    "116": "policy/chain-empty", "147": "wasm/hash-case",
}  # fmt: skip


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["name"])
def test_verdicts_match_agones(vector):
    number, found = vector["name"][:3], errors(manifest("FleetAutoscaler", vector["spec"]))
    if number in AGONES_MISSES:
        assert vector["agones_allows"]
        assert AGONES_MISSES[number] in [finding.rule for finding in found]
    elif number in GATE_WAS_OFF:
        assert (vector["agones_allows"], found) == (False, [])
    else:
        assert (not found) == (vector["agones_allows"] and vector["schema_ok"])
        for field in vector["fields"]:
            real = re.sub(r"(chain\[\d+\])\.policy", r"\1", field)  # Agones names a level that does not exist
            assert any(finding.path.startswith(real) for finding in found)


def test_a_buffer_of_0_points_to_idle_replicas():
    policy = {"type": "Buffer", "buffer": {"bufferSize": 0, "maxReplicas": 9}}
    obj = {"apiVersion": "scalegate.io/v1alpha1", "kind": "FleetPolicy", "metadata": {"name": "arena"}}
    findings = scalegate.validate(obj | {"spec": {"policies": [policy]}})
    [message] = [each.message for each in findings if each.rule == "policy/buffer-size"]
    assert "idleReplicas" in message

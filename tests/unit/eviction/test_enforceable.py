"""Enforcement does not depend on admission, and admission lets nothing through that cannot be enforced."""

import random

import pytest

import scalegate
from scalegate.decisions.eviction.budget import Budget
from tests.objects.zpdb import budget
from tests.unit.eviction.scenario import PARTITIONS, zones


@pytest.mark.parametrize(
    ("key", "value", "default"),
    [
        ("guard-deletes", "True", "false"),
        ("mode", "off", "enforce"),
        ("unhealthy-pod-eviction-policy", "x", "If"),
    ],
)
def test_an_annotation_that_admission_refuses_counts_as_its_default_and_is_shown(key, value, default):
    group = zones(a=1, b=1).budget(annotations={key: value})
    assert group.evict("a-0").needs_claim
    assert group.not_ready("b-0").evict("a-0").reason == "other-zone"
    (warning,) = group.status().warnings
    assert f'scalegate.io/{key} is "{value}", which counts as {default}' in warning


CHOICES = {
    "maxUnavailable": [0, 1, 7, -1, "2", "two", 1.0, 1.5, True],
    "maxUnavailablePercentage": [0, 50, 100, 101, "50%"],
    "podNamePartitionRegex": ["", PARTITIONS, "(a)(b)", "a", "(", r"(\1)", 7],
    "podNameRegexGroup": [0, 1, 2, 3, "1"],
    "crossZoneEvictionDelay": ["", "0", "0s", "5m", "-1s", "5", "1d", 5, "9999999h"],
    "selector": [{}, {"matchLabels": {}}, {"matchLabels": {"a": None}}, {"matchLabels": {"a": "b"}}, "app"],
}


def test_whatever_admission_accepts_can_be_enforced():
    rng, accepted, unenforceable = random.Random(0), 0, 0
    for _ in range(1500):
        obj = budget()
        for field in rng.sample(sorted(CHOICES), rng.randint(1, 3)):
            obj["spec"][field] = rng.choice([None, *CHOICES[field]])
        if all(finding.severity != "error" for finding in scalegate.validate(obj)):
            accepted += 1
            assert Budget.parse(obj).fault is None, obj
        elif isinstance(obj["spec"]["selector"], dict):
            unenforceable += Budget.parse(obj).fault is not None
    assert min(accepted, unenforceable) > 200

"""Matching a run of pods once must select what matching each of them would."""

import pytest

from scalegate.decisions.eviction.records import POD_INDEX, POD_NAME, Pod, selected
from scalegate.decisions.kube.selectors import Selector
from tests.unit.eviction.scenario import pod

NAMES = ["a-0", "a-1", "b-0", "b-1", "a-2"]
PODS = [Pod.parse(pod(n, labels={"zone": n[0], POD_NAME: n, POD_INDEX: n[-1]})) for n in NAMES]


def term(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ({}, NAMES),
        ({"matchLabels": {"zone": "a"}}, ["a-0", "a-1", "a-2"]),
        (term("zone", "NotIn", "a"), ["b-0", "b-1"]),
        ({"matchLabels": {POD_NAME: "a-1"}}, ["a-1"]),
        ({"matchLabels": {POD_INDEX: ""}}, []),
        (term(POD_INDEX, "In", "1", "2"), ["a-1", "b-1", "a-2"]),
        (term(POD_NAME, "NotIn", "a-0"), NAMES[1:]),
    ],
)
def test_pods_that_share_labels_are_still_told_apart_by_name_and_index(selector, names):
    assert PODS[0].shared_labels is PODS[1].shared_labels
    assert [each.name for each in selected(PODS, Selector.parse(selector))] == names


def test_an_absent_selector_selects_nothing():
    assert list(selected(PODS, None)) == []

import pytest

from scalegate.decisions.eviction.budget import Budget
from tests.objects.zpdb import budget, zones
from tests.unit.kinds.cases import findings, rules
from tests.unit.kinds.cases.zpdb import REGEX


def test_the_eviction_door_learns_of_errors_and_not_of_warnings():
    assert Budget.parse(budget(maxUnavailable=0)).fault is None
    assert Budget.parse(budget("(", maxUnavailable=0)).fault.startswith(f"{REGEX}: ")
    assert Budget.parse(budget(maxUnavailable="some")).fault.startswith("spec.maxUnavailable: ")


def test_a_budget_in_two_files_does_not_overlap_itself():
    assert findings([budget(), budget(), *zones("ab")]) == []


@pytest.mark.parametrize(
    "regex", ["((a{1000}){1000}){1000}", "(" * 100_000, r"(\pL{1000})" * 50], ids=["repeats", "depth", "size"]
)
def test_a_hostile_regex_is_refused_at_once(regex):
    assert rules(budget(regex, group=1)) == ["zpdb/regex"]

"""The vocabulary of the rule tests. Each kind's file lists CASES, and test_rules.py runs them all."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from scalegate.decisions.admission.across import across
from scalegate.decisions.admission.pipeline import admit
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.admission.rules import KINDS
from scalegate.manifests.crds import bundled

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples"
NOW = datetime(2026, 3, 2, 9, 30, tzinfo=UTC)
CONTEXT = Context(NOW, tier_templates=frozenset({"standard", "large"}))


class Case(NamedTuple):
    """`bad` breaks the rule at `at`, in words that include `says`. `good` is close by and has no finding."""

    rule: str
    bad: object
    good: object
    at: str
    says: str


class Update(NamedTuple):
    old: dict
    new: dict


def manifest(kind, spec, name="sample", status=None, **metadata):
    [known] = [each for each in KINDS.values() if kind in (each.name, each.module_name)]
    obj = {
        "apiVersion": f"{known.group}/{known.version}",
        "kind": known.name,
        "metadata": {"name": name, **metadata},
    }
    return obj | {key: value for key, value in (("spec", spec), ("status", status)) if value is not None}


def findings(situation):
    """Of one object, of an Update, of a list of objects taken together, or as a function gives them."""
    if callable(situation):
        return situation()
    if isinstance(situation, list):
        return [finding for _, finding in across(situation, CONTEXT)]
    old, new = situation if isinstance(situation, Update) else (None, situation)
    return admit(new, old, bundled(), CONTEXT)


def rules(situation):
    return [finding.rule for finding in findings(situation)]


def errors(situation):
    return [finding for finding in findings(situation) if finding.severity == "error"]

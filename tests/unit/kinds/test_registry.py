"""A rule that could never run stops its module from being imported."""

import subprocess
import sys
from collections import defaultdict
from types import ModuleType

import pytest

from scalegate.decisions.admission import rule as registry
from scalegate.decisions.admission.rule import DeclarationError
from scalegate.decisions.admission.rules import all_rules
from tests.unit.kinds.cases import CONTEXT

PREAMBLE = """
from typing import Annotated, Any, Optional
from scalegate.decisions.admission.rule import Context, KindRules, Parts, Problem, rule
class Spec: ...
class Status: ...
class Stranger: ...
def parts(obj, old) -> Parts[Spec | Status]:
    yield from [(("spec",), Spec()), (("status",), Status()), (("absent",), None)]
"""
KIND = "RULES = KindRules(parts)\n"


def a_rule(parameters, rule_id="widget/size"):
    return f"@rule({rule_id!r})\ndef sized({parameters}):\n    yield Problem('size', 'is wrong')\n"


def load(source, name="widget", **names):
    module = ModuleType(name)
    vars(module).update(names)
    exec(source, vars(module))
    return module


@pytest.fixture(autouse=True)
def _empty_registry(monkeypatch):
    all_rules()  # or a kind that was first imported here would lose its rules afterwards
    monkeypatch.setattr(registry, "_rules", {})
    monkeypatch.setattr(registry, "_readers", defaultdict(list))
    monkeypatch.setattr(registry, "_declared", defaultdict(list))


def test_a_rule_is_handed_each_part_that_it_asks_for():
    widget = load(PREAMBLE + KIND + a_rule("part: Spec | Status, context: Context"))
    found = registry.run_rules(widget.RULES.parts({}, None), CONTEXT)
    assert [finding.path for finding in found] == ["spec.size", "status.size"]


@pytest.mark.parametrize("kind_first", [True, False])
@pytest.mark.parametrize(
    ("parameters", "says"),
    [
        ("part: 'Spec'", "no quotes"),
        ("part", "reads no part"),
        ("", "reads no part"),
        ("part: list[Spec]", "plain class"),
        ("part: Spec | list[Status]", "plain class"),
        ("part: Annotated[Spec, 1]", "plain class"),
        ("part: Optional['Spec']", "plain class"),
        ("part: Spec | None", "plain class"),
        ("part: Stranger", "widget.Stranger, which its kind does not yield"),
        ("part: Spec | Stranger", "widget.Stranger, which its kind does not yield"),
        ("part: Any", "does not yield"),
        ("part: object", "does not yield"),
        ("part: Spec, status: Status", "at most a Context"),
        ("part: Spec, context: 'Context'", "at most a Context"),
        ("part: Spec, *, context: Context", "by position"),
    ],
)
def test_a_rule_that_could_never_be_handed_a_part_fails_at_import(parameters, says, kind_first):
    with pytest.raises(DeclarationError, match=f"widget/size .*{says}"):
        load(PREAMBLE + (KIND + a_rule(parameters) if kind_first else a_rule(parameters) + KIND))


@pytest.mark.parametrize("rest", [KIND, a_rule("part: Spec")])
def test_postponed_annotations_fail_at_import(rest):
    with pytest.raises(DeclarationError, match="from __future__"):
        load("from __future__ import annotations" + PREAMBLE + rest)


@pytest.mark.parametrize("annotation", ["", " -> Parts", " -> Parts['Spec']", " -> list[Spec]"])
def test_a_kind_says_what_it_yields(annotation):
    with pytest.raises(DeclarationError, match=r"annotate widget\.parts"):
        load(PREAMBLE.replace(" -> Parts[Spec | Status]", annotation) + KIND)


@pytest.mark.parametrize("taken", ["widget/size", "schema/type"])
def test_an_id_names_one_rule(taken):
    with pytest.raises(DeclarationError, match=f"{taken} is already the id"):
        load(PREAMBLE + KIND + a_rule("part: Spec") + a_rule("part: Status", taken))


def test_a_module_of_rules_is_held_to_each_kind_that_uses_it():
    shared = load(PREAMBLE + a_rule("part: Stranger"), "shared")
    with pytest.raises(DeclarationError, match="belongs to no kind; add shared"):
        registry.loaded_rules()
    load(PREAMBLE + "KindRules(parts, modules=[shared], other_parts=[shared.Stranger])", shared=shared)
    assert list(registry.loaded_rules()) == ["widget/size"]
    with pytest.raises(DeclarationError, match=r"shared\.Stranger"):
        load(PREAMBLE + "KindRules(parts, modules=[shared])", "gadget", shared=shared)


def test_the_rules_of_a_kind_are_imported_only_when_it_is_met():
    script = (
        "import sys; from scalegate.decisions.admission import pipeline, rules; rules.SCALER.rules;"
        "print(*(name for name in sys.modules if name.startswith(rules.__name__ + '.')))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["scalegate.decisions.admission.rules.scaler"]

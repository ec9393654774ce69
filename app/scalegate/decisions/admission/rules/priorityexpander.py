"""The rules of kubestitute's PriorityExpander."""

from collections.abc import Iterator
from typing import NamedTuple

from scalegate.decisions.admission.rule import KindRules, Parts, Problem, rule
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.templates.lexer import TemplateError
from scalegate.decisions.kube.templates.parser import check_template
from scalegate.decisions.specs.priorityexpander import PrioritiesError, Spec, read_priorities

MAX_TEMPLATE = 256 << 10
"""`kubectl apply` takes no larger object, since it keeps a copy in an annotation."""


class Oversized(NamedTuple):
    length: int


def parts(obj: Json, old: Json | None) -> Parts[Spec | Oversized]:
    spec = Spec.model_validate(obj.get("spec"))
    yield ("spec",), spec if len(spec.template) <= MAX_TEMPLATE else Oversized(len(spec.template))


RULES = KindRules(parts)


@rule("priorityexpander/empty")
def template_has_content(spec: Spec) -> Iterator[Problem]:
    """`template` is not empty."""
    if not spec.template.strip():
        yield Problem(
            "template", "is empty; write priorities, each like `10:` with a list of patterns under it"
        )


@rule("priorityexpander/template")
def template_parses(spec: Spec) -> Iterator[Problem]:
    """`template` parses as a Go `text/template`, and uses only variables that it declares and functions of Go
    or Sprig. It is never executed at admission."""
    try:
        check_template(spec.template)
    except TemplateError as error:
        line = spec.template.count("\n", 0, error.at) + 1
        yield Problem("template", f"line {line}: {error}")


@rule("priorityexpander/output", "warning")
def output_is_priorities(spec: Spec) -> Iterator[Problem]:
    """A template without actions is a YAML map from integer priorities to lists of RE2 patterns. For one with
    actions, `scalegate explain` checks the output."""
    if spec.template.strip() and not spec.has_actions:
        try:
            read_priorities(spec.template)
        except PrioritiesError as error:
            yield Problem("template", str(error))


@rule("priorityexpander/not-checked", "warning")
def template_can_be_checked(oversized: Oversized) -> Iterator[Problem]:
    """`template` has at most 262,144 characters. A longer one is admitted without being parsed."""
    yield Problem("template", f"has {oversized.length:,} characters; only up to {MAX_TEMPLATE:,} are checked")

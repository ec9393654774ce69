"""How a rule is written and run.

A rule is a function from one part of an object to the problems in it. Its first parameter's type says which
part it reads, and its docstring is its entry in docs/rules.md. A kind's module only has to take an object
apart: `judge` hands each part to every rule that asks for that type.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeVar, get_args

from scalegate.decisions.admission.findings import Finding, Severity
from scalegate.decisions.kube.paths import Steps


@dataclass(frozen=True, slots=True)
class Context:
    """What rules may know besides the object. A rule asks for it with a second parameter."""

    now: datetime
    tier_templates: frozenset[str] | None = None
    """The names that an Autoscaler's `template.name` may take, or None if nobody has listed them."""


class Problem(NamedTuple):
    at: str | Steps
    """Where, from the part that the rule was given: one field's name, or steps; `()` is the part itself."""
    message: str
    severity: Severity | None = None
    """Set only where a circumstance makes this one problem milder than its rule."""


Part = tuple[Steps, object]
Check = Callable[..., Iterator[Problem]]
C = TypeVar("C", bound=Check)


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    severity: Severity
    statement: str
    check: Check
    needs_context: bool


RULES: dict[str, Rule] = {}
"""The rules of every kind that has been loaded, by id."""

_readers: defaultdict[type, list[Rule]] = defaultdict(list)


def rule(rule_id: str, severity: Severity = "error") -> Callable[[C], C]:
    def register(check: C) -> C:
        subject, *context = inspect.signature(check).parameters.values()
        statement = " ".join((check.__doc__ or "").split())
        RULES[rule_id] = Rule(rule_id, severity, statement, check, bool(context))
        for part_type in get_args(subject.annotation) or [subject.annotation]:
            _readers[part_type].append(RULES[rule_id])
        return check

    return register


def judge(parts: Iterable[Part], context: Context) -> Iterator[Finding]:
    for steps, part in parts:
        for reader in _readers[type(part)]:
            for at, message, severity in (
                reader.check(part, context) if reader.needs_context else reader.check(part)
            ):
                within = (at,) if isinstance(at, str) else at
                yield Finding(reader.id, severity or reader.severity, steps + within, message)

"""Kubernetes label selectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from scalegate.decisions.kube.objects import Json

Labels = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Selector:
    """An empty selector matches everything."""

    labels: tuple[tuple[str, str], ...] = ()
    expressions: tuple[tuple[str, str, frozenset[str]], ...] = ()

    @classmethod
    def parse(cls, selector: Json | None) -> Self:
        selector = selector or {}
        return cls(
            tuple((selector.get("matchLabels") or {}).items()),
            tuple(
                (term["key"], term["operator"], frozenset(term.get("values") or ()))
                for term in selector.get("matchExpressions") or ()
            ),
        )

    def matches(self, labels: Labels) -> bool:
        for key, value in self.labels:
            if labels.get(key) != value:
                return False
        for key, operator, values in self.expressions:
            present = key in labels if operator in ("Exists", "DoesNotExist") else labels.get(key) in values
            if present != (operator in ("In", "Exists")):
                return False
        return True

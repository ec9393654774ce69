"""What the budgets in some files select among the workloads there."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import NamedTuple

from scalegate.decisions.admission.budgets import MAX_PODS, selection_findings, selector_of
from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.admission.rules import BUDGET, BUDGETS, Kind, kind_of
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import Labels, Selector

_ANY_POD = "-*"
"""Ends the name that stands for a Deployment's pods."""


class _LabelIndex:
    """Names by label, so that a selector looks only at candidates."""

    def __init__(self) -> None:
        self.labels: dict[str, Labels] = {}
        self.by_label: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        """Under the value None, all that have the key."""

    def add(self, name: str, labels: object) -> None:
        if name not in self.labels:
            written = labels.items() if isinstance(labels, dict) else ()
            self.labels[name] = {key: value for key, value in written if isinstance(value, str)}
            for key, value in self.labels[name].items():
                self.by_label[key, value].append(name)
                self.by_label[key, None].append(name)

    def select(self, selector: Selector) -> list[str]:
        choices: list[list[Collection[str]]] = [[self.labels]]
        choices += ([self.by_label.get(label, ())] for label in selector.labels)
        for key, operator, values in selector.expressions:
            if operator in ("In", "Exists"):
                among = sorted(values) if operator == "In" else [None]
                choices.append([self.by_label.get((key, value), ()) for value in among])
        candidates = chain(*min(choices, key=lambda lists: sum(map(len, lists))))
        return list(islice((name for name in candidates if selector.matches(self.labels[name])), MAX_PODS))


class _Budget(NamedTuple):
    index_: int
    kind: Kind
    name: str
    obj: Json
    selector: Selector


class Workloads:
    """Those of one namespace."""

    def __init__(self) -> None:
        self.budgets: list[_Budget] = []
        self._statefulsets, self._pods = _LabelIndex(), _LabelIndex()

    def add(self, index: int, obj: Json) -> None:
        name, kind = str(dig(obj, "metadata", "name") or ""), kind_of(obj)
        if kind and kind in BUDGETS and (selector := selector_of(kind, obj)):
            self.budgets.append(_Budget(index, kind, name, obj, selector))
        match obj.get("apiVersion"), obj.get("kind"):
            case "v1", "Pod":
                self._pods.add(name, dig(obj, "metadata", "labels"))
            case "apps/v1", "Deployment":
                self._pods.add(name + _ANY_POD, dig(obj, "spec", "template", "metadata", "labels"))
            case "apps/v1", "StatefulSet":
                self._statefulsets.add(name, dig(obj, "metadata", "labels"))
                for ordinal in _first_and_last(obj):
                    self._pods.add(f"{name}-{ordinal}", dig(obj, "spec", "template", "metadata", "labels"))

    def findings(self, context: Context) -> Iterator[tuple[int, Finding]]:
        selected = [self._pods.select(budget.selector) for budget in self.budgets]
        guards: defaultdict[str, dict[tuple[str, str], None]] = defaultdict(dict)
        for budget, pods in zip(self.budgets, selected, strict=True):
            for pod in pods:
                guards[pod][budget.kind.name, budget.name] = None
        for (index, kind, name, obj, selector), pods in zip(self.budgets, selected, strict=True):
            if kind is BUDGET and not self._statefulsets.labels:
                continue  # they are kept somewhere else, so there is nothing to judge by
            shared = {other: pod for pod in pods[::-1] for other in islice(guards[pod], 2)}
            shared.pop((kind.name, name), None)
            zones, named = self._statefulsets.select(selector), [p for p in pods if not p.endswith(_ANY_POD)]
            for finding in selection_findings(kind, obj, zones, named, shared, context):
                yield index, finding


def _first_and_last(statefulset: Json) -> list[int]:
    start, replicas = dig(statefulset, "spec", "ordinals", "start") or 0, dig(statefulset, "spec", "replicas")
    replicas = 1 if replicas is None else replicas
    sound = isinstance(start, int) and isinstance(replicas, int) and replicas > 0
    return [start, start + replicas - 1] if sound else []

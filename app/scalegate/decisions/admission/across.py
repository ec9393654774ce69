"""Rules across objects. They only warn, since objects are applied in any order."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from pydantic import ValidationError

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.rule import Context, Problem, declare_parts, rule, run_rules
from scalegate.decisions.admission.rules import BUDGET, Kind, kind_of
from scalegate.decisions.admission.rules.zpdb.selections import Selection, Uncovered
from scalegate.decisions.admission.wiring.objects import Wiring
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import Selector
from scalegate.decisions.specs import zpdb
from scalegate.decisions.text import quoted

if TYPE_CHECKING:  # `check` has no use for the eviction code
    from scalegate.decisions.eviction.ledger import Ledger

MAX_PODS = 64
"""How many of a budget's pods are looked at, so that a warning costs the same in a group of any size."""

Labels = Mapping[str, object]


class SharedTarget(NamedTuple):
    kind: Kind
    target: str
    other: str
    """The name of another object of this kind that scales the same target."""


declare_parts(__name__, [SharedTarget])


@rule("rivals/same-target", "warning")
def a_target_has_one_autoscaler(shared: SharedTarget) -> Iterator[Problem]:
    """Across objects: a Fleet has one FleetAutoscaler, and a target has one Autoscaler in `AUTO` mode."""
    kind, target, other = shared
    assert kind.rules.scale_target
    yield Problem(
        ("spec", kind.rules.scale_target.field),
        f"the {kind.name} {quoted(other)} also scales {quoted(target)}, and they will fight; keep one",
    )


def shared_target_findings(
    kind: Kind, name: str, target: str, autoscalers: Iterable[str], context: Context
) -> list[Finding]:
    """`autoscalers` names the objects of this kind that have this target, perhaps with `name` among them."""
    other = next((each for each in autoscalers if each != name), None)
    return list(run_rules([((), SharedTarget(kind, target, other))], context)) if other else []


def budget_findings(budget: Json, ledger: "Ledger", context: Context) -> list[Finding]:
    """For a budget in a cluster. It looks at each zone's first and last pod, and at a few with no zone."""
    selector = Selector.parse(budget["spec"]["selector"])
    zones = {
        name: zone.expected for name, zone in ledger.statefulsets.items() if selector.matches(zone.labels)
    }
    ends = (f"{name}-{ordinals[end]}" for name, ordinals in zones.items() if ordinals for end in (0, -1))
    recent = islice(reversed(ledger.pods.values()), MAX_PODS)
    sample = chain(map(ledger.pods.get, ends), (pod for pod in recent if pod.owner not in zones))
    pods = {
        pod.name: pod.labels for pod in islice(filter(None, sample), MAX_PODS) if selector.matches(pod.labels)
    }
    shared = {
        other: pod
        for other, group in ledger.groups.items()
        if other != budget["metadata"]["name"]
        for pod, labels in reversed(pods.items())
        if group.budget.selects(labels)
    }
    return _selection_findings(budget, zones, pods, shared, context)


def _selection_findings(
    budget: Json, zones: Collection[str], pods: Collection[str], shared: Mapping[str, str], context: Context
) -> list[Finding]:
    try:
        spec = zpdb.Spec.model_validate(budget["spec"])
    except ValidationError:  # the schema reports it
        return []
    return list(run_rules([(("spec",), Selection(spec, zones, pods, shared))], context))


def coverage_findings(namespace: str, covered: bool | None, context: Context) -> list[Finding]:
    if covered is not False:
        return []
    return list(run_rules([(("metadata", "namespace"), Uncovered(namespace))], context))


@dataclass
class Across:
    findings: list[tuple[int, Finding]]
    """Each with the index of the object that it is about."""
    unchecked: list[str]
    """What these objects were not enough to judge, a line for each cause."""

    def __iter__(self) -> Iterator[tuple[int, Finding]]:
        return iter(self.findings)


def across(objects: Sequence[Json], context: Context) -> Across:
    """The warnings among a set of files' objects."""
    namespaces: defaultdict[str, _Namespace] = defaultdict(_Namespace)
    for index, obj in enumerate(objects):
        namespaces[str(dig(obj, "metadata", "namespace") or "")].add(index, obj)
    wiring = Wiring(objects, context)
    findings = list(wiring.findings)
    for namespace in namespaces.values():
        findings += namespace.shared_targets(context)
        findings += namespace.selections(context)
    return Across(findings, wiring.unchecked)


class _LabelIndex:
    """Names by label, so that a selector looks only at candidates."""

    def __init__(self) -> None:
        self.labels: dict[str, Labels] = {}
        self.by_label: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, name: str, labels: object) -> None:
        if name not in self.labels:
            self.labels[name] = labels = labels if isinstance(labels, dict) else {}
            for key, value in labels.items():
                self.by_label[key, str(value)].append(name)

    def select(self, wanted: Labels) -> list[str]:
        lists = (self.by_label.get((key, str(value)), []) for key, value in wanted.items())
        candidates: Collection[str] = min(lists, key=len, default=self.labels)
        return list(
            islice((name for name in candidates if wanted.items() <= self.labels[name].items()), MAX_PODS)
        )


class _Namespace:
    def __init__(self) -> None:
        self.by_target: defaultdict[tuple[Kind, str], list[tuple[int, str]]] = defaultdict(list)
        self.budgets: list[tuple[int, str, Json]] = []
        self.statefulsets = _LabelIndex()
        self.pods = _LabelIndex()

    def add(self, index: int, obj: Json) -> None:
        name = str(dig(obj, "metadata", "name") or "")
        kind = kind_of(obj)
        if kind is BUDGET and isinstance(dig(obj, "spec", "selector", "matchLabels"), dict):
            self.budgets.append((index, name, obj))
        elif kind and (target := kind.target(obj)):
            self.by_target[kind, target].append((index, name))
        elif (obj.get("apiVersion"), obj.get("kind")) == ("v1", "Pod"):
            self.pods.add(name, dig(obj, "metadata", "labels"))
        elif (obj.get("apiVersion"), obj.get("kind")) == ("apps/v1", "StatefulSet"):
            self.statefulsets.add(name, dig(obj, "metadata", "labels"))
            for ordinal in _first_and_last(obj):
                self.pods.add(f"{name}-{ordinal}", dig(obj, "spec", "template", "metadata", "labels"))

    def shared_targets(self, context: Context) -> Iterator[tuple[int, Finding]]:
        for (kind, target), members in self.by_target.items():
            names = dict.fromkeys(name for _, name in members)
            for index, name in members:
                yield from (
                    (index, finding) for finding in shared_target_findings(kind, name, target, names, context)
                )

    def selections(self, context: Context) -> Iterator[tuple[int, Finding]]:
        if not self.statefulsets.labels:  # they are kept somewhere else, so there is nothing to judge by
            return
        selected = [self.pods.select(_wanted(budget)) for *_, budget in self.budgets]
        guards: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for (_, name, _), pods in zip(self.budgets, selected, strict=True):
            for pod in pods:
                guards[pod][name] = None
        for (index, name, budget), pods in zip(self.budgets, selected, strict=True):
            shared = {other: pod for pod in pods[::-1] for other in islice(guards[pod], 2) if other != name}
            zones = self.statefulsets.select(_wanted(budget))
            for finding in _selection_findings(budget, zones, pods, shared, context):
                yield index, finding


def _wanted(budget: Json) -> Labels:
    labels: Labels = budget["spec"]["selector"]["matchLabels"]
    return labels


def _first_and_last(statefulset: Json) -> list[int]:
    start, replicas = dig(statefulset, "spec", "ordinals", "start") or 0, dig(statefulset, "spec", "replicas")
    replicas = 1 if replicas is None else replicas
    sound = isinstance(start, int) and isinstance(replicas, int) and replicas > 0
    return [start, start + replicas - 1] if sound else []

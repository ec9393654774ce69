"""A budget among its neighbours: the StatefulSets, pods and other budgets of its namespace."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from scalegate.decisions.admission.rule import Problem, rule
from scalegate.decisions.specs.zpdb import KIND, REGEX, Spec
from scalegate.decisions.text import listed, quoted


class Selection(NamedTuple):
    """What a budget would select in its namespace."""

    spec: Spec
    statefulsets: Collection[str]
    pods: Collection[str]
    """All of them, or some from each StatefulSet."""
    shared: Mapping[tuple[str, str], str]
    """By the kind and name of another budget, a pod that both select."""


class Concern(NamedTuple):
    """What the eviction code would also show in `scalegate status`."""

    code: str
    message: str


class Uncovered(NamedTuple):
    namespace: str


@rule("zpdb/too-few-zones", "warning")
def zones_are_selected(selection: Selection) -> Iterator[Problem]:
    """Across objects: a budget selects at least two StatefulSets."""
    if len(selection.statefulsets) < 2:
        found = f"only {listed(selection.statefulsets)}" if selection.statefulsets else "no StatefulSet"
        yield Problem(
            "selector", f"selects {found}; evictions are refused until it selects one for each zone"
        )


@rule("zpdb/overlap", "warning")
def pods_have_one_budget(selection: Selection) -> Iterator[Problem]:
    """Across objects: no pod is also selected by another budget, of either kind."""
    if selection.shared:
        (kind, other), pod = min(selection.shared.items())
        what = "budget" if kind == KIND else kind
        yield Problem(
            "selector",
            f"shares {quoted(pod)} with the {what} {quoted(other)}, and both must allow; narrow one",
        )


@rule("zpdb/regex-misses-pods", "warning")
def regex_matches_the_pods(selection: Selection) -> Iterator[Problem]:
    """Across objects: `podNamePartitionRegex` matches the whole name of every selected pod."""
    pattern = selection.spec.pattern
    misses = (pod for pod in selection.pods if pattern and not pattern.fullmatch(pod.encode()))
    if missed := next(misses, None):
        yield Problem(
            REGEX, f"misses {quoted(missed)}, which can then never be evicted; match the whole name"
        )


@rule("zpdb/spans-zones", "warning")
def a_statefulset_is_in_one_zone(concern: Concern) -> Iterator[Problem]:
    """In a cluster: the pods of each StatefulSet are on nodes of one zone."""
    if concern.code == "spans-zones":
        yield Problem("selector", concern.message)


@rule("zpdb/native-allows-less", "warning")
def native_budgets_allow_as_much(concern: Concern) -> Iterator[Problem]:
    """In a cluster: no native PodDisruptionBudget over several of the pods allows less."""
    if concern.code == "native-allows-less":
        yield Problem((), concern.message)


@rule("zpdb/namespace-not-covered", "warning")
def evictions_reach_us(uncovered: Uncovered) -> Iterator[Problem]:
    """In a cluster: the eviction webhook covers the budget's namespace."""
    yield Problem(
        (),
        f"the budget guards nothing, as the eviction webhook does not cover {quoted(uncovered.namespace)}; "
        "label the namespace scalegate.io/guard=true, or add it to the chart's values",
    )

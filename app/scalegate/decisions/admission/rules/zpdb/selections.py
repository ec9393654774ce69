"""A budget among its neighbours: the StatefulSets, pods and other budgets of its namespace."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from scalegate.decisions.admission.rule import Problem, rule
from scalegate.decisions.specs.zpdb import REGEX, Spec
from scalegate.decisions.text import listed, quoted


class Selection(NamedTuple):
    """What a budget would select in its namespace."""

    spec: Spec
    statefulsets: Collection[str]
    pods: Collection[str]
    """All of them, or some from each StatefulSet."""
    shared: Mapping[str, str]
    """Other budgets that select one of those pods, each with such a pod."""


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
    """Across objects: no pod is selected by two budgets."""
    if selection.shared:
        other, pod = min(selection.shared.items())
        yield Problem(
            "selector",
            f"shares {quoted(pod)} with the budget {quoted(other)}, and both must allow; narrow one",
        )


@rule("zpdb/regex-misses-pods", "warning")
def regex_matches_the_pods(selection: Selection) -> Iterator[Problem]:
    """Across objects: `podNamePartitionRegex` matches the whole name of every selected pod."""
    pattern = selection.spec.pattern
    if pattern and (missed := next((pod for pod in selection.pods if not pattern.fullmatch(pod)), None)):
        yield Problem(
            REGEX, f"misses {quoted(missed)}, which can then never be evicted; match the whole name"
        )


@rule("zpdb/namespace-not-covered", "warning")
def evictions_reach_us(uncovered: Uncovered) -> Iterator[Problem]:
    """In a cluster: the eviction webhook covers the budget's namespace."""
    yield Problem(
        (),
        f"the budget guards nothing, as the eviction webhook does not cover {quoted(uncovered.namespace)}; "
        "label the namespace scalegate.io/guard=true, or add it to the chart's values",
    )

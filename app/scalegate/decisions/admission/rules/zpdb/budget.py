"""Grafana's ZoneAwarePodDisruptionBudget, which the eviction door enforces."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property

from pydantic import Field, ValidationError

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.rule import Context, Parts, Problem, rule, run_rules
from scalegate.decisions.admission.schema.metadata import metadata_faults
from scalegate.decisions.admission.wording import closest
from scalegate.decisions.kube.durations import parse_duration
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.parsing import attempt
from scalegate.decisions.kube.paths import Key
from scalegate.decisions.kube.patterns import Pattern, compile_pattern
from scalegate.decisions.specs.model import Model
from scalegate.decisions.text import listed, quoted

MODE, GUARD_DELETES = "scalegate.io/mode", "scalegate.io/guard-deletes"
UNHEALTHY_POLICY = "scalegate.io/unhealthy-pod-eviction-policy"
ANNOTATIONS = {
    MODE: ("enforce", "observe"),
    GUARD_DELETES: ("true", "false"),
    UNHEALTHY_POLICY: ("IfHealthyBudget", "AlwaysAllow"),
}
SAMPLE_REGEX = "[a-z-]+-zone-[a-z]-([0-9]+)"
EKS_PATIENCE = parse_duration("15m")
REGEX, DELAY = "podNamePartitionRegex", "crossZoneEvictionDelay"


class Selector(Model):
    match_labels: dict[str, str | None] = Field(default_factory=dict)


class Spec(Model):
    selector: Selector | None = None
    max_unavailable: int | None = None
    max_unavailable_percentage: int | None = None
    regex: str = Field("", alias=REGEX)
    group: int | None = Field(None, alias="podNameRegexGroup")
    delay: str = Field("", alias=DELAY)

    @cached_property
    def compiled(self) -> Pattern | ValueError | None:
        return attempt(compile_pattern, self.regex)

    @property
    def pattern(self) -> Pattern | None:
        return None if isinstance(self.compiled, ValueError) else self.compiled

    @cached_property
    def nanoseconds(self) -> int | ValueError:
        return attempt(parse_duration, self.delay) or 0

    def delays_by(self, least: int) -> bool:
        return isinstance(self.nanoseconds, int) and self.nanoseconds >= least


class Metadata(Model):
    annotations: dict[str, str | None] = Field(default_factory=dict)


def parts(obj: Json, old: Json | None) -> Parts[Metadata | Spec | Selector]:
    spec = Spec.model_validate(obj.get("spec"))
    yield ("metadata", "annotations"), Metadata.model_validate(obj.get("metadata"))
    yield ("spec",), spec
    yield ("spec", "selector", "matchLabels"), spec.selector


def errors(budget: Json) -> list[Finding]:
    """Why a stored budget cannot be enforced, if it cannot."""
    timeless = Context(datetime.fromtimestamp(0, UTC))
    try:
        return [
            finding for finding in run_rules(parts(budget, None), timeless) if finding.severity == "error"
        ]
    except ValidationError as error:
        fault = error.errors()[0]
        return [Finding("schema/type", "error", ("spec", *fault["loc"]), fault["msg"])]


@rule("zpdb/no-selector")
def has_a_selector(spec: Spec) -> Iterator[Problem]:
    """A budget has a `spec` with a `selector`."""
    if spec.selector is None:
        yield Problem("selector", "is missing; give it the matchLabels of the StatefulSets and their pods")


@rule("zpdb/both-maxima")
def has_one_maximum(spec: Spec) -> Iterator[Problem]:
    """`maxUnavailable` and `maxUnavailablePercentage` are not both set."""
    if spec.max_unavailable is not None and spec.max_unavailable_percentage is not None:
        yield Problem("maxUnavailablePercentage", "conflicts with maxUnavailable; remove one of them")


@rule("zpdb/percentage-with-regex")
def partitions_are_counted_in_pods(spec: Spec) -> Iterator[Problem]:
    """A percentage above 0 is not combined with `podNamePartitionRegex`."""
    if spec.regex and (percentage := spec.max_unavailable_percentage or 0) > 0:
        yield Problem(
            "maxUnavailablePercentage", f"{percentage}% has no meaning for a partition; use maxUnavailable"
        )


@rule("zpdb/regex")
def regex_compiles(spec: Spec) -> Iterator[Problem]:
    """`podNamePartitionRegex` is valid RE2."""
    if isinstance(error := spec.compiled, ValueError):
        yield Problem(REGEX, f"{quoted(spec.regex)} is not RE2 ({error}); write it like {SAMPLE_REGEX}")


@rule("zpdb/regex-captures-nothing")
def regex_captures(spec: Spec) -> Iterator[Problem]:
    """`podNamePartitionRegex` has a capture group."""
    if spec.pattern and not spec.pattern.groups:
        yield Problem(
            REGEX, f"{quoted(spec.regex)} captures nothing; put the partition in parentheses: ([0-9]+)"
        )


@rule("zpdb/regex-group")
def group_picks_a_capture(spec: Spec) -> Iterator[Problem]:
    """`podNameRegexGroup` is set when the regex has several groups, and is the number of one of them."""
    if not (groups := spec.pattern.groups if spec.pattern else 0):
        return
    choices = "1" if groups == 1 else f"the partition's, from 1 to {groups}"
    if spec.group is None and groups > 1:
        yield Problem(
            "podNameRegexGroup", f"is missing, and the regex has {groups} groups; set it to {choices}"
        )
    elif spec.group is not None and not 1 <= spec.group <= groups:
        yield Problem("podNameRegexGroup", f"the regex has no group {spec.group}; use {choices}")


@rule("zpdb/delay")
def delay_is_a_duration(spec: Spec) -> Iterator[Problem]:
    """`crossZoneEvictionDelay` is a Go duration, and is not negative."""
    if isinstance(spec.nanoseconds, ValueError):
        yield Problem(DELAY, str(spec.nanoseconds))
    elif spec.nanoseconds < 0:
        yield Problem(DELAY, f"{quoted(spec.delay)} is negative; use a length such as 5m")


@rule("zpdb/delay-without-regex")
def delay_has_partitions(spec: Spec) -> Iterator[Problem]:
    """A `crossZoneEvictionDelay` above 0 comes with `podNamePartitionRegex`."""
    if not spec.regex and spec.delays_by(1):
        yield Problem(
            DELAY, f"{quoted(spec.delay)} applies only to partitions; set {REGEX}, or remove the delay"
        )


@rule("zpdb/label")
def selector_holds_labels(selector: Selector) -> Iterator[Problem]:
    """The selector's keys and values are ones that a label can have."""
    for steps, fault in metadata_faults({"labels": selector.match_labels}, embedded=True):
        yield Problem(steps[1:], fault)


@rule("zpdb/annotation")
def annotations_have_known_values(metadata: Metadata) -> Iterator[Problem]:
    """`scalegate.io/mode` is `enforce` or `observe`, `scalegate.io/guard-deletes` is `true` or `false`, and
    `scalegate.io/unhealthy-pod-eviction-policy` is `IfHealthyBudget` or `AlwaysAllow`."""
    for key, choices in ANNOTATIONS.items():
        if (value := metadata.annotations.get(key)) and value not in choices:
            yield Problem((Key(key),), f"{quoted(value)} is not known; use {listed(choices, 'or')}")


@rule("zpdb/annotation-unknown", "warning")
def annotations_are_ours(metadata: Metadata) -> Iterator[Problem]:
    """An annotation under `scalegate.io/` is one that a budget can have."""
    unknown = (
        key for key in metadata.annotations if key.startswith("scalegate.io/") and key not in ANNOTATIONS
    )
    if key := next(unknown, None):
        yield Problem((Key(key),), f"has no effect; did you mean {closest(key, ANNOTATIONS, cutoff=0)}?")


@rule("zpdb/zero-allowance", "warning")
def something_may_be_evicted(spec: Spec) -> Iterator[Problem]:
    """The allowance is above 0. At 0, every drain of a node with a selected pod waits."""
    if 0 in (spec.max_unavailable, spec.max_unavailable_percentage):
        at = "maxUnavailable" if spec.max_unavailable == 0 else "maxUnavailablePercentage"
        yield Problem(at, "0 refuses every eviction, so drains wait until it is raised")


@rule("zpdb/selector-empty", "warning")
def selector_narrows(selector: Selector) -> Iterator[Problem]:
    """The selector has a label. An empty one takes in the whole namespace."""
    if not selector.match_labels:
        yield Problem((), "is empty, so it selects every pod in the namespace; add the group's labels")


@rule("zpdb/delay-long", "warning")
def delay_fits_in_a_node_upgrade(spec: Spec) -> Iterator[Problem]:
    """`crossZoneEvictionDelay` is under 15 minutes, after which an EKS node upgrade gives up."""
    if spec.delays_by(EKS_PATIENCE):
        yield Problem(
            DELAY, f"{quoted(spec.delay)} outlasts an EKS node upgrade, which waits 15m; shorten it"
        )

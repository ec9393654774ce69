"""The rules of kubestitute's Scheduler."""

from collections.abc import Iterator

from scalegate.decisions.admission.rule import KindRules, Parts, Problem, rule
from scalegate.decisions.admission.wording import repeats
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.paths import Steps
from scalegate.decisions.specs.instance import group_name_fault
from scalegate.decisions.specs.scheduler import (
    Groups,
    Metadata,
    Operand,
    Operation,
    Policy,
    Replicas,
    Rules,
    Spec,
)
from scalegate.decisions.text import quoted

MAX_LABEL_VALUE = 63


def parts(
    obj: Json, old: Json | None
) -> Parts[Metadata | Spec | Groups | Rules | Policy | Replicas | Operation | Operand]:
    spec = Spec.model_validate(obj.get("spec"))
    yield ("metadata",), Metadata.model_validate(obj.get("metadata"))
    for part in (spec, spec.targets, spec.fallbacks):
        yield ("spec",), part
    for name, rules in (("scaleUpRules", spec.scale_up_rules), ("scaleDownRules", spec.scale_down_rules)):
        yield ("spec", name), rules
        for index, policy in enumerate(rules.policies):
            at = ("spec", name, "policies", index)
            yield from _with_operands(at, policy)
            if policy.replicas:
                yield (*at, "replicas"), policy.replicas
                if policy.replicas.operation:
                    yield from _with_operands((*at, "replicas", "operation"), policy.replicas.operation)


def _with_operands(at: Steps, operation: Operation) -> Parts[Operation | Operand]:
    yield at, operation
    yield (*at, "leftOperand"), operation.left_operand
    yield (*at, "rightOperand"), operation.right_operand


RULES = KindRules(parts)


@rule("scheduler/no-trigger")
def has_a_trigger(spec: Spec) -> Iterator[Problem]:
    """`trigger` is set. The controller stops at a Scheduler without one."""
    if not spec.trigger:
        yield Problem("trigger", "is missing; set it to ClusterAutoscaler")


@rule("scheduler/name-too-long")
def name_fits_in_a_label(metadata: Metadata) -> Iterator[Problem]:
    """The name has at most 63 characters, because the controller puts it in a label on each Instance."""
    if len(metadata.name) > MAX_LABEL_VALUE:
        yield Problem(
            "name", f"has {len(metadata.name)} characters, too many to label Instances with; use at most 63"
        )


@rule("scheduler/both-forms")
def groups_are_written_one_way(groups: Groups) -> Iterator[Problem]:
    """Targets are given in the singular or the plural field, not both. So are fallbacks."""
    if groups.one and groups.many:
        yield Problem(
            groups.field, f"conflicts with {groups.field}s; move {quoted(groups.one)} into that list"
        )


@rule("scheduler/no-group")
def groups_are_given(groups: Groups) -> Iterator[Problem]:
    """There is at least one target and one fallback."""
    if not groups.names:
        yield Problem(groups.field, f"is missing; set it, or list groups in {groups.field}s")


@rule("scheduler/group-name")
def groups_have_names(groups: Groups) -> Iterator[Problem]:
    """A group's name has 1 to 255 characters."""
    for at, name in groups.places():
        if fault := group_name_fault(name):
            yield Problem(at, fault)


@rule("scheduler/group-repeated")
def groups_are_listed_once(groups: Groups) -> Iterator[Problem]:
    """No group is listed twice. A repeated target's nodes would count double."""
    for index, _, name in repeats(enumerate(groups.many)):
        yield Problem((f"{groups.field}s", index), f"{quoted(name)} is listed twice; remove one")


@rule("scheduler/target-is-fallback")
def fallbacks_are_not_targets(spec: Spec) -> Iterator[Problem]:
    """No group is both a target, which cluster-autoscaler manages, and a fallback, which it must not."""
    targets = set(spec.targets.names)
    for at, name in spec.fallbacks.places():
        if name in targets:
            yield Problem(
                at, f"{quoted(name)} is also a target; use a group that cluster-autoscaler leaves alone"
            )


@rule("scheduler/no-policies")
def a_block_has_a_policy(rules: Rules) -> Iterator[Problem]:
    """A scale-up or scale-down block has a policy. One with no window either counts as left out, since Go
    clients write an absent block that way."""
    if rules.stabilization_window_seconds and not rules.policies:
        yield Problem("policies", "is empty; add a policy, or remove the block")


@rule("scheduler/negative-seconds")
def seconds_are_not_negative(rules: Rules) -> Iterator[Problem]:
    """`stabilizationWindowSeconds` and `periodSeconds` are 0 or more."""
    if (seconds := rules.stabilization_window_seconds) < 0:
        yield Problem("stabilizationWindowSeconds", f"{seconds} is negative; use 0 or more")
    for index, policy in enumerate(rules.policies):
        if policy.period_seconds < 0:
            yield Problem(
                ("policies", index, "periodSeconds"), f"{policy.period_seconds} is negative; use 0 or more"
            )


@rule("scheduler/division-by-zero")
def divisor_is_not_zero(operation: Operation) -> Iterator[Problem]:
    """Nothing is divided by a literal 0."""
    if operation.operator == "divide" and operation.right_operand.term == 0:
        yield Problem(
            "rightOperand", "divides by 0, which always gives 0 replicas; use a field or another int"
        )


def _alternative(value: Operand | Replicas) -> tuple[str, bool]:
    """The field that may stand in place of `int`, and whether it is set."""
    return (
        ("field", bool(value.field)) if isinstance(value, Operand) else ("operation", bool(value.operation))
    )


@rule("scheduler/int-ignored", "warning")
def int_stands_alone(value: Operand | Replicas) -> Iterator[Problem]:
    """`int` is not set beside `field` or `operation`, either of which overrides it."""
    winner, overrides = _alternative(value)
    if value.constant is not None and overrides:
        yield Problem("int", f"{value.constant} is ignored because {winner} is set; remove one of them")


@rule("scheduler/no-value", "warning")
def values_are_spelled_out(value: Operand | Replicas) -> Iterator[Problem]:
    """An operand, or `replicas`, has a value. An empty one means 0."""
    other, is_set = _alternative(value)
    if value.constant is None and not is_set:
        yield Problem((), f"has neither int nor {other}, so it is 0; set one of them")


@rule("scheduler/negative-replicas", "warning")
def replicas_are_not_negative(replicas: Replicas) -> Iterator[Problem]:
    """A fixed number of replicas is not negative."""
    if not replicas.operation and (replicas.constant or 0) < 0:
        yield Problem("int", f"{replicas.constant} starts no machine and stops none; use a count above 0")


@rule("scheduler/constant-condition", "warning")
def a_condition_reads_a_field(policy: Policy) -> Iterator[Problem]:
    """A policy does not compare two constants."""
    left, right = policy.left_operand, policy.right_operand
    if not left.field and not right.field:
        yield Problem(
            (), f"compares {left.term} with {right.term}, so it matches always or never; use a field"
        )


@rule("scheduler/long-not-started", "warning")
def fields_are_reported(operand: Operand) -> Iterator[Problem]:
    """No operand reads `LongNotStarted`, which is always 0."""
    if operand.field == "LongNotStarted":
        yield Problem("field", "LongNotStarted is always 0; use NotStarted or LongUnregistered")


@rule("scheduler/up-equals-down", "warning")
def up_and_down_differ(spec: Spec) -> Iterator[Problem]:
    """No scale-down policy has the condition of a scale-up policy."""
    ups = {policy.condition: index for index, policy in enumerate(spec.scale_up_rules.policies)}
    for index, policy in enumerate(spec.scale_down_rules.policies):
        if (up := ups.get(policy.condition)) is not None:
            yield Problem(
                ("scaleDownRules", "policies", index),
                f"has the condition of scaleUpRules.policies[{up}], so they cancel out; invert one",
            )

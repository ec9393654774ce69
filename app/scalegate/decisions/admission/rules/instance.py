"""The rules of kubestitute's Instance."""

from collections.abc import Iterator
from typing import NamedTuple

from scalegate.decisions.admission.rule import KindRules, Parts, Problem, rule
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.specs.instance import Instance, Spec, group_name_fault
from scalegate.decisions.text import quoted


class Update(NamedTuple):
    old: Instance
    new: Instance


def parts(obj: Json, old: Json | None) -> Parts[Spec | Update]:
    instance = Instance.model_validate(obj)
    yield ("spec",), instance.spec
    if old is not None:
        yield ("spec",), Update(Instance.model_validate(old), instance)


RULES = KindRules(parts)


@rule("instance/group-name")
def group_has_a_name(spec: Spec) -> Iterator[Problem]:
    """`autoscalingGroup` has 1 to 255 characters."""
    if fault := group_name_fault(spec.autoscaling_group):
        yield Problem("autoscalingGroup", fault)


@rule("instance/group-changed", "warning")
def a_running_machine_keeps_its_group(update: Update) -> Iterator[Problem]:
    """`autoscalingGroup` does not change once `status.ec2InstanceID` is set."""
    old, new = update
    if old.status.machine and old.spec.autoscaling_group != new.spec.autoscaling_group:
        yield Problem(
            "autoscalingGroup",
            f"the machine {quoted(old.status.machine)} stays in {quoted(old.spec.autoscaling_group)}; "
            "delete this Instance and create another instead",
        )

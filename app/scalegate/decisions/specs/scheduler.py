"""kubestitute's Scheduler, which starts fallback machines while target groups are short of nodes."""

from typing import NamedTuple

from pydantic import Field

from scalegate.decisions.kube.paths import Steps
from scalegate.decisions.specs.model import Model

MIRRORED = {"greaterThan": "lowerThan", "greaterThanOrEqual": "lowerThanOrEqual"}


class Operand(Model):
    constant: int | None = Field(None, alias="int")
    field: str | None = None

    @property
    def term(self) -> str | int:
        return self.field or self.constant or 0


class Operation(Model):
    left_operand: Operand = Operand()
    operator: str = ""
    right_operand: Operand = Operand()


class Replicas(Model):
    constant: int | None = Field(None, alias="int")
    operation: Operation | None = None


class Policy(Operation):
    period_seconds: int = 0
    replicas: Replicas | None = None

    @property
    def condition(self) -> tuple[str, ...]:
        """The comparison in one spelling, so that `a < b` equals `b > a`."""
        left, right = str(self.left_operand.term), str(self.right_operand.term)
        if self.operator in MIRRORED:
            return MIRRORED[self.operator], right, left
        if self.operator in ("equal", "notEqual"):
            return self.operator, *sorted((left, right))
        return self.operator, left, right


class Rules(Model):
    stabilization_window_seconds: int = 0
    policies: tuple[Policy, ...] = ()


class Groups(NamedTuple):
    """The targets or the fallbacks, which may each be written in the singular or the plural."""

    field: str
    one: str
    many: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.many or ((self.one,) if self.one else ())

    def places(self) -> list[tuple[Steps, str]]:
        return [
            ((f"{self.field}s", i) if self.many else (self.field,), name) for i, name in enumerate(self.names)
        ]


class Spec(Model):
    trigger: str = ""
    autoscaling_group_target: str = ""
    autoscaling_group_targets: tuple[str, ...] = ()
    autoscaling_group_fallback: str = ""
    autoscaling_group_fallbacks: tuple[str, ...] = ()
    scale_up_rules: Rules = Rules()
    scale_down_rules: Rules = Rules()

    @property
    def targets(self) -> Groups:
        return Groups("autoscalingGroupTarget", self.autoscaling_group_target, self.autoscaling_group_targets)

    @property
    def fallbacks(self) -> Groups:
        return Groups(
            "autoscalingGroupFallback", self.autoscaling_group_fallback, self.autoscaling_group_fallbacks
        )


class Metadata(Model):
    name: str = ""

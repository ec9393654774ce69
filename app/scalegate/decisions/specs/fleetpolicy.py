"""Our FleetPolicy: several Agones policies, with bounds and a HorizontalPodAutoscaler's `behavior`."""

from collections.abc import Iterator
from functools import cached_property

from pydantic import Field

from scalegate.decisions.specs.agones.fields import MAX_INT32, Integer, out_of_range
from scalegate.decisions.specs.agones.policies import Policy
from scalegate.decisions.specs.model import GoModel

MAX_POLICIES = 32
MAX_RATES = 8
MAX_WINDOW_SECONDS = 3600
MAX_PERIOD_SECONDS = 1800


class Rate(GoModel):
    """One of a direction's `policies`."""

    type: str = ""
    value: Integer = 0
    period_seconds: Integer = 0

    def faults(self, path: str) -> Iterator[str]:
        if self.type not in ("Pods", "Percent"):
            yield f"{path}.type: Input should be 'Pods' or 'Percent'"
        if self.value < 1:
            yield from out_of_range(f"{path}.value", self.value, 1, MAX_INT32)
        yield from out_of_range(f"{path}.periodSeconds", self.period_seconds, 1, MAX_PERIOD_SECONDS)


class ScalingRules(GoModel):
    """For one direction."""

    window: Integer = Field(0, alias="stabilizationWindowSeconds")
    select_policy: str = "Max"
    policies: tuple[Rate, ...] = ()

    def faults(self, path: str) -> Iterator[str]:
        yield from out_of_range(f"{path}.stabilizationWindowSeconds", self.window, 0, MAX_WINDOW_SECONDS)
        if self.select_policy not in ("Max", "Min", "Disabled"):
            yield f"{path}.selectPolicy: Input should be 'Max', 'Min' or 'Disabled'"
        if len(self.policies) > MAX_RATES:
            yield f"{path}.policies takes at most {MAX_RATES} entries"
        for index, rate in enumerate(self.policies):
            yield from rate.faults(f"{path}.policies[{index}]")


class Behavior(GoModel):
    scale_up: ScalingRules = ScalingRules()
    scale_down: ScalingRules = ScalingRules()

    @cached_property
    def longest_period(self) -> int:
        rates = self.scale_up.policies + self.scale_down.policies
        return max((rate.period_seconds for rate in rates), default=0)

    @cached_property
    def needs_history(self) -> bool:
        return bool(self.longest_period or self.scale_up.window or self.scale_down.window)


class FleetPolicySpec(GoModel):
    policies: tuple[Policy, ...] = ()
    min_replicas: Integer = 0
    max_replicas: Integer | None = None
    idle_replicas: Integer | None = None
    behavior: Behavior = Behavior()

    def faults(self, path: str) -> Iterator[str]:
        """What stops all of it. A fault in one of `policies` stops only that one."""
        if not 0 < len(self.policies) <= MAX_POLICIES:
            yield f"{path}.policies needs 1 to {MAX_POLICIES} entries"
        yield from out_of_range(f"{path}.minReplicas", self.min_replicas, 0, MAX_INT32)
        yield from out_of_range(f"{path}.maxReplicas", self.max_replicas or 0, 0, MAX_INT32)
        yield from out_of_range(f"{path}.idleReplicas", self.idle_replicas or 0, 0, MAX_INT32)
        yield from self.behavior.scale_up.faults(f"{path}.behavior.scaleUp")
        yield from self.behavior.scale_down.faults(f"{path}.behavior.scaleDown")

"""Agones's FleetAutoscaler: one policy for one Fleet, asked at an interval."""

from pydantic import Field

from scalegate.decisions.specs.agones.fields import Integer
from scalegate.decisions.specs.agones.policies import Policy
from scalegate.decisions.specs.model import GoModel

SYNC_SECONDS = 30


class FixedInterval(GoModel):
    seconds: Integer = 0


class Sync(GoModel):
    fixed_interval: FixedInterval = FixedInterval()


class FleetAutoscalerSpec(GoModel):
    fleet_name: str = ""
    policy: Policy = Field(default_factory=Policy)
    sync: Sync = Sync()

    @property
    def sync_seconds(self) -> int:
        return self.sync.fixed_interval.seconds or SYNC_SECONDS

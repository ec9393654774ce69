"""PingCAP's Autoscaler, which moves a target up and down a ladder of generated tiers."""

from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.specs.model import Model, Unchecked
from scalegate.decisions.specs.tiers import Tiers


class MetricResource(Model):
    name: str = ""
    target: Unchecked[Json | None] = None

    @property
    def average_utilization(self) -> int | None:
        return (self.target or {}).get("averageUtilization")


class Metric(Model):
    resource: MetricResource | None = None


class TargetRef(Model):
    api_version: str = ""
    kind: Unchecked[str] = ""
    name: Unchecked[str] = ""


class Spec(Model):
    mode: Unchecked[str] = ""
    target_ref: TargetRef = TargetRef()
    replicas: Unchecked[dict[str, int] | None] = None
    """Its `min` and `max`."""
    metrics: tuple[Metric, ...] = ()
    tiers: Tiers = Tiers()


def scale_target(obj: Json) -> str | None:
    """What it scales, which is nothing unless its mode is AUTO. It is asked of invalid objects too."""
    reference = dig(obj, "spec", "targetRef")
    if dig(obj, "spec", "mode") != "AUTO" or not dig(reference, "name"):
        return None
    group = str(reference.get("apiVersion")).rpartition("/")[0]
    return f"{reference.get('kind')}.{group}".removesuffix(".") + f"/{reference['name']}"

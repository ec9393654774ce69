"""What kubestitute does for an Instance."""

from collections.abc import Iterator

from scalegate.decisions.kube.objects import Json
from scalegate.decisions.specs.instance import Spec


def explain_instance(obj: Json) -> Iterator[str]:
    group = Spec.model_validate(obj["spec"]).autoscaling_group
    yield f"Keeps one machine running in {group} until it is deleted."

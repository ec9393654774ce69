"""Node groups as cluster-autoscaler reports them, under the names that kubestitute gives their figures."""

from typing import NamedTuple

from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import dig
from scalegate.decisions.text import quoted

FIELDS = {
    "CloudProviderTarget": ("cloudProviderTarget",),
    "Ready": ("nodeCounts", "registered", "ready"),
    "Unready": ("nodeCounts", "registered", "unready", "total"),
    "NotStarted": ("nodeCounts", "registered", "notStarted"),
    "Registered": ("nodeCounts", "registered", "total"),
    "LongUnregistered": ("nodeCounts", "longUnregistered"),
    "MinSize": ("minSize",),
    "MaxSize": ("maxSize",),
}


class NodeGroup(NamedTuple):
    figures: dict[str, int]
    in_backoff: bool


def node_groups(status: object) -> dict[str, NodeGroup]:
    """From the YAML under the ConfigMap's `status` key."""
    if not isinstance(status, dict) or not isinstance(groups := status.get("nodeGroups") or [], list):
        raise InputError("the status is not a map with a list of nodeGroups")
    return {str(dig(group, "name")): _node_group(group) for group in groups}


def _node_group(group: object) -> NodeGroup:
    figures = {field: dig(group, "health", *path) or 0 for field, path in FIELDS.items()}
    for field, figure in figures.items():
        if type(figure) is not int:
            path = ".".join(("health", *FIELDS[field]))
            raise InputError(
                f"{path} of {quoted(dig(group, 'name'))} is {quoted(figure)}, not a whole number"
            )
    return NodeGroup(figures | {"LongNotStarted": 0}, dig(group, "scaleUp", "status") == "Backoff")

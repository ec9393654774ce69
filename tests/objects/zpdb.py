"""ZoneAwarePodDisruptionBudgets, and StatefulSets for them to select."""

from tests.objects.manifests import manifest

PARTITION = "ingester-zone-[a-z]-([0-9]+)"
GROUP = {"rollout-group": "ingester"}


def budget(
    regex=None,
    group=None,
    delay=None,
    labels=GROUP,
    name="ingester",
    namespace=None,
    annotations=None,
    **spec,
):
    """The first three are short for fields of the spec."""
    short = {"podNamePartitionRegex": regex, "podNameRegexGroup": group, "crossZoneEvictionDelay": delay}
    spec |= {field: value for field, value in short.items() if value is not None}
    metadata = {"annotations": annotations or {}} | ({"namespace": namespace} if namespace else {})
    return manifest("zpdb", {"selector": {"matchLabels": labels}} | spec, name, **metadata)


def zones(letters, prefix="ingester"):
    return [
        {
            "apiVersion": "apps/v1",
            "kind": "StatefulSet",
            "metadata": {"name": f"{prefix}-zone-{letter}", "labels": {"rollout-group": prefix}},
            "spec": {
                "replicas": 12,
                "template": {"metadata": {"labels": {"rollout-group": prefix, "zone": letter}}},
            },
        }
        for letter in letters
    ]

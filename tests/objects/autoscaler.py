"""Autoscalers and their tiers."""

from tests.objects.manifests import manifest


def variants(name, *values):
    return {"name": name, "variants": list(values)}


def span(low, high, step, name="cpu"):
    return {"name": name, "range": {"min": low, "max": high, "step": step}}


def tier_set(*dimensions):
    """A dimension is one resource, or a list of coupled ones."""
    return {"dimensions": [{"resources": each if isinstance(each, list) else [each]} for each in dimensions]}


def autoscaler(*sets, template="standard", metrics=("cpu",), mode="AUTO", api_version="apps/v1", **metadata):
    target = {"type": "Utilization", "averageUtilization": 70}
    spec = {
        "mode": mode,
        "targetRef": {"apiVersion": api_version, "kind": "StatefulSet", "name": "tikv"},
        "metrics": [{"type": "Resource", "resource": {"name": name, "target": target}} for name in metrics],
        "tiers": {"template": {"name": template}, "sets": list(sets) or [tier_set(CPU)]},
    }
    return manifest("Autoscaler", spec, **metadata)


def having(*dimensions):
    return autoscaler(tier_set(*dimensions))


def cpu_sets(*ladders):
    return autoscaler(*(tier_set(variants("cpu", *ladder)) for ladder in ladders))


CPU, MEMORY = variants("cpu", 1, 2), variants("memory", "1Gi", "2Gi")

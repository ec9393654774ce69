"""A TopologyDisruptionBudget."""


def topology_budget(name="db", labels=None, namespace=None, **spec):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {
        "apiVersion": "scalegate.io/v1alpha1",
        "kind": "TopologyDisruptionBudget",
        "metadata": metadata,
        "spec": {"selector": {"matchLabels": labels or {"app": "db"}}} | spec,
    }

"""Schedulers and their policies."""

from tests.objects.manifests import manifest


def operand(value):
    return value if isinstance(value, dict) else {"int" if isinstance(value, int) else "field": value}


def operation(left, operator, right):
    return {"leftOperand": operand(left), "operator": operator, "rightOperand": operand(right)}


def up(left="Ready", operator="lowerThan", right="CloudProviderTarget", replicas=1, **more):
    replicas = {"operation": operation(*replicas)} if isinstance(replicas, tuple) else operand(replicas)
    return operation(left, operator, right) | {"replicas": replicas} | more


def scheduler(*ups, down=(), name="sample", **fields):
    """Keywords `target`, `targets`, `fallback` and `fallbacks` stand for the autoscalingGroup fields."""
    spec = {"trigger": "ClusterAutoscaler", "target": "spot", "fallback": "on-demand"}
    spec |= {"scaleUpRules": {"policies": list(ups)}, "scaleDownRules": {"policies": list(down)}} | fields
    long = {key: f"autoscalingGroup{key.title()}" for key in ("target", "targets", "fallback", "fallbacks")}
    return manifest("Scheduler", {long.get(key, key): value for key, value in spec.items()}, name)

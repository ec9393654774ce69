"""Fleets, and the FleetAutoscalers and FleetPolicies that are wired to them."""

from tests.objects import fleets
from tests.objects.manifests import manifest


def fleet(name="arena", namespace="games", policy=None, counters=("players",), lists=()):
    server = {
        "counters": {key: {"capacity": 4} for key in counters},
        "lists": {key: {"capacity": 4} for key in lists},
    }
    annotations = {"scalegate.io/policy": policy} if policy else {}
    return {
        "apiVersion": "agones.dev/v1",
        "kind": "Fleet",
        "metadata": {"name": name, "namespace": namespace, "annotations": annotations},
        "spec": {"template": {"spec": server}},
    }


def policy(*policies, name="arena", namespace="games"):
    return manifest(
        "FleetPolicy", {"policies": list(policies) or [fleets.buffer()]}, name, namespace=namespace
    )


def to_us(path="/fleet/arena", **service):
    return fleets.service(**{"name": "scalegate", "namespace": "scalegate", "path": path} | service)


def caller(path="/fleet/arena", fleet="arena", namespace="games", **service):
    return fleets.autoscaler(to_us(path, **service), fleet, namespace, fleetName=fleet)

"""What a tenant would put in the cluster. No controller runs, so the pods are made by hand."""

from datetime import UTC, datetime, timedelta

GUARDED = {"scalegate.io/guard": "true"}
BUDGETS = "/apis/rollout-operator.grafana.com/v1/namespaces/{}/zoneawarepoddisruptionbudgets"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
LABELS = {"app": "db"}
POD = {"containers": [{"name": "db", "image": "db"}], "terminationGracePeriodSeconds": 0}


def budget(name="db", **spec):
    return {
        "apiVersion": "rollout-operator.grafana.com/v1",
        "kind": "ZoneAwarePodDisruptionBudget",
        "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": LABELS}, "maxUnavailable": 1, **spec},
    }


def database(cluster, labels):
    """A new namespace with the Ready pods db-a-0 and db-b-0, on the nodes NAMESPACE-a and NAMESPACE-b."""
    namespace = cluster.new_namespace(labels)
    statefulsets = f"/apis/apps/v1/namespaces/{namespace}/statefulsets"
    for zone in "ab":
        node, template = f"{namespace}-{zone}", {"metadata": {"labels": LABELS}, "spec": POD}
        cluster.create("/api/v1/nodes", {"metadata": {"name": node}})
        owner = cluster.create(
            statefulsets,
            {
                "metadata": {"name": f"db-{zone}", "labels": LABELS},
                "spec": {"serviceName": "db", "selector": {"matchLabels": LABELS}, "template": template},
            },
        )["metadata"]
        cluster.patch(f"{statefulsets}/db-{zone}/status", {"status": {"replicas": 1}}).raise_for_status()
        owned = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": owner["name"], "uid": owner["uid"]}
        metadata = {
            "name": f"db-{zone}-0",
            "labels": LABELS,
            "ownerReferences": [owned | {"controller": True}],
        }
        pods = f"/api/v1/namespaces/{namespace}/pods"
        cluster.create(pods, {"metadata": metadata, "spec": POD | {"nodeName": node}})
        ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        cluster.patch(f"{pods}/db-{zone}-0/status", {"status": ready}).raise_for_status()
    return namespace


def try_evicting(cluster, namespace, pod="db-a-0"):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    return cluster.api.post(f"/api/v1/namespaces/{namespace}/pods/{pod}/eviction?dryRun=All", json=eviction)


def renew_lease(cluster, node, seconds_ahead=0):
    """What the kubelet of a node with such a clock does."""
    renewed = datetime.now(UTC) + timedelta(seconds=seconds_ahead)
    cluster.api.delete(f"{LEASES}/{node}")
    cluster.create(
        LEASES, {"metadata": {"name": node}, "spec": {"renewTime": f"{renewed:%Y-%m-%dT%H:%M:%S.%fZ}"}}
    )


def fleet_policy():
    buffer = {"type": "Buffer", "buffer": {"bufferSize": 5, "maxReplicas": 100}}
    spec = {"policies": [buffer], "behavior": {"scaleDown": {"stabilizationWindowSeconds": 300}}}
    return {
        "apiVersion": "scalegate.io/v1alpha1",
        "kind": "FleetPolicy",
        "metadata": {"name": "arena"},
        "spec": spec,
    }


def fleet_review(namespace):
    status = {"replicas": 6, "readyReplicas": 2, "reservedReplicas": 0, "allocatedReplicas": 4}
    return {"request": {"uid": "1", "name": "arena", "namespace": namespace, "status": status}}

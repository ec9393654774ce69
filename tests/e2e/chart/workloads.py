"""What a tenant would put in the cluster. No controller runs, so the pods are made by hand."""

import re
import shlex
from datetime import UTC, datetime, timedelta

from tests.rig.tools import ROOT
from tests.rig.zones import Database

GUARDED = {"scalegate.io/guard": "true"}
BUDGETS = "/apis/rollout-operator.grafana.com/v1/namespaces/{}/zoneawarepoddisruptionbudgets"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"


def database(cluster, labels):
    """A new namespace with the Ready pods db-a-0 and db-b-0, on the nodes NAMESPACE-a1 and NAMESPACE-b1."""
    zones = Database(cluster, cluster.new_namespace(labels), a=1, b=1).with_nodes(per_zone=1).with_pods()
    for zone in zones.replicas:
        cluster.patch(f"{zones.zones_path}/db-{zone}/status", {"status": {"replicas": 1}}).raise_for_status()
    return zones.namespace


def drain(cluster, namespace, zone, **options):
    """With no grace period, since there is no kubelet to end the pod."""
    return cluster.kubectl("drain", f"{namespace}-{zone}1", "--grace-period=0", "--timeout=30s", **options)


def try_evicting(cluster, namespace, pod="db-a-0", dry_run=True, version="v1"):
    eviction = {"apiVersion": f"policy/{version}", "kind": "Eviction", "metadata": {"name": pod}}
    path = f"/api/v1/namespaces/{namespace}/pods/{pod}/eviction"
    return cluster.api.post(path, json=eviction, params={"dryRun": "All"} if dry_run else {})


def emergency_step(verb, **names):
    """The arguments of the manual's `kubectl VERB`, with these names in place of its examples."""
    section = (
        (ROOT / "docs" / "operations.md").read_text().partition("## Lift the webhooks in an emergency")[2]
    )
    command = re.search(f"^kubectl ({verb} .*)", section.replace("\\\n", ""), re.MULTILINE)[1]
    return [names.get(word, word) for word in shlex.split(command, comments=True)]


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

"""A database in zones: StatefulSets, their pods and nodes, and a budget."""

from datetime import UTC, datetime
from functools import partial

from tests.objects.zpdb import budget
from tests.rig.processes import wait_for

LABELS = {"app": "db"}
ZONE = "topology.kubernetes.io/zone"
CLAIM = "scalegate.io/EvictionClaim"
db_budget = partial(budget, name="db", labels=LABELS, maxUnavailable=1)


def running(ready=True):
    """A strategic merge patch, like the kubelet's: it leaves other conditions alone."""
    since = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": since}
    return {"status": {"phase": "Running", "conditions": [condition]}}


class Database:
    """`Database(cluster, namespace, a=2, b=2)` has the StatefulSets db-a and db-b. Pod "a-0" is db-a-0."""

    def __init__(self, cluster, namespace, **replicas):
        self.cluster, self.namespace, self.replicas = cluster, namespace, replicas
        self.pods_path = f"/api/v1/namespaces/{namespace}/pods"
        self.zones_path = f"/apis/apps/v1/namespaces/{namespace}/statefulsets"
        self.budgets_path = (
            f"/apis/rollout-operator.grafana.com/v1/namespaces/{namespace}/zoneawarepoddisruptionbudgets"
        )
        self.names = [f"{zone}-{ordinal}" for zone, count in replicas.items() for ordinal in range(count)]
        self._zones = {zone: cluster.create(self.zones_path, self._statefulset(zone)) for zone in replicas}

    def _statefulset(self, zone):
        labels = LABELS | {"zone": zone}
        pod = {"containers": [{"name": "db", "image": "db:1"}], "nodeSelector": {ZONE: self._place(zone)}}
        spec = {
            "replicas": self.replicas[zone],
            "serviceName": "db",
            "podManagementPolicy": "Parallel",
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        }
        return {"metadata": {"name": f"db-{zone}", "labels": labels}, "spec": spec}

    def _place(self, zone):
        return f"{self.namespace}-{zone}"

    def node(self, zone, number=1):
        return f"{self._place(zone)}{number}"

    def with_nodes(self, per_zone=2):
        for zone in self.replicas:
            for number in range(1, per_zone + 1):
                metadata = {"name": self.node(zone, number), "labels": {ZONE: self._place(zone)}}
                self.cluster.create("/api/v1/nodes", {"metadata": metadata})
        return self

    def with_pods(self):
        """Ready pods, for a control plane on which no controller makes them."""
        for name in self.names:
            self.add_pod(name)
        return self

    def with_budget(self, annotations=None, **spec):
        self.cluster.create(self.budgets_path, db_budget(annotations=annotations, **spec))
        return self

    def _owned(self, zone):
        owner = self._zones[zone]["metadata"]
        reference = {"apiVersion": "apps/v1", "kind": "StatefulSet", "controller": True}
        return {"ownerReferences": [reference | {"name": owner["name"], "uid": owner["uid"]}]}

    def restore_zone(self, zone, adopting):
        self._zones[zone] = self.cluster.create(self.zones_path, self._statefulset(zone))
        for name in adopting:
            self.cluster.patch(self.path(name), {"metadata": self._owned(zone)}).raise_for_status()

    def add_pod(self, name):
        zone = name.partition("-")[0]
        template = self._zones[zone]["spec"]["template"]
        metadata = template["metadata"] | {"name": f"db-{name}"} | self._owned(zone)
        spec = template["spec"] | {"nodeName": self.node(zone)}
        self.cluster.create(self.pods_path, {"metadata": metadata, "spec": spec})
        self.set_ready(name, True)

    def replace_pod(self, name):
        """Finishes a terminating pod, and starts the next of its name."""
        self.delete(name, gracePeriodSeconds=0).raise_for_status()
        self.add_pod(name)

    def set_ready(self, name, ready):
        self.cluster.patch(f"{self.path(name)}/status", running(ready), "strategic-merge").raise_for_status()

    def path(self, name):
        return f"{self.pods_path}/db-{name}"

    def pod(self, name):
        return self.cluster.api.get(self.path(name)).raise_for_status().json()

    def pods(self):
        items = self.cluster.api.get(self.pods_path).raise_for_status().json()["items"]
        return {pod["metadata"]["name"].removeprefix("db-"): pod for pod in items}

    def claimed(self):
        return [name for name, pod in self.pods().items() if condition(pod, CLAIM)]

    def terminating(self):
        return [name for name, pod in self.pods().items() if "deletionTimestamp" in pod["metadata"]]

    def evict(self, name, *, version="v1", dry_run=False, **options):
        eviction = {
            "apiVersion": f"policy/{version}",
            "kind": "Eviction",
            "metadata": {"name": f"db-{name}"},
            "deleteOptions": options,
        }
        query = {"dryRun": "All"} if dry_run else {}
        return self.cluster.api.post(f"{self.path(name)}/eviction", json=eviction, params=query)

    def delete(self, name, *, user=None, **options):
        headers = {"Impersonate-User": user, "Impersonate-Group": "system:masters"} if user else {}
        return self.cluster.api.request("DELETE", self.path(name), json=options, headers=headers)

    def seen_by(self, *servers, unavailable=0):
        """Waits until the servers know the budget, and count this many of its pods as unavailable."""

        def counted():
            counts = [s.metric("scalegate_unavailable_pods", namespace=self.namespace) for s in servers]
            return set(counts) == {unavailable}

        wait_for(counted)
        return self


def condition(pod, kind):
    return next((c for c in pod["status"].get("conditions", ()) if c["type"] == kind), None)

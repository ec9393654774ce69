"""Three zones of nodes, and two pinning replicas that guard the namespaces that are made here."""

import uuid
from contextlib import ExitStack

from tests.objects.topology import topology_budget
from tests.rig.drains import ROUTE, RULES
from tests.rig.network import Balancer
from tests.rig.pool import add_node
from tests.rig.processes import wait_for
from tests.rig.server import CONFIGURATIONS, MUTATING_CONFIGURATIONS, Server, registered


class Site(ExitStack):
    def __init__(self, cluster, *flags, kubeconfig=None, replicas=2):
        super().__init__()
        self.cluster, self.name = cluster, f"n{uuid.uuid4().hex[:6]}"
        self._flags = (
            f"--kubeconfig={kubeconfig or cluster.kubeconfig}",
            "--door=eviction",
            "--require-pin",
            *flags,
        )
        self._replicas = replicas

    def __enter__(self):
        try:
            self._open()
        except BaseException:
            self.close()
            raise
        return self

    def _open(self):
        cluster, enter = self.cluster, self.enter_context
        self.servers = [enter(Server(cluster.folder, *self._flags)) for _ in range(self._replicas)]
        url = enter(Balancer(self.servers)).url
        ours, probe = {"namespaceSelector": {"matchLabels": {"site": self.name}}}, self.namespace()
        routes = {ROUTE: CONFIGURATIONS, "/admission/pin-eviction": MUTATING_CONFIGURATIONS}
        hooks = [
            enter(registered(cluster, url + r, RULES[:1], probe, path=routes[r], **ours)) for r in routes
        ]

        def called():
            self.evict(probe, "absent")
            metrics = cluster.api.get("/metrics").text
            return all(f'name="{name}"' in metrics for name in hooks)

        wait_for(called)
        self.callback(cluster.api.delete, "/api/v1/nodes")
        self.callback(cluster.kubectl, "delete", "tdb,sts,deploy", "--all", "-A", "--wait=false")

    def namespace(self):
        return self.cluster.new_namespace({"site": self.name})

    def add_nodes(self, number):
        return [add_node(self.cluster, f"{self.name}-{zone}{number}", zone) for zone in "abc"]

    def add_budget(self, namespace, **spec):
        self.cluster.create(self.budget_path(namespace).removesuffix("/db"), topology_budget(**spec))

    def budget_path(self, namespace):
        return f"/apis/scalegate.io/v1alpha1/namespaces/{namespace}/topologydisruptionbudgets/db"

    def budget(self, namespace):
        return self.cluster.api.get(self.budget_path(namespace)).raise_for_status().json()

    def shows(self, namespace, **fields):
        """Waits for the budget's status to have these fields, and gives it."""
        status = {}

        def has_them():
            status.clear()
            status.update(self.budget(namespace).get("status", {}))
            return all(status.get(name) == value for name, value in fields.items())

        try:
            wait_for(has_them, every=0.2)
        except TimeoutError:
            raise AssertionError(f"{status} lacks {fields}") from None
        return status

    def pods(self, namespace, zone):
        pods = self.cluster.api.get(f"/api/v1/namespaces/{namespace}/pods").json()["items"]
        return [pod["metadata"]["name"] for pod in pods if pod["spec"].get("nodeName", "")[-2:-1] == zone]

    def evict(self, namespace, name, **query):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        return self.cluster.api.post(
            f"/api/v1/namespaces/{namespace}/pods/{name}/eviction", json=eviction, params=query
        )

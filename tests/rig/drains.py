"""Real `kubectl drain`, and a three-zone database that real controllers run behind two replicas."""

import subprocess
from contextlib import ExitStack, contextmanager

from tests.rig.control_plane import ControlPlane
from tests.rig.kubelet import Kubelet
from tests.rig.network import ApiProxy, Balancer
from tests.rig.processes import Process, wait_for
from tests.rig.server import Server, registered
from tests.rig.witness import STORE_JSON, Witness
from tests.rig.zones import Database

ROUTE = "/admission/pod-eviction"
RULES = [
    {"apiGroups": [""], "resources": ["pods/eviction"], "operations": ["CREATE"]},
    {"apiGroups": [""], "resources": ["pods"], "operations": ["DELETE"]},
]


@contextmanager
def guarded(database, url, **fields):
    """Sends the database's evictions and pod deletes to `url`, from the moment it returns."""
    with registered(database.cluster, url + ROUTE, RULES, database.namespace, **fields) as name:
        # The webhook has applied once the API server counts a call to it.
        def called():
            database.evict("absent", dry_run=True)
            return f'name="{name}"' in database.cluster.api.get("/metrics").text

        wait_for(called)
        yield


@contextmanager
def controlled_plane(folder):
    """A control plane that runs StatefulSets, and that a `Witness` can read."""
    with ControlPlane(folder, STORE_JSON) as cluster:
        cluster.install_crds()
        cluster.start_controllers("statefulset")
        yield cluster


class Drain(Process):
    """kubectl gives up on a 500 or a lost API server. `finished` then reruns it, as an operator would."""

    def __init__(self, cluster, node):
        log = cluster.folder / f"drain-{node}.log"
        log.write_text("")
        super().__init__(cluster.kubectl_command("drain", node), log)
        self.node, self.restarts = node, 0

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def finished(self):
        try:
            if self.popen.wait(0) == 0:
                return True
        except subprocess.TimeoutExpired:
            return False
        self.restarts += 1
        self.start()
        return False


class Site(ExitStack):
    """Three zones of two nodes. Each replica reaches the API server through a proxy of its own."""

    def __init__(self, cluster, *flags, namespace=None, pods=2, annotations=None, startup=0.5):
        super().__init__()
        self.cluster, self.drains = cluster, []
        if namespace:
            cluster.create("/api/v1/namespaces", {"metadata": {"name": namespace}})
        namespace = namespace or cluster.new_namespace()
        zones = {zone: [f"db-{zone}-{ordinal}" for ordinal in range(pods)] for zone in "abc"}
        with ExitStack() as parts:
            self.witness = parts.enter_context(Witness(cluster.etcd_url, namespace, zones))
            self.database = Database(cluster, namespace, a=pods, b=pods, c=pods).with_nodes()
            self.database.with_budget(annotations)
            parts.callback(cluster.api.delete, self.database.budgets_path)
            self.kubelet = parts.enter_context(Kubelet(cluster, namespace, startup=startup))
            self.proxies = [parts.enter_context(ApiProxy(cluster)) for _ in range(2)]
            self.replicas = [
                Server(cluster.folder, f"--kubeconfig={proxy.kubeconfig}", "--door=eviction", *flags)
                for proxy in self.proxies
            ]
            for replica in self.replicas:
                parts.push(replica).start()
            for replica in self.replicas:
                replica.wait_ready()
            parts.enter_context(guarded(self.database, parts.enter_context(Balancer(self.replicas)).url))
            self.wait_whole()
            self.push(parts.pop_all())

    def wait_whole(self):
        wait_for(self.witness.all_ready, 120, every=0.2)
        self.database.seen_by(*self.replicas)

    def drain(self, zone, number=1):
        self.drains.append(self.enter_context(Drain(self.cluster, self.database.node(zone, number))))
        return self.drains[-1]

    def drain_every_zone(self, number=1):
        """Drains this node of each zone, all at once, on to the zone's other node."""
        for zone in "abc":
            other = f"/api/v1/nodes/{self.database.node(zone, 3 - number)}"
            self.cluster.patch(other, {"spec": {"unschedulable": False}}).raise_for_status()
        return [self.drain(zone, number) for zone in "abc"]

    def nodes_in_use(self):
        return {pod["spec"].get("nodeName") for pod in self.database.pods().values()}

"""A real control plane that holds three zones of pods, with scalegate as its eviction webhook."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import workload
from benchmarks.client import PATIENCE, Connection
from scalegate.decisions.eviction.claim import CLAIM, CLAIM_COPY
from tests.objects.zpdb import budget
from tests.rig.control_plane import ControlPlane
from tests.rig.processes import wait_for
from tests.rig.server import Server, registered
from tests.rig.tools import ROOT

PODS = f"/api/v1/namespaces/{workload.NAMESPACE}/pods"
EVICTIONS = [{"apiGroups": [""], "operations": ["CREATE"], "resources": ["pods/eviction"]}]
_READ = ("pods", "statefulsets", "poddisruptionbudgets", "zoneawarepoddisruptionbudgets")


class _Server(Server):
    def wait_ready(self):
        self.wait_until(self.ready, PATIENCE)
        return self


def scalegate(folder, kubeconfig):
    """With every default but the wait for new pods, since all of these are new."""
    return _Server(folder, f"--kubeconfig={kubeconfig}", "--settle-seconds=0")


def start_pod(api, name, revision=0, pods=PODS):
    api.call("POST", pods, workload.pod(name, revision))
    api.call("PATCH", f"{pods}/{name}/status", workload.pod_status(ready=name != workload.BLOCKER))


def unclaim(api, name):
    """With its copy, or the claim would still count in the next row."""
    patch = {
        "metadata": {"annotations": {CLAIM_COPY: None}},
        "status": {"conditions": [{"type": CLAIM, "$patch": "delete"}]},
    }
    api.call("PATCH", f"{PODS}/{name}/status", patch)


def remove_pod(api, name):
    api.call("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")


def replace_pod(api, name):
    remove_pod(api, name)
    start_pod(api, name)


class Cluster(ControlPlane):
    def connect(self):
        return Connection(self.port, self.tls, self.token)

    def populate(self, count):
        self.install_crds()
        self.install_crds(ROOT / "tests" / "e2e" / "agones-crds.yaml")
        self.create("/api/v1/namespaces", {"metadata": {"name": workload.NAMESPACE}})
        zones = [workload.statefulset(zone, count // len(workload.ZONES)) for zone in workload.ZONES]
        self.apply(
            *zones,
            budget(maxUnavailable=workload.ALLOWANCE),
            *workload.fleet_policies(),
            workload.FLEET,
            namespace=workload.NAMESPACE,
        )
        self.names = workload.pod_names(count)
        self.for_each(start_pod, self.names)

    def for_each(self, act, names, lanes=4):
        def lane(first):
            with self.connect() as api:
                for name in names[first::lanes]:
                    act(api, name)

        with ThreadPoolExecutor(lanes) as pool:
            list(pool.map(lane, range(lanes)))

    def scalegate(self):
        return scalegate(self.folder, self.kubeconfig)

    @contextmanager
    def guarded_by(self, server):
        def refused():
            path = f"{PODS}/{workload.BLOCKED}/eviction?dryRun=All"
            return self.api.post(path, json=workload.eviction(workload.BLOCKED)).status_code == 429

        with registered(self, f"{server.url}/admission/pod-eviction", EVICTIONS, workload.NAMESPACE):
            wait_for(refused)
            yield

    def calls(self):
        """The API server's own count of requests for the resources that evictions read.

        It leaves out watches, and the list of one name that starts each of their rounds.
        """
        lines = self.api.get("/metrics").text.splitlines()
        counts = "\n".join(line for line in lines if line.startswith("apiserver_request_total"))
        return sum(
            sample.value
            for family in text_string_to_metric_families(counts)
            for sample in family.samples
            if sample.labels["resource"] in _READ
            and sample.labels["verb"] != "WATCH"
            and (sample.labels["verb"], sample.labels["scope"]) != ("LIST", "resource")
        )

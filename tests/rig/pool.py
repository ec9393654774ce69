"""A pool of nodes under the real scheduler and workload controllers. Only the kubelets are stand-ins."""

import heapq
import itertools
import json
import threading
import time
from contextlib import contextmanager

import httpx

from tests.rig.control_plane import ControlPlane
from tests.rig.witness import STORE_JSON
from tests.rig.zones import ZONE, running

HOSTNAME = "kubernetes.io/hostname"
CONTROLLERS = "statefulset", "deployment", "replicaset", "disruption", "garbagecollector"
BRISK = "--kube-api-qps=500", "--kube-api-burst=1000"
"""With the default of 20 calls a second, a test would measure the controllers' rate limit."""
AT_ONCE = 8
"""Real kubelets do not wait for each other's calls."""


@contextmanager
def scheduled_plane(folder, *more_controllers):
    """A control plane with every CRD, that schedules pods and replaces them. A `Witness` can read it."""
    with ControlPlane(folder, STORE_JSON) as cluster:
        cluster.install_crds()
        cluster.start_controllers(*CONTROLLERS, *more_controllers, flags=BRISK)
        cluster.start_component("kube-scheduler", *BRISK)
        yield cluster


def add_node(cluster, name, zone=None, *, labels=None, cpu="16", memory="64Gi", pods=110):
    """A Ready node. No node controller runs, so it stays as it is put."""
    labels = {HOSTNAME: name} | ({ZONE: zone} if zone else {}) | (labels or {})
    room = {"cpu": cpu, "memory": memory, "pods": str(pods)}
    status = {"capacity": room, "allocatable": room, "conditions": running()["status"]["conditions"]}
    cluster.create("/api/v1/nodes", {"metadata": {"name": name, "labels": labels}, "status": status})
    # The API server taints every new node as not ready.
    cluster.patch(f"/api/v1/nodes/{name}", {"spec": {"taints": None}}).raise_for_status()
    return name


def set_node_ready(cluster, name, ready):
    status = {"status": {"conditions": running(ready)["status"]["conditions"]}}
    cluster.patch(f"/api/v1/nodes/{name}/status", status, "strategic-merge").raise_for_status()


class Kubelets:
    """Makes a pod of `namespaces` Ready `startup` seconds after it is bound, and removes it `shutdown`
    seconds after it is deleted. Either may be a function of the pod. No container runs.

    One thread follows a watch and the others act when a pod is due. A call that fails is made again, so they
    outlast a restart of the API server.
    """

    def __init__(self, cluster, *namespaces, startup=0.3, shutdown=0.2):
        self._cluster, self._namespaces = cluster, namespaces
        self.startup, self.shutdown = startup, shutdown
        self.may_start = threading.Event()
        """While it is clear, new pods stay Pending."""
        self.may_start.set()
        self._lost, self._planned, self._due, self._order = set(), set(), [], itertools.count()
        self._changed, self._closing = threading.Condition(), threading.Event()
        acting = [self._act] * AT_ONCE
        self._threads = [threading.Thread(target=run, daemon=True) for run in (self._follow, *acting)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        for thread in self._threads:
            thread.join()

    def set_ready(self, namespace, name, ready):
        """Fails a running pod's readiness probe, or lets it pass again."""
        path = f"/api/v1/namespaces/{namespace}/pods/{name}/status"
        self._cluster.patch(path, running(ready), "strategic-merge").raise_for_status()

    def lose(self, node):
        """The node and its pods turn not ready, and nothing starts or finishes stopping there."""
        self._lost.add(node)
        set_node_ready(self._cluster, node, False)
        taint = {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}
        self._cluster.patch(f"/api/v1/nodes/{node}", {"spec": {"taints": [taint]}}).raise_for_status()
        for pod in self._pods_on(node):
            self.set_ready(pod["metadata"]["namespace"], pod["metadata"]["name"], False)

    def remove(self, node):
        """The Node is deleted, and its pods with it, as the pod garbage collector would do after a while."""
        self._cluster.api.delete(f"/api/v1/nodes/{node}").raise_for_status()
        for pod in self._pods_on(node):
            self._stop(pod)

    def _pods_on(self, node):
        listed = self._cluster.api.get("/api/v1/pods", params={"fieldSelector": f"spec.nodeName={node}"})
        return [p for p in listed.json()["items"] if p["metadata"]["namespace"] in self._namespaces]

    def _follow(self):
        version = ""  # a watch without a version begins with every pod that exists
        while not self._closing.is_set():
            query = {"watch": "1", "resourceVersion": version, "timeoutSeconds": "1"}
            try:
                with self._cluster.api.stream("GET", "/api/v1/pods", params=query) as watch:
                    for line in watch.raise_for_status().iter_lines():
                        event = json.loads(line)
                        if event["type"] == "ERROR":
                            raise httpx.ReadError(event["object"]["message"])
                        version = max(version, event["object"]["metadata"]["resourceVersion"], key=_age)
                        if event["type"] != "DELETED":
                            self._plan(event["object"])
            except httpx.HTTPError:
                version = ""
                self._closing.wait(0.2)

    def _plan(self, pod):
        if pod["metadata"]["namespace"] not in self._namespaces or "nodeName" not in pod["spec"]:
            return
        if "deletionTimestamp" in pod["metadata"]:
            step, delay = self._stop, self.shutdown
        elif pod["status"]["phase"] == "Pending":
            step, delay = self._start, self.startup
        else:
            return
        if (key := (pod["metadata"]["uid"], step)) not in self._planned:
            self._planned.add(key)
            self._after(delay(pod) if callable(delay) else delay, step, pod)

    def _after(self, seconds, step, pod):
        with self._changed:
            heapq.heappush(self._due, (time.monotonic() + seconds, next(self._order), step, pod))
            self._changed.notify()

    def _act(self):
        while not self._closing.is_set():
            with self._changed:
                if (wait := self._due[0][0] - time.monotonic() if self._due else 1) > 0:
                    self._changed.wait(min(wait, 0.2))
                    continue
                *_, step, pod = heapq.heappop(self._due)
            try:
                done = pod["spec"]["nodeName"] not in self._lost and step(pod)
            except httpx.HTTPError:
                done = False
            if not done:
                self._after(0.1, step, pod)

    def _start(self, pod):
        if not self.may_start.is_set():
            return False
        patch = running() | {"metadata": {"uid": pod["metadata"]["uid"]}}
        return _settled(self._cluster.patch(f"{_path(pod)}/status", patch, "strategic-merge"))

    def _stop(self, pod):
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
        return _settled(self._cluster.api.request("DELETE", _path(pod), json=options))


def _age(version):
    return int(version or 0)


def _path(pod):
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def _settled(response):
    """Done, or the pod is gone or replaced."""
    return response.is_success or response.status_code in (404, 409, 422)

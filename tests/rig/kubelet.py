"""A stand-in for the scheduler and the kubelets of one namespace. No container runs."""

import threading
import time
from contextlib import suppress

import httpx

from tests.rig.zones import ZONE, running


class Kubelet:
    """Binds pods, makes them Ready after `startup` seconds, and removes them `shutdown` after a delete.

    A failed call is simply made again on the next pass, so it outlasts a restart of the API server.
    """

    def __init__(self, cluster, namespace, *, startup=0.3, shutdown=0.2):
        self._cluster, self._path = cluster, f"/api/v1/namespaces/{namespace}/pods"
        self._startup, self._shutdown = startup, shutdown
        self.may_start = threading.Event()
        """While it is clear, new pods stay Pending."""
        self.may_start.set()
        self._first_seen = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._thread.join()

    def _run(self):
        while not self._closing.wait(0.1):
            with suppress(httpx.HTTPError):
                for pod in self._list(self._path):
                    self._tend(pod)

    def _list(self, path, **query):
        return self._cluster.api.get(path, params=query).raise_for_status().json()["items"]

    def _tend(self, pod):
        uid, path = pod["metadata"]["uid"], f"{self._path}/{pod['metadata']['name']}"
        if "deletionTimestamp" in pod["metadata"]:
            if self._has_been(uid, "stopping", self._shutdown):
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}}
                self._cluster.api.request("DELETE", path, json=options)
        elif "nodeName" not in pod["spec"]:
            self._bind(pod, path)
        elif (
            pod["status"]["phase"] == "Pending"
            and self._has_been(uid, "starting", self._startup)
            and self.may_start.is_set()
        ):
            self._cluster.patch(f"{path}/status", running() | {"metadata": {"uid": uid}}, "strategic-merge")

    def _bind(self, pod, path):
        nodes = self._list("/api/v1/nodes", labelSelector=f"{ZONE}={pod['spec']['nodeSelector'][ZONE]}")
        if node := next((node for node in nodes if not node["spec"].get("unschedulable")), None):
            metadata = {key: pod["metadata"][key] for key in ("name", "uid")}
            binding = {"metadata": metadata, "target": {"kind": "Node", "name": node["metadata"]["name"]}}
            self._cluster.api.post(f"{path}/binding", json=binding)

    def _has_been(self, uid, state, seconds):
        now = time.monotonic()
        return now - self._first_seen.setdefault((uid, state), now) >= seconds

"""Workloads that the real scheduler spreads over zones, and a witness of their zones and shards."""

import base64
import itertools
import json
import threading
from collections import Counter
from contextlib import suppress

import httpx

from tests.rig.witness import Witness
from tests.rig.witness import _state as state_of
from tests.rig.zones import LABELS, ZONE


def template(**labels):
    labels |= LABELS
    spread = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule"}
    spec = {
        "containers": [{"name": "db", "image": "db:1"}],
        "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": labels}}],
    }
    return {"metadata": {"labels": labels}, "spec": spec}


def workload(kind, replicas, name="db", **labels):
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": labels | LABELS},
        "template": template(**labels),
    }
    spec |= {"podManagementPolicy": "Parallel", "serviceName": name} if kind == "StatefulSet" else {}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def owner_crd(kind, *, scale):
    paths = {"specReplicasPath": ".spec.instances", "statusReplicasPath": ".status.instances"}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        "subresources": {"scale": paths} if scale else {},
    }
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]},
    }


class Operator:
    """Keeps as many pods as its custom resource asks for. Each gets a name that no earlier one had."""

    def __init__(self, cluster, namespace, kind, instances):
        self._cluster, self._pods = cluster, f"/api/v1/namespaces/{namespace}/pods"
        path = f"/apis/example.com/v1/namespaces/{namespace}/{kind.lower()}s"
        owner = {"apiVersion": "example.com/v1", "kind": kind}
        made = cluster.create(path, owner | {"metadata": {"name": "db"}, "spec": {"instances": instances}})
        self._reference = owner | {"name": "db", "uid": made["metadata"]["uid"], "controller": True}
        self._path, self._closing = f"{path}/db", threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._thread.join()

    def _run(self):
        api, serial = self._cluster.api, itertools.count()
        while not self._closing.wait(0.3):
            with suppress(httpx.HTTPError):
                wanted = api.get(self._path).raise_for_status().json()["spec"]["instances"]
                pods = api.get(self._pods).raise_for_status().json()["items"]
                for _ in range(wanted - sum("deletionTimestamp" not in pod["metadata"] for pod in pods)):
                    pod = template()
                    pod["metadata"] |= {"name": f"db-{next(serial)}", "ownerReferences": [self._reference]}
                    api.post(self._pods, json=pod)


class SpreadWitness(Witness):
    """Pods may change their names, so it counts the Ready ones of each zone, or of each `shard` label.

    A node's name ends in its zone and a digit. There are three zones or shards, of three pods each.
    """

    def __init__(self, etcd_url, namespace, *, sharded=False):
        super().__init__(etcd_url, namespace, {})
        self._sharded, self._places = sharded, {}
        self.down = self.most_down = 0

    def _judge(self, event):
        name = base64.b64decode(event["kv"]["key"]).decode()
        if event.get("type") == "DELETE":
            del self.states[name]
        else:
            pod = json.loads(base64.b64decode(event["kv"]["value"]))
            self.disruptions += self.states.get(name) == "ready" and state_of(pod) != "ready"
            self.states[name] = state_of(pod)
            place = pod["metadata"]["labels"].get("shard") or pod["spec"].get("nodeName", "")[-2:-1]
            self._places[name] = place
        ready = Counter(self._places[each] for each, state in self.states.items() if state == "ready")
        down = {place: 3 - ready[place] for place in "abc" if ready[place] < 3}
        if self.moments or not down:
            self.moments, self.down = self.moments + 1, sum(down.values())
            self.most_down = max(self.most_down, self.down)
            if max(down.values(), default=0) > 1 if self._sharded else len(down) > 1:
                self.breaches.append(down)
        self._revision = int(event["kv"]["mod_revision"])

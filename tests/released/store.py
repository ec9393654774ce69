"""`python -m tests.released.store TREE VERSION` saves what the server in TREE writes to a cluster."""

import json
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from tests.objects.fleets import buffer, fleet_policy
from tests.released.release import Release
from tests.rig.control_plane import ControlPlane
from tests.rig.processes import Process, free_port, wait_for
from tests.rig.server import SCALEGATE, Server
from tests.rig.zones import Database

NAMESPACE = "stored"
HISTORIES = {
    "peaks": ({"scaleDown": {"stabilizationWindowSeconds": 3600}}, [(10, 50), (55, 20)]),
    "troughs": ({"scaleUp": {"stabilizationWindowSeconds": 3600}}, [(25, 20), (25, 40)]),
    "changes": ({"scaleUp": {"policies": [{"type": "Pods", "value": 4, "periodSeconds": 1800}]}}, [(10, 50)]),
}
"""Each FleetPolicy's behavior, and the replicas and allocated servers of each sync."""


def claim_and_histories(cluster, env):
    database = Database(cluster, NAMESPACE, a=1, b=1).with_pods().with_budget()
    for name, (behavior, _) in HISTORIES.items():
        cluster.apply(
            fleet_policy(buffer(maxReplicas=500), behavior=behavior) | {"metadata": {"name": name}},
            namespace=NAMESPACE,
        )
    with Server(
        cluster.folder, f"--kubeconfig={cluster.kubeconfig}", "--settle-seconds=0", env=env
    ) as server:
        database.seen_by(server)
        for name, (_, syncs) in HISTORIES.items():
            for replicas, allocated in syncs:
                status = {
                    "replicas": replicas,
                    "readyReplicas": 0,
                    "reservedReplicas": 0,
                    "allocatedReplicas": allocated,
                }
                request = {"uid": "1", "name": name, "namespace": NAMESPACE, "status": status}
                server.http.post("/scale", json={"request": request}).raise_for_status()
        request = {
            "uid": "1",
            "operation": "CREATE",
            "subResource": "eviction",
            "name": "db-a-0",
            "namespace": NAMESPACE,
        }
        review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
        server.http.post("/admission/pod-eviction", json=review)
        assert database.claimed() == ["a-0"]
    listed = cluster.kubectl("get", "-n", NAMESPACE, "-o", "json", "zpdb,statefulsets,pods,fleetpolicies")
    return {"at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "objects": json.loads(listed.stdout)["items"]}


def keyring(cluster, env):
    flags = [f"--kubeconfig={cluster.kubeconfig}", f"--port={free_port()}", f"--metrics-port={free_port()}"]
    flags += [f"--tls-secret={NAMESPACE}/keyring", "--tls-host=scalegate.gate.svc"]
    server = Process([*SCALEGATE, "serve", *flags], cluster.folder / "keyring.log", env=env).start()
    try:
        path = f"/api/v1/namespaces/{NAMESPACE}/secrets/keyring"
        return wait_for(lambda: cluster.api.get(path).json().get("data"))
    finally:
        server.kill()


def store(tree, release):
    env = os.environ | {"PYTHONPATH": str(tree / "app")}
    with tempfile.TemporaryDirectory() as folder, ControlPlane(Path(folder)) as cluster:
        cluster.install_crds(tree / "crds")
        cluster.create("/api/v1/namespaces", {"metadata": {"name": NAMESPACE}})
        cluster.create(f"/api/v1/namespaces/{NAMESPACE}/secrets", {"metadata": {"name": "keyring"}})
        for name, write in (("stored.json", claim_and_histories), ("keyring.json", keyring)):
            (release.folder / name).write_text(json.dumps(write(cluster, env), indent=2) + "\n")


if __name__ == "__main__":
    store(Path(sys.argv[1]).resolve(), Release(sys.argv[2]))

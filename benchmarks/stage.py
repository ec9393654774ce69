"""What the rows share. Each part starts when it is first asked for, and all end together."""

import socket
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import orjson

from benchmarks import workload
from benchmarks.client import Connection
from benchmarks.cluster import PODS, Cluster, scalegate
from scalegate.cluster.resources import BUDGETS, STATEFULSETS
from tests.rig.processes import Process, free_port
from tests.rig.tools import ROOT


def connect(server):
    return Connection(server.port, server.tls)


class Stage(ExitStack):
    def __init__(self, churn_minutes):
        super().__init__()
        self.churn_seconds = churn_minutes * 60
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._clusters = {}

    def cluster(self, pods):
        """A row leaves it as it found it."""
        if pods not in self._clusters:
            self._clusters[pods] = self.enter_context(Cluster(self._folder / str(pods)))
            self._clusters[pods].populate(pods)
        return self._clusters[pods]

    @contextmanager
    def own_cluster(self, pods):
        """For a row that changes it beyond repair."""
        with Cluster(Path(tempfile.mkdtemp(dir=self._folder), "own")) as cluster:
            cluster.populate(pods)
            yield cluster

    @contextmanager
    def _listening(self, module, *arguments):
        cluster, port = self.cluster(300), free_port()

        def listens():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        command = [sys.executable, "-m", module, port, cluster.certs, *arguments]
        process = Process(command, self._folder / f"{port}.log", cwd=ROOT).start()
        try:
            process.wait_until(listens)
            with Connection(port, cluster.tls) as connection:
                yield port, connection
        finally:
            process.kill()

    @contextmanager
    def bare(self):
        """A connection to the baseline's server."""
        with self._listening("benchmarks.bare") as (_, connection):
            yield connection

    @contextmanager
    def replayed(self, pods, namespaces=1, groups=1):
        """scalegate on a replay of the small cluster, stretched to `pods`, and a connection to the replay."""
        cluster, recording = self.cluster(300), self._folder / "recording.json"
        paths = {
            "ready": f"{PODS}/{workload.BLOCKED}",
            "unready": f"{PODS}/{workload.BLOCKER}",
            "statefulsets": STATEFULSETS.path(workload.NAMESPACE),
            "zoneawarepoddisruptionbudgets": BUDGETS.path(),
            "fleetpolicies": "/apis/scalegate.io/v1alpha1/fleetpolicies",
        }
        recording.write_bytes(
            orjson.dumps({key: cluster.api.get(path).json() for key, path in paths.items()})
        )
        with self._listening("benchmarks.replay", recording, pods, namespaces, groups) as (port, replay):
            kubeconfig = cluster.write_kubeconfig(f"replay-{port}", "unused", f"https://127.0.0.1:{port}")
            with scalegate(cluster.folder, kubeconfig) as server:
                yield server, replay

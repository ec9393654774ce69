from contextlib import ExitStack

import pytest

from tests.rig.drains import controlled_plane, guarded
from tests.rig.network import Balancer
from tests.rig.server import Server
from tests.rig.zones import Database

GUARDED = {"test.scalegate.io/evictions": "true"}


@pytest.fixture(scope="package")
def replicas(cluster):
    """Two servers behind one webhook, for the namespaces that `database` makes."""
    flags = f"--kubeconfig={cluster.kubeconfig}", "--door=eviction", "--settle-seconds=0"
    with (
        Server(cluster.folder, *flags) as one,
        Server(cluster.folder, *flags) as two,
        Balancer([one, two]) as balancer,
        guarded(
            Database(cluster, cluster.new_namespace(GUARDED)),
            balancer.url,
            namespaceSelector={"matchLabels": GUARDED},
        ),
    ):
        yield one, two


@pytest.fixture
def zones(cluster):
    """Makes Ready pods in a new namespace. No controller or kubelet touches them."""
    with ExitStack() as budgets:

        def make(labels=GUARDED, **pods):
            database = Database(cluster, cluster.new_namespace(labels), **pods).with_pods()
            budgets.callback(cluster.api.delete, database.budgets_path)
            return database

        yield make


@pytest.fixture(scope="package")
def controlled(tmp_path_factory):
    """A second control plane, which runs StatefulSets and which tests may restart."""
    with controlled_plane(tmp_path_factory.mktemp("controlled")) as cluster:
        yield cluster

from contextlib import ExitStack

import pytest

from tests.rig.control_plane import ControlPlane
from tests.rig.server import Server


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """One control plane with every CRD. A test that needs it otherwise starts its own."""
    with ControlPlane(tmp_path_factory.mktemp("cluster")) as plane:
        plane.install_crds()
        yield plane


@pytest.fixture
def namespace(cluster):
    return cluster.new_namespace()


@pytest.fixture
def serve(cluster):
    """Starts servers on the shared control plane, for the length of the test."""
    with ExitStack() as servers:
        yield lambda *flags: servers.enter_context(
            Server(cluster.folder, f"--kubeconfig={cluster.kubeconfig}", *flags)
        )

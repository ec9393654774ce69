import pytest

from tests.rig.pool import scheduled_plane
from tests.rig.spread import owner_crd


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    """The real scheduler and controllers. A Herd has a /scale, and a Flock has none."""
    with scheduled_plane(tmp_path_factory.mktemp("topology")) as cluster:
        cluster.apply(owner_crd("Herd", scale=True), owner_crd("Flock", scale=False))
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
        yield cluster

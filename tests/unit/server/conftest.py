import resource

import pytest

from tests.rig.processes import free_port
from tests.unit.server.calls import ROUTES, snapshot_server, sound

MEMORY_CAP = 512 << 20
"""For the server and for its worker. It counts memory that is only reserved, such as orjson's buffer."""


@pytest.fixture(scope="package")
def capped_server(tmp_path_factory):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    folder, port = tmp_path_factory.mktemp("server"), free_port()
    with snapshot_server(folder, f"--fleet-port={port}", preexec_fn=cap) as server:
        server.fleet_url = f"http://127.0.0.1:{port}"
        yield server


@pytest.fixture
def server(capped_server):
    """After each test it must still answer on every route, and have logged no error."""
    yield capped_server
    for route in ROUTES:
        assert capped_server.http.post(route, json=sound(route)).status_code == 200
    assert '"level":"error"' not in capped_server.output

"""The example snapshot, a sound request for each route, and raw sockets to a real server."""

import http.client
import json
import socket

from tests.rig.server import Server
from tests.rig.tools import ROOT

SNAPSHOT = ROOT / "examples/snapshot.yaml"
EVICT, VALIDATE, SCALE = "/admission/pod-eviction", "/admission/validate", "/scale"
_EXAMPLES = {
    EVICT: "eviction",
    VALIDATE: "validation",
    "/admission/zpdb-validation": "validation",
    SCALE: "fleet",
    "/fleet/arena": "fleet",
}
ROUTES = list(_EXAMPLES)


def sound(route, **request):
    review = json.loads((ROOT / f"examples/requests/{_EXAMPLES[route]}.json").read_text())
    return review | {"request": review["request"] | request}


def with_extra(route, text):
    """A sound body with one more field, which nothing reads."""
    return json.dumps(sound(route)).encode()[:-1] + b',"extra":' + text + b"}"


def padded(route, size):
    return with_extra(route, b'"%b"' % (b"x" * (size - len(with_extra(route, b'""')))))


def snapshot_server(folder, *flags, **options):
    return Server(folder, f"--snapshot={SNAPSHOT}", *flags, **options)


def dial(server):
    plain = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    return server.tls.wrap_socket(plain, server_hostname="127.0.0.1")


def head(route, length):
    return f"POST {route} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n".encode()


def reply_on(connection):
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read().decode()

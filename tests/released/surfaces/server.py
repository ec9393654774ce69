"""A real server on a snapshot. The cases run in order, and the first gives the server's variables."""

import json
import os
from collections import defaultdict
from contextlib import ExitStack, contextmanager

from prometheus_client.parser import text_string_to_metric_families

from tests.released.results import without_prose
from tests.rig.processes import free_port, wait_for
from tests.rig.server import Server


@contextmanager
def using(release, tree, scratch):
    with ExitStack() as running:
        server, fleet_port = None, free_port()

        def observe(case):
            nonlocal server
            if "variables" in case:
                flags = f"--snapshot={release.write_snapshot(scratch)}", f"--fleet-port={fleet_port}"
                env = os.environ | case["variables"] | {"PYTHONPATH": str(tree / "app")}
                server = running.enter_context(Server(scratch, *flags, env=env))
                return without_prose(json.loads(server.output.splitlines()[0]))
            plain = {"metrics": server.metrics_port, "fleet": fleet_port}.get(case.get("port"))
            return _call(server, f"http://127.0.0.1:{plain}" if plain else server.url, case)

        yield observe


def _call(server, url, case):
    if "get" in case:
        response = server.http.get(url + case["get"])
        return {"status": response.status_code} | (
            _metrics(response.text) if case["get"] == "/metrics" else {}
        )
    logged = len(server.decisions())
    response = server.http.post(url + case["post"], json=case["body"])
    try:
        [line] = wait_for(lambda: server.decisions()[logged:], 10)
    except TimeoutError:
        line = None
    return {"status": response.status_code} | without_prose({"reply": response.json(), "log": line})


def _metrics(text):
    """Each series with its labels. A value that is a time or a size is left out."""
    families = defaultdict(list)
    for family in text_string_to_metric_families(text):
        for sample in family.samples:
            measured = "seconds" in sample.name or sample.name.startswith("process_")
            series = sample.labels | ({} if measured else {"=": sample.value})
            families[f"{family.type} {sample.name}"].append(series)
    return dict(families)

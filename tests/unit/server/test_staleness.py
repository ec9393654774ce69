"""scalegate_watch_staleness_seconds covers the watches of whichever doors are open."""

import json
from types import SimpleNamespace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from scalegate.cluster.resources import FLEETS, GAME_SERVERS
from scalegate.manifests.documents import read
from scalegate.server.telemetry import Telemetry
from tests.rig.server import Server
from tests.rig.tools import ROOT

GAUGE = "scalegate_watch_staleness_seconds"
EVICTION = {
    "zoneawarepoddisruptionbudgets",
    "topologydisruptionbudgets",
    "poddisruptionbudgets",
    "pods",
    "statefulsets",
}
FLEET = {"fleetpolicies", "fleets", "gameservers"}
COUNTER = {"type": "Counter", "counter": {"key": "players", "bufferSize": 5, "maxCapacity": 50}}


@pytest.mark.parametrize(
    ("doors", "resources"), [(["fleet"], FLEET), (["eviction", "fleet"], EVICTION | FLEET)]
)
def test_each_open_door_reports_its_watches(tmp_path, doors, resources):
    objects = [document.obj for document in read(ROOT / "examples" / "snapshot.yaml")]
    next(obj for obj in objects if obj["kind"] == "FleetPolicy")["spec"]["policies"].append(COUNTER)
    snapshot = tmp_path / "snapshot.json"
    snapshot.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    with Server(tmp_path, f"--snapshot={snapshot}", *(f"--door={door}" for door in doors)) as server:
        families = text_string_to_metric_families(server.plain("/metrics").text)
    [gauge] = (family for family in families if family.name == GAUGE)
    assert sorted(sample.labels["resource"] for sample in gauge.samples) == sorted(resources)


def test_a_resource_is_as_stale_as_its_stalest_watch():
    def watch(resource, staleness):
        return SimpleNamespace(
            resource=resource, staleness=staleness, namespace="a", tried=True, fresh=staleness < 45
        )

    def seconds(resource):
        return telemetry.registry.get_sample_value(GAUGE, {"resource": resource})

    telemetry, namespaces = Telemetry(), [watch(GAME_SERVERS, 3), watch(GAME_SERVERS, 70)]
    telemetry.staleness.include(lambda: namespaces)
    telemetry.staleness.include(lambda: [watch(GAME_SERVERS, 5), watch(FLEETS, 1)])
    assert (seconds("gameservers"), seconds("fleets")) == (70, 1)
    unusable = list(telemetry.staleness.collect())[1].samples
    assert [sample.labels for sample in unusable] == [{"namespace": "a", "resource": "gameservers"}]
    namespaces.pop()
    assert seconds("gameservers") == 5

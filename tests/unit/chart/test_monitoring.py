"""The alerts under promtool, and the dashboard on a real Prometheus that scrapes a real server."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from tests.objects.fleets import buffer, fleet_policy, webhook
from tests.objects.zpdb import budget
from tests.rig.processes import Process, free_port, wait_for
from tests.rig.server import Server
from tests.rig.tools import ROOT, tool
from tests.unit.chart.rendering import render
from tests.unit.server.calls import EVICT, SNAPSHOT, VALIDATE, sound

CHART = ("monitoring.alerts=true", "monitoring.dashboard=true", "monitoring.serviceMonitor=true")
CASES = Path(__file__).with_name("alerts_test.yaml")


def alerts():
    return [
        rule for group in render(*CHART).one("PrometheusRule")["spec"]["groups"] for rule in group["rules"]
    ]


def dashboard():
    return json.loads(render(*CHART).one("ConfigMap")["data"]["scalegate.json"])


def test_each_alert_fires_when_it_should_and_only_then(tmp_path):
    (tmp_path / "alerts.yaml").write_text(json.dumps(render(*CHART).one("PrometheusRule")["spec"]))
    command = [tool("promtool"), "test", "rules", shutil.copy(CASES, tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert set(re.findall(r"Scalegate\w+", CASES.read_text())) == {alert["alert"] for alert in alerts()}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The example cluster, with an invalid budget and a FleetPolicy that partly fails."""
    folder, cluster = tmp_path_factory.mktemp("server"), yaml.safe_load(SNAPSHOT.read_text())
    failing = fleet_policy(buffer(), webhook("http://127.0.0.1/not-allowed"))
    failing["metadata"] = {"namespace": "games", "name": "failing"}
    cluster["items"] += [budget(regex="(", namespace="loki"), failing]
    (folder / "snapshot.json").write_text(json.dumps(cluster))
    with Server(folder, f"--snapshot={folder / 'snapshot.json'}") as server:
        yield server


@pytest.fixture(scope="module")
def prometheus(server, tmp_path_factory):
    """Asks a Prometheus that has seen the server answer at every door between two scrapes."""
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    job = {"job_name": "scalegate", "static_configs": [{"targets": [f"127.0.0.1:{server.metrics_port}"]}]}
    (folder / "config").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}))
    flags = {"config.file": folder / "config", "storage.tsdb.path": folder, "web.listen-address": address}
    process = Process(
        [tool("prometheus"), *(f"--{name}={value}" for name, value in flags.items())], folder / "log"
    )

    def ask(query):
        answer = httpx.get(f"http://{address}/api/v1/query", params={"query": query}, trust_env=False)
        return answer.raise_for_status().json()["data"]["result"]

    def has_seen_traffic():
        for route, example in ((EVICT, EVICT), (VALIDATE, VALIDATE), ("/fleet/failing", "/scale")):
            server.http.post(route, json=sound(example)).raise_for_status()
        with suppress(httpx.HTTPError):
            return ask('rate(scalegate_decisions_total{door="fleet"}[1m]) > 0')

    try:
        process.start()
        wait_for(has_seen_traffic, every=0.3)
        yield ask
    finally:
        process.kill()


def test_every_panel_has_a_number_to_show(prometheus):
    def shown(target):
        series = prometheus(target["expr"].replace("$job", "scalegate").replace("$__rate_interval", "1m"))
        legend = set(re.findall(r"\{\{(\w+)\}\}", target["legendFormat"]))
        return any(each["value"][1] != "NaN" and legend <= each["metric"].keys() for each in series)

    targets = [target for panel in dashboard()["panels"] for target in panel["targets"]]
    assert len(targets) > 15
    assert [target["expr"] for target in targets if not shown(target)] == []


def test_the_dashboard_finds_its_job(prometheus):
    query = dashboard()["templating"]["list"][1]["query"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", query).groups()
    assert [each["metric"][label] for each in prometheus(metric)] == ["scalegate"]


def test_every_metric_that_an_alert_names_is_scraped(server, prometheus):
    named = {name for alert in alerts() for name in re.findall(r"\w+(?=\{)", alert["expr"])}
    assert len(named) > 10
    empty_until_a_fault = {name for name in named if not prometheus(f'{name}{{job="scalegate"}}')}
    exposed = httpx.get(f"http://127.0.0.1:{server.metrics_port}/metrics", trust_env=False).text
    assert empty_until_a_fault <= set(re.findall(r"^# TYPE (\w+)", exposed, re.MULTILINE))
    assert [each["value"][1] for each in prometheus("scalegate_ready")] == ["1"]


def test_every_alert_is_in_the_manual():
    manual = (ROOT / "docs" / "operations.md").read_text()
    assert set(re.findall(r"`(Scalegate\w+)`", manual)) == {alert["alert"] for alert in alerts()}


def test_the_service_monitor_scrapes_the_metrics_port_of_the_service():
    monitor, service = render(*CHART).one("ServiceMonitor")["spec"], render(*CHART).one("Service")
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    ports = {port["name"]: port["port"] for port in service["spec"]["ports"]}
    assert f"--metrics-port={ports[monitor['endpoints'][0]['port']]}" in render(*CHART).arguments

import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.server import Server
from tests.rig.tools import ROOT
from tests.unit.chart.rendering import render

CHART = ("monitoring.alerts=true", "monitoring.dashboard=true", "monitoring.serviceMonitor=true")
SUFFIXES = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"], "gauge": [""]}


def alerts():
    return [
        rule for group in render(*CHART).one("PrometheusRule")["spec"]["groups"] for rule in group["rules"]
    ]


def queries():
    dashboard = json.loads(render(*CHART).one("ConfigMap")["data"]["scalegate.json"])
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    return [each["expr"] for each in alerts() + targets] + [
        each["query"] for each in dashboard["templating"]["list"]
    ]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("server"), f"--snapshot={ROOT / 'examples' / 'snapshot.yaml'}"
    ) as server:
        families = text_string_to_metric_families(server.plain("/metrics").text)
        return {family.name + suffix for family in families for suffix in SUFFIXES[family.type]}


def test_every_metric_that_an_alert_or_a_panel_names_exists(exported):
    named = {name for query in queries() for name in re.findall(r"\w+(?=\{)|\bscalegate_\w+", query)}
    assert len(named) > 10
    assert named - exported == {"up"}, "Prometheus itself adds up"


def test_every_alert_is_in_the_manual():
    manual = (ROOT / "docs" / "operations.md").read_text()
    assert set(re.findall(r"`(Scalegate\w+)`", manual)) == {alert["alert"] for alert in alerts()}


def test_the_service_monitor_scrapes_the_metrics_port_of_the_service():
    monitor, service = render(*CHART).one("ServiceMonitor")["spec"], render(*CHART).one("Service")
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    ports = {port["name"]: port["port"] for port in service["spec"]["ports"]}
    assert f"--metrics-port={ports[monitor['endpoints'][0]['port']]}" in render(*CHART).arguments

"""Gauges about budgets, worked out when Prometheus asks."""

import time
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from scalegate.cluster.evictions.budgets import Budgets
from scalegate.decisions.eviction.status import live_claims


class BudgetMetrics(Collector):
    def __init__(self, budgets: Budgets) -> None:
        self._budgets = budgets

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"scalegate_{name}", meaning, labels=labels)

        allowed = gauge("disruptions_allowed", "Pods that may go now.", "namespace", "budget", "zone")
        unavailable = gauge(
            "unavailable_pods", "Pods that count as unavailable.", "namespace", "budget", "zone"
        )
        invalid = gauge("budget_invalid", "1 if the budget refuses all as written.", "namespace", "budget")
        for status in self._budgets.statuses():
            invalid.add_metric([status.namespace, status.name], status.fault is not None)
            for zone in status.zones:
                allowed.add_metric([status.namespace, status.name, zone.name], zone.allowed)
                unavailable.add_metric([status.namespace, status.name, zone.name], zone.unavailable)

        claims = gauge("claims", "Pods with a live claim.", "namespace")
        for namespace, guard in self._budgets.guards.items():
            claims.add_metric([namespace], live_claims(guard.ledger, time.time()))
        yield from (allowed, unavailable, invalid, claims)

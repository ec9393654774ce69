"""How old the copy of each watched resource may be, and which copies cannot be used."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from scalegate.cluster.mirror import Mirror

Mirrors = Callable[[], Iterable[Mirror[Any]]]


class WatchStaleness(Collector):
    def __init__(self) -> None:
        self._sources: list[Mirrors] = []

    def include(self, mirrors: Mirrors) -> None:
        """`mirrors` is called at each scrape, because the watches of a namespace come and go."""
        self._sources.append(mirrors)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        longest: dict[str, float] = {}
        unusable: dict[tuple[str, str], None] = {}
        for mirrors in self._sources:
            for mirror in mirrors():
                resource = mirror.resource.plural
                longest[resource] = max(mirror.staleness, longest.get(resource, 0))
                if mirror.tried and not mirror.fresh:
                    unusable[mirror.namespace or "", resource] = None
        gauge = GaugeMetricFamily(
            "scalegate_watch_staleness_seconds", "The age of the oldest confirmed copy.", labels=["resource"]
        )
        for resource, seconds in longest.items():
            gauge.add_metric([resource], seconds)
        yield gauge
        gauge = GaugeMetricFamily(
            "scalegate_watch_unusable",
            "1 for a copy that is stale or unreadable.",
            labels=["namespace", "resource"],
        )
        for labels in unusable:
            gauge.add_metric(labels, 1)
        yield gauge

"""How long each watched resource has gone without a word from the API server."""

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
        for mirrors in self._sources:
            for mirror in mirrors():
                resource = mirror.resource.plural
                longest[resource] = max(mirror.staleness, longest.get(resource, 0))
        gauge = GaugeMetricFamily(
            "scalegate_watch_staleness_seconds", "The longest silence of a watch.", labels=["resource"]
        )
        for resource, seconds in longest.items():
            gauge.add_metric([resource], seconds)
        yield gauge

"""The other objects that rules across objects look at. Not knowing them only ever costs a warning."""

import asyncio
import logging
from collections.abc import Iterable
from functools import partial
from typing import Protocol

from scalegate.cluster.mirror import Key, Mirror
from scalegate.cluster.resources import Resource
from scalegate.cluster.source import ClusterError, Source
from scalegate.decisions.admission.rules import Kind
from scalegate.decisions.eviction.ledger import Ledger

LEDGER_SECONDS = 1
"""The longest that an apply waits for a warning."""

log = logging.getLogger(__name__)


class Ledgers(Protocol):
    async def ledger(self, namespace: str) -> Ledger: ...


class Coverage(Protocol):
    def covers(self, namespace: str) -> bool | None: ...


def resource_of(kind: Kind) -> Resource:
    return Resource(kind.group, kind.version, kind.plural, kind.name)


class Neighbours:
    def __init__(self, source: Source, kinds: Iterable[Kind], budgets: Ledgers | None) -> None:
        self._budgets = budgets
        self._by_target: dict[tuple[str, str, str], dict[str, None]] = {}
        self._mirrors = [
            Mirror(source, resource_of(kind), kind.target, on_change=partial(self._retarget, kind))
            for kind in kinds
            if kind.rules.scale_target
        ]

    def ready(self) -> bool:
        return all(mirror.synced or mirror.error for mirror in self._mirrors)

    async def run(self) -> None:
        await asyncio.gather(*(mirror.run() for mirror in self._mirrors))

    def autoscalers_of(self, kind: Kind, namespace: str, target: str) -> Iterable[str]:
        """The names of the objects of this kind that scale this target."""
        return self._by_target.get((kind.name, namespace, target), ())

    async def ledger(self, namespace: str, seconds: float) -> Ledger | None:
        """From memory, except for a namespace's first budget, before which nothing there is watched."""
        if self._budgets is None or not namespace:
            return None
        try:
            async with asyncio.timeout(min(seconds, LEDGER_SECONDS)):
                return await self._budgets.ledger(namespace)
        except (ClusterError, TimeoutError) as error:
            log.warning(
                "cannot compare a budget with the pods in %s: %s", namespace, str(error) or "timed out"
            )
            return None

    def _retarget(self, kind: Kind, key: Key, old: str | None, new: str | None) -> None:
        namespace, name = key
        if old:
            del self._by_target[kind.name, namespace, old][name]
            if not self._by_target[kind.name, namespace, old]:
                del self._by_target[kind.name, namespace, old]
        if new:
            self._by_target.setdefault((kind.name, namespace, new), {})[name] = None

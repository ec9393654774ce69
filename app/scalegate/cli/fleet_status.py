"""The FleetPolicies in `scalegate status`."""

import asyncio
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from scalegate.cluster.mirror import Mirror
from scalegate.cluster.resources import FLEET_POLICIES, FLEETS
from scalegate.cluster.source import ClusterError, Source
from scalegate.decisions.fleet.overview import PolicyOverview, Sizes, overview
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.tables import columns

HEADER = (
    "NAMESPACE",
    "FLEETPOLICY",
    "FLEET",
    "ALLOCATED",
    "READY",
    "REPLICAS",
    "ANSWER",
    "WINNER",
    "LIMITED BY",
)


class FleetStatus:
    """Someone who may read only budgets still gets those, and is told what is missing."""

    def __init__(self, source: Source, namespace: str | None) -> None:
        self._policies = Mirror(source, FLEET_POLICIES, lambda obj: obj, namespace=namespace)
        self._fleets = Mirror(source, FLEETS, Sizes.of, namespace=namespace)
        self.unread: list[str] = []

    def mirrors(self) -> list[Mirror[Any]]:
        return [mirror for mirror in (self._policies, self._fleets) if mirror.synced]

    async def load(self, watch: bool) -> None:
        if await self._load(self._policies, "FleetPolicies") and (self._policies.items or watch):
            await self._load(self._fleets, "The sizes of Fleets")

    async def _load(self, mirror: Mirror[Any], what: str) -> bool:
        try:
            await mirror.load()
        except ClusterError as error:
            self.unread.append(f"{what} are not shown: {error}")
        return mirror.synced

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for mirror in self.mirrors():
                tasks.create_task(mirror.run())
            await asyncio.Event().wait()

    def policies(self) -> list[PolicyOverview]:
        stored, now = self._policies.items, time.time()
        return [overview(stored[key], self._fleets.items, now) for key in sorted(stored)]


def as_json(policy: PolicyOverview) -> Json:
    fleets = [
        asdict(each) | {"headroom": [held._asdict() for held in each.headroom]} for each in policy.fleets
    ]
    return asdict(policy) | {"fleets": fleets}


def lines(policies: Sequence[PolicyOverview]) -> Iterator[str]:
    rows: list[Sequence[object]] = [HEADER]
    for policy in policies:
        cells: list[Sequence[object]] = [
            (f.name, f.allocated, f.ready, f.replicas, f.answer, f.winner, f.limited_by)
            if f.answered
            else (f.name, f.allocated, f.ready, f.replicas, "none", None, None)
            for f in policy.fleets
        ]
        for row in cells or [(None,) * 7]:
            filled = ["-" if cell in (None, "") else cell for cell in row]
            rows.append((policy.namespace, policy.name, *filled))
    yield from columns(rows, gap=3, longest=sys.maxsize)
    for policy in policies:
        notes = (*policy.troubles(), *(line for fleet in policy.fleets for line in fleet.remarks()))
        yield from (f"{policy.namespace}/{policy.name}: {note}" for note in notes)

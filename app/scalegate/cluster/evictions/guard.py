"""The watches of one namespace that has a budget, and the claims made there."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from scalegate.cluster.evictions.claims import Claims
from scalegate.cluster.mirror import Key, Mirror
from scalegate.cluster.resources import NATIVE_BUDGETS, PODS, STATEFULSETS
from scalegate.cluster.source import Source
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.records import CLAIM, Claim, NativeBudget, Pod, Zone
from scalegate.decisions.eviction.timers import Timers


class Guard:
    """It is the claim protocol's `Port`. One pod watch serves the whole namespace, which keeps its order."""

    def __init__(self, source: Source, namespace: str, timers: Timers) -> None:
        self._source = source
        self.ledger = ledger = Ledger(namespace, timers)
        self.claims = Claims(ledger, self)
        self._pod_event = asyncio.Event()
        self._pods = Mirror(
            source, PODS, Pod.parse, namespace=namespace, on_change=self._on_pod, on_list=self._on_list
        )
        zones = Mirror(
            source,
            STATEFULSETS,
            Zone.parse,
            namespace=namespace,
            on_change=lambda key, _, zone: ledger.put_zone(key[1], zone, self.now()),
        )
        natives = Mirror(
            source,
            NATIVE_BUDGETS,
            NativeBudget.parse,
            namespace=namespace,
            on_change=lambda key, _, native: ledger.put_native(key[1], native),
        )
        self.mirrors = (self._pods, zones, natives)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for mirror in self.mirrors:
                tasks.create_task(mirror.run())

    def _on_pod(self, key: Key, old: Pod | None, pod: Pod | None) -> None:
        self.ledger.put_pod(key[1], pod, self.now())
        if self._pods.ordered:
            self.claims.delivered(key[1])
            self._wake()

    def _on_list(self) -> None:
        for name in self.claims.in_flight:
            self.claims.delivered(name)
        self._wake()

    def _wake(self) -> None:
        self._pod_event.set()
        self._pod_event.clear()

    def now(self) -> float:
        return time.time()

    def token(self) -> str:
        return secrets.token_hex(8)

    def version(self) -> int:
        return int(self._pods.version or 0)

    async def read(self, name: str) -> Pod | None:
        obj = await self._source.get(PODS, self.ledger.namespace, name)
        return Pod.parse(obj) if obj else None

    async def write(self, pod: Pod, claim: Claim | None) -> Pod:
        condition = claim.condition() if claim else {"type": CLAIM, "$patch": "delete"}
        patch = {"metadata": {"resourceVersion": pod.version}, "status": {"conditions": [condition]}}
        namespace = self.ledger.namespace
        return Pod.parse(
            await self._source.patch(PODS, namespace, pod.name, patch, subresource="status", strategic=True)
        )

    async def watch_until(self, condition: Callable[[], bool], deadline: float) -> bool:
        # The event exists. If it has not come within a second, the watch has probably stalled.
        patience = 1.0
        while not condition() and (left := deadline - self.now()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(patience, left)):
                    while not condition():
                        await self._pod_event.wait()
                break
            if self._pods.staleness >= patience:
                self._pods.reconnect()
            patience *= 2
        return self.now() < deadline

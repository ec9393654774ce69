"""The watches of one namespace that has a budget, and the claims made there."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from scalegate.cluster.evictions.claims import Claims
from scalegate.cluster.mirror import Key, Mirror
from scalegate.cluster.resources import NATIVE_BUDGETS, PODS, STATEFULSETS, Resource
from scalegate.cluster.source import ClusterError, Source
from scalegate.cluster.watch import Watch
from scalegate.decisions.eviction.claim import CLAIM, CLAIM_COPY, Claim
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.records import NativeBudget, Pod, StatefulSet
from scalegate.decisions.eviction.timers import Timers
from scalegate.decisions.kube.objects import Json

log = logging.getLogger(__name__)


class Guard:
    """It is the claim protocol's `Port`. One pod watch serves the whole namespace, which keeps its order."""

    def __init__(
        self, source: Source, namespace: str, timers: Timers, shared_watch: Callable[[Resource], Watch | None]
    ) -> None:
        self._source = source
        self.ledger = ledger = Ledger(namespace, timers)
        self.claims = Claims(ledger, self)
        self.uncopied_claims = 0
        self._pod_event = asyncio.Event()
        self._pods = Mirror(
            source,
            PODS,
            Pod.parse,
            namespace=namespace,
            on_change=self._on_pod,
            on_list=self._on_list,
            kept_in=ledger.pods,
            shared_watch=shared_watch,
        )
        zones = Mirror(
            source,
            STATEFULSETS,
            StatefulSet.parse,
            namespace=namespace,
            on_change=lambda key, _, zone: ledger.put_statefulset(key[1], zone, self.now()),
            shared_watch=shared_watch,
        )
        native_budgets = Mirror(
            source,
            NATIVE_BUDGETS,
            NativeBudget.parse,
            namespace=namespace,
            on_change=lambda key, _, native: ledger.put_native_budget(key[1], native),
            shared_watch=shared_watch,
        )
        self.mirrors = (self._pods, zones, native_budgets)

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
        return self._pods.version

    async def read(self, name: str) -> Pod | None:
        obj = await self._source.get(PODS, self.ledger.namespace, name)
        return Pod.parse(obj) if obj else None

    async def write(self, pod: Pod, claim: Claim | None) -> Pod:
        condition = claim.condition() if claim else {"type": CLAIM, "$patch": "delete"}
        unchanged = {"resourceVersion": pod.version}
        copy = {"annotations": {CLAIM_COPY: claim and claim.annotation()}}
        try:
            return await self._patch_status(pod.name, unchanged | copy, condition)
        except ClusterError as error:
            if error.status != 403:
                raise
            # The admission policy of the 0.1 chart lets us write nothing but the condition.
            written = await self._patch_status(pod.name, unchanged, condition)
            self.uncopied_claims += 1
            if self.uncopied_claims == 1:
                log.warning(
                    "claims in %s have no copy, so a restart forgets an erased one: %s",
                    self.ledger.namespace,
                    error,
                )
            return written

    async def _patch_status(self, name: str, metadata: Json, condition: Json) -> Pod:
        patch = {"metadata": metadata, "status": {"conditions": [condition]}}
        namespace = self.ledger.namespace
        return Pod.parse(
            await self._source.patch(PODS, namespace, name, patch, subresource="status", strategic=True)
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

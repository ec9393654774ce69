"""Every budget in the cluster, with a `Guard` for each namespace that has one."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from scalegate.cluster.evictions.guard import Guard
from scalegate.cluster.mirror import Key, Mirror
from scalegate.cluster.resources import BUDGETS, PODS, STATEFULSETS, Resource
from scalegate.cluster.source import Scope, Source
from scalegate.cluster.supervisor import Supervisor
from scalegate.cluster.watch import LISTS_AT_ONCE, Watch
from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.status import BudgetStatus, statuses
from scalegate.decisions.eviction.timers import Timers
from scalegate.decisions.kube.durations import spoken
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.selectors import Selector

OWN_WATCHES = 10
"""Up to this many guarded namespaces, each has its own watches. Beyond, they share cluster-wide ones."""

log = logging.getLogger(__name__)


class Budgets:
    """Either `run` it, to follow the cluster, or `load` it, for one look."""

    def __init__(
        self, source: Source, timers: Timers, *, namespace: str | None = None, observe: bool = False
    ) -> None:
        self._source, self._timers, self._observe = source, timers, observe
        self._budgets = Mirror(
            source, BUDGETS, _read_budget, namespace=namespace, on_change=self._on_budget, trust_silence=False
        )
        self._shared: dict[Resource, Watch] = {}
        self.guards: dict[str, Guard] = {}
        self._watches = Supervisor()
        self._watches.start(self._budgets)
        self._was_ready = False

    def ready(self) -> bool:
        """The budgets are in, and each namespace is read or has failed, which refuses only its own evictions.

        It stays true, because an unready server makes drains fail, not wait.
        """
        self._was_ready = self._was_ready or (self._budgets.synced and all(m.tried for m in self.mirrors()))
        return self._was_ready

    def mirrors(self) -> Iterator[Mirror[Any]]:
        yield self._budgets
        for guard in self.guards.values():
            yield from guard.mirrors

    @property
    def fresh(self) -> bool:
        """No budget exists that is not known here."""
        return self._budgets.fresh

    def why_unknown(self, namespace: str) -> str | None:
        """Why the state of a namespace is not known, if it is not."""
        guard = self.guards.get(namespace)
        mirrors: tuple[Mirror[Any], ...] = (self._budgets, *guard.mirrors) if guard else (self._budgets,)
        for mirror in mirrors:
            mirror.needed()
        for mirror in mirrors:
            if not mirror.fresh:
                state = (
                    f"were last seen {spoken(mirror.staleness)} ago" if mirror.synced else "are not listed"
                )
                return f"{mirror.resource.plural} {state}" + (f" ({mirror.error})" if mirror.error else "")
        return None

    def statuses(self) -> list[BudgetStatus]:
        now = time.time()
        known = [name for name in sorted(self.guards) if all(m.synced for m in self.guards[name].mirrors)]
        return [status for name in known for status in statuses(self.guards[name].ledger, now)]

    async def ledger(self, namespace: str) -> Ledger:
        """The namespace's ledger. Where none is kept, a sample: a page of StatefulSets and one of pods."""
        if namespace in self.guards and not self.why_unknown(namespace):
            return self.guards[namespace].ledger
        objects: list[Json] = []
        for resource in (STATEFULSETS, PODS):
            async with aclosing(self._source.pages(resource, namespace, None)) as pages:
                objects += [obj | {"kind": resource.kind} for obj in (await anext(pages))["items"]]
        return Ledger.of(namespace, objects, self._timers, time.time())

    def put_timers(self, timers: Timers) -> None:
        self._timers = timers
        for guard in self.guards.values():
            guard.ledger.put_timers(timers, time.time())

    async def load(self) -> None:
        await self._budgets.load()
        waiting = (mirror for guard in self.guards.values() for mirror in guard.mirrors)

        async def load_in_turn() -> None:
            for mirror in waiting:
                await mirror.load()

        loading = [asyncio.create_task(load_in_turn()) for _ in range(3 * LISTS_AT_ONCE)]
        try:
            await asyncio.gather(*loading)
        finally:
            for task in loading:
                task.cancel()
        # A command that reports on a namespace must not do so from a part of it.
        if error := next((mirror.error for mirror in self.mirrors() if mirror.error), None):
            raise error

    async def run(self) -> None:
        await self._watches.run()

    def _shared_watch(self, resource: Resource) -> Watch | None:
        if len(self.guards) <= OWN_WATCHES:
            return None
        if resource not in self._shared:
            self._shared[resource] = Watch(self._source, Scope(resource), shared=True)
        return self._shared[resource]

    def _on_budget(self, key: Key, old: Budget | None, budget: Budget | None) -> None:
        namespace, name = key
        if namespace not in self.guards:
            self.guards[namespace] = Guard(self._source, namespace, self._timers, self._shared_watch)
            self._watches.start(self.guards[namespace])
        ledger = self.guards[namespace].ledger
        ledger.put_budget(
            name, replace(budget, observe=True) if budget and self._observe else budget, time.time()
        )
        if not ledger.groups:
            self._watches.stop(self.guards.pop(namespace))


def _read_budget(obj: Json) -> Budget:
    """One that cannot be read refuses every eviction in its own namespace, and no other."""
    try:
        return Budget.parse(obj)
    except Exception as error:
        log.exception("cannot read the budget %s/%s", obj["metadata"]["namespace"], obj["metadata"]["name"])
        return Budget(obj["metadata"]["name"], Selector(), fault=f"it cannot be read: {type(error).__name__}")


async def load_statuses(source: Source, namespace: str | None = None) -> list[BudgetStatus]:
    budgets = Budgets(source, Timers(), namespace=namespace)
    await budgets.load()
    return budgets.statuses()


survey = load_statuses

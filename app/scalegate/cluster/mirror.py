"""A copy of one resource in memory, kept current by list and watch."""

import asyncio
import logging
import random
import sys
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Generic, TypeVar

from scalegate.cluster.resources import Resource
from scalegate.cluster.source import EVERYTHING, ClusterError, Source
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import Selector

T = TypeVar("T")
Key = tuple[str, str]
"""Namespace and name. The namespace of a cluster-wide object is empty."""

STALE_SECONDS = 45
"""Two watches' lifetimes without a word from the API server. Past it the copy proves nothing."""
ABSENT_POLL_SECONDS = 2

log = logging.getLogger(__name__)


class Mirror(Generic[T]):
    """Holds `slim(obj)` for each object. A resource whose CRD is absent counts as empty.

    `on_change(key, old, new)` is called for each change, in the order of the watch. A list loses that order:
    its changes are reported all at once, while `ordered` is false, and then `on_list()` is called.
    """

    def __init__(
        self,
        source: Source,
        resource: Resource,
        slim: Callable[[Json], T],
        *,
        namespace: str | None = None,
        name: str | None = None,
        selector: Selector = EVERYTHING,
        on_change: Callable[[Key, T | None, T | None], None] = lambda key, old, new: None,
        on_list: Callable[[], None] = lambda: None,
    ) -> None:
        self.resource, self.namespace = resource, namespace
        self._source, self._slim, self._name, self._selector = source, slim, name, selector
        self._on_change, self._on_list = on_change, on_list
        self.items: dict[Key, T] = {}
        self.version = ""
        self.ordered = False
        self.error: ClusterError | None = None
        self.listed = asyncio.Event()
        self._heard = time.monotonic()
        self._watching: asyncio.Timeout | None = None

    @property
    def synced(self) -> bool:
        """The first list is in."""
        return self.listed.is_set()

    @property
    def staleness(self) -> float:
        """Seconds since the API server last confirmed this copy."""
        return time.monotonic() - self._heard

    @property
    def fresh(self) -> bool:
        return self.synced and self.staleness < STALE_SECONDS

    def reconnect(self) -> None:
        """Replace the watch now, because an event that must exist has not come."""
        if self._watching and not self._watching.expired():
            self._watching.reschedule(0)

    async def run(self) -> None:
        """Follow the resource until cancelled."""
        must_list, failures = True, 0
        while True:
            try:
                if must_list:
                    await self.load()
                    must_list = not self.version
                await (self._watch() if self.version else asyncio.sleep(ABSENT_POLL_SECONDS))
                failures = 0  # only now: with the right to list but not to watch, we must still back off
            except ClusterError as error:
                # After a broken connection or an overload the version still holds; otherwise start afresh.
                must_list = must_list or error.status not in (0, 429, 503)
                if error.status != 410 and str(error) != str(self.error):
                    log.warning("cannot watch %s: %s", self.resource.path(self.namespace), error)
                self.error, failures = error, min(failures + 1, 6)
                await asyncio.sleep(error.retry_after + 0.05 * 2**failures * random.uniform(0.5, 1))
            except Exception as error:
                # One tenant's odd object must not end the server. The copy goes stale, which refuses.
                log.exception("cannot read %s", self.resource.path(self.namespace))
                self.error, must_list = ClusterError(0, f"an object cannot be read: {error!r}"), True
                await asyncio.sleep(ABSENT_POLL_SECONDS)

    async def load(self) -> None:
        """List once. The copy changes in one step, so that no reader sees half of a list."""
        changed: dict[Key, T | None] = {}
        gone, version = set(self.items), ""
        try:
            async for page in self._source.pages(self.resource, self.namespace, self._name, self._selector):
                version = page["metadata"]["resourceVersion"]
                for obj in page["items"]:
                    key, item = _key(obj), self._slim(obj)
                    gone.discard(key)
                    if item != self.items.get(key):
                        changed[key] = item
        except ClusterError as error:
            # Removing a CRD deletes its objects first, so a 404 while we hold some is believed only when
            # it lasts: it may come from an API server that is still starting.
            if error.status != 404 or (self.items and self.fresh):
                raise
        self.ordered = False
        for key, new in (changed | dict.fromkeys(gone)).items():
            self._store(key, new)
        self.version, self.ordered = version, True
        self._hear()
        self.listed.set()
        self._on_list()

    async def _watch(self) -> None:
        started = time.monotonic()
        stream = self._source.events(self.resource, self.namespace, self._name, self._selector, self.version)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._watching, aclosing(stream):
                    async for event in stream:
                        self._apply(event["type"], event["object"])
                    if time.monotonic() - started < 1:
                        await asyncio.sleep(0.2)  # a server that is shutting down ends watches at once
                    else:
                        self._hear()
        finally:
            self._watching = None

    def _apply(self, change: str, obj: Json) -> None:
        if change == "ERROR":
            raise ClusterError(410, f"the watch ended: {obj.get('message')}")
        self.version = obj["metadata"]["resourceVersion"]
        self._hear()
        if change != "BOOKMARK":
            self._store(_key(obj), None if change == "DELETED" else self._slim(obj))

    def _store(self, key: Key, new: T | None) -> None:
        old = self.items.get(key)
        if new is None:
            self.items.pop(key, None)
        else:
            self.items[key] = new
        if old != new:
            self._on_change(key, old, new)

    def _hear(self) -> None:
        self._heard, self.error = time.monotonic(), None


def _key(obj: Json) -> Key:
    return sys.intern(dig(obj, "metadata", "namespace") or ""), obj["metadata"]["name"]

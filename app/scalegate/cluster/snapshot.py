"""The offline source: what `kubectl get -o yaml` printed. Writes stay in memory."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from typing import Any, Self

from scalegate.cluster.resources import Resource
from scalegate.cluster.source import EVERYTHING, ClusterError, Scope
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import Selector

_CLUSTER_WIDE = ("Namespace", "Node", "CustomResourceDefinition", "ValidatingWebhookConfiguration")


class Snapshot:
    """Behaves like the API server for the calls that we make, so that one claim protocol serves both."""

    opened = 1

    def __init__(self, objects: Iterable[Json] = ()) -> None:
        self._objects: dict[tuple[str, str, str, str], Json] = {}
        self._shelves: defaultdict[tuple[str, str], dict[str, dict[str, Json]]] = defaultdict(dict)
        """The same objects by group and kind, and then by namespace, so that a list reads only its own."""
        self._history: deque[tuple[int, str, Json]] = deque(maxlen=1000)
        self._version = 1
        self._written = asyncio.Event()
        for obj in objects:
            self.put(obj)

    def put(self, obj: Json) -> Json:
        """Create or replace an object."""
        self._version += 1
        defaults = {"uid": f"snapshot-{self._version}"}
        defaults |= {} if obj["kind"] in _CLUSTER_WIDE else {"namespace": "default"}
        metadata = defaults | {k: v for k, v in obj["metadata"].items() if v is not None}
        obj = obj | {"metadata": metadata | {"resourceVersion": str(self._version)}}
        group, kind, namespace, name = identity = _identity(obj)
        self._objects[identity] = self._shelves[group, kind].setdefault(namespace, {})[name] = obj
        self._announce("MODIFIED", obj)
        return obj

    def remove(self, resource: Resource, namespace: str | None, name: str) -> None:
        obj = self._objects.pop((resource.group, resource.kind, namespace or "", name))
        del self._shelves[resource.group, resource.kind][namespace or ""][name]
        self._version += 1
        self._announce("DELETED", _merge(obj, {"metadata": {"resourceVersion": str(self._version)}}, False))

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Json | None:
        return self._objects.get((resource.group, resource.kind, namespace or "", name))

    async def patch(
        self,
        resource: Resource,
        namespace: str | None,
        name: str,
        patch: Json,
        *,
        subresource: str = "",
        strategic: bool = False,
    ) -> Json:
        old = await self.get(resource, namespace, name)
        if old is None:
            raise ClusterError(404, f"{resource.kind} {name} is not in the snapshot")
        new = _merge(old, patch, strategic)
        if new["metadata"].get("resourceVersion") not in (None, old["metadata"]["resourceVersion"]):
            raise ClusterError(409, f"{resource.kind} {name} has changed")
        return self.put(new)

    async def pages(
        self, resource: Resource, namespace: str | None, name: str | None, selector: Selector = EVERYTHING
    ) -> AsyncGenerator[Json, None]:
        shelf = self._shelves[resource.group, resource.kind]
        homes = [shelf.get(namespace, {})] if namespace else shelf.values()
        items = [obj for home in homes for own, obj in home.items() if own == (name or own)]
        items = [obj for obj in items if _selected(obj, selector)]
        yield {"items": items, "metadata": {"resourceVersion": str(self._version)}}

    def connection(self) -> Self:
        return self

    async def revision(self, scope: Scope) -> int:
        return self._version

    async def check_ready(self) -> None:
        """It always is."""

    async def events(self, scope: Scope, version: str, seconds: int) -> AsyncGenerator[Json, None]:
        seen, ends = int(version), asyncio.get_running_loop().time() + seconds
        while asyncio.get_running_loop().time() < ends:
            if seen == self._version:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(ends):
                        await self._written.wait()
            elif self._version - seen > len(self._history):
                raise ClusterError(410, "the version is too old")
            else:
                seen, change, obj = self._history[seen - self._version]
                if _wanted(obj, scope.resource, scope.namespace, scope.name):
                    yield {"type": change if _selected(obj, scope.selector) else "DELETED", "object": obj}

    async def aclose(self) -> None:
        """Nothing is held open."""

    def _announce(self, change: str, obj: Json) -> None:
        self._history.append((self._version, change, obj))
        self._written.set()
        self._written.clear()


def _identity(obj: Json) -> tuple[str, str, str, str]:
    metadata = obj["metadata"]
    return obj["apiVersion"].rpartition("/")[0], obj["kind"], metadata.get("namespace", ""), metadata["name"]


def _wanted(obj: Json, resource: Resource, namespace: str | None, name: str | None) -> bool:
    own = _identity(obj)
    return own == (resource.group, resource.kind, namespace or own[2], name or own[3])


def _selected(obj: Json, selector: Selector) -> bool:
    return selector.matches(dig(obj, "metadata", "labels") or {})


def _merge(old: Any, patch: Any, strategic: bool) -> Any:
    """A JSON merge patch. A strategic one merges lists by `type`, as conditions are merged."""
    if isinstance(patch, dict):
        old = old if isinstance(old, dict) else {}
        merged = old | {key: _merge(old.get(key), value, strategic) for key, value in patch.items()}
        return {key: value for key, value in merged.items() if value is not None}
    if strategic and isinstance(patch, list):
        by_type = {item.get("type"): item for item in old or ()}
        by_type |= {item["type"]: _merge(by_type.get(item["type"]), item, True) for item in patch}
        return [item for item in by_type.values() if item.get("$patch") != "delete"]
    return patch

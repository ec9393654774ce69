"""Where cluster state comes from. `Api` and `Snapshot` are the two sources."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import quote

from scalegate.decisions.objects import Json


@dataclass(frozen=True, slots=True)
class Resource:
    group: str
    version: str
    plural: str
    kind: str

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str | None = None, name: str | None = None, subresource: str = "") -> str:
        """The URL path. Names are quoted, so that one from a request cannot reach another resource."""
        steps = ["apis" if self.group else "api", self.api_version]
        steps += ["namespaces", _segment(namespace)] if namespace else []
        steps += [self.plural, _segment(name or ""), subresource]
        return "/" + "/".join(filter(None, steps))


def _segment(name: str) -> str:
    return name.replace(".", "%2E") if name in (".", "..") else quote(name, safe="")


class ClusterError(Exception):
    """A call failed. `status` is the HTTP status, or 0 when no answer came and the outcome is unknown."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Source(Protocol):
    """Every method raises ClusterError. A namespace of None means all of them, or a cluster-wide resource."""

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Json | None:
        """The object as it is now, or None if there is none."""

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
        """Apply a merge patch. A `metadata.resourceVersion` in it is a precondition, which fails with 409."""

    def pages(
        self, resource: Resource, namespace: str | None, name: str | None
    ) -> AsyncGenerator[Json, None]:
        """One consistent list, in pages that each have `items` and `metadata.resourceVersion`."""

    def events(
        self, resource: Resource, namespace: str | None, name: str | None, version: str
    ) -> AsyncGenerator[Json, None]:
        """Watch events after `version`, in order. A healthy watch ends by itself after a while."""

    async def aclose(self) -> None: ...


async def list_all(source: Source, resource: Resource, namespace: str | None = None) -> list[Json]:
    return [obj async for page in source.pages(resource, namespace, None) for obj in page["items"]]

"""Where cluster state comes from. `Api` and `Snapshot` are the two sources."""

from collections.abc import AsyncGenerator
from typing import Protocol

from scalegate.cluster.resources import Resource
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.selectors import Selector

EVERYTHING = Selector()


class ClusterError(Exception):
    """A call failed. `status` is the HTTP status, or 0 when no answer came and the outcome is unknown."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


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
        self, resource: Resource, namespace: str | None, name: str | None, selector: Selector = EVERYTHING
    ) -> AsyncGenerator[Json, None]:
        """One consistent list, in pages that each have `items` and `metadata.resourceVersion`."""

    def events(
        self, resource: Resource, namespace: str | None, name: str | None, selector: Selector, version: str
    ) -> AsyncGenerator[Json, None]:
        """Watch events after `version`, in order. A healthy watch ends by itself after a while."""

    async def aclose(self) -> None: ...


async def list_all(source: Source, resource: Resource, namespace: str | None = None) -> list[Json]:
    return [obj async for page in source.pages(resource, namespace, None) for obj in page["items"]]

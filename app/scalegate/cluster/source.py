"""Where cluster state comes from. `Api` and `Snapshot` are the two sources."""

from collections.abc import AsyncGenerator
from typing import NamedTuple, Protocol

from scalegate.cluster.resources import Resource
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.selectors import Selector

EVERYTHING = Selector()


class ClusterError(Exception):
    """A call failed. `status` is the HTTP status, or 0 when no answer came and the outcome is unknown."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Scope(NamedTuple):
    """What is listed and watched."""

    resource: Resource
    namespace: str | None = None
    name: str | None = None
    selector: Selector = EVERYTHING


class Connection(Protocol):
    """Requests, one at a time, to one API server of the several that a load balancer may hide."""

    @property
    def opened(self) -> int:
        """It changes when the connection has been made anew, perhaps to another API server."""

    async def revision(self, scope: Scope) -> int:
        """etcd's revision now, or 0 if the API server's cache is ahead of etcd. It needs `list`."""

    async def check_ready(self) -> None:
        """Raises unless the API server has finished starting and reaches etcd."""

    def events(self, scope: Scope, version: str, seconds: int) -> AsyncGenerator[Json, None]:
        """Watch events after `version`, in order. Raises unless the server ends it soon after `seconds`."""

    async def aclose(self) -> None:
        """A later request connects again."""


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

    def connection(self) -> Connection:
        """For one watch."""

    async def aclose(self) -> None: ...


async def list_all(source: Source, resource: Resource, namespace: str | None = None) -> list[Json]:
    return [obj async for page in source.pages(resource, namespace, None) for obj in page["items"]]

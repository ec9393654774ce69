"""The live source: a Kubernetes API server."""

from collections.abc import AsyncGenerator

from scalegate.cluster.credentials import Credentials
from scalegate.cluster.resources import Resource
from scalegate.cluster.source import EVERYTHING, ClusterError
from scalegate.cluster.transport import Params, Transport
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import Selector

PAGE = 50
"""Objects in one page of a list. Decoding a page holds the event loop, so pages are small."""
WATCH_SECONDS = 20
"""A watch is asked to end this soon, so that a longer silence proves that it has stalled."""
CALLS_AT_ONCE = 16

_TERMS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}


class Api:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._calls = Transport(credentials, CALLS_AT_ONCE)
        self._watches = Transport(credentials, 0)

    async def aclose(self) -> None:
        await self._calls.aclose()
        await self._watches.aclose()

    async def request(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        content_type: str = "application/json",
        params: Params | None = None,
    ) -> Json:
        """Any call. Raises ClusterError unless it succeeds."""
        return await self._calls.call(method, path, params, body, content_type)

    async def create(self, resource: Resource, namespace: str | None, obj: Json) -> Json:
        return await self.request("POST", resource.path(namespace), obj)

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Json | None:
        try:
            return await self.request("GET", resource.path(namespace, name))
        except ClusterError as error:
            if error.status == 404:
                return None
            raise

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
        content_type = f"application/{'strategic-' if strategic else ''}merge-patch+json"
        path = resource.path(namespace, name, subresource)
        return await self.request("PATCH", path, patch, content_type=content_type)

    async def pages(
        self, resource: Resource, namespace: str | None, name: str | None, selector: Selector = EVERYTHING
    ) -> AsyncGenerator[Json, None]:
        params = {"limit": str(PAGE), **_only(name, selector)}
        while True:
            page = await self.request("GET", resource.path(namespace), params=params)
            params["continue"] = dig(page, "metadata", "continue")
            yield page
            if not params["continue"]:
                return

    def events(
        self, resource: Resource, namespace: str | None, name: str | None, selector: Selector, version: str
    ) -> AsyncGenerator[Json, None]:
        params = {"watch": "1", "resourceVersion": version, "allowWatchBookmarks": "true"}
        params |= {"timeoutSeconds": str(WATCH_SECONDS), **_only(name, selector)}
        return self._watches.stream(resource.path(namespace), params, WATCH_SECONDS + 5)


def _only(name: str | None, selector: Selector) -> dict[str, str]:
    terms = [f"{key}={value}" for key, value in selector.labels]
    terms += [_TERMS[how].format(key, ",".join(sorted(values))) for key, how, values in selector.expressions]
    selectors = {"fieldSelector": name and f"metadata.name={name}", "labelSelector": ",".join(terms)}
    return {key: value for key, value in selectors.items() if value}

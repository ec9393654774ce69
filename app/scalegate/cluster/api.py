"""The live source: a Kubernetes API server."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager
from ssl import SSLError

import httpx
import orjson

from scalegate.cluster.credentials import Credentials
from scalegate.cluster.resources import Resource
from scalegate.cluster.source import ClusterError
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.text import shorten

PAGE = 50
"""Objects in one page of a list. Decoding a page holds the event loop, so pages are small."""
WATCH_SECONDS = 20
"""A watch is asked to end this soon, so that a longer silence proves that it has stalled."""
CALL_SECONDS = 10
CALLS_AT_ONCE = 16
"""httpx scans its whole queue for every request, so a burst waits outside it."""


class Api:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._turn = asyncio.Semaphore(CALLS_AT_ONCE)
        self._calls = self._client(CALL_SECONDS)
        self._watches = self._client(WATCH_SECONDS + 5)

    def _client(self, read_seconds: float) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            base_url=self.credentials.server,
            verify=self.credentials.tls,
            proxy=self.credentials.proxy,
            trust_env=False,
            timeout=httpx.Timeout(CALL_SECONDS, read=read_seconds),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=60),
            headers={"User-Agent": "scalegate", "Accept": "application/json", "Accept-Encoding": "identity"},
        )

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
        params: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """Any call. Raises ClusterError unless it succeeds."""
        request = self._build(self._calls, method, path, params, body, content_type)
        with self._reaching():
            async with self._turn:
                response = await self._calls.send(request)
        # httpx ties a response and its stream in a cycle, which would keep every page until a collection.
        response.stream = httpx.ByteStream(b"")
        return _checked(response)

    async def create(self, resource: Resource, namespace: str | None, obj: Json) -> Json:
        return self._json(await self.request("POST", resource.path(namespace), obj))

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Json | None:
        try:
            return self._json(await self.request("GET", resource.path(namespace, name)))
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
        return self._json(await self.request("PATCH", path, patch, content_type=content_type))

    async def pages(
        self, resource: Resource, namespace: str | None, name: str | None
    ) -> AsyncGenerator[Json, None]:
        params = {"limit": str(PAGE), **_only(name)}
        while True:
            page = self._json(await self.request("GET", resource.path(namespace), params=params))
            params["continue"] = dig(page, "metadata", "continue")
            yield page
            if not params["continue"]:
                return

    async def events(
        self, resource: Resource, namespace: str | None, name: str | None, version: str
    ) -> AsyncGenerator[Json, None]:
        params = {"watch": "1", "resourceVersion": version, "allowWatchBookmarks": "true", **_only(name)}
        params["timeoutSeconds"] = str(WATCH_SECONDS)
        request = self._build(self._watches, "GET", resource.path(namespace), params)
        with self._reaching():
            async with aclosing(await self._watches.send(request, stream=True)) as response:
                if not response.is_success:
                    await response.aread()
                    _checked(response)
                # Not `aiter_lines`, which also splits on U+0085 inside a JSON string.
                rest = b""
                async for chunk in response.aiter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in filter(None, lines):
                        yield orjson.loads(line)

    def _build(
        self,
        client: httpx.AsyncClient,
        method: str,
        path: str,
        params: Mapping[str, str] | None,
        body: Json | None = None,
        content_type: str = "",
    ) -> httpx.Request:
        headers = {"Content-Type": content_type} if body is not None else {}
        try:
            if authorization := self.credentials.authorization():
                headers["Authorization"] = authorization
        except Exception as error:  # a token file in mid-rotation, or a failing credential plugin
            raise ClusterError(401, f"cannot renew the credentials: {error}") from None
        return client.build_request(
            method,
            path,
            params=params,
            headers=headers,
            content=None if body is None else orjson.dumps(body),
            extensions={"sni_hostname": self.credentials.server_name},
        )

    def _json(self, response: httpx.Response) -> Json:
        with self._reaching():
            obj: Json = orjson.loads(response.content)
        return obj

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.LocalProtocolError:  # its text would put the token in the log and in refusals
            raise ClusterError(401, "the token is empty, or has characters that no header can hold") from None
        except (httpx.HTTPError, SSLError, orjson.JSONDecodeError) as error:
            cause = str(error) or type(error).__name__
            raise ClusterError(0, f"no answer from {self.credentials.server}: {cause}") from None


def _only(name: str | None) -> dict[str, str]:
    return {"fieldSelector": f"metadata.name={name}"} if name else {}


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    try:
        message = dig(orjson.loads(response.content), "message")
    except orjson.JSONDecodeError:
        message = None
    raise ClusterError(response.status_code, shorten(str(message or response.reason_phrase), 1000))

"""HTTP to the API server: connections, TLS, the proxy, headers, and every failure as a `ClusterError`."""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import orjson
from yarl import URL

from scalegate.cluster.credentials import Credentials
from scalegate.cluster.source import ClusterError
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.text import shorten

CALL_SECONDS = 10
IDLE_SECONDS = 60

Params = Mapping[str, str]


class Transport:
    """A pool of up to `connections`. Requests beyond that wait their turn, within their own time limit."""

    def __init__(self, credentials: Credentials, connections: int) -> None:
        self._credentials, self._connections = credentials, connections
        self._session: aiohttp.ClientSession | None = None
        self._requests: Counter[aiohttp.ClientSession] = Counter()
        self.opened = 0
        """Connections made so far. While it stands still, a pool of one talks to the same API server."""

    async def call(
        self,
        method: str,
        path: str,
        params: Params | None = None,
        body: Json | None = None,
        content_type: str = "application/json",
        seconds: float = CALL_SECONDS,
    ) -> Json:
        async with self._response(method, path, params, seconds, body, content_type) as response:
            answer: Json = orjson.loads(await response.read())
        return answer

    async def stream(self, path: str, params: Params, seconds: float) -> AsyncGenerator[Json, None]:
        """An object for each line. It raises unless the server ends the stream properly within `seconds`."""
        async with self._response("GET", path, params, seconds) as response:
            rest = b""
            async for chunk in response.content.iter_any():  # aiohttp's own lines have a length limit
                *lines, rest = (rest + chunk).split(b"\n")
                for line in filter(None, lines):
                    yield orjson.loads(line)

    async def aclose(self) -> None:
        """Leave every connection, once its request has ended. A later request makes a new one."""
        session, self._session = self._session, None
        if session and session not in self._requests:
            await session.close()

    @asynccontextmanager
    async def _response(
        self,
        method: str,
        path: str,
        params: Params | None,
        seconds: float,
        body: Json | None = None,
        content_type: str = "",
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = self._authorization() | ({} if body is None else {"Content-Type": content_type})
        session = self._session = self._session or self._new_session()
        self._requests[session] += 1
        try:
            with self._reaching():
                async with session.request(
                    method,
                    URL(self._credentials.server.rstrip("/") + path, encoded=True).with_query(params),
                    headers=headers,
                    data=None if body is None else orjson.dumps(body),
                    server_hostname=self._credentials.server_name,
                    allow_redirects=False,
                    timeout=aiohttp.ClientTimeout(total=seconds, ceil_threshold=seconds + 1),
                ) as response:
                    if response.status >= 300:
                        raise _refusal(response, await response.read())
                    yield response
        finally:
            self._requests[session] -= 1
            if not self._requests[session]:
                del self._requests[session]
                if session is not self._session:
                    await session.close()

    def _new_session(self) -> aiohttp.ClientSession:
        async def count(*_: object) -> None:
            self.opened += 1

        tracing = aiohttp.TraceConfig()
        tracing.on_connection_create_end.append(count)
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=self._credentials.tls, limit=self._connections, keepalive_timeout=IDLE_SECONDS
            ),
            proxy=self._credentials.proxy,
            headers={"User-Agent": "scalegate", "Accept": "application/json", "Accept-Encoding": "identity"},
            cookie_jar=aiohttp.DummyCookieJar(),  # a load balancer's cookie would tie us to a bad server
            trace_configs=[tracing],
        )

    def _authorization(self) -> dict[str, str]:
        try:
            authorization = self._credentials.authorization()
        except Exception as error:  # a token file in mid-rotation, or a failing credential plugin
            raise ClusterError(401, f"cannot renew the credentials: {error}") from None
        if authorization and (not authorization.isprintable() or authorization.endswith(" ")):
            raise ClusterError(401, "the token is empty, or has characters that no header can hold")
        return {"Authorization": authorization} if authorization else {}

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
            cause = "timed out" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
            raise ClusterError(0, f"no answer from {self._credentials.server}: {cause}") from None


def _refusal(response: aiohttp.ClientResponse, body: bytes) -> ClusterError:
    try:
        message = dig(orjson.loads(body), "message")
    except orjson.JSONDecodeError:
        message = None
    return ClusterError(response.status, shorten(str(message or response.reason), 1000))

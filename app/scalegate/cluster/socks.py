"""aiohttp through a SOCKS5 proxy. aiohttp-socks would do, but that it drops a `tls-server-name`."""

import asyncio
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from python_socks import ProxyError, ProxyType
from python_socks.async_.asyncio import Proxy
from yarl import URL


class SocksConnector(aiohttp.BaseConnector):
    """The proxy resolves the server's name, as it does for kubectl."""

    def __init__(self, proxy: URL, **pool: Any) -> None:
        super().__init__(**pool)
        host, port = proxy.raw_host or "", proxy.port or 0
        self._proxy = Proxy(ProxyType.SOCKS5, host, port, proxy.user, proxy.password, rdns=True)

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: object, timeout: aiohttp.ClientTimeout
    ) -> ResponseHandler:
        loop, host = asyncio.get_running_loop(), req.url.raw_host or ""
        try:
            tunnel = await self._proxy.connect(host, req.port or 0)
        except ProxyError as error:
            raise ConnectionError(f"the proxy refuses: {error}") from None
        tls: dict[str, Any] = {"ssl": req.ssl, "server_hostname": req.server_hostname or host}
        connecting = loop.create_connection(
            lambda: ResponseHandler(loop), sock=tunnel, **tls if req.is_ssl() else {}
        )
        return (await connecting)[1]

"""Loopback relays: a stand-in for a Service, and a way to the API server that can be broken."""

import asyncio
import itertools
import ssl
import threading
from contextlib import closing, suppress
from dataclasses import dataclass

from tests.rig.processes import free_port, wait_for


@dataclass(eq=False)
class Link:
    client: asyncio.StreamWriter
    last_sent: bytes = b""
    stalled: bool = False
    trickle: int = 0
    """If set, the bytes that reach the client each second."""


class Relay:
    """Passes each connection on to wherever `_connect` says, from a thread of its own."""

    def __init__(self, tls=None):
        self.port, self._tls = free_port(), tls
        self.url = f"https://127.0.0.1:{self.port}"
        self._links = set()
        self._loop, self._closing = None, asyncio.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()))

    def __enter__(self):
        self._thread.start()
        wait_for(lambda: self._loop)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def drop_connections(self):
        async def drop():
            for link in list(self._links):
                link.client.transport.abort()

        asyncio.run_coroutine_threadsafe(drop(), self._loop).result()

    async def _connect(self):
        raise NotImplementedError

    async def _run(self):
        with closing(await asyncio.start_server(self._relay, "127.0.0.1", self.port, ssl=self._tls)):
            self._loop = asyncio.get_running_loop()
            await self._closing.wait()

    async def _relay(self, reader, writer):
        link = Link(writer)
        self._links.add(link)
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            answers, requests = await self._connect()
            await asyncio.gather(_pour(link, reader, requests), _pour(link, answers, writer))
        self._links.discard(link)


async def _pour(link, reader, writer):
    with suppress(OSError):
        while chunk := await reader.read(65536):
            if writer is not link.client:
                link.last_sent = chunk
            while link.trickle and chunk and writer is link.client:
                writer.write(chunk[: link.trickle // 10])
                chunk = chunk[link.trickle // 10 :]
                await writer.drain()
                await asyncio.sleep(0.1)
            if not link.stalled:
                writer.write(chunk)
                await writer.drain()
    if not (link.stalled and writer is link.client):
        writer.close()


class Switch(Relay):
    """Sends each new connection to the next of `ports`, healthy or not, or refuses it if there is none."""

    def __init__(self, *ports):
        super().__init__()
        self.ports, self._turn = ports, itertools.count()

    async def _connect(self):
        if not (ports := self.ports):
            raise ConnectionRefusedError("the switch leads nowhere")
        return await asyncio.open_connection("127.0.0.1", ports[next(self._turn) % len(ports)])


class Balancer(Relay):
    """Sends each new connection to the next server that is ready, and leaves open connections alone."""

    def __init__(self, servers):
        super().__init__()
        self._servers, self._turn = servers, itertools.count()

    async def _connect(self):
        first = next(self._turn) % len(self._servers)
        for server in (*self._servers[first:], *self._servers[:first]):
            with suppress(OSError):
                if await _is_ready(server.metrics_port):
                    return await asyncio.open_connection("127.0.0.1", server.port)
        raise ConnectionRefusedError("no server is ready")


async def _is_ready(port):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        writer.write(b"GET /readyz HTTP/1.1\r\nHost: probe\r\nConnection: close\r\n\r\n")
        return b" 200 " in await reader.readline()


class ApiProxy(Relay):
    """It ends TLS with the control plane's own certificate, so that it can tell watches from calls."""

    def __init__(self, cluster):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(cluster.certs / "tls.crt", cluster.certs / "tls.key")
        super().__init__(tls)
        self._cluster, self._down, self._not_found, self.not_found_answers = cluster, False, False, 0
        self.kubeconfig = cluster.write_kubeconfig(f"proxy-{self.port}", url=self.url)

    async def _connect(self):
        if self._down:
            raise ConnectionRefusedError("the proxy is down")
        # Not `cluster.tls`: httpx changes that context from other threads.
        tls = ssl.create_default_context(cafile=self._cluster.certs / "ca.crt")
        return await asyncio.open_connection("127.0.0.1", self._cluster.port, ssl=tls)

    def watches(self, path):
        request = f"GET {path}?watch=".encode()
        return [link for link in list(self._links) if link.last_sent.startswith(request) and not link.stalled]

    def stall(self, path):
        """The open watches of `path` fall silent for ever, and stay open. Returns how many there were."""
        links = self.watches(path)
        for link in links:
            link.stalled = True
        return len(links)

    def trickle(self, path, bytes_per_second):
        """The connections that now watch `path` stay slow for ever. Returns how many there were."""
        links = self.watches(path)
        for link in links:
            link.trickle = bytes_per_second
        return len(links)

    async def _relay(self, reader, writer):
        if not self._not_found:
            await super()._relay(reader, writer)
            return
        with closing(writer), suppress(OSError, EOFError, asyncio.CancelledError):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            self.not_found_answers += 1

    def go_down(self, not_found=False):
        """With `not_found` it answers 404 to everything, like an ingress that has lost its route."""
        self._down, self._not_found = True, not_found
        self.drop_connections()

    def come_back(self):
        self._down = self._not_found = False

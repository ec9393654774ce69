"""A stand-in for a Service: a loopback forwarder that sends each new connection to a ready replica."""

import asyncio
import contextlib
import itertools
import threading


class Forwarder:
    """Like kube-proxy, it learns of readiness a little late, and leaves open connections alone."""

    def __init__(self, host, ports, probe_port, backends):
        self.ready = []
        self._host, self._ports, self._probe_port, self._backends = host, ports, probe_port, backends
        self._turn = itertools.count()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()))
        self._thread.start()

    def close(self):
        self._closing.set()
        self._thread.join()

    async def _run(self):
        servers = [await asyncio.start_server(self._forward, self._host, port) for port in self._ports]
        while not self._closing.is_set():
            self.ready = [host for host in self._backends if await self._is_ready(host)]
            await asyncio.sleep(0.1)
        for server in servers:
            server.close()

    async def _is_ready(self, host):
        try:
            reader, writer = await asyncio.open_connection(host, self._probe_port)
            with contextlib.closing(writer):
                writer.write(b"GET /readyz HTTP/1.1\r\nHost: probe\r\nConnection: close\r\n\r\n")
                return b" 200 " in await reader.readline()
        except OSError:
            return False

    async def _forward(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            if ready := self.ready:
                _, port = writer.get_extra_info("sockname")
                from_replica, to_replica = await asyncio.open_connection(
                    ready[next(self._turn) % len(ready)], port
                )
                await asyncio.gather(_pour(reader, to_replica), _pour(from_replica, writer))


async def _pour(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while chunk := await reader.read(65536):
            writer.write(chunk)
            await writer.drain()

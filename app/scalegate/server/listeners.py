"""Ports, connections, and the server's life from start to SIGTERM."""

import asyncio
import gc
import signal
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from scalegate.decisions.errors import InputError
from scalegate.server.bodies import BODY_SECONDS, LONGEST_SECONDS
from scalegate.server.door import Service

IDLE_SECONDS = 120
"""Longer than the 90 s that Go keeps an idle connection, so that we never close one as it is being reused."""
MAX_HEAD = 64 << 10


class Connection(HttpToolsProtocol):
    """Adds what uvicorn lacks: limits on the time and size of a request's head, and on an unread body's time."""

    _patience: asyncio.TimerHandle | None = None
    _head_size: int | None = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait(IDLE_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._wait(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._patience:
            self._wait(2 * BODY_SECONDS)
        super().data_received(data)
        if self._head_size is not None and self._patience and not self.transport.is_closing():
            self._head_size += len(data)
            if self._head_size > MAX_HEAD:
                self.send_400_response(f"The request's head is larger than {MAX_HEAD >> 10} KiB.")

    def on_headers_complete(self) -> None:
        self._head_size = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_size = 0
        self._wait(None)
        super().on_message_complete()

    def _wait(self, seconds: float | None) -> None:
        if self._patience:
            self._patience.cancel()
        self._patience = self.loop.call_later(seconds, self.transport.abort) if seconds else None


class Listener(uvicorn.Server):
    """One port. It is bound at once, so that a port in use stops the start."""

    def __init__(
        self, app: FastAPI, host: str, port: int, *, shutdown_delay: int, tls: ssl.SSLContext | None = None
    ) -> None:
        config = uvicorn.Config(
            app,
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_lame_duck=shutdown_delay,
            timeout_graceful_shutdown=LONGEST_SECONDS,
            ssl_context_factory=(lambda *_: tls) if tls else None,
        )
        super().__init__(config)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self.socket = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"cannot listen on {host} port {port}: {error}") from None

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `Lifecycle` takes the signals, for all ports at once


class Lifecycle:
    def __init__(self, services: Sequence[Service]) -> None:
        self._services = services
        self._listeners: Sequence[Listener] = ()

    def ready(self) -> bool:
        serving = all(listener.started and not listener.should_exit for listener in self._listeners)
        return serving and all(service.ready() for service in self._services)

    async def run(self, listeners: Sequence[Listener]) -> None:
        """Serve until a signal. Watches run on while the last requests finish, since those need them."""
        self._listeners = listeners
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop)
        gc.freeze()  # a full collection would otherwise walk every imported module while requests wait
        async with asyncio.TaskGroup() as tasks:
            background = [tasks.create_task(service.run()) for service in self._services]
            await asyncio.wait([tasks.create_task(port.serve([port.socket])) for port in listeners])
            for task in background:
                task.cancel()

    def _stop(self) -> None:
        for listener in self._listeners:
            listener.force_exit, listener.should_exit = listener.should_exit, True

"""A client light enough not to hide the server's cost, and the two ways of timing with it."""

import socket
import statistics
import time
from collections import deque

import httptools
import orjson

PACE = 0.002
"""Seconds between the requests of a steady load."""
PATIENCE = 300
"""Seconds. A list of 150,000 pods takes minutes on a busy machine."""


class Connection:
    """One kept-alive TLS connection to a loopback port."""

    def __init__(self, port, tls, token=None):
        plain = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = tls.wrap_socket(plain, server_hostname="127.0.0.1")
        self._headers = "Host: 127.0.0.1\r\n" + (f"Authorization: Bearer {token}\r\n" if token else "")
        self._parser = httptools.HttpResponseParser(self)
        self._chunks, self._complete = deque(), False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()

    def on_body(self, chunk):
        self._chunks.append(chunk)

    def on_message_complete(self):
        self._complete = True

    def encode(self, method, path, value=None):
        body = b"" if value is None else orjson.dumps(value)
        media = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        head = f"{method} {path} HTTP/1.1\r\n{self._headers}Content-Type: {media}\r\n"
        return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body

    def send(self, request):
        self._chunks.clear()
        self._complete = False
        self._socket.sendall(request)

    def _receive(self):
        if not (data := self._socket.recv(1 << 16)):
            raise ConnectionError("the server closed the connection")
        self._parser.feed_data(data)

    def reply(self):
        while not self._complete:
            self._receive()
        return b"".join(self._chunks)

    def read_until(self, marker):
        """Follow a streamed reply, such as a watch, until `marker` has come."""
        seen = b""
        while marker not in seen:
            self._receive()
            seen += b"".join(self._chunks)
            self._chunks.clear()

    def exchange(self, request, expect=b""):
        """Every reply is checked, so that an error is never timed as an answer."""
        self.send(request)
        body = self.reply()
        if self._parser.get_status_code() >= 300 or expect not in body:
            raise RuntimeError(f"expected {expect!r}, got {body[:500]!r}")
        return body

    def call(self, method, path, value=None):
        return self.exchange(self.encode(method, path, value))

    def asking(self, path, value, expect):
        """A function that posts `value`, encoded beforehand."""
        request = self.encode("POST", path, value)
        return lambda: self.exchange(request, expect)


def medians(*sides, rounds=3000, rest=0):
    """The median seconds of each function. They take turns, so that noise falls on all alike."""
    times = [[] for _ in sides]
    for _ in range(rounds + rounds // 10):
        for side, samples in zip(sides, times, strict=True):
            started = time.perf_counter()
            side()
            samples.append(time.perf_counter() - started)
            if rest:
                time.sleep(rest)
    return [statistics.median(samples[-rounds:]) for samples in times]


def steady_load(ask, until, seconds=120):
    """Latencies at one request each `PACE`. A slow answer also stands for the requests that were due
    meanwhile, each with the wait that it would have had, so that one long pause is not one sample."""
    latencies, ends = [], time.perf_counter() + seconds
    while not until():
        if (started := time.perf_counter()) > ends:
            raise TimeoutError(f"the work beside the load did not end within {seconds} s")
        ask()
        took = time.perf_counter() - started
        latencies += [took - missed * PACE for missed in range(int(took / PACE) + 1)]
        time.sleep(PACE - took % PACE)
    return latencies


def p99(latencies):
    return statistics.quantiles(latencies, n=100)[-1]

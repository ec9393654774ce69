"""The log's way out of the process, which never makes an answer wait.

A line is written at once if the reader has room for it. Otherwise it joins a backlog, which a thread sends
as room appears, and when the backlog is full it is dropped and counted. Each write is of at most PIPE_BUF
bytes, which is what a writable pipe is sure to take. The descriptor is not made non-blocking, since that
would change it for every other process that has it.
"""

import atexit
import io
import logging
import os
import select
import sys
import threading
from collections import deque
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

MAX_BACKLOG = 1 << 20
FINISH_SECONDS = 2


class LogOutput(Collector):
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lines: deque[bytes] = deque()
        self._held = self._dropped = 0
        self._rest = b""
        """Of the line that is being written. It is never dropped, or the next would be glued to its start."""
        self._changed = threading.Condition()
        self._stalled = False
        threading.Thread(target=self._catch_up, name="log", daemon=True).start()

    def write(self, line: str, /) -> None:
        with self._changed:
            if self._held + len(line) > MAX_BACKLOG:
                self._dropped += 1
                return
            self._lines.append(line.encode())
            self._held += len(line)
            if not self._stalled:
                self._send()

    def finish(self) -> None:
        """Give a slow reader a moment to take the backlog."""
        with self._changed:
            self._changed.wait_for(lambda: not self._stalled, FINISH_SECONDS)

    def collect(self) -> Iterator[CounterMetricFamily]:
        meaning = "Log lines that standard output did not take."
        yield CounterMetricFamily("scalegate_log_lines_dropped", meaning, self._dropped)

    def _send(self) -> None:
        try:
            while (self._rest or self._lines) and select.select((), (self._descriptor,), (), 0)[1]:
                line = self._rest or self._lines[0]
                written = os.write(self._descriptor, line[: select.PIPE_BUF])
                if not self._rest:
                    self._held -= len(self._lines.popleft())
                self._rest = line[written:]
            stalled = bool(self._rest or self._lines)
        except OSError:  # a full disk, or the reader has gone: the next line tries again
            self._dropped += len(self._lines)
            self._lines.clear()
            self._held, stalled = 0, False
        if stalled != self._stalled:
            self._stalled = stalled
            self._changed.notify_all()

    def _catch_up(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stalled)
            select.select((), (self._descriptor,), ())
            with self._changed:
                self._send()


class _LoggedText(io.TextIOBase):
    """Logs each line that is printed to it as an error."""

    _begun = ""

    def write(self, text: str) -> int:
        *lines, self._begun = (self._begun + text).split("\n")
        for line in filter(None, lines):
            logging.getLogger("stderr").error("%s", line)
        return len(text)


def take_over_stderr(output: LogOutput) -> None:
    """Standard error may be as full as standard output, so what Python prints there goes to the log."""
    logging.captureWarnings(True)
    sys.stderr = _LoggedText()
    atexit.register(output.finish)  # after the traceback, if the server ends with one

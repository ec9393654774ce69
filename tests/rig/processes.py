"""Starting, awaiting and ending local processes."""

import fcntl
import os
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

PORTS = range(20_000, 32_000)
"""Below those that the kernel gives to outgoing connections, which could take one before it is used."""


def free_port():
    """The next port in a turn that all of this user's test processes share."""
    with Path(tempfile.gettempdir(), f"scalegate-test-ports-{os.getuid()}").open("a+") as turns:
        fcntl.flock(turns, fcntl.LOCK_EX)
        for _ in PORTS:
            turns.write(".")
            turns.flush()
            port = PORTS[turns.tell() % len(PORTS)]
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                return port
    raise OSError("no port is free")


def wait_for(condition, seconds=60, every=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            code = condition.__code__ if hasattr(condition, "__code__") else condition
            raise TimeoutError(f"still false after {seconds} s: {code}")
        time.sleep(every)
    return value


class Process:
    """A restartable child whose output goes to a file."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )
        return self

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, condition, seconds=90):
        def holds():
            assert self.running, f"{self.command[0]} ended:\n{self.output[-3000:]}"
            return condition()

        return wait_for(holds, seconds)

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.popen.terminate()
        return self.popen.wait(60)

    def kill(self):
        if self.popen:
            self.popen.kill()
            self.popen.wait()

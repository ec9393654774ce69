"""A worker's own side of its pipes. It imports little, because a worker's memory may be capped."""

import os
import sys
from contextlib import suppress
from pathlib import Path

LENGTH_BYTES = 4


def yield_to_server() -> None:
    """Take the processor last and, on Linux, be the first to go when memory runs out."""
    os.nice(10)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def receive() -> bytes:
    """Ends the process when the parent has gone."""
    if not (length := sys.stdin.buffer.read(LENGTH_BYTES)):
        sys.exit()
    return sys.stdin.buffer.read(int.from_bytes(length))


def send(message: bytes) -> None:
    sys.stdout.buffer.writelines((len(message).to_bytes(LENGTH_BYTES), message))
    sys.stdout.buffer.flush()

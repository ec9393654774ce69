"""One Wasm module, compiled in a child process of its own."""

import asyncio
import contextlib
import os
import signal
import sys
import time
from typing import Self

import orjson

from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.specs.agones.endpoints import Wasm
from scalegate.decisions.text import printable, shorten
from scalegate.remote import sandbox


class Module:
    """Its methods raise NoRecommendation."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.digest = ""
        """Empty until it is compiled."""
        self.downloaded = self.last_used = time.monotonic()

    @classmethod
    async def spawn(cls) -> Self:
        # Extism reads variables that would send a module's output into our pipe, so few are passed on.
        inherited = {
            name: value for name, value in os.environ.items() if name in ("PYTHONPATH", "LD_LIBRARY_PATH")
        }
        try:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", sandbox.__file__),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                env=inherited | {"EXTISM_CACHE_CONFIG": "", "RAYON_NUM_THREADS": "1"},
            )
        except OSError as error:
            raise NoRecommendation("remote-failed", f"cannot start a process for Wasm: {error}") from None
        return cls(process)

    @property
    def usable(self) -> bool:
        return bool(self.digest) and self.process.returncode is None

    async def compile(self, data: bytes, digest: str) -> None:
        await self._exchange(data)
        self.digest = digest

    async def call(self, policy: Wasm, review: bytes) -> bytes:
        self.last_used = time.monotonic()
        return await self._exchange(
            orjson.dumps({"function": policy.function, "config": dict(policy.config)}), review
        )

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()

    async def stop(self) -> None:
        self.kill()
        await self.process.wait()

    async def _exchange(self, *messages: bytes) -> bytes:
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.process.stdin.writelines(map(sandbox.frame, messages))
            length = int.from_bytes(await self.process.stdout.readexactly(4))
            reply = await self.process.stdout.readexactly(min(length, 1 + sandbox.MAX_REPLY_BYTES))
        except (asyncio.IncompleteReadError, OSError, RuntimeError):  # the last is uvloop's closed pipe
            late = await self.process.wait() == -signal.SIGALRM
            cause = "ran out of time" if late else "crashed or ran out of memory"
            raise NoRecommendation("remote-failed", f"the Wasm module {cause}") from None
        if not reply.startswith(sandbox.OK):
            cause = printable(shorten(" ".join(reply[1:].decode(errors="replace").split()), 300))
            raise NoRecommendation("remote-failed", f"the Wasm module failed: {cause}")
        return reply[1:]

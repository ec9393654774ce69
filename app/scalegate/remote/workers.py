"""The pool of child processes that run Wasm modules.

Compiling a module takes seconds and calling it milliseconds. So a process keeps one module of one
namespace compiled, and the calls to that module take turns.
"""

import asyncio
import contextlib
import os
import signal
import sys
import time
from typing import NamedTuple, Self
from weakref import WeakValueDictionary

import orjson

from scalegate.decisions.fleet.calls import Wasm
from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.text import printable, shorten
from scalegate.remote import sandbox

WASM_PROCESSES = 4
IDLE_SECONDS = 600

Key = tuple[str, str]
"""A namespace and a module's digest."""


class Module(NamedTuple):
    digest: str
    data: bytes


class Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process, self.compiled, self.last_used = process, False, time.monotonic()

    @classmethod
    async def spawn(cls) -> Self:
        # Extism reads variables that would send a module's output into our pipe, so few are passed on.
        inherited = {
            name: os.environ[name] for name in ("PYTHONPATH", "LD_LIBRARY_PATH") if name in os.environ
        }
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", sandbox.__file__),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=inherited | {"EXTISM_CACHE_CONFIG": "", "RAYON_NUM_THREADS": "1"},
        )
        return cls(process)

    @property
    def alive(self) -> bool:
        return self.process.returncode is None

    async def call(self, module: Module, policy: Wasm, review: bytes) -> bytes:
        if not self.compiled:
            await self._exchange(module.data)
            self.compiled = True
        self.last_used = time.monotonic()
        header = orjson.dumps({"function": policy.function, "config": dict(policy.config)})
        return await self._exchange(header, review)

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

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()

    async def stop(self) -> None:
        self.kill()
        await self.process.wait()


class Workers:
    def __init__(self, most: int = WASM_PROCESSES) -> None:
        self._most = most
        self._idle: dict[Key, Worker] = {}
        """Least recently used first."""
        self._busy: set[Worker] = set()
        self._jobs: set[asyncio.Task[bytes]] = set()
        self._queues: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    async def call(self, module: Module, policy: Wasm, review: bytes, namespace: str) -> bytes:
        """The module's output. Raises NoRecommendation."""
        key = namespace, module.digest
        async with contextlib.AsyncExitStack() as held:
            # A namespace may keep half of the processes busy, so it cannot shut the others out.
            for queue, places in ((key, 1), (namespace, max(self._most // 2, 1)), (None, self._most)):
                await held.enter_async_context(self._queues.setdefault(queue, asyncio.Semaphore(places)))
            job = asyncio.create_task(self._run(key, module, policy, review, held.pop_all()))
        self._jobs.add(job)
        job.add_done_callback(self._forget)
        # The job outlives a caller that gives up, so that a module that compiles slowly is ready for the
        # next sync. The child's alarms bound it.
        await asyncio.wait([job])
        return job.result()

    async def retire(self, idle_seconds: float = IDLE_SECONDS) -> None:
        unused = [
            key for key, idle in self._idle.items() if time.monotonic() - idle.last_used >= idle_seconds
        ]
        await asyncio.gather(*(self._idle.pop(key).stop() for key in unused))

    async def close(self) -> None:
        while self._jobs:  # one that is just starting its process is caught on the next round
            for worker in self._busy:
                worker.kill()
            await asyncio.wait(self._jobs, timeout=0.1)
        await self.retire(0)

    def _forget(self, job: asyncio.Task[bytes]) -> None:
        self._jobs.discard(job)
        if not job.cancelled():
            job.exception()  # or asyncio logs the failure of a job that no one waits for

    async def _run(
        self, key: Key, module: Module, policy: Wasm, review: bytes, held: contextlib.AsyncExitStack
    ) -> bytes:
        async with held:
            worker = self._idle.pop(key, None)
            if worker is None or not worker.alive:
                worker = await self._spawn()
            self._busy.add(worker)
            try:
                return await worker.call(module, policy, review)
            finally:
                self._busy.discard(worker)
                if worker.compiled and worker.alive:
                    self._idle[key] = worker
                else:
                    await worker.stop()

    async def _spawn(self) -> Worker:
        if self._idle and len(self._idle) + len(self._jobs) > self._most:
            await self._idle.pop(next(iter(self._idle))).stop()
        try:
            return await Worker.spawn()
        except OSError as error:
            raise NoRecommendation("remote-failed", f"cannot start a process for Wasm: {error}") from None

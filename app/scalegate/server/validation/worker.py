"""A child process that validates large or slow objects, so that evictions never wait behind one.

A thread would not do: parsing JSON and compiling a regex both hold the interpreter's lock throughout.
"""

import asyncio
import os
import pickle
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from scalegate.decisions.admission.requests import Config
from scalegate.server.bodies import MAX_BODY, BadRequest
from scalegate.server.reviews import parse_review
from scalegate.server.validation.reviews import ReviewResult, validate_review

IDLE_SECONDS = 60
MAX_WAITING_BYTES = 4 * MAX_BODY
_CHUNK = 1 << 18


class Worker:
    """It starts with the first job, takes one at a time, and ends when idle to give its memory back."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()
        self._waiting_bytes = 0
        self._used = False

    async def validate(self, body: bytes, now: datetime, seconds: float) -> ReviewResult:
        """Raises BadRequest. Its 503 leaves the outcome to the webhook's failure policy."""
        if self._waiting_bytes + len(body) > MAX_WAITING_BYTES:
            raise BadRequest("too many large objects are waiting to be checked; try again", 503)
        self._waiting_bytes += len(body)
        try:
            async with asyncio.timeout(seconds), self._turn:
                outcome = await self._exchange(body, now)
        except TimeoutError:
            raise BadRequest(f"the object was not checked within {seconds:g} s", 503) from None
        except (OSError, EOFError, RuntimeError):  # the last is uvloop's closed pipe
            raise BadRequest("the process that checks large objects failed; try again", 503) from None
        finally:
            self._waiting_bytes -= len(body)
        if isinstance(outcome, BadRequest):
            raise outcome
        return outcome

    async def _exchange(self, body: bytes, now: datetime) -> ReviewResult | BadRequest:
        self._used = True
        if self._process is None or self._process.returncode is not None:
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True
            )
        jobs, outcomes = self._process.stdin, self._process.stdout
        assert jobs
        assert outcomes
        try:
            jobs.write(pickle.dumps((self._config, now, len(body))))
            for start in range(0, len(body), _CHUNK):
                jobs.write(body[start : start + _CHUNK])
                await jobs.drain()
            length = int.from_bytes(await outcomes.readexactly(4))
            outcome: ReviewResult | BadRequest = pickle.loads(await outcomes.readexactly(length))
        except BaseException:  # a job that was given up must not hold up the next, or be taken for it
            await self._stop()
            raise
        return outcome

    async def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def run(self) -> None:
        try:
            while True:
                self._used = False
                await asyncio.sleep(IDLE_SECONDS)
                if not self._used and not self._turn.locked():
                    await self._stop()
        finally:
            await self._stop()


def main() -> None:
    os.nice(10)
    with suppress(OSError):  # if memory runs out, Linux should end this process and not the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    jobs, outcomes = sys.stdin.buffer, sys.stdout.buffer
    while True:
        try:
            config, now, length = pickle.load(jobs)
        except EOFError:  # the server has gone
            return
        try:
            outcome = pickle.dumps(validate_review(parse_review(jobs.read(length)), config, now))
        except BadRequest as error:
            outcome = pickle.dumps(error)
        outcomes.write(len(outcome).to_bytes(4) + outcome)
        outcomes.flush()


if __name__ == "__main__":
    main()

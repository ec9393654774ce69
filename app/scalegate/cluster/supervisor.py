"""Background tasks that come and go while the server runs, such as the watches of one namespace."""

import asyncio
from typing import Protocol


class Job(Protocol):
    async def run(self) -> None: ...


class Supervisor:
    """Runs each job from `start` until `stop`. A job that raises ends `run`, and with it the others."""

    def __init__(self) -> None:
        self._jobs: dict[Job, asyncio.Task[None] | None] = {}
        self._tasks: asyncio.TaskGroup | None = None

    def start(self, job: Job) -> None:
        """Before `run`, the job waits for it."""
        self._jobs[job] = self._tasks.create_task(job.run()) if self._tasks else None

    def stop(self, job: Job) -> None:
        if task := self._jobs.pop(job):
            task.cancel()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as self._tasks:
            try:
                for job in self._jobs:
                    self.start(job)
                await asyncio.Future()
            finally:
                self._tasks = None

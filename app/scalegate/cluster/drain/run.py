"""One run of a drain.

A loop looks at the live state whenever it changes, and asks `decisions.drain` which nodes may start and which
pods may go. Each node that starts gets a task, which takes it through its steps and stores each one on the
Node before acting on it.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from scalegate.cluster.api import Api
from scalegate.cluster.drain.action import run_action
from scalegate.cluster.drain.evictor import Evictor
from scalegate.cluster.drain.live import Live
from scalegate.cluster.drain.marker import Marker, Taken
from scalegate.cluster.source import ClusterError
from scalegate.decisions.drain.evictions import Wait
from scalegate.decisions.drain.marks import Step
from scalegate.decisions.drain.plan import Plan
from scalegate.decisions.drain.pool import Options
from scalegate.decisions.drain.progress import IN_PROGRESS, Progress
from scalegate.decisions.drain.schedule import Schedule
from scalegate.decisions.kube.durations import spoken
from scalegate.decisions.text import shorten

TICK_SECONDS = 0.2
"""Claims and delays end with no event, so the loop also looks this often."""
REPLAN_SECONDS = 2
DOUBT_SECONDS = 2
"""A shorter doubt about the state, as while a list is read, is not worth telling."""
_PENDING = (Step.WAITING, Step.CORDONED)
_DELETED = Wait("deleted", "the node has been deleted")


class Observer(Protocol):
    def on_step(self, node: str, step: Step, wait: Wait) -> None: ...

    def on_output(self, node: str, line: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Job:
    progress: Progress
    plan: Plan
    options: Options
    command: str | None
    timeout: float


class Run:
    def __init__(self, api: Api, live: Live, job: Job, observer: Observer) -> None:
        self._api, self._live, self._job, self._observer = api, live, job, observer
        self._marker = Marker(api, live.state.nodes, job.progress)
        self._schedule = Schedule(live.state, job.options, job.plan.max_nodes)
        self.steps = dict(job.progress.steps)
        self.waits: dict[str, Wait] = {}
        """For a node that has been skipped or has failed, the cause and the fix."""
        self.halted = ""
        """Why no further node starts."""
        self._emptying: set[str] = set()
        self._looked = asyncio.Event()
        self._moved, self._planned, self._plan_after = time.monotonic(), -math.inf, 0.0
        self._known, self._working = self._moved, 0

    async def run(self) -> None:
        """Raises Taken or ClusterError if the marks cannot be written at the start or at the end."""
        try:
            async with asyncio.TaskGroup() as self._tasks:
                helpers = [self._tasks.create_task(job) for job in (self._live.run(), self._keep_alive())]
                self._evictor = Evictor(self._api, self._job.options, self._tasks)
                await self._marker.take()
                if not self._job.progress.closing:
                    await self._follow()
                if not self.halted:
                    await self._marker.close()
                for helper in helpers:
                    helper.cancel()
        except* (Taken, ClusterError) as errors:
            raise errors.exceptions[0] from None
        finally:
            with suppress(Taken, ClusterError, TimeoutError):
                async with asyncio.timeout(2):
                    await self._marker.let_go()

    async def _keep_alive(self) -> None:
        try:
            await self._marker.keep_alive()
        except Taken as error:  # commands that are running are left to end
            self.halted = str(error)

    async def _follow(self) -> None:
        for name, step in self.steps.items():
            self._observer.on_step(name, step, Wait())
        self._begin(self._at(*IN_PROGRESS), [], [])
        while self._working or (self._at(*_PENDING) and not self.halted) or self._at(Step.CORDONED):
            began = time.process_time()
            self._live.changed.clear()
            self._look()
            self._looked.set()
            self._looked.clear()
            await asyncio.sleep(max(time.process_time() - began, 0.01))  # events come in bursts
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_SECONDS):
                    await self._live.changed.wait()

    def _look(self) -> None:
        for name in self._at(*_PENDING):
            if not self._marker.exists(name):
                self._show(name, Step.DONE, _DELETED)
        doubt = self._live.doubt() or (not self._marker.holds and (self._marker.trouble or "starting"))
        if self.halted:
            self._evictor.pause()
            self._begin([], [], self._at(Step.CORDONED))
        elif doubt:
            self._evictor.pause()
            lasting = time.monotonic() > self._known + DOUBT_SECONDS
            for name in (*self._emptying, *self._at(*_PENDING)) if lasting else ():
                self._show(name, self.steps[name], Wait("unknown-state", doubt))
        else:
            self._known = time.monotonic()
            self._start_nodes()
            emptying = sorted(filter(self._marker.exists, self._emptying))
            for name, wait in self._evictor.evict(self._live.state, emptying).items():
                self._show(name, Step.EVICTING, wait)
        if not self.halted and not self._working:
            self._give_up()

    def _start_nodes(self) -> None:
        state, pending, active = self._live.state, self._at(*_PENDING), self._at(*IN_PROGRESS)
        now = time.monotonic()
        if now >= self._plan_after and (self._moved > self._planned or now > self._planned + REPLAN_SECONDS):
            self._schedule.plan(pending, time.time())
            self._planned, self._plan_after = now, now + 10 * (time.monotonic() - now)
        patience = min(max((wave.seconds for wave in self._job.plan.waves), default=0), self._job.timeout / 2)
        cordoned, stalled = self._at(Step.CORDONED), not active and now > self._moved + patience
        orders = self._schedule.orders(
            set(pending), set(cordoned), active, self._evictor.leaving(state), time.time(), stalled=stalled
        )
        lifted = set(cordoned) - {*orders.start, *orders.cordoned}
        self._begin(orders.start, set(orders.cordoned) - set(cordoned), lifted)
        for name in self._at(*_PENDING):
            self._show(name, self.steps[name], orders.waits.get(name, Wait()))

    def _give_up(self) -> None:
        """With nothing in progress, skip the nodes that were and are blocked, or all that waited too long."""
        pending = self._at(*_PENDING)
        hopeless = {each.node for each in self._job.plan.blocked} & self._schedule.blocked.keys()
        timed_out = time.monotonic() > self._moved + self._schedule.delay + self._job.timeout
        for name in pending if timed_out or hopeless.issuperset(pending) else ():
            reason, message, fix = self._schedule.blocked.get(name) or self.waits.get(name, Wait())
            if name not in hopeless:
                message = f"it could not start within {spoken(self._job.timeout)}: {message}"
            self._show(name, Step.SKIPPED, Wait(reason, message, fix))
            self._spawn(name, self._store(name, Step.SKIPPED, cordon=False))

    def _begin(self, start: Collection[str], cordon: Collection[str], lift: Collection[str]) -> None:
        """No pod of these nodes is evicted until all of them are cordoned."""
        writes = []
        for name in (*start, *cordon, *lift):
            step = Step.WAITING if name in lift else Step.CORDONED if name in cordon else Step.EVICTING
            step = Step.RETURNING if self.steps[name] is Step.RETURNING else step
            self._show(name, step, self.waits.get(name, Wait()) if name in lift else Wait())
            writes.append(self._spawn(name, self._store(name, step, cordon=name not in lift)))
        for name in start:
            self._moved = time.monotonic()
            self._spawn(name, self._drain(name, writes))

    async def _drain(self, name: str, cordons: list[asyncio.Task[None]]) -> None:
        await asyncio.wait(cordons)
        if self.steps[name] is Step.EVICTING and await self._empty(name):
            if self._job.command is None:
                await self._finish(name, Step.DONE, cordon=True)
            else:
                await self._act(name, self._job.command)
        if self.steps[name] is Step.RETURNING:
            await self._await_return(name)

    async def _empty(self, name: str) -> bool:
        ends = time.monotonic() + self._job.timeout
        self._emptying.add(name)
        self._live.changed.set()
        empty = False
        while self._marker.exists(name) and not (empty or self.halted) and time.monotonic() < ends:
            await self._looked.wait()
            empty = not self._live.state.to_remove(name) and await self._evictor.is_empty(name)
        self._emptying.remove(name)
        self._evictor.forget(name)
        if self.halted:
            await self._finish(name, Step.WAITING, cordon=False)
        elif not empty:
            reason, message, fix = self.waits[name]
            wait = Wait(reason, f"it was not empty within {spoken(self._job.timeout)}: {message}", fix)
            await self._finish(name, Step.SKIPPED, wait, cordon=False)
        return self.steps[name] is Step.EVICTING

    async def _act(self, name: str, command: str) -> None:
        last_line = ""

        def on_line(line: str) -> None:
            nonlocal last_line
            last_line = line or last_line
            self._observer.on_output(name, line)

        if not await self._marker.put(name, Step.RUNNING, cordon=True):
            return self._show(name, Step.DONE, _DELETED)
        self._show(name, Step.RUNNING, Wait())
        try:
            status = await run_action(command, name, on_line)
            ending = f"exited with {status}" if status > 0 else f"was ended by signal {-status}"
        except OSError as error:
            status, ending = 1, f"could not be started: {error}"
        if status:
            said = f" ({shorten(last_line, 200)})" if last_line else ""
            return await self._fail(name, Wait("command-failed", f"the command {ending}{said}"))
        return self._show(name, Step.RETURNING, Wait())

    async def _await_return(self, name: str) -> None:
        ends = time.monotonic() + self._job.timeout
        # The write also reads the node afresh. The watch may still show it as it was before the command.
        while (node := await self._marker.put(name, Step.RETURNING, cordon=True)) and not node.ready:
            self._show(name, Step.RETURNING, Wait("not-ready", "the node is not Ready"))
            await self._looked.wait()
            if not await self._until(lambda: self._is_back(name), ends):
                message = f"it was not Ready {spoken(self._job.timeout)} after the command"
                return await self._fail(name, Wait("not-ready", message))
        return await self._finish(name, Step.DONE, cordon=False)

    def _is_back(self, name: str) -> bool:
        return not self._marker.exists(name) or self._live.state.nodes[name].ready

    async def _until(self, condition: Callable[[], bool], ends: float) -> bool:
        while time.monotonic() < ends:
            if condition():
                return True
            await self._looked.wait()
        return False

    async def _fail(self, name: str, cause: Wait) -> None:
        self.halted = self.halted or f"{name} failed"
        fix = "it stays cordoned: repair it and run the same command again, or use --abort"
        self._show(name, Step.FAILED, cause._replace(fix=fix))
        await self._store(name, Step.FAILED, cordon=True)

    async def _finish(self, name: str, step: Step, wait: Wait | None = None, *, cordon: bool) -> None:
        exists = await self._marker.put(name, step, cordon=cordon)
        self._show(name, *((step, wait or Wait()) if exists else (Step.DONE, _DELETED)))

    async def _store(self, name: str, step: Step, *, cordon: bool) -> None:
        await self._marker.put(name, step, cordon=cordon)

    def _spawn(self, name: str, work: Awaitable[None]) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await work
            except Taken as error:
                self.halted = self.halted or str(error)
                self._show(name, Step.FAILED, Wait("taken", str(error)))
            except ClusterError as error:
                self.halted = self.halted or f"{name} failed"
                message, fix = f"its mark cannot be written: {error}", "run the same command again to go on"
                self._show(name, Step.FAILED, Wait("not-stored", message, fix))
            finally:
                self._working -= 1
                self._live.changed.set()

        self._working += 1
        return self._tasks.create_task(guarded())

    def _at(self, *steps: Step) -> list[str]:
        return [name for name, step in self.steps.items() if step in steps]

    def _show(self, name: str, step: Step, wait: Wait) -> None:
        if self.steps[name] in IN_PROGRESS and step not in IN_PROGRESS:
            self._moved = time.monotonic()
        if (step, wait) != (self.steps[name], self.waits.get(name)):
            self.steps[name], self.waits[name] = step, wait
            self._observer.on_step(name, step, wait)

"""Keeping each Fleet's history in its FleetPolicy's status.

An answer that leaves the history as it is comes from memory. Any other is written first, on condition that
the FleetPolicy has not changed since it was read. A replica whose watch lags therefore meets a conflict,
reads afresh and decides again, and cannot shrink a Fleet on an old history.
"""

import asyncio
import contextlib
from datetime import datetime
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from scalegate.cluster.fleet.view import FleetView, StoredPolicy, read_fleet
from scalegate.cluster.mirror import Key
from scalegate.cluster.resources import FLEET_POLICIES, FLEETS
from scalegate.cluster.source import ClusterError, Source
from scalegate.decisions.fleet.calls import Answers
from scalegate.decisions.fleet.decision import Decision, WantedSize
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.status import StatusFull
from scalegate.decisions.kube.objects import Json

WRITE_SECONDS = 2.5


class Recorded(NamedTuple):
    want: WantedSize
    decision: Decision
    fleet: Fleet
    write_error: str = ""
    """Why the history was not written."""


class _WriteLock(asyncio.Lock):
    """The writers of one FleetPolicy go one by one, and each starts from what the last one wrote."""

    latest: StoredPolicy | None = None


class Histories:
    def __init__(self, source: Source, view: FleetView) -> None:
        self._source, self._view = source, view
        self._locks: WeakValueDictionary[Key, _WriteLock] = WeakValueDictionary()

    async def decide_and_record(
        self, stored: StoredPolicy, name: str, fleet: Fleet, want: WantedSize, answers: Answers, at: datetime
    ) -> Recorded:
        """The decision for the Fleet `name`, recorded if it needs to be. `want` came of the other values."""
        past = stored.status.history(name)
        first = Recorded(want, stored.loaded().decide(want, fleet, past, int(at.timestamp())), fleet)
        if not first.decision.history.supersedes(past):
            return first
        return await self.record(stored, name, first, answers, at)

    async def record(
        self, stored: StoredPolicy, name: str, first: Recorded, answers: Answers, at: datetime
    ) -> Recorded:
        """Write a decision's history, and decide again whenever what it rested on has changed."""
        policy, past, (want, decision, fleet, _) = stored.loaded(), stored.status.history(name), first
        lock = self._locks.setdefault(stored.key, _WriteLock())
        exists = partial(self._view.has_fleet, stored.key[0])
        try:
            async with asyncio.timeout(WRITE_SECONDS), lock:
                while True:
                    stored, rested_on = lock.latest or stored, (fleet, past)
                    past = stored.status.history(name)
                    if (recalled := policy.recall(fleet, past)).headroom != fleet.headroom:
                        fleet, want = recalled, policy.want(recalled, at, answers)
                    if policy.doubts_size(fleet, past):
                        fleet = await self._read_size((stored.key[0], name), fleet)
                    if (fleet, past) != rested_on:
                        decision = policy.decide(want, fleet, past, int(at.timestamp()))
                    if not decision.history.supersedes(past):
                        return Recorded(want, decision, fleet)
                    status = stored.status.patch_to_record(name, decision.history, exists)
                    if await self._write(lock, stored, status, policy.needs_history):
                        return Recorded(want, decision, fleet)
        except (ClusterError, StatusFull, TimeoutError) as error:
            write_error = str(error) or f"the API server took over {WRITE_SECONDS}s"
            return Recorded(want, policy.without_history(decision, fleet), fleet, write_error)

    async def sweep(self, now: int) -> None:
        """Remove the histories of Fleets that have stopped asking. What fails is left for the next sweep."""
        for stored in list(self._view.policies.items.values()):
            if status := stored.status.patch_to_expire(now):
                with contextlib.suppress(ClusterError):
                    await self._write(_WriteLock(), stored, status, guarded=True)
            await asyncio.sleep(0)

    async def _read_size(self, key: Key, fleet: Fleet) -> Fleet:
        """From the API server itself."""
        obj = await self._source.get(FLEETS, *key)
        stored = read_fleet(obj) if obj else None
        return fleet._replace(spec_replicas=stored.spec.replicas) if stored else fleet

    async def _write(self, lock: _WriteLock, stored: StoredPolicy, status: Json, guarded: bool) -> bool:
        """False if someone else wrote first. Either way `lock.latest` is brought up to date."""
        patch = {"status": status} | ({"metadata": {"resourceVersion": stored.version}} if guarded else {})
        try:
            obj = await self._source.patch(FLEET_POLICIES, *stored.key, patch, subresource="status")
        except ClusterError as error:
            if error.status != 409 or not (newer := await self._source.get(FLEET_POLICIES, *stored.key)):
                raise
            lock.latest = self._view.read_policy(newer)
            return False
        lock.latest = self._view.read_policy(obj)
        return True

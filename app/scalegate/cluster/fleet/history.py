"""Keeping each Fleet's history in its FleetPolicy's status.

An answer that leaves the history as it is comes from memory. Any other is written first, on condition that
the FleetPolicy has not changed since it was read. A replica whose watch lags therefore meets a conflict,
reads afresh and decides again, and cannot shrink a Fleet on an old history.
"""

import asyncio
import contextlib
from typing import NamedTuple
from weakref import WeakValueDictionary

from scalegate.cluster.fleet.view import FleetView, StoredPolicy, read_fleet
from scalegate.cluster.mirror import Key
from scalegate.cluster.resources import FLEET_POLICIES, FLEETS
from scalegate.cluster.source import ClusterError, Source
from scalegate.decisions.fleet.decision import Decision, FleetPolicy, Want
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.history import History
from scalegate.decisions.kube.objects import Json

MAX_FLEETS = 100
WRITE_SECONDS = 2.5


class Settled(NamedTuple):
    decision: Decision
    fleet: Fleet
    trouble: str = ""
    """Why the history was not written."""


class _Turn(asyncio.Lock):
    """The writers of one FleetPolicy go one by one, and each starts from what the last one wrote."""

    latest: StoredPolicy | None = None


class Histories:
    def __init__(self, source: Source, view: FleetView) -> None:
        self._source, self._view = source, view
        self._turns: WeakValueDictionary[Key, _Turn] = WeakValueDictionary()

    async def settle(
        self, stored: StoredPolicy, policy: FleetPolicy, want: Want, name: str, fleet: Fleet, now: int
    ) -> Settled:
        """The decision for the Fleet `name`, recorded if it needs to be."""
        past = stored.history(name)
        decision = policy.decide(want, fleet, past, now)
        if not decision.history.supersedes(past):
            return Settled(decision, fleet)
        turn, guarded = self._turns.setdefault(stored.key, _Turn()), policy.behavior.needs_history
        try:
            async with asyncio.timeout(WRITE_SECONDS), turn:
                while True:
                    stored = turn.latest or stored
                    past = stored.history(name)
                    if guarded and past and fleet.spec_replicas not in (None, past.desired):
                        fleet = await self._resized((stored.key[0], name), fleet)
                    decision = policy.decide(want, fleet, past, now)
                    if not decision.history.supersedes(past):
                        return Settled(decision, fleet)
                    status = self._status(stored, name, decision.history)
                    if await self._write(turn, stored, status, guarded):
                        return Settled(decision, fleet)
        except (ClusterError, TimeoutError) as error:
            trouble = str(error) or f"the API server took over {WRITE_SECONDS}s"
            return Settled(policy.unrecorded(decision, fleet), fleet, trouble)

    async def sweep(self, now: int) -> None:
        """Remove the histories of Fleets that have stopped asking. What fails is left for the next sweep."""
        for stored in list(self._view.policies.items.values()):
            if expired := _expired(stored, now):
                status: Json = {"fleets": dict.fromkeys(expired)}
                status |= {"lastAnswer": None} if len(expired) == len(stored.fleets) else {}
                with contextlib.suppress(ClusterError):
                    await self._write(_Turn(), stored, status, guarded=True)
            await asyncio.sleep(0)

    async def _resized(self, key: Key, fleet: Fleet) -> Fleet:
        """Our view does not show the last answer applied, and that may be the view's fault."""
        obj = await self._source.get(FLEETS, *key)
        stored = read_fleet(obj) if obj else None
        return fleet._replace(spec_replicas=stored.spec.replicas) if stored else fleet

    def _status(self, stored: StoredPolicy, name: str, history: History) -> Json:
        entry = history.as_patch()
        fleets: Json = {name: entry}
        if name not in stored.fleets and len(stored.fleets) >= MAX_FLEETS:
            # Anyone who can reach the route can invent names, so those never push out a real Fleet.
            seen = self._view.fleets.items
            unseen = (other for other in stored.fleets if seen.get((stored.key[0], other)) is None)
            if (spare := next(unseen, None)) is None:
                raise ClusterError(422, f"a FleetPolicy keeps the history of at most {MAX_FLEETS} Fleets")
            fleets[spare] = None
        last = {
            "fleet": name,
            "replicas": history.desired,
            "winner": history.winner,
            "limitedBy": entry["limitedBy"],
        }
        return {"fleets": fleets, "lastAnswer": last}

    async def _write(self, turn: _Turn, stored: StoredPolicy, status: Json, guarded: bool) -> bool:
        """False if someone else wrote first. Either way `turn.latest` is brought up to date."""
        patch = {"status": status} | ({"metadata": {"resourceVersion": stored.version}} if guarded else {})
        try:
            obj = await self._source.patch(FLEET_POLICIES, *stored.key, patch, subresource="status")
        except ClusterError as error:
            if error.status != 409 or not (newer := await self._source.get(FLEET_POLICIES, *stored.key)):
                raise
            turn.latest = self._view.read_policy(newer)
            return False
        turn.latest = self._view.read_policy(obj)
        return True


def _expired(stored: StoredPolicy, now: int) -> list[str]:
    return [name for name in stored.fleets if not (history := stored.history(name)) or history.expired(now)]

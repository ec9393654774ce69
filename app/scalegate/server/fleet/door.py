"""The fleet door: Agones asks how many replicas a Fleet should have."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from scalegate.cluster.fleet.history import Histories, Settled
from scalegate.cluster.fleet.view import POLICY_ANNOTATION, FleetView, StoredPolicy
from scalegate.cluster.source import Source
from scalegate.decisions.fleet.decision import Want
from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.kube.objects import MAX_NAME, dig
from scalegate.decisions.text import quoted, shorten
from scalegate.remote.caller import CALL_SECONDS, Caller
from scalegate.remote.modules import WASM_PROCESSES
from scalegate.remote.reviews import is_our_own
from scalegate.server.bodies import json_response, parse_json, read_body
from scalegate.server.fleet.metrics import FleetMetrics
from scalegate.server.fleet.reviews import Review, read_review, scale_to
from scalegate.server.telemetry import Telemetry

TIDY_SECONDS = 60


@dataclass(frozen=True)
class FleetSettings:
    fleet_allow_host: Sequence[str] = ()
    fleet_call_seconds: float = CALL_SECONDS
    fleet_wasm_processes: int = WASM_PROCESSES


class _NoAnswer(Exception):
    """Any status but 200 leaves the Fleet alone."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(shorten(message, 1000))
        self.status, self.reason = status, reason


class FleetDoor:
    def __init__(
        self,
        source: Source,
        settings: FleetSettings,
        telemetry: Telemetry,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._telemetry, self._clock = telemetry, clock
        self._view = FleetView(source)
        self._histories = Histories(source, self._view)
        self._caller = Caller(
            settings.fleet_allow_host, settings.fleet_call_seconds, settings.fleet_wasm_processes
        )
        self._metrics = FleetMetrics(self._view)
        telemetry.registry.register(self._metrics)
        telemetry.staleness.include(self._view.mirrors)
        self.router = APIRouter()
        for path in ("/fleet/{policy}", "/scale"):
            self.router.add_route(path, self._scale, methods=["POST"])

    def ready(self) -> bool:
        return self._view.synced

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._view.run())
                while True:
                    await asyncio.sleep(TIDY_SECONDS)
                    self._metrics.forget_deleted()
                    await self._caller.tidy()
                    await self._histories.sweep(int(self._clock().timestamp()))
        finally:
            await self._caller.close()

    async def _scale(self, request: Request) -> Response:
        started = time.perf_counter()
        review = read_review(parse_json(await read_body(request)))
        name = request.path_params.get("policy") or self._policy_name(review)
        line = {
            "uid": review.uid,
            "namespace": review.namespace,
            "fleet": review.name,
            "policy": shorten(name, MAX_NAME),
        }
        try:
            want, (decision, fleet, trouble) = await self._answer(review, self._find(review, name))
        except _NoAnswer as refusal:
            seconds = time.perf_counter() - started
            self._telemetry.record(
                "fleet", "unanswered", refusal.reason, seconds, **line, message=str(refusal)
            )
            return json_response({"error": str(refusal), "reason": refusal.reason}, refusal.status)
        faults = [*map(str, want.failures), *([f"history: {trouble}"] if trouble else [])]
        self._telemetry.record(
            "fleet",
            "answered",
            decision.limited_by or "as-wanted",
            time.perf_counter() - started,
            **line,
            winner=want.winner,
            present=fleet.size,
            wanted=want.replicas,
            replicas=decision.replicas,
            **({"failures": shorten("; ".join(faults), 1000)} if faults else {}),
        )
        return scale_to(review, decision.replicas)

    def _policy_name(self, review: Review) -> str:
        """Before 1.54, Agones left the annotations out by default. So the Fleet itself is asked next."""
        name = dig(review.request, "annotations", POLICY_ANNOTATION)
        if name and isinstance(name, str):
            return name
        fleet = self._view.fleets.items.get((review.namespace, review.name))
        return (fleet.policy_name if fleet else None) or review.name

    def _find(self, review: Review, name: str) -> StoredPolicy:
        if is_our_own(review.uid):
            raise _NoAnswer(
                508, "loop", "this review came from scalegate; a Webhook policy cannot call it back"
            )
        if not self._view.synced:
            raise _NoAnswer(503, "unknown-state", "still reading the cluster's FleetPolicies and Fleets")
        stored = self._view.policies.items.get((review.namespace, name))
        if stored is None:
            raise _NoAnswer(
                404, "no-policy", f"namespace {review.namespace} has no FleetPolicy {quoted(name)}"
            )
        return stored

    async def _answer(self, review: Review, stored: StoredPolicy) -> tuple[Want, Settled]:
        policy, key, now = stored.policy, (review.namespace, review.name), self._clock()
        try:
            if isinstance(policy, str):
                raise NoRecommendation("invalid-policy", policy)
            if policy.tallies:
                await self._view.servers.wait_until_listed(review.namespace)
            fleet = self._view.fleet(key, review.status)
            want = await self._caller.want(policy, fleet, now, review.request)
        except NoRecommendation as failure:
            if not failure.idle:
                self._metrics.failures[stored.key][failure.reason] += 1
            raise _NoAnswer(422, failure.reason, f"FleetPolicy {'/'.join(stored.key)}: {failure}") from None
        settled = await self._histories.settle(stored, policy, want, review.name, fleet, int(now.timestamp()))
        replicas, limit, history = settled.decision
        if replicas <= history.current and not self._view.fresh:
            raise _NoAnswer(
                503, "unknown-state", "the view of the cluster is stale, so a Fleet may only grow"
            )
        self._metrics.answers[stored.key][want.label, limit] += 1
        self._metrics.history_failures += bool(settled.trouble)
        for failed in want.failures:
            self._metrics.failures[stored.key][failed.reason] += 1
        return want, settled

"""The eviction door: `pods/eviction`, and DELETE of pods where a budget guards deletes."""

import asyncio
import logging
import time
from dataclasses import dataclass
from fnmatch import fnmatchcase

from fastapi import APIRouter, Request, Response

from scalegate.cluster.evictions.budgets import Budgets
from scalegate.cluster.evictions.guard import Guard
from scalegate.cluster.source import Source
from scalegate.decisions.eviction.records import Pod
from scalegate.decisions.eviction.timers import CLOCK_SKEW, Timers
from scalegate.decisions.eviction.verdict import Eviction, Verdict, try_again
from scalegate.decisions.kube.objects import MAX_NAME, dig
from scalegate.decisions.text import printable, shorten
from scalegate.manifests.snapshots import Misshapen, checked
from scalegate.server.bodies import MAX_VALUES, BadRequest, read_body, seconds_to_answer
from scalegate.server.evictions.metrics import BudgetMetrics
from scalegate.server.reviews import Review, parse_review, reply
from scalegate.server.telemetry import Telemetry

_CONTROLLER = "system:serviceaccount:kube-system:"
EXEMPT_USERS = (
    "system:node:*",
    "system:kube-scheduler",
    _CONTROLLER + "node-controller",
    _CONTROLLER + "generic-garbage-collector",
    _CONTROLLER + "pod-garbage-collector",
    _CONTROLLER + "karpenter",
    "system:serviceaccount:karpenter:karpenter",
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvictionSettings:
    observe: bool = False
    settle_seconds: float = Timers().settle
    claim_seconds: float = Timers().expiry
    delete_exempt_user: tuple[str, ...] = EXEMPT_USERS


class EvictionDoor:
    def __init__(self, source: Source, settings: EvictionSettings, telemetry: Telemetry) -> None:
        self._settings, self._telemetry = settings, telemetry
        skew = min(CLOCK_SKEW, settings.settle_seconds / 2)
        timers = Timers(expiry=settings.claim_seconds, settle=settings.settle_seconds, skew=skew)
        self.budgets = Budgets(source, timers, observe=settings.observe)
        self._exempt = (*settings.delete_exempt_user, _CONTROLLER + "namespace-controller")
        self._admitting: set[asyncio.Task[Verdict]] = set()
        telemetry.registry.register(BudgetMetrics(self.budgets))
        telemetry.staleness.include(self.budgets.mirrors)
        self.router = APIRouter()
        self.router.add_route("/admission/pod-eviction", self._answer, methods=["POST"])

    def ready(self) -> bool:
        return self.budgets.ready()

    async def run(self) -> None:
        await self.budgets.run()

    async def _answer(self, request: Request) -> Response:
        started = time.time()
        deadline = started + seconds_to_answer(request)
        review = parse_review(await read_body(request), MAX_VALUES)
        eviction = _eviction(review)
        try:
            verdict = await self._verdict(review, eviction, deadline)
        except Exception:  # a 500 would end a drain, where a refusal makes it wait
            log.exception("cannot decide on %s/%s", review.namespace, eviction.name)
            verdict = self._in_doubt(try_again("unknown-state", eviction.name, "it failed; see its log"))
        told = verdict.observed[0] if verdict.observed else verdict
        self._telemetry.record(
            "eviction",
            "observed" if verdict.observed else "allowed" if verdict.allowed else "refused",
            told.reason,
            time.time() - started,
            uid=review.uid,
            operation="delete" if eviction.deleting else "evict",
            namespace=review.namespace,
            pod=eviction.name,
            user=shorten(review.user_info.username, MAX_NAME),
            dryRun=eviction.dry_run,
            message=told.message,
        )
        if verdict.allowed:
            return reply(review.uid, warnings=[f"would refuse: {v.message}" for v in verdict.observed])
        # Only 429 makes `kubectl drain`, Karpenter and cluster-autoscaler all wait and try again.
        refusal = {"code": 429, "reason": "TooManyRequests", "message": printable(verdict.explanation)}
        return reply(review.uid, refusal=refusal)

    async def _verdict(self, review: Review, eviction: Eviction, deadline: float) -> Verdict:
        if (passed := self._passes_unseen(review, eviction)) is not None:
            return passed
        guard = self.budgets.guards.get(review.namespace)
        budgets = [group.budget for group in guard.ledger.groups.values()] if guard else []
        enforced = any(not b.observe and (b.guards_deletes or not eviction.deleting) for b in budgets)
        if doubt := self.budgets.doubt(review.namespace):
            unknown = try_again("unknown-state", eviction.name, doubt)
            return self._in_doubt(unknown, harmless=not enforced and not self.budgets.doubt(""))
        if guard is None:
            return Verdict(True, "unguarded", "its namespace has no budget")
        verdict = guard.claims.foresee(eviction)
        if not verdict.allowed or eviction.dry_run or not enforced:
            return verdict
        return await self._admit(guard, eviction, deadline)

    def _in_doubt(self, refusal: Verdict, *, harmless: bool = False) -> Verdict:
        passes = harmless or self._settings.observe
        return Verdict(True, "unguarded", observed=[refusal]) if passes else refusal

    def _passes_unseen(self, review: Review, eviction: Eviction) -> Verdict | None:
        """Deletes that pass whatever we know, so that kubelets and controllers never wait for our watches."""
        if not (pod := eviction.deleting):
            return None
        if pod.terminating or not pod.ready:
            return Verdict(True, "not-ready", "it is not Ready")
        if any(fnmatchcase(review.user_info.username, pattern) for pattern in self._exempt):
            return Verdict(True, "exempt", "the user is exempt")
        return None

    async def _admit(self, guard: Guard, eviction: Eviction, deadline: float) -> Verdict:
        # The protocol is never cancelled: past the deadline it goes on alone, to put its claim back.
        task = asyncio.create_task(guard.claims.admit(eviction, deadline))
        self._admitting.add(task)
        task.add_done_callback(self._admitting.discard)
        await asyncio.wait([task], timeout=deadline - time.time())
        if task.done():
            return task.result()
        return try_again("deadline", eviction.name, "the API server did not answer in time")


def _eviction(review: Review) -> Eviction:
    if review.operation == "DELETE" and review.resource.resource in ("pods", ""):
        # A collection delete has no `request.name`.
        deleting, options = _old_pod(review), review.options
        name = deleting.name
    elif review.operation == "CREATE" and (
        review.sub_resource == "eviction" or review.kind.kind == "Eviction"
    ):
        deleting, options = None, dig(review.object, "deleteOptions")
        name = review.name or dig(review.object, "metadata", "name")
    else:
        raise BadRequest("this route takes CREATE of pods/eviction and DELETE of pods")
    for field, value in (("name", name), ("namespace", review.namespace)):
        if not (isinstance(value, str) and 0 < len(value) <= MAX_NAME):
            raise BadRequest(f"request.{field}: give the pod's {field}, in at most {MAX_NAME} characters")
    return Eviction(
        name,
        # `kubectl drain --dry-run=server` sets only the second.
        dry_run=bool(review.dry_run or dig(options, "dryRun")),
        uid=uid if isinstance(uid := dig(options, "preconditions", "uid"), str) else None,
        pinned=dig(options, "preconditions", "resourceVersion") is not None,
        deleting=deleting,
    )


def _old_pod(review: Review) -> Pod:
    """A field of the wrong type must not read as "not Ready" or "in no budget", which would allow."""
    try:
        pod = Pod.parse(checked({"apiVersion": "v1", **(review.old_object or {}), "kind": "Pod"}))
        int(pod.version)
    except Misshapen as error:
        raise BadRequest(f"request.oldObject must be the stored pod: {error}") from None
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        raise BadRequest("request.oldObject: a DELETE carries the stored pod here") from None
    return pod

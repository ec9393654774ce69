"""The admission door: one route for every kind and subresource."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from fastapi import APIRouter, Request, Response

from scalegate.cluster.neighbours import Coverage, Ledgers, Neighbours, resource_of
from scalegate.cluster.source import ClusterError, Source
from scalegate.decisions.admission.across import budget_findings, coverage_findings, rival_findings
from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.pipeline import Options, turned_down, warn_only
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.admission.rules import KINDS, SCALER, kinds_named
from scalegate.decisions.admission.rules.scaler import resize_findings
from scalegate.manifests.crds import bundled
from scalegate.server.bodies import read_body, seconds_to_answer
from scalegate.server.reviews import parse_review
from scalegate.server.telemetry import Telemetry
from scalegate.server.validation.verdicts import Resize, Standards, Verdict, answer, judge_review, may_be_slow
from scalegate.server.validation.worker import Worker

PATHS = ("/admission/validate", "/admission/zpdb-validation")
INLINE_BYTES = 64 << 10
"""Larger reviews go to the worker unparsed."""


@dataclass(frozen=True)
class ValidationSettings:
    kinds: Sequence[str] = ()
    """All of them if empty."""
    warn_only: Sequence[str] = ()
    tier_templates: Sequence[str] = ()


class ValidationDoor:
    def __init__(
        self,
        source: Source,
        settings: ValidationSettings,
        telemetry: Telemetry,
        *,
        budgets: Ledgers | None = None,
        coverage: Coverage | None = None,
    ) -> None:
        kinds = kinds_named(settings.kinds)
        self._source, self._telemetry, self._coverage = source, telemetry, coverage
        self._standards = Standards(
            frozenset(kind.name for kind in kinds),
            Options(warn_only=warn_only(settings.warn_only)),
            frozenset(settings.tier_templates) or None,
        )
        self._neighbours = Neighbours(source, kinds, budgets)
        self._worker = Worker(self._standards)
        self.router = APIRouter()
        for path in PATHS:
            self.router.add_route(path, self._review, methods=["POST"])
        # Compile the schemas and the models now, while no eviction is waiting.
        bundled().prepare()
        for kind in kinds:
            kind.findings({}, None, Context(datetime.now(UTC)))

    def ready(self) -> bool:
        return self._neighbours.ready()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._neighbours.run())
            tasks.create_task(self._worker.run())

    async def _review(self, request: Request) -> Response:
        started = time.perf_counter()
        deadline = started + seconds_to_answer(request)
        body, now = await read_body(request), datetime.now(UTC)
        review = parse_review(body) if len(body) <= INLINE_BYTES else None
        if review is None or may_be_slow(review.object) or may_be_slow(review.old_object):
            verdict = await self._worker.judge(body, now, deadline - time.perf_counter())
        else:
            verdict = judge_review(review, self._standards, now)
        await self._ask_the_cluster(verdict, Context(now), deadline - time.perf_counter())
        self._record(verdict, time.perf_counter() - started)
        return answer(verdict)

    async def _ask_the_cluster(self, verdict: Verdict, context: Context, seconds: float) -> None:
        namespace = verdict.namespace
        if verdict.resize:
            findings = await self._resize(verdict, verdict.resize, context, seconds)
            verdict.add(turned_down(findings, {"kind": SCALER.name}, self._standards.options))
        if verdict.target:
            kind = KINDS[verdict.group, verdict.kind]
            steering = self._neighbours.steering(kind, namespace, verdict.target)
            verdict.add(rival_findings(kind, verdict.name, verdict.target, steering, context))
        if verdict.budget and not verdict.errors:
            if self._coverage:
                verdict.add(coverage_findings(namespace, self._coverage.covers(namespace), context))
            if ledger := await self._neighbours.ledger(namespace, seconds):
                verdict.add(budget_findings(verdict.budget, ledger, context))

    async def _resize(
        self, verdict: Verdict, resize: Resize, context: Context, seconds: float
    ) -> list[Finding]:
        """A Scale lacks the state, and a watched copy could miss that a resize has just begun."""
        try:
            async with asyncio.timeout(seconds):
                parent = await self._source.get(resource_of(SCALER), verdict.namespace, verdict.name)
        except (ClusterError, TimeoutError) as error:
            return resize_findings(str(error) or "the API server did not answer in time", *resize, context)
        return resize_findings(parent or "it was not found", *resize, context)

    def _record(self, verdict: Verdict, seconds: float) -> None:
        if verdict.errors:
            outcome, reason = "refused", verdict.errors[0].rule
        else:
            outcome, reason = (
                "allowed",
                "warned" if verdict.warnings else "valid" if verdict.checked else "unchecked",
            )
        self._telemetry.record(
            "admission",
            outcome,
            reason,
            seconds,
            uid=verdict.uid,
            operation=verdict.operation,
            kind=verdict.kind,
            namespace=verdict.namespace,
            name=verdict.name,
            user=verdict.user,
            rules=list(dict.fromkeys(finding.rule for finding in verdict.errors + verdict.warnings)),
        )

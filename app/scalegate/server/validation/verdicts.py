"""From a review to a verdict, in the server or in its worker, and from a verdict to its reply."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import filterfalse
from typing import NamedTuple

import orjson
from starlette.responses import Response

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.pipeline import Options, admit
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.admission.rules import BUDGET, KINDS, SCALER, Kind, kind_of
from scalegate.decisions.kube.objects import MAX_NAME, Json, dig
from scalegate.decisions.text import printable, quoted, shorten
from scalegate.manifests.crds import bundled
from scalegate.server.bodies import BadRequest
from scalegate.server.reviews import MAX_WARNING, Review, reply

MAX_FINDINGS = 50
MAX_WARNING_TEXT = 4096
"""Past this many characters in all, the API server drops warnings without a word."""
QUICK_BYTES = 4 << 10

_SCALE = (SCALER.group, SCALER.plural, "scale")
_EXPANDS = re.compile(r"[{,][0-9]{2}|\)\{|\\[pPx]|[^\x00-\x7f]")
"""Long or nested counted repeats, and Unicode classes: RE2's work on other patterns is near their length."""


class Standards(NamedTuple):
    """What objects are held to."""

    kinds: frozenset[str]
    options: Options
    tier_templates: frozenset[str] | None


class Resize(NamedTuple):
    before: int
    after: int


@dataclass(slots=True)
class Verdict:
    """It is small whatever the object's size, so that it is cheap to send from the worker."""

    uid: str
    group: str
    kind: str
    namespace: str
    name: str
    operation: str
    user: str
    checked: bool = False
    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    error_count: int = 0
    warning_count: int = 0
    # What is left to ask of the cluster:
    resize: Resize | None = None
    target: str | None = None
    budget: Json | None = None

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.severity == "error":
                self.error_count += 1
            else:
                self.warning_count += 1
            if len(kept := self.errors if finding.severity == "error" else self.warnings) < MAX_FINDINGS:
                kept.append(finding)


def may_be_slow(obj: Json | None) -> bool:
    """Whether judging it could take many milliseconds. Metadata is often large, but costs little."""
    if obj is None:
        return False
    regex, template = dig(obj, "spec", "podNamePartitionRegex"), dig(obj, "spec", "template")
    patterns = template if isinstance(template, str) and "{{" not in template else regex
    if isinstance(patterns, str) and _EXPANDS.search(patterns):
        return True
    return len(orjson.dumps(obj | {"metadata": None})) > QUICK_BYTES


def judge_review(review: Review, standards: Standards, now: datetime) -> Verdict:
    is_scale = (review.resource.group, review.resource.resource, review.sub_resource) == _SCALE
    kind = SCALER if is_scale else kind_of(review.object or {})
    verdict = _blank_verdict(review, kind)
    if review.operation not in ("CREATE", "UPDATE"):
        return verdict
    if review.object is None or (kind is None and (review.kind.group, review.kind.kind) in KINDS):
        raise BadRequest("request.object is missing, or lacks its apiVersion and kind")
    if kind is None or kind.name not in standards.kinds:
        return verdict
    verdict.checked = True
    if is_scale:
        resize = Resize(_replicas(review.old_object), _replicas(review.object))
        verdict.resize = resize if resize.before != resize.after else None
    else:
        _judge_object(verdict, kind, review, standards, Context(now, standards.tier_templates))
    return verdict


def _blank_verdict(review: Review, kind: Kind | None) -> Verdict:
    def short(text: object) -> str:
        return shorten(str(text or ""), MAX_NAME)

    return Verdict(
        uid=review.uid,
        group=kind.group if kind else short(review.kind.group),
        kind=kind.name if kind else short(review.kind.kind),
        namespace=short(review.namespace or dig(review.object, "metadata", "namespace")),
        name=short(review.name or dig(review.object, "metadata", "name")),
        operation=short(review.operation),
        user=short(review.user_info.username),
    )


def _replicas(scale: Json | None) -> int:
    """A Scale leaves out a count of 0."""
    if type(replicas := dig(scale, "spec", "replicas") or 0) is not int:
        raise BadRequest(f"the Scale's spec.replicas is {quoted(replicas)}, not an integer")
    return replicas


def _judge_object(
    verdict: Verdict, kind: Kind, review: Review, standards: Standards, context: Context
) -> None:
    obj = review.object or {}
    old = review.old_object if review.operation == "UPDATE" else None
    findings = admit(obj, old, bundled(), context, standards.options)
    if review.sub_resource == "status":
        # Refusing a status would wedge the controller that writes it, and the spec is none of its doing.
        verdict.add(replace(each, severity="warning") for each in findings if each.steps[:1] == ("status",))
        return
    verdict.add(findings)
    if dig(obj, "metadata", "deletionTimestamp"):
        return
    if (target := kind.target(obj)) and len(target) < 4 * MAX_NAME:
        verdict.target = target
    if kind is BUDGET and isinstance(labels := dig(obj, "spec", "selector", "matchLabels"), dict):
        # The event loop compares it with its neighbours, so a costly regex is left out of that.
        selecting = {"selector": {"matchLabels": labels}}
        budgets = (
            {"metadata": {"name": verdict.name}, "spec": spec}
            for spec in (obj["spec"] | selecting, selecting)
        )
        verdict.budget = next(filterfalse(may_be_slow, budgets), None)


def answer(verdict: Verdict) -> Response:
    room = MAX_FINDINGS - len(verdict.errors)
    warnings, length = [], 0
    for finding in verdict.warnings[:room]:
        text = shorten(_line(finding), MAX_WARNING)
        if (length := length + len(text)) > MAX_WARNING_TEXT - MAX_WARNING:
            break
        warnings.append(text)
    if left_out := verdict.warning_count - len(warnings):
        warnings.append(f"{left_out} more warnings are not shown; `scalegate check` lists them all")
    return reply(verdict.uid, refusal=_refusal(verdict) if verdict.errors else None, warnings=warnings)


def _field(finding: Finding) -> str:
    return printable(shorten(finding.path, 2 * MAX_NAME))


def _line(finding: Finding) -> str:
    return f"{_field(finding)}: {finding.message} [{finding.rule}]".removeprefix(": ")


def _refusal(verdict: Verdict) -> Json:
    """kubectl prints an Invalid status's causes, and other clients its message, so each says it all."""
    causes = [
        {"reason": "FieldValueInvalid", "field": _field(error), "message": f"{error.message} [{error.rule}]"}
        for error in verdict.errors
    ]
    lines = [_line(error) for error in verdict.errors]
    if left_out := verdict.error_count - len(causes):
        lines.append(f"and {left_out} more errors; `scalegate check` lists them all")
        causes[-1]["message"] += f" ({lines[-1]})"
    return {
        "code": 422,
        "reason": "Invalid",
        "message": f'{verdict.kind} "{printable(verdict.name)}" is invalid: {" | ".join(lines)}',
        "details": {"group": verdict.group, "kind": verdict.kind, "name": verdict.name, "causes": causes},
    }

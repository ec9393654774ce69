"""The policies to simulate: FleetPolicies, and plain FleetAutoscalers to compare them with."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from scalegate.decisions.admission.pipeline import Options, admit
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.errors import InputError
from scalegate.decisions.fleet.decision import FleetPolicy
from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.text import printable, shorten
from scalegate.manifests.crds import bundled
from scalegate.manifests.documents import Document, read

AGONES_SYNC_SECONDS = 30


class Candidate(NamedTuple):
    name: str
    policy: FleetPolicy
    sync_seconds: int
    fleet: Json
    """The name and namespace of its Fleet, for the calls that it makes."""


def read_candidates(files: tuple[str, ...], start: datetime) -> list[Candidate]:
    """A FleetPolicy has no interval of its own, and borrows the first FleetAutoscaler's to compare fairly."""
    documents = [
        found for found in read(*files) if found.obj.get("kind") in ("FleetPolicy", "FleetAutoscaler")
    ]
    if not documents:
        raise InputError(f"no FleetPolicy or FleetAutoscaler in {', '.join(files)}")
    policies = [_policy(document, start) for document in documents]
    intervals = [_interval(document.obj) for document in documents]
    usual = next(filter(None, intervals), AGONES_SYNC_SECONDS)
    names = [f"{document.obj['kind']}/{_name(document.obj)}" for document in documents]
    repeats = Counter(names)
    return [
        Candidate(
            printable(name if repeats[name] == 1 else f"{name} ({document.file}:{document.first_line})"),
            policy,
            interval or usual,
            _fleet(document.obj),
        )
        for document, name, policy, interval in zip(documents, names, policies, intervals, strict=True)
    ]


def _policy(document: Document, start: datetime) -> FleetPolicy:
    """A spec that admission would refuse is refused here too: a misspelt field must not pass for a result."""
    obj = document.obj
    for finding in admit(obj, None, bundled(), Context(start), Options(strict=True)):
        if finding.severity == "error" and finding.steps[:1] != ("metadata",):
            raise InputError(
                f"{document.file}:{document.line(finding.steps)}: {finding.path}: {finding.message}"
            )
    spec = obj.get("spec") if obj["kind"] == "FleetPolicy" else {"policies": [dig(obj, "spec", "policy")]}
    try:
        return FleetPolicy.read(spec, "spec")
    except NoRecommendation as error:
        raise InputError(f"{document.file}:{document.first_line}: {error}") from None


def _interval(obj: Json) -> int | None:
    if obj["kind"] == "FleetPolicy":
        return None
    return int(dig(obj, "spec", "sync", "fixedInterval", "seconds") or AGONES_SYNC_SECONDS)


def _name(obj: Json) -> str:
    return shorten(str(dig(obj, "metadata", "name") or "unnamed"))


def _fleet(obj: Json) -> Json:
    name, namespace = dig(obj, "spec", "fleetName") or _name(obj), dig(obj, "metadata", "namespace")
    return {"name": name, "namespace": str(namespace or "default")}

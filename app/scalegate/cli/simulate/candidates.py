"""The policies to simulate: FleetPolicies, and plain FleetAutoscalers to compare them with."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from scalegate.decisions.admission.pipeline import Options, admit
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.errors import InputError
from scalegate.decisions.fleet.decision import FleetPolicy, read_spec
from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.specs.fleetautoscaler import SYNC_SECONDS, FleetAutoscalerSpec
from scalegate.decisions.text import printable, shorten
from scalegate.manifests.crds import bundled
from scalegate.manifests.documents import Document, read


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
    loaded = [_load(document, start) for document in documents]
    usual = next((autoscaler.sync_seconds for _, autoscaler in loaded if autoscaler), SYNC_SECONDS)
    names = [f"{document.obj['kind']}/{_name(document.obj)}" for document in documents]
    repeats = Counter(names)
    return [
        Candidate(
            printable(name if repeats[name] == 1 else f"{name} ({document.file}:{document.first_line})"),
            policy,
            autoscaler.sync_seconds if autoscaler else usual,
            _fleet(document.obj, autoscaler),
        )
        for document, name, (policy, autoscaler) in zip(documents, names, loaded, strict=True)
    ]


def _load(document: Document, start: datetime) -> tuple[FleetPolicy, FleetAutoscalerSpec | None]:
    """A spec that admission would refuse is refused here too: a misspelt field must not pass for a result."""
    obj = document.obj
    for finding in admit(obj, None, bundled(), Context(start), Options(strict=True)):
        if finding.severity == "error" and finding.steps[:1] != ("metadata",):
            raise InputError(
                f"{document.file}:{document.line(finding.steps)}: {finding.path}: {finding.message}"
            )
    try:
        if obj["kind"] == "FleetPolicy":
            return FleetPolicy.read(obj.get("spec")), None
        autoscaler = read_spec(FleetAutoscalerSpec, obj.get("spec"))
        return FleetPolicy.of(autoscaler), autoscaler
    except NoRecommendation as error:  # admission passes over an object of an API group that it does not know
        raise InputError(f"{document.file}:{document.first_line}: {error}") from None


def _name(obj: Json) -> str:
    return shorten(str(dig(obj, "metadata", "name") or "unnamed"))


def _fleet(obj: Json, autoscaler: FleetAutoscalerSpec | None) -> Json:
    name = (autoscaler.fleet_name if autoscaler else "") or _name(obj)
    return {"name": name, "namespace": str(dig(obj, "metadata", "namespace") or "default")}

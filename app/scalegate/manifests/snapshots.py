"""Snapshot files. Nothing has validated them, so the fields that decisions read are checked here."""

from functools import cache

from jsonschema_rs import Draft7Validator

from scalegate.decisions.admission.findings import field_path
from scalegate.decisions.errors import InputError
from scalegate.decisions.objects import Json
from scalegate.decisions.text import shorten
from scalegate.manifests.documents import read


def _fields(*required: str, **properties: Json) -> Json:
    return {"type": ["object", "null"], "required": list(required), "properties": properties}


def _list(items: Json) -> Json:
    return {"type": ["array", "null"], "items": items | {"not": {"type": "null"}}}


_TEXT = {"type": "string"}
_COUNT = {"type": ["integer", "null"], "minimum": 0, "maximum": 2**31 - 1}
_TIME = {"type": ["string", "null"], "format": "date-time"}
_LABELS = {"type": ["object", "null"], "additionalProperties": _TEXT}
_METADATA = _fields(
    "name",
    name=_TEXT,
    namespace={"type": ["string", "null"]},
    uid=_TEXT,
    generation=_COUNT,
    labels=_LABELS,
    annotations=_LABELS,
    creationTimestamp=_TIME,
    ownerReferences=_list(_fields("kind", "name", kind=_TEXT, name=_TEXT)),
) | {"type": "object"}
_SELECTOR = _fields(
    matchLabels=_LABELS,
    matchExpressions=_list(_fields("key", "operator", key=_TEXT, operator=_TEXT, values=_list(_TEXT))),
)
_CONDITION = _fields("type", type=_TEXT, message=_TEXT, lastTransitionTime=_TIME, lastProbeTime=_TIME)
_KINDS = {
    "Pod": {"spec": _fields(nodeName=_TEXT), "status": _fields(phase=_TEXT, conditions=_list(_CONDITION))},
    "StatefulSet": {
        "spec": _fields(replicas=_COUNT, ordinals=_fields(start=_COUNT)),
        "status": _fields(replicas=_COUNT),
    },
    "PodDisruptionBudget": {
        "spec": _fields(selector=_SELECTOR),
        "status": _fields(
            observedGeneration=_COUNT, disruptionsAllowed=_COUNT, currentHealthy=_COUNT, desiredHealthy=_COUNT
        ),
    },
    "ZoneAwarePodDisruptionBudget": {"spec": _fields(selector=_SELECTOR)},
}


@cache
def _shape(kind: str) -> Draft7Validator:
    parts = {
        "apiVersion": _TEXT,
        "kind": _TEXT,
        "metadata": _METADATA,
        "spec": _fields(),
        "status": _fields(),
    }
    shape = _fields("apiVersion", "kind", "metadata", **parts | _KINDS.get(kind, {}))
    return Draft7Validator(shape, validate_formats=True)


def read_snapshot(path: str) -> list[Json]:
    documents = read(path)
    if not documents:
        raise InputError(f"the snapshot {path} holds no objects; fill it with `kubectl get -o yaml`")
    for document in documents:
        for error in _shape(str(document.obj.get("kind"))).iter_errors(document.obj):
            steps = tuple(error.instance_path)
            place = f"{document.file}:{document.line(steps)}: {field_path(steps) or 'the object'}"
            raise InputError(f"{place}: {shorten(error.message, 200)}")
    return [document.obj for document in documents]

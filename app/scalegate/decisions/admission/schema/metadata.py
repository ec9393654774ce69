"""The API server's rules for names, labels, annotations and the rest of `metadata`."""

import re
from collections.abc import Iterator

from scalegate.decisions.admission.schema.formats import FORMATS, Format
from scalegate.decisions.admission.schema.structure import Schema
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.paths import Key, Steps
from scalegate.decisions.text import quoted

Faults = Iterator[tuple[Steps, str]]

_ANNOTATION_BYTES = 256 * 1024
_SUBDOMAIN, _DNS_LABEL = FORMATS["k8slongname"], FORMATS["k8sshortname"]
_WORD = re.compile(r"[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?")
_OWNER_VERSION = re.compile("([^/]*/)?[^/]+")
_WORD_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
_KEY_RULE = f"use {_WORD_RULE}, after an optional prefix such as example.com/"

_TEXT, _FLAG, _COUNT = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
_TIME = {"type": "string", "format": "date-time"}
_TEXTS = {"type": "object", "additionalProperties": _TEXT}
_OWNER_IDENTITY = ("apiVersion", "kind", "name", "uid")
_OWNER = dict.fromkeys(_OWNER_IDENTITY, _TEXT) | dict.fromkeys(("controller", "blockOwnerDeletion"), _FLAG)

METADATA = Schema(
    {
        "type": "object",
        "properties": {
            **dict.fromkeys(
                ("name", "generateName", "namespace", "uid", "resourceVersion", "selfLink"), _TEXT
            ),
            **dict.fromkeys(("labels", "annotations"), _TEXTS),
            **dict.fromkeys(("generation", "deletionGracePeriodSeconds"), _COUNT),
            **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _TIME),
            "finalizers": {"type": "array", "items": _TEXT},
            "ownerReferences": {"type": "array", "items": {"type": "object", "properties": _OWNER}},
            "managedFields": {"type": "array"},
        },
    }
)


def type_faults(api_version: str, kind: str) -> Faults:
    """The faults in what an embedded object says that it is."""
    if api_version.count("/") > 1:
        yield ("apiVersion",), _bad_version(api_version)
    if not (_DNS_LABEL.holds(kind.lower()) and kind[0].isalpha()):
        yield ("kind",), f"{quoted(kind)} is not a kind; use letters and digits, as in ConfigMap"


def metadata_faults(metadata: Json, *, embedded: bool) -> Faults:
    """The faults of metadata whose fields have the types in METADATA."""
    yield from _names(metadata, embedded)
    for key, value in metadata.get("labels", {}).items():
        if not _is_qualified(key):
            yield ("labels", Key(key)), f"{quoted(key)} is not a label key; {_KEY_RULE}"
        if not LABEL_VALUE.holds(value):
            yield ("labels", Key(key)), f"{quoted(value)} is not a label value; use {_WORD_RULE}"
    yield from _annotations(metadata.get("annotations", {}))
    yield from _finalizers(metadata.get("finalizers", []))
    yield from _owners(metadata.get("ownerReferences", []))


def _bad_version(api_version: str) -> str:
    return f"{quoted(api_version)} is not an API version; write it like v1 or apps/v1"


def _is_qualified(name: str) -> bool:
    prefix, slash, word = name.rpartition("/")
    return bool(_WORD.fullmatch(word)) and (not slash or _SUBDOMAIN.holds(prefix))


QUALIFIED_NAME = Format(_is_qualified, f"{_WORD_RULE}, after an optional prefix such as example.com/")
LABEL_VALUE = Format(lambda text: not text or _WORD.fullmatch(text), _WORD_RULE)


def _names(metadata: Json, embedded: bool) -> Faults:
    name, stem, namespace = metadata.get("name"), metadata.get("generateName"), metadata.get("namespace")
    if namespace and not _DNS_LABEL.holds(namespace):
        yield ("namespace",), f"{quoted(namespace)} is not {_DNS_LABEL.wanted}"
    if embedded:
        if name and (name in (".", "..") or "/" in name or "%" in name):
            yield ("name",), f"{quoted(name)} cannot be part of a URL; use a name without '/' or '%'"
        return
    if not (name or stem):
        yield ("name",), "the object has no name; add one"
    if name and not _SUBDOMAIN.holds(name):
        yield ("name",), f"{quoted(name)} is not {_SUBDOMAIN.wanted}"
    if stem and not _SUBDOMAIN.holds(stem[:-1] + "x" if stem.endswith("-") and stem != "-" else stem):
        yield ("generateName",), f"{quoted(stem)} does not begin {_SUBDOMAIN.wanted}"


def _annotations(annotations: Json) -> Faults:
    size = 0
    for key, value in annotations.items():
        size += len((key + value).encode(errors="replace"))
        if not _is_qualified(key.lower()):
            yield ("annotations", Key(key)), f"{quoted(key)} is not an annotation key; {_KEY_RULE}"
    if size > _ANNOTATION_BYTES:
        yield ("annotations",), f"the annotations hold {size} bytes; use at most {_ANNOTATION_BYTES}"


def _finalizers(finalizers: list[str]) -> Faults:
    for index, name in enumerate(finalizers):
        if not _is_qualified(name):
            yield ("finalizers", index), f"{quoted(name)} is not a finalizer's name; {_KEY_RULE}"
    if "orphan" in finalizers and "foregroundDeletion" in finalizers:
        yield ("finalizers",), '"orphan" and "foregroundDeletion" contradict each other; keep one'


def _owners(owners: list[Json]) -> Faults:
    for index, owner in enumerate(owners):
        for name in _OWNER_IDENTITY:
            if not owner.get(name):
                yield ("ownerReferences", index, name), f"an owner needs its {name}; add it"
        if (version := owner.get("apiVersion")) and not _OWNER_VERSION.fullmatch(version):
            yield ("ownerReferences", index, "apiVersion"), _bad_version(version)
    if sum(bool(owner.get("controller")) for owner in owners) > 1:
        yield ("ownerReferences",), "several owners have controller: true; keep it on one"

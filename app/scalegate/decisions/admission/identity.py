"""What may be wrong with the apiVersion and kind of an object in a file."""

import re
from collections.abc import Collection, Iterator

from scalegate.decisions.admission.catalog import Catalog, Version
from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.rules import KINDS
from scalegate.decisions.admission.wording import advice, closest, shown
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.text import printable, quoted, shorten

_SIBLINGS = {("rollout-operator.grafana.com", "ReplicaTemplate")}
"""The other kinds in the bundled kinds' groups. Any further name in those groups is a mistake."""
_BUNDLED_GROUPS = {group for group, _ in KINDS}
_CAPITALS = re.compile("[A-Z0-9]")


def deprecation(catalog: Catalog, version: Version, obj: Json) -> Iterator[Finding]:
    if version.entry.get("deprecated") is True:
        group = obj["apiVersion"].partition("/")[0]
        versions = catalog.groups[group][obj["kind"]]
        current = [f"{group}/{name}" for name, each in versions.items() if not each.entry.get("deprecated")]
        message = printable(shorten(str(version.entry.get("deprecationWarning") or ""), 256)) or (
            f"{shown(obj['apiVersion'])} is deprecated" + f"; use {' or '.join(current)}" * bool(current)
        )
        yield Finding("schema/deprecated-version", "warning", ("apiVersion",), message)


def near_misses(catalog: Catalog, obj: Json) -> Iterator[Finding]:
    """For an object that the catalog does not know: signs that it was meant to be one of its kinds."""
    api_version, kind = obj.get("apiVersion"), str(obj.get("kind"))
    group, _, version = str(api_version).partition("/")
    kinds = catalog.groups.get(group, {})
    if kind in kinds:
        served = " or ".join(f"{group}/{name}" for name in kinds[kind]) or "a CRD that serves it"
        message = f"{kind} has no version {quoted(version)}; use {served}"
        yield Finding("schema/unknown-kind", "error", ("apiVersion",), message)
    elif kinds and "kind" not in obj:
        yield Finding("schema/unknown-kind", "error", ("kind",), f"kind is missing; {advice(kind, kinds)}")
    elif kinds and _is_mistaken(group, kind, kinds):
        message = f"{group} has no kind {shown(obj['kind'])}; {advice(kind, kinds)}"
        yield Finding("schema/unknown-kind", "error", ("kind",), message)
    else:
        yield from _wrong_group(catalog, api_version, kind)


def _is_mistaken(group: str, kind: str, kinds: Collection[str]) -> bool:
    """`--crd` may give a part of a group, so there only a slip of the keys counts.

    Real neighbours differ in their capitals, as VMAgent and VLAgent or Backup and ScheduledBackup do.
    """
    if group in _BUNDLED_GROUPS:
        return (group, kind) not in _SIBLINGS
    alike = [each for each in kinds if _CAPITALS.findall(each) == _CAPITALS.findall(kind)]
    return not kind[:1].isupper() or bool(closest(kind, kinds, cutoff=1) or closest(kind, alike, cutoff=0.85))


def _wrong_group(catalog: Catalog, api_version: object, kind: str) -> Iterator[Finding]:
    homes = [
        f"{group}/{version}" for group, kinds in catalog.groups.items() for version in kinds.get(kind, ())
    ]
    if homes and not api_version:
        message = f"apiVersion is missing; use {homes[0]}"
        yield Finding("schema/unknown-kind", "error", ("apiVersion",), message)
    elif homes:
        related = (home for home in homes if _could_mean(str(api_version), home, kind))
        # It may be another project's kind of the same name, so this is no error.
        if meant := next(related, None) or closest(str(api_version), homes, cutoff=0.85):
            message = (
                f"{shown(api_version)} is unknown, so nothing was checked; did you mean {quoted(meant)}?"
            )
            yield Finding("schema/unknown-kind", "warning", ("apiVersion",), message)


def _could_mean(api_version: str, home: str, kind: str) -> bool:
    written, group = api_version.partition("/")[0], home.partition("/")[0]
    if (group, kind) not in KINDS:
        return "." in written and (group.endswith(f".{written}") or written.endswith(f".{group}"))
    # Many projects have an Instance or a Scheduler. None of Kubernetes's own groups does.
    is_distinctive = len(_CAPITALS.findall(kind)) > 1
    return is_distinctive or "." not in written or written.split(".")[-2:] == group.split(".")[-2:]

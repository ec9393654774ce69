"""The kinds that have a schema, by group, kind and version."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.schema.constraints import constraints
from scalegate.decisions.admission.schema.structure import Schema
from scalegate.decisions.admission.wording import advice, closest, shown
from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.text import quoted

_SIBLINGS = {("rollout-operator.grafana.com", "ReplicaTemplate")}
"""Real kinds that share a group with ours. They are skipped like any other, not taken for misspellings."""


class Version:
    """One served version of one CRD."""

    def __init__(self, crd_name: str, entry: Json) -> None:
        self.crd_name = crd_name
        self.entry = entry
        self.status_is_subresource = dig(entry, "subresources", "status") is not None

    @cached_property
    def schema(self) -> Schema:
        try:
            root = dig(self.entry, "schema", "openAPIV3Schema")
            if not isinstance(root, dict):
                raise ValueError("it has no schema.openAPIV3Schema")
            schema = Schema(root | {"x-kubernetes-embedded-resource": True})
        except ValueError as error:
            raise InputError(f"cannot use {self.entry['name']} of the CRD {self.crd_name}: {error}") from None
        for path in ("specReplicasPath", "statusReplicasPath"):
            _bound_replicas(schema, str(dig(self.entry, "subresources", "scale", path)))
        return schema


def _bound_replicas(schema: Schema, path: str) -> None:
    """A count that /scale exposes must fit a Scale, whatever its own schema allows."""
    for name in path.removeprefix(".").split("."):
        if name not in schema.properties:
            return
        schema = schema.properties[name]
    schema.constraints[int] += constraints({"minimum": 0, "maximum": 2**31 - 1})


class Catalog:
    """A set of CRDs. Of two for one kind, the later counts."""

    def __init__(self, crds: Iterable[Json]) -> None:
        self.groups: dict[str, dict[str, dict[str, Version]]] = {}
        for crd in crds:
            name = quoted(dig(crd, "metadata", "name"))
            group, kind, entries = (
                dig(crd, "spec", "group"),
                dig(crd, "spec", "names", "kind"),
                dig(crd, "spec", "versions"),
            )
            if not (isinstance(group, str) and isinstance(kind, str) and isinstance(entries, list)):
                raise InputError(f"the CRD {name} needs spec.group, spec.names.kind and spec.versions")
            self.groups.setdefault(group, {})[kind] = {
                str(entry["name"]): Version(name, entry)
                for entry in entries
                if dig(entry, "served") and dig(entry, "name")
            }

    def prepare(self) -> list[Schema]:
        """Compile every schema now, and not when its first object arrives."""
        return [
            version.schema
            for kinds in self.groups.values()
            for versions in kinds.values()
            for version in versions.values()
        ]

    def find(self, obj: Json) -> Version | None:
        group, _, version = str(obj.get("apiVersion")).partition("/")
        return self.groups.get(group, {}).get(str(obj.get("kind")), {}).get(version)

    def near_misses(self, obj: Json) -> Iterator[Finding]:
        """For an object that `find` does not know: signs that it was meant to be one of these kinds."""
        api_version, kind = obj.get("apiVersion"), str(obj.get("kind"))
        group, _, version = str(api_version).partition("/")
        if (group, kind) in _SIBLINGS:
            return
        if (kinds := self.groups.get(group)) is None:
            yield from self._misspelt_group(api_version, kind)
        elif kind not in kinds:
            problem = f"{group} has no kind {shown(obj['kind'])}" if "kind" in obj else "kind is missing"
            yield Finding("schema/unknown-kind", "error", ("kind",), f"{problem}; {advice(kind, kinds)}")
        else:
            served = " or ".join(f"{group}/{name}" for name in kinds[kind]) or "a CRD that serves it"
            message = f"{kind} has no version {quoted(version)}; use {served}"
            yield Finding("schema/unknown-kind", "error", ("apiVersion",), message)

    def _misspelt_group(self, api_version: object, kind: str) -> Iterator[Finding]:
        homes = [
            f"{group}/{version}" for group, kinds in self.groups.items() for version in kinds.get(kind, ())
        ]
        if homes and not api_version:
            yield Finding(
                "schema/unknown-kind", "error", ("apiVersion",), f"apiVersion is missing; use {homes[0]}"
            )
        elif homes and (meant := closest(str(api_version), homes, cutoff=0.85)):
            # It may be another project's kind of the same name, so this is no error.
            message = (
                f"{shown(api_version)} is unknown, so nothing was checked; did you mean {quoted(meant)}?"
            )
            yield Finding("schema/unknown-kind", "warning", ("apiVersion",), message)

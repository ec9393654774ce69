"""Prune, default and validate, in one walk.

A JSON Schema library would do only the last of the three, and knows neither nullable nor list types, so the
walk would be needed all the same.
"""

from typing import Any

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.schema.constraints import identity
from scalegate.decisions.admission.schema.formats import FORMATS
from scalegate.decisions.admission.schema.metadata import METADATA, metadata_faults, type_faults
from scalegate.decisions.admission.schema.structure import Schema
from scalegate.decisions.admission.wording import advice, closest, shown
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.paths import Key, Steps
from scalegate.decisions.text import quoted

_ENVELOPE = ("apiVersion", "kind", "metadata")
_NO_FIELDS = Schema({"nullable": True})
_NO_FIELDS.items = _NO_FIELDS
_WANTED = {
    "object": "a map",
    "array": "a list",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "int-or-string": "a whole number or a string",
    "": "JSON",
}


def conform(schema: Schema, obj: Json, *, strict: bool) -> tuple[Json, list[Finding]]:
    """A copy of the object as the API server would store it, and its faults.

    Unless `strict`, unknown fields go quietly and metadata is trusted, as fits an object that has already
    passed through an API server.
    """
    walk = _Walk(strict)
    return walk.value(schema, obj, ()), walk.findings


class _Walk:
    def __init__(self, strict: bool) -> None:
        self.strict = strict
        self.findings: list[Finding] = []

    def fault(self, rule: str, steps: Steps, message: str) -> None:
        self.findings.append(Finding(rule, "error", steps, message))

    def value(self, schema: Schema, value: Any, steps: Steps) -> Any:
        kind = type(value)
        if kind is float or (kind is int and not -(2**63) <= value < 2**63):
            # To Go, 3.0 is an integer and 2**63 is not.
            kind, value = (int, int(value)) if abs(value) < 2**63 and value % 1 == 0 else (float, value)
        if kind not in schema.types:
            if value is None and not schema.nullable and schema.default is not None:
                return self.value(schema, schema.default, steps)
            if value is not None or (schema.type and not schema.nullable):
                self.mistyped(schema, value, steps)
                return value
        elif kind is dict:
            value = self.mapping(schema, value, steps)
        elif kind is list and schema.items:
            value = self.items(schema.items, value, steps)
            if schema.list_type in ("set", "map"):
                self.unique(schema, value, steps)
        for rule, _, complaint in schema.constraints[kind]:
            if message := complaint(value):
                self.fault(rule, steps, message)
                break
        if schema.branches and value is not None:
            self.branches(schema, value, steps)
        return value

    def mistyped(self, schema: Schema, value: Any, steps: Steps) -> None:
        rule = "decoding/unfit-value" if _overlooked(schema, value, steps) else "schema/type"
        self.fault(
            rule, steps, f"must be {_WANTED[schema.type]}, not {shown(value)}{_type_fix(schema, value)}"
        )
        if steps[:1] == ("status",) and not schema.keeps_unknown and isinstance(value, dict | list):
            # A status may be discarded with its wrong types, but the fields inside them are still unknown.
            self.value(_NO_FIELDS, value, steps)

    def mapping(self, schema: Schema, given: Json, steps: Steps) -> Json:
        kept: Json = {}
        if self.strict and None in given.values():
            given = self.without_nulls(schema, given, steps)
        properties, embedded = schema.properties, schema.embedded
        for name, value in (schema.defaults | given if schema.defaults else given).items():
            if embedded and name in _ENVELOPE:
                kept[name] = value
            elif child := properties.get(name) or schema.values:
                kind = type(value)
                if kind in child.passes or (kind in child.shortcuts and child.shortcuts[kind](value)):
                    kept[name] = value
                elif value is not None or child.nullable or child.default is not None:
                    walk = self.mapping if kind is dict and child.is_plain_map else self.value
                    kept[name] = walk(child, value, (*steps, Key(name) if child is schema.values else name))
            elif schema.keeps_unknown:
                kept[name] = value
            elif self.strict:
                self.fault("schema/unknown-field", (*steps, name), _unknown(schema, name))
        for name in schema.required:
            if name not in kept:
                self.fault("schema/required", (*steps, name), f"{quoted(name)} is required; give it a value")
        if schema.embedded and self.strict:
            self.envelope(schema, kept, steps)
        return kept

    def items(self, schema: Schema, given: list[Any], steps: Steps) -> list[Any]:
        kept = given.copy()
        for index, item in enumerate(given):
            kind = type(item)
            if kind is dict and schema.is_plain_map:
                kept[index] = self.mapping(schema, item, (*steps, index))
            elif not (kind in schema.passes or (kind in schema.shortcuts and schema.shortcuts[kind](item))):
                kept[index] = self.value(schema, item, (*steps, index))
        return kept

    def without_nulls(self, schema: Schema, given: Json, steps: Steps) -> Json:
        """`kubectl apply` sends no null fields. Other clients do, so an unknown one still earns a warning."""
        if not (schema.values or schema.keeps_unknown):
            known = {*schema.properties, *_ENVELOPE * schema.embedded}
            self.findings += (
                Finding("schema/unknown-field", "warning", (*steps, name), _unknown(schema, name))
                for name, value in given.items()
                if value is None and name not in known
            )
        return {name: value for name, value in given.items() if value is not None}

    def envelope(self, schema: Schema, obj: Json, steps: Steps) -> None:
        missing = [
            name for name in ("apiVersion", "kind") if not (obj.get(name) and isinstance(obj[name], str))
        ]
        for name in missing:
            self.fault("schema/required", (*steps, name), f"{quoted(name)} is required; add it as a string")
        if steps and not missing:
            for within, message in type_faults(obj["apiVersion"], obj["kind"]):
                self.fault("schema/metadata", steps + within, message)
        at, before = (*steps, "metadata"), len(self.findings)
        metadata = self.value(METADATA, obj.get("metadata", {}), at)
        if any(finding.rule == "schema/type" for finding in self.findings[before:]):
            return
        for within, message in metadata_faults(metadata, embedded=bool(steps)):
            self.fault("schema/metadata", at + within, message)
        if (own := schema.properties.get("metadata")) and own.properties:
            self.value(own, {name: metadata[name] for name in own.properties if name in metadata}, at)

    def unique(self, schema: Schema, items: list[Any], steps: Steps) -> None:
        first: dict[object, int] = {}
        for index, item in enumerate(items):
            if first.setdefault(item_key(schema, item), index) == index:
                continue
            if schema.list_keys and isinstance(item, dict):
                what = " with ".join(f"{name} {shown(item.get(name))}" for name in schema.list_keys)
            else:
                what = shown(item)
            self.fault("schema/duplicate-item", (*steps, index), f"{what} is already in the list; keep one")

    def branches(self, schema: Schema, value: Any, steps: Steps) -> None:
        for keyword, branches in schema.branches.items():
            faults = [_faults(branch, value, steps) for branch in branches]
            fits = faults.count([])
            if keyword == "allOf":
                self.findings += [fault for found in faults for fault in found]
            elif keyword == "not":
                if fits:
                    self.fault("schema/choice", steps, f"{shown(value)} has a form that the schema rules out")
            elif not fits or (keyword == "oneOf" and fits > 1):
                self.fault("schema/choice", steps, _no_choice(keyword, branches, faults))


def item_key(schema: Schema, item: Any) -> object:
    """What makes an item of a set or map list the same item."""
    if schema.list_keys and isinstance(item, dict):
        return tuple(identity(item.get(name)) for name in schema.list_keys)
    return identity(item)


def _overlooked(schema: Schema, value: Any, steps: Steps) -> bool:
    """Whether the API server lets this value of the wrong type through its schema."""
    if isinstance(value, list):
        return str in schema.types and schema.format in FORMATS and steps[-2:-1] != ("metadata",)
    nearly_whole = isinstance(value, float) and 1 < value < 2**53 and value % 1 < 2e-9 * value
    return nearly_whole and int in schema.types


def _faults(branch: Schema, value: Any, steps: Steps) -> list[Finding]:
    walk = _Walk(strict=False)
    walk.value(branch, value, steps)
    return walk.findings


def _no_choice(keyword: str, branches: list[Schema], faults: list[list[Finding]]) -> str:
    count = "exactly one" if keyword == "oneOf" else "at least one"
    if all(branch.required and not branch.properties for branch in branches):
        return f"set {count} of {', '.join(' and '.join(branch.required) for branch in branches)}"
    if [] in faults:
        return f"fits {faults.count([])} of the schema's forms, and must fit exactly one"
    return f"must fit {count} of the schema's forms: " + "; or ".join(found[0].message for found in faults)


def _unknown(schema: Schema, name: str) -> str:
    fields = schema.properties
    if not closest(name, fields):
        # A slip in indentation leaves a field beside the one that it belongs under.
        for parent, child in fields.items():
            if name in (child.items or child).properties:
                return f"unknown field {quoted(name)}; did you mean to put it under {quoted(parent)}?"
    return f"unknown field {quoted(name)}; {advice(name, fields) if fields else 'remove it'}"


def _type_fix(schema: Schema, value: Any) -> str:
    if value is None:
        return "; give it a value or remove it"
    if str in schema.types and isinstance(value, bool):
        return "; put it in quotes, since YAML reads y, n, yes, no, on and off as booleans"
    if str in schema.types and isinstance(value, int | float):
        return "; put it in quotes"
    if schema.type == "array":
        return '; start each item with "- "'
    if isinstance(value, str) and schema.type != "object":
        literal = (
            value.lower() in ("true", "false") if schema.type == "boolean" else value.lstrip("-").isdigit()
        )
        return "; remove the quotes" * literal
    return ""

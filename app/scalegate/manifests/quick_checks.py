"""Telling quickly that an object has the shape that a snapshot needs, as nearly all do.

The schema walk copies an object and words its faults, which for 150,000 pods takes several times as long as
parsing them. A quick check only says yes. Whatever it doubts goes to the walk, so it may be stricter than the
walk, and must never be more lenient.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.timestamps import parse_time

Check = Callable[[Any], bool]
_TEXT = {"type": "string"}
_KNOWN = {"type", "required", "properties", "additionalProperties", "items", "format", "minimum", "maximum"}


def quick_check(schema: Json) -> Check:
    if schema.keys() - _KNOWN - {"x-kubernetes-preserve-unknown-fields"}:
        return _doubt
    match schema:
        case {"type": "object", "additionalProperties": values} if values == _TEXT:
            return _is_text_map
        case {"type": "object", "properties": properties, "required": required}:
            return _fields(properties, frozenset(required))
        case {"type": "array", "items": items}:
            check = quick_check(items)
            return lambda value: type(value) is list and all(map(check, value))
        case {"type": "integer", "minimum": least, "maximum": most}:
            return lambda value: type(value) is int and least <= value <= most
        case {"type": "string", "format": "date-time"}:
            # The API server itself sends a time that is not set as null.
            return lambda value: value is None or (type(value) is str and _is_time(value))
        case _:
            return (lambda value: type(value) is str) if schema == _TEXT else _doubt


def _fields(properties: Json, required: frozenset[str]) -> Check:
    texts = tuple(name for name, schema in properties.items() if schema == _TEXT)
    others = tuple((name, quick_check(schema)) for name, schema in properties.items() if schema != _TEXT)

    def check(value: Any) -> bool:
        if type(value) is not dict or not value.keys() >= required:
            return False
        for name in texts:
            if name in value and type(value[name]) is not str:
                return False
        for name, fits in others:  # noqa: SIM110 (a generator would double the cost)
            if name in value and not fits(value[name]):
                return False
        return True

    return check


def _is_text_map(value: Any) -> bool:
    try:
        "".join(value.values())
    except (AttributeError, TypeError):
        return False
    return True


@lru_cache(maxsize=256)
def _is_time(text: str) -> bool:
    try:
        parse_time(text)
    except ValueError:
        return False
    return True


def _doubt(value: Any) -> bool:
    return False

"""What a Kustomize patch does to a custom resource, whose lists it replaces whole."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.patterns import compile_pattern


class Patch(NamedTuple):
    body: Any
    """A map to merge, or a list of JSON patch operations."""
    target: Any

    def aims_at(self, obj: Json) -> bool:
        """A selector or namespace is taken to match, as labels and namespaces may be added on the way."""
        if not self.target:
            return dig(self.body, "kind") == obj["kind"] and _name(self.body) == _name(obj)
        group, _, version = obj["apiVersion"].partition("/")
        own = {"kind": obj["kind"], "name": _name(obj), "group": group, "version": version}
        return all(_fits(dig(self.target, field), value) for field, value in own.items())

    def surely_aims_at(self, obj: Json) -> bool:
        """Given that it `aims_at` the object: whether nothing in it was guessed at or left out."""
        if isinstance(self.body, list) and any(dig(step, "op") in ("move", "copy") for step in self.body):
            return False
        if self.target:
            return isinstance(self.target, dict) and self.target.keys() <= {
                "group",
                "version",
                "kind",
                "name",
            }
        return dig(self.body, "metadata", "namespace") in (None, dig(obj, "metadata", "namespace"))

    def applied_to(self, obj: Json) -> Json | None:
        """None if it deletes the object. An operation that does not fit is left out."""
        changed: Any = obj
        if isinstance(self.body, dict):
            changed = merged(obj, self.body)
        elif isinstance(self.body, list):
            for step in self.body:
                with suppress(LookupError, TypeError, ValueError, AttributeError, RecursionError):
                    keys = [key.replace("~1", "/").replace("~0", "~") for key in step["path"].split("/")[1:]]
                    changed = _operated(changed, keys, step["op"], step.get("value"))
        return dict(merged(changed, _identity(obj))) if changed else None


def merged(base: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    if (directive := patch.get("$patch")) == "delete":
        return None
    result = dict(base) if isinstance(base, dict) and directive != "replace" else {}
    for key, value in patch.items():
        if key == "$patch" or (value := merged(result.get(key), value)) is None:
            result.pop(key, None)
        else:
            result[key] = value
    return result


def _operated(value: Any, keys: Sequence[str], operation: str, new: Any) -> Any:
    key: Any = keys[0]
    result = value.copy()
    if isinstance(value, list):
        key = len(value) if key == "-" else int(key)
    if keys[1:]:
        result[key] = _operated(value[key], keys[1:], operation, new)
    elif operation == "remove":
        del result[key]
    elif operation == "add" and isinstance(value, list):
        result.insert(key, new)
    elif operation in ("add", "replace"):
        result[key] = new
    return result


def _identity(obj: Json) -> Json:
    """What no patch changes."""
    names = {field: dig(obj, "metadata", field) for field in ("name", "namespace")}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": names}


def _name(obj: Any) -> str:
    return str(dig(obj, "metadata", "name"))


def _fits(pattern: object, text: str) -> bool:
    if not pattern or pattern == text:
        return True
    with suppress(ValueError):
        return bool(compile_pattern(str(pattern)).fullmatch(text))
    return False

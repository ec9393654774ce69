"""Kubernetes objects as they arrive: plain JSON."""

from typing import Any

Json = dict[str, Any]

MAX_NESTING = 100
"""Deeper JSON or YAML is refused, because the native libraries behind the rules recurse without a guard."""


def dig(value: object, *keys: str) -> Any:
    """The value under a chain of keys, or None where the chain breaks."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value

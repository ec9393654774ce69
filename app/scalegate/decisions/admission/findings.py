"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]


class Key(str):
    """A step into a map with free keys, which Kubernetes writes in brackets: `metadata.labels[app]`."""

    __slots__ = ()


Steps = tuple[str | int, ...]


def field_path(steps: Steps) -> str:
    """Steps in Kubernetes notation, such as `spec.policy.chain[0].id`."""
    parts = (f"[{step}]" if isinstance(step, int | Key) else f".{step}" for step in steps)
    return "".join(parts).removeprefix(".")


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault in one object. An error refuses the object; a warning does not."""

    rule: str
    severity: Severity
    steps: Steps
    message: str

    @property
    def path(self) -> str:
        return field_path(self.steps)

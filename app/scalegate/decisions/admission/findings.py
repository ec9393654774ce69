"""What a check reports."""

from dataclasses import dataclass
from typing import Literal

from scalegate.decisions.kube.paths import Steps, field_path

Severity = Literal["error", "warning"]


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

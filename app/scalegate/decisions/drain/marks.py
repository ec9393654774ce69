"""A drain's progress, as its Nodes store it. Every later release reads this form.

A run marks all of its nodes before it cordons any. Each step is then one conditional write, which changes the
annotation, the cordon and the taint together, so a killed run never leaves them at odds.
To end, a run sets its first node to `closing`, unmarks the others, and unmarks that one last: otherwise a run
that was killed while it cleaned up would look like one that was killed while it began.
"""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Self

MARK = "scalegate.io/drain"
PENDING_TAINT = {"key": "scalegate.io/drain-pending", "effect": "PreferNoSchedule"}
"""The taint on nodes that are still to come."""
VERSION = 1


class Step(StrEnum):
    WAITING = "waiting"
    CORDONED = "cordoned"
    """Its wave has begun, but its own pods may not go yet."""
    EVICTING = "evicting"
    RUNNING = "running"
    RETURNING = "returning"
    """The command has succeeded, and the node is not yet Ready and uncordoned."""
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"
    CLOSING = "closing"


@dataclass(frozen=True, slots=True)
class Mark:
    run: str
    """The same for the same command, on any machine."""
    step: Step
    cordoned: bool
    """The cordon is this run's own, so the run may lift it."""
    newest: int
    """When the run's youngest node was created. A younger one is a replacement, and no part of the run."""
    holder: str
    """The process that works on the run. It is empty once that has stopped in good order."""
    renewed: str

    def annotation(self) -> str:
        return json.dumps({"version": VERSION} | asdict(self), separators=(",", ":"))

    @classmethod
    def read(cls, annotation: str | None) -> Self | None:
        """None also for a mark that this release cannot read. Keys that it does not know are passed over."""
        try:
            fields = json.loads(annotation or "")
            if fields["version"] != VERSION or not isinstance(fields["cordoned"], bool):
                return None
            run, holder, renewed = (str(fields[key]) for key in ("run", "holder", "renewed"))
            return cls(run, Step(fields["step"]), fields["cordoned"], int(fields["newest"]), holder, renewed)
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            return None

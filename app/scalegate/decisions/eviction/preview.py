"""What a budget that is not stored yet would meet."""

from dataclasses import dataclass

from scalegate.decisions.eviction.concerns import concerns
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.membership import Concern
from scalegate.decisions.eviction.status import never
from scalegate.decisions.eviction.verdict import Cause


@dataclass(frozen=True)
class Preview:
    fault: Cause | None
    """Why it would refuse every eviction. `unknown-state` means that an owner could not be read."""
    never: str | None
    concerns: list[Concern]


def preview(trial: Ledger, key: str) -> Preview:
    """`trial` comes from `Ledger.trying`."""
    group = trial.groups[key]
    if fault := group.fault():
        return Preview(fault, None, [])
    return Preview(None, never(group), list(concerns(trial, group)))

"""What the API server's own PodDisruptionBudgets will say to an eviction."""

from collections import Counter

from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.records import Pod


def native_refusal(ledger: Ledger, pod: Pod, used: Counter[str] | None = None) -> tuple[str, str] | None:
    """The cause and the remedy. `used` counts what earlier evictions take from each budget, and this one
    too."""
    if pod.finished or pod.phase == "Pending":
        return None
    match sorted(ledger.native_budgets.matching(pod.labels).items()):
        case [(first, _), (second, _), *_]:
            cause = f"because the PodDisruptionBudgets {first} and {second} both select it"
            return cause, "Kubernetes allows only one: narrow the other"
        case [(name, budget)] if pod.ready or not budget.lets_unready_go:
            if budget.room <= (used[name] if used else 0):
                cause = f"while the PodDisruptionBudget {name} allows no disruption"
                return cause, f"see kubectl describe pdb {name}"
            if used is not None:
                used[name] += 1
    return None

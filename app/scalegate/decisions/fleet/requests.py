"""Which FleetPolicy answers a request, and when Agones gets no answer at all.

The request lacks the Fleet's `spec.replicas`, so no count is sure to change nothing. Only an error is. That
makes an error the answer in doubt, except to a Fleet that needs to grow.
"""

from typing import Literal, TypeVar

from scalegate.decisions.fleet.decision import Decision
from scalegate.decisions.fleet.outcomes import Reason
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.text import quoted, shorten

POLICY_ANNOTATION = "scalegate.io/policy"

T = TypeVar("T")


class NoAnswer(Exception):
    """Agones is to leave the Fleet alone."""

    def __init__(self, reason: Reason | Literal["loop", "no-policy", "unknown-state"], message: str) -> None:
        super().__init__(shorten(message, 1000))
        self.reason = reason


def annotated_policy(metadata: object) -> str | None:
    """The FleetPolicy that a request, or a Fleet's metadata, names."""
    name = dig(metadata, "annotations", POLICY_ANNOTATION)
    return name if isinstance(name, str) else None


def policy_name(request: Json, on_the_fleet: str | None) -> str:
    """For a route that names none. Before 1.54, Agones left the Fleet's annotations out by default."""
    return annotated_policy(request) or on_the_fleet or request["name"]


def require_policy(found: T | None, namespace: str, name: str, *, sent_by_us: bool, synced: bool) -> T:
    """The FleetPolicy that was found under that name, if it may be asked. Raises NoAnswer."""
    if sent_by_us:
        raise NoAnswer("loop", "this review came from scalegate; a Webhook policy cannot call it back")
    if not synced:
        raise NoAnswer("unknown-state", "still reading the cluster's FleetPolicies and Fleets")
    if found is None:
        raise NoAnswer("no-policy", f"namespace {namespace} has no FleetPolicy {quoted(name)}")
    return found


def require_growth_if_stale(decision: Decision, *, fresh: bool) -> None:
    """Raises NoAnswer. A stale view may hide a larger Fleet, so even its present size could shrink it."""
    if not fresh and decision.replicas <= decision.history.current:
        raise NoAnswer("unknown-state", "the view of the cluster is stale, so a Fleet may only grow")

"""Answers that need no ledger: deletes that always pass, and requests when the state is unknown."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from scalegate.decisions.eviction.verdict import Eviction, Verdict, try_again

_CONTROLLER = "system:serviceaccount:kube-system:"
EXEMPT_USERS = (
    "system:node:*",
    "system:kube-scheduler",
    _CONTROLLER + "node-controller",
    _CONTROLLER + "generic-garbage-collector",
    _CONTROLLER + "pod-garbage-collector",
    _CONTROLLER + "karpenter",
    "system:serviceaccount:karpenter:karpenter",
)
ALWAYS_EXEMPT = (_CONTROLLER + "namespace-controller",)


def exemption(eviction: Eviction, user: str, exempt_users: Iterable[str]) -> Verdict | None:
    """Deletes that pass whatever we know, so that kubelets and controllers never wait for our watches."""
    if not (pod := eviction.deleting):
        return None
    if pod.terminating or not pod.ready:
        return Verdict(True, "not-ready", "it is not Ready")
    if any(fnmatchcase(user, pattern) for pattern in (*exempt_users, *ALWAYS_EXEMPT)):
        return Verdict(True, "exempt", "the user is exempt")
    return None


def without_state(
    eviction: Eviction, cause: str, *, observe: bool, enforced: bool = False, budgets_fresh: bool = False
) -> Verdict:
    """Unknown means no, unless it is known that no budget could have refused.

    `enforced` is about the budgets last seen. Unless those are fresh, there may be one that was never seen.
    """
    may_be_enforced = enforced or not (budgets_fresh or observe)
    refusal = try_again("unknown-state", eviction.name, cause)
    return refusal if may_be_enforced else Verdict(True, "unguarded", observed=[refusal])

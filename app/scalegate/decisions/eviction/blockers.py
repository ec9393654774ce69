"""Why a pod counts as unavailable, and whether waiting will cure it."""

from scalegate.decisions.eviction.group import Group
from scalegate.decisions.eviction.records import UNSCHEDULABLE
from scalegate.decisions.kube.durations import spoken
from scalegate.decisions.specs import tdb, zpdb


def why_unavailable(group: Group, name: str, now: float) -> str:
    pod, timers = group.member(name), group.timers
    if pod is None:
        return group.membership.absence(name)[0]
    if pod.terminating:
        return "terminating"
    if not pod.ready:
        since = f" for {spoken(now - pod.ready_changed)}" if pod.ready_changed else ""
        return f"{pod.trouble} and not ready{since}" if pod.trouble else f"not ready{since}"
    if now < timers.claim_ends(pod):
        return f"cleared for eviction {spoken(now - pod.claimed)} ago"
    if now < timers.settles(pod):
        return f"new, settling for another {spoken(timers.settles(pod) - now)}"
    if now < (delayed := pod.ready_changed + group.budget.delay):
        field = "minReadySeconds" if group.budget.kind == tdb.KIND else zpdb.DELAY
        return f"within {field} for another {spoken(delayed - now)}"
    return "being evicted"


def repair(group: Group, namespace: str, name: str) -> str:
    """What someone must do about an unavailable pod. Nothing for one that may recover by itself."""
    pod = group.member(name)
    if pod is None:
        return group.membership.absence(name)[1]
    if pod.terminating or not pod.trouble:
        return ""
    describe = f"see kubectl describe pod {name} -n {namespace}"
    if pod.trouble == UNSCHEDULABLE:
        return f"no node fits {name}: uncordon or add one, and {describe}"
    return f"{name} cannot start: repair it, and {describe}"

"""May this pod go now? Every case around the arithmetic, and every budget that selects the pod."""

from collections.abc import Collection

from scalegate.decisions.eviction.arithmetic import Question
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.records import Pod
from scalegate.decisions.eviction.verdict import Eviction, Verdict
from scalegate.decisions.kube.durations import spoken


def decide(
    ledger: Ledger, eviction: Eviction, pod: Pod | None, now: float, leaving: Collection[str] = ()
) -> Verdict:
    """`leaving` names pods whose claims are on their way to the ledger."""
    if pod is None:
        return Verdict(True, "no-such-pod", "there is no such pod")
    labels, deleting = pod.labels, eviction.deleting is not None
    questions = [
        Question(ledger.namespace, group, pod, now, leaving, deleting)
        for group in ledger.groups.values()
        if group.budget.selects(labels) and (group.budget.guards_deletes or not deleting)
    ]
    if not questions:
        return Verdict(True, "unguarded", "no budget selects it")
    if (harmless := _harmless(ledger, eviction, pod)) is not None:
        return harmless

    observed, enforcing = [], None
    for question in questions:
        refusal = None if pod.phase == "Pending" else question.refusal()
        if question.group.budget.observe:
            observed += [] if refusal is None else [refusal]
        elif refusal is not None:
            return refusal
        else:
            enforcing = question
    if enforcing and (refusal := _unclaimable(ledger, eviction, enforcing)) is not None:
        return refusal
    if pod.phase == "Pending":  # claimed all the same: it may turn Ready before the deletion lands
        return Verdict(True, "pending", "it is Pending", needs_claim=bool(enforcing))
    message = "its budget only observes" if not enforcing else "its budget has room"
    return Verdict(True, "within-budget", message, needs_claim=bool(enforcing), observed=observed)


def _harmless(ledger: Ledger, eviction: Eviction, pod: Pod) -> Verdict | None:
    """The requests that cannot make things worse."""
    if pod.finished:
        return Verdict(True, "finished", "it is terminating" if pod.terminating else f"it has {pod.phase}")
    if eviction.uid not in (None, pod.uid):
        return Verdict(True, "other-uid", "the request names an earlier pod, so the API server refuses it")
    if eviction.deleting and not pod.ready:
        return Verdict(True, "not-ready", "it is not Ready")
    if eviction.deleting and pod.owner:
        zone = ledger.zones.get(pod.owner)
        if zone is None or zone.terminating or not zone.keeps(pod.name):
            return Verdict(True, "exempt", "its StatefulSet is being deleted or scaled down")
    return None


def _unclaimable(ledger: Ledger, eviction: Eviction, question: Question) -> Verdict | None:
    """The requests whose claim would hold the zone for nothing."""
    pod = question.pod
    if eviction.pinned:
        cause = "under a resourceVersion precondition, which our claim on the pod would break"
        return question.refuse("version-precondition", cause, "use a uid precondition")
    if question.now < (until := ledger.timers.rests_until(pod)):
        cause = (
            f"for another {spoken(until - question.now)}, because it was cleared many times and is still here"
        )
        return question.refuse("resting", cause, "find the other webhook or policy that refuses it")
    if eviction.deleting or pod.phase == "Pending":
        return None
    labels = pod.labels
    match [native for native in ledger.natives.values() if native.selects(labels)]:
        case [first, second, *_]:
            cause = f"because the PodDisruptionBudgets {first.name} and {second.name} both select it"
            return question.refuse("native-budget", cause, "Kubernetes allows only one: narrow the other")
        case [native] if not (native.has_room or (native.lets_unready_go and not pod.ready)):
            cause = f"while the PodDisruptionBudget {native.name} allows no disruption"
            return question.refuse("native-budget", cause, f"see kubectl describe pdb {native.name}")
    return None

"""Whether evictions reach scalegate, and can get past it."""

from collections.abc import AsyncIterator

from scalegate.cli.doctor.faults import Fault, some, warning
from scalegate.cli.doctor.installation import Installation
from scalegate.cluster.coverage import WEBHOOK_CONFIGURATIONS, eviction_webhooks
from scalegate.cluster.source import ClusterError, Resource
from scalegate.decisions.objects import dig

PODS = Resource("", "v1", "pods", "Pod")
MUTATING_CONFIGURATIONS = Resource(
    "admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations", "MutatingWebhookConfiguration"
)
NO_SUCH_POD = "scalegate-doctor"


async def other_webhooks(installation: Installation) -> AsyncIterator[Fault]:
    """No other webhook rules on the evictions that scalegate guards."""
    for resource in (WEBHOOK_CONFIGURATIONS, MUTATING_CONFIGURATIONS):
        for configuration in await installation.all(resource):
            name = configuration["metadata"]["name"]
            if (resource, name) == (WEBHOOK_CONFIGURATIONS, installation.name):
                continue
            webhooks = eviction_webhooks(configuration)
            if not (shared := sorted(installation.covered & installation.covered_by(webhooks))):
                continue
            problem = f"{resource.kind} {name} also rules on evictions in {some(shared)}"
            paths = {dig(webhook, "clientConfig", "service", "path") for webhook in webhooks}
            if "/admission/pod-eviction" not in paths:
                yield warning(
                    f"{problem}; a pod that it refuses holds up the other zones until its claim expires",
                    "take those namespaces out of it, unless it seldom refuses",
                )
            elif not installation.flags["observe"]:
                yield Fault(
                    f"{problem}, and enforces the same budgets",
                    "remove its eviction webhook, or set eviction.observe until you do",
                )


async def budgets(installation: Installation) -> AsyncIterator[Fault]:
    """Every budget is covered, valid, and can be met."""
    for budget in await installation.budgets():
        title = f"budget {budget.namespace}/{budget.name}"
        if installation.eviction_webhooks and budget.namespace not in installation.covered:
            yield Fault(
                f"{title} is in a namespace that is not covered",
                _how_to_cover(installation, budget.namespace),
            )
        if cause := budget.fault or budget.never:
            yield Fault(
                f"{title} blocks drains for good: {cause}",
                f"kubectl edit zoneawarepoddisruptionbudget {budget.name} --namespace {budget.namespace}",
            )


async def dry_run(installation: Installation) -> AsyncIterator[Fault]:
    """A dry-run eviction reaches scalegate through the API server."""
    if not installation.eviction_webhooks:
        if "eviction" in installation.flags["door"]:
            yield warning("not tried, since the eviction webhook is not registered", installation.restore)
        return
    if not installation.covered:
        yield warning("not tried, since no namespace is covered", _how_to_cover(installation, "NAME"))
        return
    guarded = [
        (budget.namespace, budget.sample_pod)
        for budget in await installation.budgets()
        if budget.namespace in installation.covered and budget.sample_pod
    ]
    namespace, pod = guarded[0] if guarded else (min(installation.covered), NO_SUCH_POD)
    status, said = await _evict(installation, namespace, pod)
    look = (
        f"check that the control plane can reach the pods on port {some(installation.flags['port'])}, then: "
    )
    if status in (0, 401, 403):
        raise ClusterError(status, said)
    if "failed calling webhook" in said:
        yield Fault(f"evicting {namespace}/{pod} fails: {said}", look + installation.logs)
    elif guarded and f"budget {namespace}/" not in said:
        yield Fault(f"evicting {namespace}/{pod} got no answer from scalegate", look + installation.logs)
    elif not guarded and all(
        each.get("failurePolicy") == "Ignore" for each in installation.eviction_webhooks
    ):
        yield warning(
            "with failurePolicy Ignore only a guarded pod shows who answered",
            "run again once a budget exists",
        )


async def _evict(installation: Installation, namespace: str, pod: str) -> tuple[int, str]:
    """The status of a dry run, with its error or its warnings.

    An eviction that passes looks the same whether or not anyone was asked. One with a resource version
    precondition is refused for any guarded pod, or warned about when observing, which shows who answered.
    """
    version = dig(await installation.api.get(PODS, namespace, pod), "metadata", "resourceVersion")
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod},
        "deleteOptions": {"dryRun": ["All"], "preconditions": {"resourceVersion": version}},
    }
    try:
        path = PODS.path(namespace, pod, "eviction")
        response = await installation.api.request("POST", path, eviction, params={"dryRun": "All"})
    except ClusterError as error:
        return error.status, str(error)
    return response.status_code, response.headers.get("Warning", "")


def _how_to_cover(installation: Installation, namespace: str) -> str:
    if namespace in ("kube-system", installation.namespace):
        return f"move its workload out of {namespace}, which is always exempt"
    if "scalegate.io/guard" in str(
        [each.get("namespaceSelector") for each in installation.eviction_webhooks]
    ):
        return f"kubectl label namespace {namespace} scalegate.io/guard=true"
    return f"add {namespace} to eviction.namespaces in the chart's values"

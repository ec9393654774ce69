"""Scalers."""

from tests.objects.manifests import manifest

RETRY = "autoscaling.stackable.tech/retry"
DETAILS = {
    "scaling": {"previousReplicas": 2},
    "postScaling": {"previousReplicas": 2},
    "failed": {"failedIn": "PreScaling", "reason": "offload timed out"},
}


def scaler(replicas=3, state=None, retry=None):
    status = state and {
        "replicas": 3,
        "lastTransitionTime": "2026-03-02T09:00:00Z",
        "state": {state: DETAILS.get(state, {})},
    }
    return manifest(
        "Scaler", {"replicas": replicas}, status=status, annotations={RETRY: retry} if retry else {}
    )

"""Sending one namespace's objects through the admission door."""

from contextlib import contextmanager

from scalegate.decisions.admission.rules import KINDS, SCALER
from tests.objects.zpdb import budget
from tests.rig.processes import wait_for
from tests.rig.server import registered

RULES = [
    {
        "apiGroups": [kind.group],
        "operations": ["CREATE", "UPDATE"],
        "resources": [kind.plural, *(["scalers/scale", "scalers/status"] if kind is SCALER else [])],
    }
    for kind in KINDS.values()
]


@contextmanager
def guarding(cluster, server, namespace):
    def refuses():
        path = f"/apis/rollout-operator.grafana.com/v1/namespaces/{namespace}/zoneawarepoddisruptionbudgets"
        return (
            cluster.api.post(path, params={"dryRun": "All"}, json=budget("(", name="probe")).status_code
            == 422
        )

    with registered(cluster, f"{server.url}/admission/validate", RULES, namespace):
        wait_for(refuses)
        yield lambda *words, **options: cluster.kubectl("-n", namespace, *words, **options)

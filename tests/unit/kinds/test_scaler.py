from itertools import pairwise

import pytest

from scalegate.decisions.admission.rules.scaler import resize_findings
from tests.unit.kinds.cases import CONTEXT, Case, Update, errors, findings, manifest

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


def resize(state, to=5):
    return Update(scaler(3, state), scaler(to, state))


def moves(before, after, retry=None):
    return Update(scaler(3, before, retry), scaler(3, after))


def scaled(parent):
    return lambda: resize_findings(parent, 3, 0, CONTEXT)


CASES = [
    Case("scaler/state-unknown", scaled("timed out"), scaled(scaler(3, "idle")),
         "spec.replicas", "try again"),
    Case("scaler/resize-in-progress", resize("preScaling"), resize("idle"), "spec.replicas", "from 3 to 5"),
    Case("scaler/resize-in-progress", resize("scaling", to=0), resize("scaling", to=3),
         "spec.replicas", "scaling"),
    Case("scaler/resize-in-progress", resize("postScaling"), resize(None),
         "spec.replicas", "once it is idle"),
    Case("scaler/resize-while-failed", resize("failed"), resize("failed", to=3),
         "spec.replicas", f'{RETRY}: "true"'),
    Case("scaler/state-out-of-order", moves("idle", "scaling"), moves("idle", "preScaling"),
         "status.state", "leads to preScaling"),
    Case("scaler/state-out-of-order", moves("idle", "failed"), moves("scaling", "failed"),
         "status.state", "idle to failed"),
    Case("scaler/left-failed-without-retry", moves("failed", "idle"), moves("failed", "idle", "true"),
         "status.state", RETRY),
    Case("scaler/retry-value", scaler(retry="yes"), scaler(retry="true"),
         f"metadata.annotations[{RETRY}]", '"yes"'),
]  # fmt: skip

STATES = ["idle", "preScaling", "scaling", "postScaling", "failed"]


def test_a_whole_resize_raises_no_warning():
    order = [None, "idle", "preScaling", "scaling", "scaling", "postScaling", "idle"]
    assert not any(findings(moves(before, after)) for before, after in pairwise(order))


@pytest.mark.parametrize("before", STATES)
def test_the_operator_is_never_refused_a_status(before):
    assert not any(errors(moves(before, after)) for after in STATES)


def test_the_stored_state_counts_and_not_the_one_that_the_writer_claims():
    assert errors(Update(scaler(3, "scaling"), scaler(5, "idle")))

from scalegate.decisions.admission.rules.scaler import resize_findings
from tests.objects.scaler import RETRY, scaler
from tests.unit.kinds.cases import CONTEXT, Case, Update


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

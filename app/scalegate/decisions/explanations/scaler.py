"""A Scaler's state, and whether it may be resized."""

from collections.abc import Iterator

from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.specs.scaler import RETRY, Scaler
from scalegate.decisions.text import quoted

DOING = {
    "idle": "nothing is in progress",
    "preScaling": "the operator is preparing the resize",
    "scaling": "the StatefulSet is reaching its new size",
    "postScaling": "the operator is finishing the resize",
}


def explain_scaler(obj: Json) -> Iterator[str]:
    scaler = Scaler.model_validate(obj)
    if (state := scaler.state) is None:
        yield f"Wants {scaler.spec.replicas} replicas, and has no status yet."
        yield "It may be resized."
        return
    details = scaler.status.state[state]
    before = dig(details, "previousReplicas")
    coming_from = "" if before is None else f", coming from {before}"
    yield f"Wants {scaler.spec.replicas} replicas; its StatefulSet has {scaler.status.replicas}{coming_from}."
    since = scaler.status.last_transition_time
    failure = f"{dig(details, 'failedIn')} reported {quoted(dig(details, 'reason'))}"
    doing = failure if state == "failed" else DOING.get(state, "a state that we do not know")
    yield f"State {state}{f' since {since}' if since else ''}: {doing}."
    if scaler.is_resizing:
        yield "It may not be resized until it is idle."
    elif state == "failed":
        yield f'It may be resized, but nothing happens until it has the annotation {RETRY}: "true".'
    else:
        yield "It may be resized."

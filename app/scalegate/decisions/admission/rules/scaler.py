"""Stackable's Scaler, whose size must hold still while its operator works through a resize."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.rule import Context, KindRules, Parts, Problem, rule, run_rules
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.paths import Key
from scalegate.decisions.specs.scaler import NEXT_STATES, RETRY, Scaler
from scalegate.decisions.text import printable, quoted, shorten


class Update(NamedTuple):
    old: Scaler
    new: Scaler

    @property
    def resizes(self) -> bool:
        return self.old.spec.replicas != self.new.spec.replicas


class UnknownState(NamedTuple):
    """A Scaler whose state could not be learnt."""

    cause: str


def parts(obj: Json, old: Json | None) -> Parts[Scaler | Update]:
    scaler = Scaler.model_validate(obj)
    yield (), scaler
    if old is not None:
        yield (), Update(Scaler.model_validate(old), scaler)


def resize_findings(parent: Json | str, before: int, after: int, context: Context) -> list[Finding]:
    """For a write to /scale. `parent` is the stored Scaler, or the reason why it could not be read."""
    part: Update | UnknownState = UnknownState(
        parent if isinstance(parent, str) else "its status is malformed"
    )
    if not isinstance(parent, str):
        with suppress(ValidationError):
            part = Update(
                *(Scaler.model_validate(parent | {"spec": {"replicas": count}}) for count in (before, after))
            )
    return list(run_rules([((), part)], context))


RULES = KindRules(parts, other_parts=(UnknownState,))


@rule("scaler/resize-in-progress")
def size_holds_during_a_resize(update: Update) -> Iterator[Problem]:
    """`spec.replicas` does not change while the state is `preScaling`, `scaling` or `postScaling`. This also
    holds for `kubectl scale` and for a HorizontalPodAutoscaler."""
    old, new = update
    if update.resizes and old.is_resizing:
        yield Problem(
            ("spec", "replicas"),
            f"cannot change from {old.spec.replicas} to {new.spec.replicas} while the state is {old.state}; "
            "try again once it is idle",
        )


@rule("scaler/state-unknown")
def state_is_known(unknown: UnknownState) -> Iterator[Problem]:
    """A resize through `/scale`, which does not carry the state, waits until the Scaler can be read."""
    cause = printable(shorten(unknown.cause, 200))
    yield Problem(("spec", "replicas"), f"cannot read the Scaler's state ({cause}); try again")


@rule("scaler/resize-while-failed", "warning")
def a_failed_scaler_waits_for_a_retry(update: Update) -> Iterator[Problem]:
    """A new size for a `failed` Scaler takes effect only after a retry."""
    if update.resizes and update.old.state == "failed":
        yield Problem(
            ("spec", "replicas"),
            f'the state is failed, so the size stays as it is until the annotation {RETRY}: "true" resets it',
        )


@rule("scaler/state-out-of-order", "warning")
def states_follow_their_order(update: Update) -> Iterator[Problem]:
    """The state goes from `idle` through `preScaling`, `scaling` and `postScaling` back to `idle`. Any of the
    three working states may fail, and `failed` leads to `idle`."""
    before, after = update.old.state, update.new.state
    if before in NEXT_STATES and after in NEXT_STATES and after not in (before, *NEXT_STATES[before]):
        expected = " or ".join(NEXT_STATES[before])
        yield Problem(("status", "state"), f"went from {before} to {after}; {before} leads to {expected}")


@rule("scaler/left-failed-without-retry", "warning")
def only_a_retry_ends_a_failure(update: Update) -> Iterator[Problem]:
    """A Scaler leaves `failed` only when its retry annotation asks for it."""
    old, new = update
    if old.state == "failed" and new.state not in (None, "failed") and "true" not in (old.retry, new.retry):
        yield Problem(("status", "state"), f'left failed without the annotation {RETRY}: "true"')


@rule("scaler/retry-value", "warning")
def retry_is_true(scaler: Scaler) -> Iterator[Problem]:
    """The annotation `autoscaling.stackable.tech/retry` is `"true"` or absent."""
    if scaler.retry not in (None, "true"):
        yield Problem(
            ("metadata", "annotations", Key(RETRY)),
            f'{quoted(scaler.retry)} asks for no retry; use "true", or remove the annotation',
        )

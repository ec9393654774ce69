"""Agones's FleetAutoscaler. All of Agones's feature gates are taken to be on, since we cannot see them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from scalegate.decisions.admission.rule import KindRules, Parts, Problem, ScaleTarget, rule
from scalegate.decisions.admission.rules.agones import endpoints, policies, schedules
from scalegate.decisions.admission.rules.agones.policies import PolicyPart, policy_parts
from scalegate.decisions.admission.rules.agones.schedules import Ending
from scalegate.decisions.kube.objects import Json, dig, spec_of
from scalegate.decisions.specs.agones.fields import MAX_INT32
from scalegate.decisions.specs.agones.periods import Between
from scalegate.decisions.specs.agones.policies import OWN_TYPES, Policy
from scalegate.decisions.specs.fleetautoscaler import SYNC_SECONDS, FixedInterval, FleetAutoscalerSpec

_FILLED_IN = {"counter": "key", "list": "key", "service": "namespace"}
"""Required fields that Agones's round trip through its Go types writes as "", so the schema passes them."""


def defaults(obj: Json) -> Json:
    # The round trip writes a spec where there is none, so the schema then asks for its fields.
    if not isinstance(spec := spec_of(obj), dict):
        return obj
    sync = _with_default(spec.get("sync"), "type", "FixedInterval")
    if isinstance(sync, dict):
        sync["fixedInterval"] = _with_default(sync.get("fixedInterval"), "seconds", SYNC_SECONDS)
    return obj | {"spec": _round_trip(spec, "spec") | {"sync": sync}}


def _with_default(block: Any, field: str, default: str | int) -> Any:
    """A copy with the default in place of an absent or zero field. A wrong type is left for the schema."""
    if not isinstance(block, dict | None):
        return block
    block = dict(block or {})
    if block.get(field) in (None, type(default)()) and block.get(field) is not False:
        block[field] = default
    return block


def _round_trip(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_round_trip(item, name) for item in value]
    if not isinstance(value, dict) or name == "config":
        return value
    fields = {key: _round_trip(item, key) for key, item in value.items() if (key, item) != ("hash", "")}
    return _with_default(fields, _FILLED_IN[name], "") if name in _FILLED_IN else fields


def parts(obj: Json, old: Json | None) -> Parts[PolicyPart | Ending | FixedInterval]:
    spec = FleetAutoscalerSpec.model_validate(spec_of(obj))
    stored_ends = None
    for at, part in policy_parts(("spec", "policy"), spec.policy):
        # The schema refuses a FleetPolicy's own types, and no rule should ask for their blocks.
        yield at, None if type(part) is Policy and part.type in OWN_TYPES else part
        if type(part) is Between:
            stored_ends = _ends(old) if stored_ends is None else stored_ends
            yield at, Ending(part, refusable=part.moments["end"] not in stored_ends)
    yield ("spec", "sync", "fixedInterval"), spec.sync.fixed_interval


def _ends(obj: Json | None) -> set[object]:
    with suppress(ValidationError):
        policy = Policy.model_validate(dig(obj, "spec", "policy"))
        return {part.moments["end"] for _, part in policy_parts((), policy) if isinstance(part, Between)}
    return set()


def target(obj: Json) -> str | None:
    fleet = dig(obj, "spec", "fleetName")
    return f"Fleet/{fleet}" if fleet else None


RULES = KindRules(
    parts,
    modules=(policies, endpoints, schedules),
    defaults=defaults,
    scale_target=ScaleTarget("fleetName", target),
)


@rule("fleetautoscaler/sync-seconds")
def sync_has_an_interval(interval: FixedInterval) -> Iterator[Problem]:
    """`sync.fixedInterval.seconds` is not negative, and fits in 32 bits. 0 means the default, 30."""
    if not 0 <= interval.seconds <= MAX_INT32:
        yield Problem(
            "seconds", f"{interval.seconds} is no interval; use 1 to {MAX_INT32}, or omit it for 30"
        )

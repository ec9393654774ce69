"""The policy types: loading one from its spec, and asking it for a size."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple, cast

from scalegate.decisions.fleet.buffers import buffer_capacity, buffer_replicas, wants_more
from scalegate.decisions.fleet.calls import Answers, Call, CallsNeeded
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS, NoRecommendation, Recommendation
from scalegate.decisions.fleet.spare import Steps
from scalegate.decisions.fleet.timetables import Timetable
from scalegate.decisions.specs.agones.buffers import Buffer
from scalegate.decisions.specs.agones.policies import TO_RUN, TYPES, Policy, Schedule
from scalegate.decisions.specs.fleetheadroom import Headroom
from scalegate.decisions.specs.fleetprometheus import Prometheus
from scalegate.decisions.text import printable, shorten

_ARITHMETIC: dict[str, Callable[[Any, Fleet], Recommendation]] = {
    "Buffer": buffer_replicas,
    "Counter": buffer_capacity,
    "List": buffer_capacity,
}


class LoadedPolicy(NamedTuple):
    type: str
    path: str
    block: "Buffer | Headroom | Call | Scheduled | Chain | Invalid"

    def leaves(self) -> Iterator["LoadedPolicy"]:
        """The plain policies within this one."""
        if isinstance(self.block, Scheduled):
            yield from self.block.policy.leaves()
        elif isinstance(self.block, Chain):
            for _, entry in self.block.entries:
                yield from entry.leaves()
        else:
            yield self


class Scheduled(NamedTuple):
    timetable: Timetable
    policy: LoadedPolicy


class Chain(NamedTuple):
    entries: tuple[tuple[str, LoadedPolicy], ...]


class Invalid(NamedTuple):
    """A policy that cannot run. It fails only when it is asked, so that a Chain can pass over it."""

    fault: str


class Proposal(NamedTuple):
    replicas: int
    limited: bool
    source: str
    """As in Agones's `lastAppliedPolicy`: the type, or `Chain:ID:TYPE`."""
    at_maximum: bool = False
    passed_over: tuple[NoRecommendation, ...] = ()
    """The failures of the Chain entries before the one that answered."""


def read_policy(data: object, path: str) -> LoadedPolicy:
    return load_policy(Policy.model_validate(data, context=TO_RUN), path)


def load_policy(policy: Policy, path: str, types: tuple[str, ...] = TYPES) -> LoadedPolicy:
    kind, block = policy.type, policy.block
    if kind not in types:
        return LoadedPolicy("", path, Invalid(f"{path}.type must be one of {', '.join(types)}"))
    if block is None or any(policy.faults(path)):
        return LoadedPolicy(kind, path, Invalid(next(policy.faults(path))))
    if not isinstance(block, (tuple, Schedule)):
        return LoadedPolicy(kind, path, block)
    inner_types = types[: types.index(kind)]
    if isinstance(block, tuple):
        entries = (
            (
                printable(shorten(entry.id or str(index))),
                load_policy(entry, f"{path}.chain[{index}]", inner_types),
            )
            for index, entry in enumerate(block)
        )
        return LoadedPolicy(kind, path, Chain(tuple(entries)))
    inner = load_policy(block.policy or Policy(), f"{path}.schedule.policy", inner_types)
    return LoadedPolicy(kind, path, Scheduled(Timetable.of(block), inner))


def propose(
    policy: LoadedPolicy, fleet: Fleet, now: datetime, answers: Answers, steps: Steps | None = None
) -> Proposal:
    """Raises NoRecommendation, or CallsNeeded if it reaches a call that `answers` lacks.

    `steps` is for a policy that holds a Headroom.
    """
    block = policy.block
    if isinstance(block, Scheduled):
        if not block.timetable.active(now):
            raise NoRecommendation("schedule-inactive", f"{policy.path} is outside its schedule")
        return propose(block.policy, fleet, now, answers, steps)._replace(source=policy.type)
    if isinstance(block, Chain):
        return _first_to_answer(block, fleet, now, answers, steps)
    if isinstance(block, Invalid):
        raise NoRecommendation("invalid-policy", block.fault)
    if arithmetic := _ARITHMETIC.get(policy.type):
        replicas, limited = arithmetic(block, fleet)
        at_maximum = limited and isinstance(block, Buffer) and wants_more(block, fleet)
    elif steps and isinstance(block, Headroom):
        replicas, limited = steps.propose(policy.path)
        at_maximum = limited and replicas == block.maximum
    else:
        replicas, limited, at_maximum = _called(cast(Call, block), fleet, answers)
    if not 0 <= replicas <= MAX_REPLICAS:
        raise NoRecommendation("out-of-range", f"{policy.path} asks for {replicas} replicas")
    return Proposal(replicas, limited, policy.type, at_maximum)


def _first_to_answer(
    chain: Chain, fleet: Fleet, now: datetime, answers: Answers, steps: Steps | None
) -> Proposal:
    failed: list[NoRecommendation] = []
    for name, entry in chain.entries:
        try:
            replicas, limited, source, at_maximum, _ = propose(entry, fleet, now, answers, steps)
        except NoRecommendation as failure:
            reason, message = failure.reason, failure.message
            if not failure.idle:
                failed.append(NoRecommendation(reason, f"Chain entry {name}: {message}"))
        else:
            return Proposal(replicas, limited, f"Chain:{name}:{source}", at_maximum, tuple(failed))
    # The reason is the last entry's, as in Agones. But a Chain with a failed entry is not merely idle.
    raise NoRecommendation(reason, "; ".join(map(str, failed)) or message, tuple(failed))


def _called(call: Call, fleet: Fleet, answers: Answers) -> tuple[int, bool, bool]:
    """Replicas, whether the policy's bounds changed them, and whether it was the maximum that did."""
    if call not in answers:
        raise CallsNeeded(call)
    if isinstance(answer := answers[call], NoRecommendation):
        raise NoRecommendation(answer.reason, answer.message)
    if answer is None:
        # Agones takes `scale: false` for status.replicas. With a surge in it, each sync would add one.
        return min(fleet.status.replicas, fleet.size), False, False
    if not isinstance(call, Prometheus):
        return int(answer), False, False
    # Rounded first, since a sum of floats may be 30.000000000000004.
    wanted = math.ceil(round(min(answer / call.per_replica, MAX_REPLICAS + 1), 6))
    wanted += fleet.status.in_use if call.measures == "Waiting" else 0
    replicas = min(max(wanted, call.minimum), call.maximum)
    return replicas, replicas != wanted, wanted > call.maximum

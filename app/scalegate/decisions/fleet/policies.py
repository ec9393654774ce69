"""Agones's seven policy types: loading one from its spec, and asking it for a size."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from scalegate.decisions.fleet.buffers import buffer_capacity, buffer_replicas
from scalegate.decisions.fleet.calls import Answers, Call, CallsNeeded
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS, NoRecommendation, Recommendation
from scalegate.decisions.fleet.timetables import Timetable
from scalegate.decisions.specs.agones.buffers import Buffer
from scalegate.decisions.specs.agones.policies import TO_RUN, TYPES, Policy, Schedule
from scalegate.decisions.text import printable, shorten

_ARITHMETIC: dict[str, Callable[[Any, Fleet], Recommendation]] = {
    "Buffer": buffer_replicas,
    "Counter": buffer_capacity,
    "List": buffer_capacity,
}


class LoadedPolicy(NamedTuple):
    type: str
    path: str
    block: "Buffer | Call | Scheduled | Chain | Invalid"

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


def propose(policy: LoadedPolicy, fleet: Fleet, now: datetime, answers: Answers) -> Proposal:
    """Raises NoRecommendation, or CallsNeeded if it reaches a call that `answers` lacks."""
    block = policy.block
    if isinstance(block, Scheduled):
        if not block.timetable.active(now):
            raise NoRecommendation("schedule-inactive", f"{policy.path} is outside its schedule")
        replicas, limited, _ = propose(block.policy, fleet, now, answers)
    elif isinstance(block, Chain):
        return _first_to_answer(block, fleet, now, answers)
    elif isinstance(block, Invalid):
        raise NoRecommendation("invalid-policy", block.fault)
    elif isinstance(block, Buffer):
        replicas, limited = _ARITHMETIC[policy.type](block, fleet)
    else:
        replicas, limited = _answer_to(block, fleet, answers), False
    if not 0 <= replicas <= MAX_REPLICAS:
        raise NoRecommendation("out-of-range", f"{policy.path} asks for {replicas} replicas")
    return Proposal(replicas, limited, policy.type)


def _first_to_answer(chain: Chain, fleet: Fleet, now: datetime, answers: Answers) -> Proposal:
    failures = []
    for name, entry in chain.entries:
        try:
            replicas, limited, source = propose(entry, fleet, now, answers)
        except NoRecommendation as failure:
            failures.append((failure.reason, failure.message, failure.idle))
        else:
            return Proposal(replicas, limited, f"Chain:{name}:{source}")
    # The reason is the last entry's, as in Agones. But a Chain with a failed entry is not merely idle.
    faults = [message for _, message, idle in failures if not idle]
    error = NoRecommendation(failures[-1][0], "; ".join(faults) or failures[-1][1])
    error.idle = not faults
    raise error


def _answer_to(call: Call, fleet: Fleet, answers: Answers) -> int:
    if call not in answers:
        raise CallsNeeded(call)
    answer = answers[call]
    if isinstance(answer, NoRecommendation):
        raise NoRecommendation(answer.reason, answer.message)
    # Agones takes `scale: false` for status.replicas. A surge must be left out, or each sync would add one.
    return min(fleet.status.replicas, fleet.size) if answer is None else answer

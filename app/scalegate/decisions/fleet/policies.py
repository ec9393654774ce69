"""Agones's seven policy types: reading one, and asking it for a size."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from scalegate.decisions.fleet.buffers import Buffer, Counter, List
from scalegate.decisions.fleet.calls import Call, Endpoint, Unanswered, Wasm
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS, NoRecommendation, Reason
from scalegate.decisions.fleet.windows import Timetable
from scalegate.decisions.kube.objects import dig
from scalegate.decisions.text import printable, shorten

Answer = int | NoRecommendation | None
"""What a call came back with. None is `scale: false`."""
Answers = Mapping[Call, Answer]

_PLAIN: dict[str, type[Buffer | Counter | Endpoint | Wasm]] = {
    "Buffer": Buffer,
    "Counter": Counter,
    "List": List,
    "Webhook": Endpoint,
    "Wasm": Wasm,
}
TYPES = (*_PLAIN, "Schedule", "Chain")
"""Schedule and Chain may each hold the types that come before it."""


class Policy(NamedTuple):
    type: str
    path: str
    rule: "Buffer | Counter | Call | Schedule | Chain | Broken"

    def leaves(self) -> Iterator["Policy"]:
        """The plain policies within this one."""
        if isinstance(self.rule, Schedule):
            yield from self.rule.policy.leaves()
        elif isinstance(self.rule, Chain):
            for _, entry in self.rule.entries:
                yield from entry.leaves()
        else:
            yield self


class Schedule(NamedTuple):
    timetable: Timetable
    policy: Policy


class Chain(NamedTuple):
    entries: tuple[tuple[str, Policy], ...]


class Broken(NamedTuple):
    """A policy that could not be read. It fails only when it is asked, so that a Chain can pass over it."""

    reason: Reason
    message: str


class Proposal(NamedTuple):
    replicas: int
    limited: bool
    source: str
    """As in Agones's `lastAppliedPolicy`: the type, or `Chain:ID:TYPE`."""


def read_policy(data: object, path: str, types: tuple[str, ...] = TYPES) -> Policy:
    kind = dig(data, "type")
    if kind not in types:
        return Policy("", path, Broken("invalid-policy", f"{path}.type must be one of {', '.join(types)}"))
    block, at, inner = dig(data, kind.lower()), f"{path}.{kind.lower()}", types[: types.index(kind)]
    try:
        if kind in _PLAIN:
            return Policy(kind, path, _PLAIN[kind].read(block, at))
        if kind == "Schedule":
            policy = read_policy(dig(block, "policy"), f"{at}.policy", inner)
            return Policy(kind, path, Schedule(Timetable.parse(block), policy))
        return Policy(kind, path, _read_chain(block, at, inner))
    except NoRecommendation as error:
        return Policy(kind, path, Broken(error.reason, error.message))
    except ValueError as error:
        return Policy(kind, path, Broken("invalid-policy", f"{at}.{error}"))


def _read_chain(entries: object, path: str, types: tuple[str, ...]) -> Chain:
    if not entries or not isinstance(entries, list):
        raise NoRecommendation("invalid-policy", f"{path} needs at least one entry")
    return Chain(
        tuple(
            (
                printable(shorten(str(dig(entry, "id") or index))),
                read_policy(entry, f"{path}[{index}]", types),
            )
            for index, entry in enumerate(entries)
        )
    )


def propose(policy: Policy, fleet: Fleet, now: datetime, answers: Answers) -> Proposal:
    """Raises NoRecommendation, or Unanswered if it reaches a call that `answers` lacks."""
    rule = policy.rule
    if isinstance(rule, Schedule):
        if not rule.timetable.active(now):
            raise NoRecommendation("schedule-inactive", f"{policy.path} is outside its schedule")
        replicas, limited, _ = propose(rule.policy, fleet, now, answers)
    elif isinstance(rule, Chain):
        return _first_to_answer(rule, fleet, now, answers)
    elif isinstance(rule, Broken):
        raise NoRecommendation(*rule)
    elif isinstance(rule, Buffer | Counter):
        replicas, limited = rule.recommend(fleet)
    else:
        replicas, limited = _answer_to(rule, fleet, answers), False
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
        raise Unanswered(call)
    answer = answers[call]
    if isinstance(answer, NoRecommendation):
        raise NoRecommendation(answer.reason, answer.message)
    # Agones takes `scale: false` for status.replicas. A surge must be left out, or each sync would add one.
    return min(fleet.status.replicas, fleet.size) if answer is None else answer

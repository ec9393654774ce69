"""A FleetPolicy's answer: the largest proposal, damped by `behavior`, within the bounds.

It comes in two steps. `FleetPolicy.want` asks the policies, which may take calls to the outside world.
`FleetPolicy.decide` weighs that against the history, and is repeated if another replica wrote it first.
"""

from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import Field

from scalegate.decisions.fleet.behavior import Behavior
from scalegate.decisions.fleet.buffers import Counter
from scalegate.decisions.fleet.calls import Call, Unanswered
from scalegate.decisions.fleet.fleets import Fleet, Tally
from scalegate.decisions.fleet.history import History
from scalegate.decisions.fleet.models import Model, Replicas
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS, Limit, NoRecommendation
from scalegate.decisions.fleet.policies import Answers, Policy, propose, read_policy


class Want(NamedTuple):
    replicas: int
    limited: bool
    winner: str
    """Such as `policies[1] Chain:weekend:Schedule`, or `idleReplicas`."""
    failures: tuple[NoRecommendation, ...] = ()

    @property
    def label(self) -> str:
        """The winner without its Chain id, which is a user's text."""
        return self.winner.partition(":")[0]


class Decision(NamedTuple):
    replicas: int
    limited_by: Limit
    history: History


class FleetPolicy(Model):
    """A FleetPolicy's spec."""

    written: list[Any] = Field(validation_alias="policies", min_length=1, max_length=32)
    min_replicas: Replicas = 0
    max_replicas: Replicas = MAX_REPLICAS
    idle_replicas: Replicas | None = None
    behavior: Behavior = Field(default_factory=Behavior)

    @cached_property
    def policies(self) -> tuple[Policy, ...]:
        return tuple(read_policy(data, f"policies[{index}]") for index, data in enumerate(self.written))

    @cached_property
    def tallies(self) -> frozenset[Tally]:
        """The Counters and Lists that it reads."""
        rules = (leaf.rule for policy in self.policies for leaf in policy.leaves())
        return frozenset(rule.tally for rule in rules if isinstance(rule, Counter))

    def want(self, fleet: Fleet, now: datetime, answers: Answers) -> Want:
        """Raises NoRecommendation, or Unanswered with every call that can be made at once."""
        proposals, failures = [], []
        calls: list[Call] = []
        for policy in self.policies:
            try:
                proposals.append((propose(policy, fleet, now, answers), policy))
            except Unanswered as unanswered:
                calls += unanswered.calls
            except NoRecommendation as failure:
                if not failure.idle:
                    failures.append(failure.with_traceback(None))
        if calls:
            raise Unanswered(*dict.fromkeys(calls))
        if proposals:
            (replicas, limited, source), policy = max(proposals, key=lambda pair: pair[0].replicas)
            return Want(replicas, limited, f"{policy.path} {source}", tuple(failures))
        if failures:
            raise NoRecommendation(failures[0].reason, "; ".join(map(str, failures)))
        if self.idle_replicas is None:
            raise NoRecommendation("schedule-inactive", "no schedule is active, and idleReplicas is not set")
        return Want(self.idle_replicas, False, "idleReplicas")

    def decide(self, want: Want, fleet: Fleet, past: History | None, now: int) -> Decision:
        size, behavior = fleet.size, self.behavior
        trail = behavior.recall(past, fleet, now)
        replicas, limit = self._bound(want.replicas, "policy-bounds" if want.limited else "")
        if want.failures and replicas < size:
            # What the failed policy wants is unknown, so this says nothing about demand and is not recorded.
            replicas, limit = self._bound(size, "failed-policy")
        else:
            trail = behavior.note_wanted(trail, replicas, now)
            replicas, damped_by = behavior.damp(trail, size, replicas, now)
            replicas, limit = self._bound(replicas, damped_by or limit)
        trail = behavior.note_answer(trail, size, replicas, now)
        history = History(now, max(size, fleet.status.replicas), replicas, want.winner, limit, trail)
        return Decision(replicas, limit, history)

    def unrecorded(self, decision: Decision, fleet: Fleet) -> Decision:
        """What is left of a decision whose history cannot be read or written: it may not shrink the Fleet."""
        if decision.replicas >= fleet.size or not self.behavior.needs_history:
            return decision
        return Decision(*self._bound(fleet.size, "history-unavailable"), decision.history)

    def _bound(self, replicas: int, limit: Limit) -> tuple[int, Limit]:
        if replicas > self.max_replicas or self.min_replicas > self.max_replicas:
            return self.max_replicas, "max-replicas"
        if replicas < self.min_replicas:
            return self.min_replicas, "min-replicas"
        return replicas, limit

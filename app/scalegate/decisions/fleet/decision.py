"""A FleetPolicy's answer: the largest proposal, damped by `behavior`, within the bounds.

It comes in two steps. `FleetPolicy.want` asks the policies, which may take calls to the outside world.
`FleetPolicy.decide` weighs that against the history, and is repeated if another replica wrote it first.
"""

from datetime import datetime
from typing import NamedTuple, Self, TypeVar

from pydantic import ValidationError

from scalegate.decisions.fleet.behavior import damp, load_state, record_change, record_wanted
from scalegate.decisions.fleet.calls import Answers, Call, CallsNeeded
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.history import History
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS, Limit, NoRecommendation
from scalegate.decisions.fleet.policies import load_policy, propose
from scalegate.decisions.specs.agones.buffers import Counter
from scalegate.decisions.specs.agones.fields import first_error
from scalegate.decisions.specs.agones.policies import TO_RUN
from scalegate.decisions.specs.fleetautoscaler import FleetAutoscalerSpec
from scalegate.decisions.specs.fleetpolicy import FleetPolicySpec

Spec = TypeVar("Spec", FleetAutoscalerSpec, FleetPolicySpec)


class WantedSize(NamedTuple):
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


def read_spec(model: type[Spec], spec: object) -> Spec:
    """A spec that admission may never have seen. Raises NoRecommendation."""
    try:
        return model.model_validate(spec, context=TO_RUN)
    except ValidationError as error:
        raise NoRecommendation("invalid-policy", first_error(error, "spec")) from None


class FleetPolicy:
    """A FleetPolicy that is ready to be asked."""

    def __init__(self, spec: FleetPolicySpec) -> None:
        """Raises NoRecommendation if none of it can run."""
        if fault := next(spec.faults("spec"), None):
            raise NoRecommendation("invalid-policy", fault)
        self.spec = spec
        self.policies = [load_policy(each, f"policies[{index}]") for index, each in enumerate(spec.policies)]
        blocks = (leaf.block for policy in self.policies for leaf in policy.leaves())
        self.counters_and_lists = frozenset(block.reads for block in blocks if isinstance(block, Counter))
        self._least = spec.min_replicas
        self._most = MAX_REPLICAS if spec.max_replicas is None else spec.max_replicas

    @classmethod
    def read(cls, spec: object) -> Self:
        """Raises NoRecommendation."""
        return cls(read_spec(FleetPolicySpec, spec))

    @classmethod
    def of(cls, autoscaler: FleetAutoscalerSpec) -> Self:
        """The one that answers as this FleetAutoscaler does."""
        return cls(FleetPolicySpec(policies=(autoscaler.policy,)))

    def want(self, fleet: Fleet, now: datetime, answers: Answers) -> WantedSize:
        """Raises NoRecommendation, or CallsNeeded with every call that can be made at once."""
        proposals, failures = [], []
        calls: list[Call] = []
        for policy in self.policies:
            try:
                proposals.append((propose(policy, fleet, now, answers), policy))
            except CallsNeeded as needed:
                calls += needed.calls
            except NoRecommendation as failure:
                if not failure.idle:
                    failures.append(failure.with_traceback(None))
        if calls:
            raise CallsNeeded(*dict.fromkeys(calls))
        if proposals:
            (replicas, limited, source), policy = max(proposals, key=lambda pair: pair[0].replicas)
            return WantedSize(replicas, limited, f"{policy.path} {source}", tuple(failures))
        if failures:
            raise NoRecommendation(failures[0].reason, "; ".join(map(str, failures)))
        if self.spec.idle_replicas is None:
            raise NoRecommendation("schedule-inactive", "no schedule is active, and idleReplicas is not set")
        return WantedSize(self.spec.idle_replicas, False, "idleReplicas")

    def decide(self, want: WantedSize, fleet: Fleet, past: History | None, now: int) -> Decision:
        size, behavior = fleet.size, self.spec.behavior
        state = load_state(behavior, past, fleet, now)
        replicas, limit = self._bound(want.replicas, "policy-bounds" if want.limited else "")
        if want.failures and replicas < size:
            # What the failed policy wants is unknown, so this says nothing about demand and is not recorded.
            replicas, limit = self._bound(size, "failed-policy")
        else:
            state = record_wanted(behavior, state, replicas, now)
            replicas, damped_by = damp(behavior, state, size, replicas, now)
            replicas, limit = self._bound(replicas, damped_by or limit)
        state = record_change(behavior, state, size, replicas, now)
        history = History(now, max(size, fleet.status.replicas), replicas, want.winner, limit, state)
        return Decision(replicas, limit, history)

    def doubts_size(self, fleet: Fleet, past: History | None) -> bool:
        """The Fleet does not show the last answer. The view of it may lag, which must not enter a history."""
        if past is None or not self.spec.behavior.needs_history:
            return False
        return fleet.spec_replicas not in (None, past.desired)

    def without_history(self, decision: Decision, fleet: Fleet) -> Decision:
        """What is left of a decision whose history cannot be read or written: it may not shrink the Fleet."""
        if decision.replicas >= fleet.size or not self.spec.behavior.needs_history:
            return decision
        return Decision(*self._bound(fleet.size, "history-unavailable"), decision.history)

    def _bound(self, replicas: int, limit: Limit) -> tuple[int, Limit]:
        if replicas > self._most or self._least > self._most:
            return self._most, "max-replicas"
        if replicas < self._least:
            return self._least, "min-replicas"
        return replicas, limit

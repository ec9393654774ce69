"""What kubestitute decides for a Scheduler, once every matching policy has held for its period."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate

from scalegate.decisions.explanations.nodegroups import NodeGroup
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.specs.scheduler import Operand, Operation, Policy, Rules, Spec
from scalegate.decisions.tables import columns
from scalegate.decisions.text import counted, listed

OWNER_LABEL = "kubestitute.quortex.io/scheduler"
OPERATORS: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "equal": ("==", operator.eq),
    "notEqual": ("!=", operator.ne),
    "greaterThan": (">", operator.gt),
    "greaterThanOrEqual": (">=", operator.ge),
    "lowerThan": ("<", operator.lt),
    "lowerThanOrEqual": ("<=", operator.le),
    "plus": ("+", operator.add),
    "minus": ("-", operator.sub),
    "multiply": ("*", operator.mul),
    "divide": ("/", lambda left, right: left // right if right else 0),
}


class Figures(Counter[str]):
    """The targets' figures, summed."""

    def value(self, operand: Operand) -> int:
        return self[operand.field] if operand.field else operand.constant or 0

    def result(self, operation: Operation) -> int:
        _, apply = OPERATORS[operation.operator]
        return max(apply(self.value(operation.left_operand), self.value(operation.right_operand)), 0)

    def spelled(self, operation: Operation) -> str:
        left, right = (
            f"{operand.field} ({self.value(operand)})" if operand.field else self.value(operand)
            for operand in (operation.left_operand, operation.right_operand)
        )
        return f"{left} {OPERATORS[operation.operator][0]} {right}"

    def replicas(self, policy: Policy) -> int:
        if policy.replicas and policy.replicas.operation:
            return self.result(policy.replicas.operation)
        return max(policy.replicas.constant or 0, 0) if policy.replicas else 0


def explain_scheduler(obj: Json, groups: Mapping[str, NodeGroup], instances: Sequence[Json]) -> Iterator[str]:
    spec = Spec.model_validate(obj["spec"])
    if managed := groups.keys() & spec.fallbacks.names:
        yield f"warning: cluster-autoscaler manages the fallback {listed(managed)}, which it must not"
    if unknown := set(spec.targets.names) - groups.keys():
        yield f"Does nothing: cluster-autoscaler's status has no node group {listed(unknown, 'or')}."
        return
    figures = Figures()
    for name in spec.targets.names:
        figures.update(groups[name].figures)
    owner = dig(obj, "metadata", "namespace"), dig(obj, "metadata", "name")
    running = Counter(
        str(dig(instance, "spec", "autoscalingGroup"))
        for instance in instances
        if (dig(instance, "metadata", "namespace"), dig(instance, "metadata", "labels", OWNER_LABEL)) == owner
    )
    yield f"Watches {listed(spec.targets.names)}. The files hold {running.total()} of its Instances."
    yield ""
    yield from columns(
        [["POLICY", "CONDITION", "MATCHES", "MUST HOLD", "ASKS FOR"], *_policies(spec, figures)]
    )
    yield ""
    in_backoff = all(groups[name].in_backoff for name in spec.targets.names)
    yield from _decision(spec, figures, running, in_backoff)


def _policies(spec: Spec, figures: Figures) -> Iterator[list[str]]:
    for direction, rules in (("up", spec.scale_up_rules), ("down", spec.scale_down_rules)):
        for index, policy in enumerate(rules.policies):
            asks = str(figures.replicas(policy)) if direction == "up" else "1 fewer"
            if policy.replicas and policy.replicas.operation:
                asks += f" = {figures.spelled(policy.replicas.operation)}"
            matches = "yes" if figures.result(policy) else "no"
            yield [
                f"{direction}[{index}]",
                figures.spelled(policy),
                matches,
                f"{policy.period_seconds}s",
                asks,
            ]


def _decision(spec: Spec, figures: Figures, running: Counter[str], in_backoff: bool) -> Iterator[str]:
    wanted = max(map(figures.replicas, filter(figures.result, spec.scale_up_rules.policies)), default=0)
    up = max(wanted - running.total(), 0)
    down = any(map(figures.result, spec.scale_down_rules.policies))
    if down and in_backoff:
        down = False
        yield "Scaling down is skipped, because every target is in backoff."
    if up and down:
        yield f"Both directions match, so one is taken off the {up} to start."
    if up > down:
        shares = spread(up - down, {name: running[name] for name in spec.fallbacks.names})
        places = ", ".join(f"{count} in {name}" for name, count in shares.items() if count)
        yield f"Result: start {counted(up - down, 'Instance')}: {places}{_cooldown(spec.scale_up_rules)}."
    elif down > up and running:
        yield f"Result: delete the oldest Instance{_cooldown(spec.scale_down_rules)}."
    else:
        yield "Result: no change."


def _cooldown(rules: Rules) -> str:
    seconds = rules.stabilization_window_seconds
    return f", no sooner than {seconds}s after the last such step" if seconds else ""


def spread(count: int, sizes: Mapping[str, int]) -> dict[str, int]:
    """Each new Instance goes to the first group that has fewest: fill them to a level, then go in order."""
    level = min(
        total // rank for rank, total in enumerate(accumulate(sorted(sizes.values()), initial=count)) if rank
    )
    shares = {name: max(level - size, 0) for name, size in sizes.items()}
    at_level = [name for name, size in sizes.items() if size <= level]
    for name in at_level[: count - sum(shares.values())]:
        shares[name] += 1
    return shares

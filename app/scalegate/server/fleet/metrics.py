"""The fleet door's metrics. Every series belongs to a FleetPolicy that exists, and goes when it goes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from scalegate.cluster.fleet.history import Recorded
from scalegate.cluster.fleet.view import FleetView
from scalegate.cluster.mirror import Key
from scalegate.decisions.fleet.outcomes import NoRecommendation


class FleetMetrics(Collector):
    def __init__(self, view: FleetView) -> None:
        self._view = view
        self._answers: defaultdict[Key, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._failures: defaultdict[Key, Counter[str]] = defaultdict(Counter)
        self._history_failures = 0

    def count_answer(self, policy: Key, recorded: Recorded) -> None:
        self._answers[policy][recorded.want.label, recorded.decision.limited_by] += 1
        self._history_failures += bool(recorded.write_error)
        self.count_failures(policy, recorded.want.all_failures)

    def count_failures(self, policy: Key, failures: Iterable[NoRecommendation]) -> None:
        for failure in failures:
            self._failures[policy][failure.reason] += 1

    def forget_deleted(self) -> None:
        for counts in (self._answers, self._failures):
            for key in counts.keys() - self._view.policies.items.keys():
                del counts[key]

    def collect(self) -> Iterator[Metric]:
        answers = CounterMetricFamily(
            "scalegate_fleet_answers",
            "Answers, by the policy that won and what limited it.",
            labels=["namespace", "policy", "winner", "limited_by"],
        )
        failures = CounterMetricFamily(
            "scalegate_fleet_policy_failures",
            "Policies that failed.",
            labels=["namespace", "policy", "reason"],
        )
        replicas = GaugeMetricFamily(
            "scalegate_fleet_replicas", "The last answer recorded.", labels=["namespace", "policy", "fleet"]
        )
        for key, stored in list(self._view.policies.items.items()):
            for (winner, limit), count in list(self._answers.get(key, {}).items()):
                answers.add_metric([*key, winner, limit or "none"], count)
            for reason, count in list(self._failures.get(key, {}).items()):
                failures.add_metric([*key, reason], count)
            for fleet in stored.status.fleets:
                if history := stored.status.history(fleet):
                    replicas.add_metric([*key, fleet], history.desired)
        yield from (answers, failures, replicas)
        yield CounterMetricFamily(
            "scalegate_fleet_history_failures",
            "Answers whose history was not written.",
            self._history_failures,
        )

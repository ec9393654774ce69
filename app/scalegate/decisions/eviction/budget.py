"""A ZoneAwarePodDisruptionBudget, as the eviction decision reads it."""

from dataclasses import dataclass
from typing import Self

from scalegate.decisions.admission.rules.zpdb import budget as zpdb
from scalegate.decisions.eviction.records import Zone
from scalegate.decisions.kube.durations import SECOND, parse_duration
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.patterns import compile_pattern
from scalegate.decisions.kube.selectors import Labels, Selector


@dataclass(frozen=True, slots=True)
class Budget:
    name: str
    selector: Selector | None
    observe: bool = False
    guards_deletes: bool = False
    lets_unready_go: bool = False
    fault: str | None = None
    """Why it is invalid. The fields below then keep their defaults."""
    max_unavailable: int = 1
    percentage: int | None = None
    regex: str = ""
    regex_group: int = 1
    delay: float = 0

    def selects(self, labels: Labels) -> bool:
        return self.selector is not None and self.selector.matches(labels)

    def allowance(self, zone: Zone) -> int:
        if self.percentage is None:
            return self.max_unavailable
        replicas = min(zone.wanted, zone.present)
        return max(self.percentage * replicas // 100, 1) if self.percentage and replicas else 0

    def partition(self, pod: str) -> str | None:
        match = compile_pattern(self.regex).fullmatch(pod)
        return (match.group(self.regex_group) or None) if match else None

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec, annotations = obj.get("spec") or {}, dig(obj, "metadata", "annotations") or {}
        selector = spec.get("selector")
        common = (
            obj["metadata"]["name"],
            None if selector is None else Selector.parse(selector),
            annotations.get(zpdb.MODE) == "observe",
            annotations.get(zpdb.GUARD_DELETES) == "true",
            annotations.get(zpdb.UNHEALTHY_POLICY) == "AlwaysAllow",
        )
        if errors := zpdb.errors(obj):
            return cls(*common, fault=f"{errors[0].path}: {errors[0].message}")
        valid = zpdb.Spec.model_validate(spec)
        return cls(
            *common,
            max_unavailable=1 if valid.max_unavailable is None else valid.max_unavailable,
            percentage=valid.max_unavailable_percentage,
            regex=valid.regex,
            regex_group=valid.group or 1,
            delay=parse_duration(valid.delay or "0") / SECOND,
        )

"""A zone budget, as the eviction decision reads it."""

from dataclasses import dataclass, replace
from typing import Self

from pydantic import ValidationError

from scalegate.decisions.kube.durations import SECOND
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.paths import field_path
from scalegate.decisions.kube.selectors import Labels, Selector
from scalegate.decisions.specs import zpdb
from scalegate.decisions.text import quoted


@dataclass(frozen=True, slots=True)
class Budget:
    name: str
    selector: Selector | None
    uid: str = ""
    observe: bool = False
    guards_deletes: bool = False
    lets_unready_go: bool = False
    warnings: tuple[str, ...] = ()
    """What is wrong with it, but does not stop it from being enforced."""
    fault: str | None = None
    """Why it cannot be enforced. The fields below then keep their defaults."""
    max_unavailable: int = 1
    percentage: int | None = None
    regex: str = ""
    regex_group: int = 1
    delay: float = 0

    @property
    def partitioned(self) -> bool:
        return bool(self.regex)

    def selects(self, labels: Labels) -> bool:
        return self.selector is not None and self.selector.matches(labels)

    def allowance(self, zone_size: int) -> int:
        if self.percentage is None:
            return max(self.max_unavailable, 0)
        return max(self.percentage * zone_size // 100, 1) if self.percentage and zone_size else 0

    @classmethod
    def parse(cls, obj: Json) -> Self:
        metadata, selector = zpdb.Metadata.model_validate(obj["metadata"]), dig(obj, "spec", "selector")
        budget = cls(
            name=obj["metadata"]["name"],
            selector=None if selector is None else Selector.parse(selector),
            uid=obj["metadata"].get("uid") or "",
            observe=metadata.annotations.get(zpdb.MODE) == "observe",
            guards_deletes=metadata.annotations.get(zpdb.GUARD_DELETES) == "true",
            lets_unready_go=metadata.annotations.get(zpdb.UNHEALTHY_POLICY) == "AlwaysAllow",
            warnings=tuple(_ignored(key, value) for key, value in metadata.unknown_values()),
        )
        try:
            spec = zpdb.Spec.model_validate(obj.get("spec"))
        except ValidationError as error:
            first = error.errors()[0]
            return replace(budget, fault=f"{field_path(('spec', *first['loc']))}: {first['msg']}")
        if fault := next((fault for check in zpdb.FAULTS for fault in check(spec)), None):
            return replace(budget, fault=f"spec.{fault.field}: {fault.message}")
        return replace(
            budget,
            max_unavailable=1 if spec.max_unavailable is None else spec.max_unavailable,
            percentage=spec.max_unavailable_percentage,
            regex=spec.regex,
            regex_group=spec.group or 1,
            delay=spec.delay_nanoseconds / SECOND,
        )


def _ignored(key: str, value: str) -> str:
    default, other = zpdb.ANNOTATIONS[key]
    return f"its annotation {key} is {quoted(value)}, which counts as {default}; use {default} or {other}"

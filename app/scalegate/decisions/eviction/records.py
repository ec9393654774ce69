"""The few fields of pods, StatefulSets and native budgets that decisions read. Times are epoch seconds."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from sys import intern
from typing import Self

from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import Labels, Selector
from scalegate.decisions.kube.timestamps import format_time

CLAIM = "scalegate.io/EvictionClaim"
"""The type of the pod condition that holds a claim."""

_UNDATED = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_OWN_LABELS = ("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index")


def _seconds(text: str | None, default: float = 0) -> float:
    try:
        return min(max(datetime.fromisoformat(text).timestamp(), 0), _UNDATED) if text else default
    except ValueError:  # Go has a year 0
        return default


@lru_cache(maxsize=1024)
def _canonical(labels: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return dict(labels)


def _shared(labels: dict[str, str]) -> dict[str, str]:
    small = sum(map(len, labels)) + sum(map(len, labels.values())) < 4096  # the cache outlives the pod
    return _canonical(tuple(labels.items())) if small else labels


@dataclass(frozen=True, slots=True)
class Claim:
    """A promise that this pod may be about to go. It is stored on pods, so its form never changes."""

    token: str
    at: float
    first: float
    """When the first of an unbroken run of claims on this pod was made."""

    @classmethod
    def parse(cls, condition: Json) -> Self:
        at = _seconds(condition.get("lastProbeTime"), _UNDATED)
        return cls(condition.get("message") or "", at, _seconds(condition.get("lastTransitionTime"), at))

    def condition(self) -> Json:
        return {
            "type": CLAIM,
            "status": "True",
            "reason": "EvictionRequested",
            "message": self.token,
            "lastProbeTime": format_time(datetime.fromtimestamp(self.at, UTC)),
            "lastTransitionTime": format_time(datetime.fromtimestamp(self.first, UTC)),
        }


@dataclass(slots=True)
class Pod:
    name: str
    uid: str
    version: str
    shared_labels: dict[str, str]
    """One dict serves all the pods of a StatefulSet, which halves the memory that a pod takes."""
    own_labels: tuple[tuple[str, str], ...]
    owner: str | None
    """The StatefulSet that controls it."""
    node: str
    phase: str
    created: float
    terminating: bool
    ready: bool
    ready_changed: float
    claim: Claim | None
    # `created` and `claim.at` come from other clocks. The ledger restates them on its own.
    born: float = field(default=0, compare=False)
    claimed: float = field(default=0, compare=False)

    @property
    def labels(self) -> Labels:
        return self.shared_labels | dict(self.own_labels)

    @property
    def finished(self) -> bool:
        return self.terminating or self.phase in ("Succeeded", "Failed")

    @classmethod
    def parse(cls, obj: Json) -> Self:
        metadata, status = obj["metadata"], obj.get("status") or {}
        conditions = {condition["type"]: condition for condition in status.get("conditions") or ()}
        ready, claim = conditions.get("Ready", {}), conditions.get(CLAIM)
        name, labels = metadata["name"], dict(metadata.get("labels") or {})
        # Names are shared but not interned: Python 3.12 never frees an interned string.
        own = ((key, labels.pop(key)) for key in _OWN_LABELS if key in labels)
        own_labels = tuple((key, name if value == name else value) for key, value in own)
        owners = metadata.get("ownerReferences") or ()
        owner = next((o["name"] for o in owners if o.get("controller") and o["kind"] == "StatefulSet"), None)
        created = _seconds(metadata.get("creationTimestamp"))
        return cls(
            name=name,
            uid=metadata.get("uid") or "",
            version=metadata.get("resourceVersion") or "",
            shared_labels=_shared(labels),
            own_labels=own_labels,
            owner=owner and intern(owner),
            node=intern(dig(obj, "spec", "nodeName") or ""),
            phase=intern(status.get("phase") or "Pending"),
            created=created,
            terminating=bool(metadata.get("deletionTimestamp")),
            ready=ready.get("status") == "True",
            ready_changed=_seconds(ready.get("lastTransitionTime"), created),
            claim=Claim.parse(claim) if claim else None,
        )


@dataclass(frozen=True, slots=True)
class Zone:
    """A StatefulSet."""

    name: str
    labels: Labels
    wanted: int
    present: int
    start: int = 0
    terminating: bool = False

    @property
    def expected(self) -> range:
        return range(self.start, self.start + max(self.wanted, self.present))

    def keeps(self, pod: str) -> bool:
        """False for a pod that a scale-down is about to remove."""
        return split_name(pod)[1] in range(self.start, self.start + self.wanted)

    @classmethod
    def parse(cls, obj: Json) -> Self:
        metadata, wanted = obj["metadata"], dig(obj, "spec", "replicas")
        return cls(
            name=metadata["name"],
            labels=metadata.get("labels") or {},
            wanted=1 if wanted is None else wanted,
            present=dig(obj, "status", "replicas") or 0,
            start=dig(obj, "spec", "ordinals", "start") or 0,
            terminating=bool(metadata.get("deletionTimestamp")),
        )


def split_name(pod: str) -> tuple[str, int]:
    """The StatefulSet and ordinal that a pod's name implies. The ordinal is -1 if there is none."""
    zone, _, ordinal = pod.rpartition("-")
    return zone, int(ordinal) if ordinal.isdecimal() and len(ordinal) < 11 else -1


@dataclass(frozen=True, slots=True)
class NativeBudget:
    """A PodDisruptionBudget, which the API server applies after us."""

    name: str
    selector: Selector | None
    has_room: bool
    lets_unready_go: bool

    def selects(self, labels: Labels) -> bool:
        return self.selector is not None and self.selector.matches(labels)

    @classmethod
    def parse(cls, obj: Json) -> Self:
        spec, status = obj.get("spec") or {}, obj.get("status") or {}
        current = (status.get("observedGeneration") or 0) >= (obj["metadata"].get("generation") or 0)
        healthy = (status.get("currentHealthy") or 0) >= (status.get("desiredHealthy") or 0) > 0
        return cls(
            name=obj["metadata"]["name"],
            selector=None if spec.get("selector") is None else Selector.parse(spec["selector"]),
            has_room=current and (status.get("disruptionsAllowed") or 0) > 0,
            lets_unready_go=healthy or spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow",
        )

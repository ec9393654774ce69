"""What a drain reads of nodes and pods, beyond what the budgets read."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from scalegate.decisions.drain.marks import MARK, PENDING_TAINT
from scalegate.decisions.eviction.records import Pod
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.quantities import parse_quantity
from scalegate.decisions.kube.selectors import Labels
from scalegate.decisions.kube.timestamps import epoch_seconds

_MIRROR = "kubernetes.io/config.mirror"
_CONDITIONS = "node.kubernetes.io/"
_DEFAULT_GRACE = 30


class Requests(NamedTuple):
    """In billionths."""

    cpu: int = 0
    memory: int = 0

    @classmethod
    def parse(cls, amounts: Json | None) -> Self:
        if not amounts:
            return cls()
        return cls(parse_quantity(str(amounts.get("cpu", 0))), parse_quantity(str(amounts.get("memory", 0))))


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    uid: str
    version: str
    created: float
    labels: Labels
    ready: bool
    cordoned: bool
    allocatable: Requests | None
    taints: list[Json]
    mark: str | None
    """The annotation of a drain that has it."""

    @property
    def barriers(self) -> frozenset[str]:
        """The keys of the taints that keep pods away, other than for its condition or a cordon."""
        return frozenset(
            str(taint.get("key"))
            for taint in self.taints
            if taint.get("effect") != PENDING_TAINT["effect"]
            and not str(taint.get("key")).startswith(_CONDITIONS)
        )

    @classmethod
    def parse(cls, obj: Json) -> Self:
        metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
        conditions = {each["type"]: each.get("status") for each in status.get("conditions") or ()}
        return cls(
            name=metadata["name"],
            uid=metadata.get("uid") or "",
            version=metadata.get("resourceVersion") or "",
            created=epoch_seconds(metadata.get("creationTimestamp")),
            labels=metadata.get("labels") or {},
            ready=conditions.get("Ready") == "True",
            cordoned=bool(spec.get("unschedulable")),
            allocatable=Requests.parse(status["allocatable"]) if status.get("allocatable") else None,
            taints=[dict(taint) for taint in spec.get("taints") or ()],
            mark=dig(metadata, "annotations", MARK),
        )


class Workload(NamedTuple):
    namespace: str
    kind: str
    name: str


@dataclass(slots=True)
class Resident:
    """A pod, as the drain of its node sees it."""

    namespace: str
    pod: Pod
    workload: Workload | None
    stays: bool
    """A DaemonSet's, a mirror pod, or one that has ended. A node is empty with these on it."""
    has_claim: bool
    """It mounts a PersistentVolumeClaim."""
    has_empty_dir: bool
    requests: Requests
    grace: float
    startup: float | None
    """Seconds from being scheduled to being Ready."""

    def __str__(self) -> str:
        return f"{self.namespace}/{self.pod.name}"

    @classmethod
    def parse(cls, obj: Json) -> Self:
        metadata, spec, pod = obj["metadata"], obj.get("spec") or {}, Pod.parse(obj)
        namespace = metadata.get("namespace") or "default"
        workload, volumes = _workload(namespace, metadata), spec.get("volumes") or ()
        grace = spec.get("terminationGracePeriodSeconds")
        return cls(
            namespace=namespace,
            pod=pod,
            workload=workload,
            stays=pod.phase in ("Succeeded", "Failed")
            or (workload is not None and workload.kind == "DaemonSet")
            or _MIRROR in (metadata.get("annotations") or ()),
            has_claim=any(volume.get("persistentVolumeClaim") is not None for volume in volumes),
            has_empty_dir=any(volume.get("emptyDir") is not None for volume in volumes),
            requests=_requests(spec),
            grace=_DEFAULT_GRACE if grace is None else min(max(int(grace), 0), 10**9),
            startup=max(pod.ready_changed - _scheduled(obj["status"], pod), 0) if pod.ready else None,
        )


def _workload(namespace: str, metadata: Json) -> Workload | None:
    for owner in metadata.get("ownerReferences") or ():
        if owner.get("controller"):
            template = dig(metadata, "labels", "pod-template-hash")
            if owner["kind"] == "ReplicaSet" and template:
                return Workload(namespace, "Deployment", owner["name"].removesuffix(f"-{template}"))
            return Workload(namespace, owner["kind"], owner["name"])
    return None


def _scheduled(status: Json, pod: Pod) -> float:
    for condition in status["conditions"]:
        if condition["type"] == "PodScheduled":
            return epoch_seconds(condition.get("lastTransitionTime"), pod.created)
    return pod.created


def _requests(spec: Json) -> Requests:
    """Containers and sidecars run together, and the other init containers one by one before them."""
    cpu = memory = first_cpu = first_memory = 0
    for container in spec.get("initContainers") or ():
        asked = Requests.parse(dig(container, "resources", "requests"))
        first_cpu, first_memory = max(first_cpu, cpu + asked.cpu), max(first_memory, memory + asked.memory)
        if container.get("restartPolicy") == "Always":
            cpu, memory = cpu + asked.cpu, memory + asked.memory
    for container in spec.get("containers") or ():
        asked = Requests.parse(dig(container, "resources", "requests"))
        cpu, memory = cpu + asked.cpu, memory + asked.memory
    whole = Requests.parse(dig(spec, "resources", "requests"))
    return Requests(max(cpu, first_cpu, whole.cpu), max(memory, first_memory, whole.memory))

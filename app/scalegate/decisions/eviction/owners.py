"""The controllers of pods, and how many pods each wants.

An owner goes by a key as kubectl takes it: `Deployment/web`, or `Cluster.postgresql.cnpg.io/db`.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.kube.selectors import Labels

STATEFULSET, DEPLOYMENT, JOB = "StatefulSet/", "Deployment/", "Job/"
WATCHED = (STATEFULSET, DEPLOYMENT)
"""Any other owner is asked through its `/scale`, which cannot be watched."""

_ROLLS_REPLICASETS = {"pod-template-hash": DEPLOYMENT, "rollouts-pod-template-hash": "Rollout.argoproj.io/"}


@lru_cache(maxsize=1024)
def _shared(key: str) -> str:
    return key


def controller_key(reference: Json, labels: Labels) -> str:
    """A ReplicaSet stands for the Deployment that named it, since ReplicaSets add up to more in a surge."""
    group, kind, name = (
        (reference.get("apiVersion") or "").rpartition("/")[0],
        reference["kind"],
        reference["name"],
    )
    if kind == "ReplicaSet":
        for label, parent in _ROLLS_REPLICASETS.items():
            if label in labels and name.endswith(suffix := f"-{labels[label]}"):
                return _shared(parent + name.removesuffix(suffix))
    return _shared(f"{kind}/{name}" if group in ("", "apps", "batch") else f"{kind}.{group}/{name}")


@dataclass(frozen=True, slots=True)
class Owner:
    wanted: range | None
    """A StatefulSet's ordinals. For other owners only the length counts. None if gone or unreadable."""
    problem: str = ""
    """Why it cannot be read."""
    has_scale: bool = True
    terminating: bool = False
    template: Labels | None = None
    rollout_allowance: int = 1

    @classmethod
    def of_deployment(cls, obj: Json) -> Self:
        replicas = dig(obj, "spec", "replicas")
        return cls(
            range(1 if replicas is None else replicas),
            terminating=bool(obj["metadata"].get("deletionTimestamp")),
            template=dig(obj, "spec", "template", "metadata", "labels"),
        )

    @classmethod
    def of_scale(cls, scale: Json) -> Self:
        return cls(range(dig(scale, "spec", "replicas") or 0))


GONE = Owner(None)
UNREAD = Owner(None, "it has not been read")
UNSERVED = Owner(None, "the API server does not serve its kind")
NO_SCALE = Owner(None, "it has no /scale", has_scale=False)

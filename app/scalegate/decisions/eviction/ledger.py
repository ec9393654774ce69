"""One namespace, as far as evictions care. Watches feed it, and decisions read it."""

from collections.abc import Iterable
from typing import Self

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.group import Group
from scalegate.decisions.eviction.records import NativeBudget, Pod, Zone
from scalegate.decisions.eviction.timers import Timers
from scalegate.decisions.kube.objects import Json, dig


class Ledger:
    """Each `put` takes None for an object that has gone. `now` never runs backwards."""

    def __init__(self, namespace: str, timers: Timers) -> None:
        self.namespace, self.timers = namespace, timers
        self.pods: dict[str, Pod] = {}
        self.zones: dict[str, Zone] = {}
        self.natives: dict[str, NativeBudget] = {}
        self.groups: dict[str, Group] = {}

    @classmethod
    def of(cls, namespace: str, objects: Iterable[Json], timers: Timers, now: float) -> Self:
        """From plain objects. Those of other kinds and other namespaces are passed over."""
        ledger = cls(namespace, timers)
        for obj in objects:
            if (dig(obj, "metadata", "namespace") or namespace) != namespace:
                continue
            name = dig(obj, "metadata", "name")
            match obj.get("kind"):
                case "Pod":
                    ledger.put_pod(name, Pod.parse(obj), now)
                case "StatefulSet":
                    ledger.put_zone(name, Zone.parse(obj), now)
                case "PodDisruptionBudget":
                    ledger.put_native(name, NativeBudget.parse(obj))
                case "ZoneAwarePodDisruptionBudget":
                    ledger.put_budget(name, Budget.parse(obj), now)
        return ledger

    def dated(self, pod: Pod, now: float) -> Pod:
        """Restate a pod's times on our clock: nothing happened later than we first saw it."""
        known = self.pods.get(pod.name)
        if known and known.uid != pod.uid:
            known = None
        pod.born = known.born if known else min(pod.created + self.timers.skew, now)
        if pod.claim:
            pod.claimed = known.claimed if known and known.claim == pod.claim else min(pod.claim.at, now)
        return pod

    def put_pod(self, name: str, pod: Pod | None, now: float) -> None:
        if pod:
            self.pods[name] = self.dated(pod, now)
        else:
            self.pods.pop(name, None)
        for group in self.groups.values():
            group.refresh(name, now)

    def put_zone(self, name: str, zone: Zone | None, now: float) -> None:
        if zone:
            self.zones[name] = zone
        else:
            self.zones.pop(name, None)
        for group in self.groups.values():
            group.put_zone(name, zone, now)

    def put_native(self, name: str, native: NativeBudget | None) -> None:
        if native:
            self.natives[name] = native
        else:
            self.natives.pop(name, None)

    def put_budget(self, name: str, budget: Budget | None, now: float) -> None:
        if budget is None:
            self.groups.pop(name, None)
            return
        group = self.groups[name] = Group(budget, self.pods, self.timers)
        for zone in self.zones.values():
            group.put_zone(zone.name, zone, now)
        for pod in self.pods.values():
            if pod.owner not in group.zones:
                group.refresh(pod.name, now)

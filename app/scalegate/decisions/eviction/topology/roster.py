"""The roster: where each member of a group was last seen. It is stored in the status, so its form is kept.

    format: 1
    budgetUID: ...            # a roster that a backup has brought along is another budget's
    podVersion: "8107"        # how far the writer's pod watch had come
    readBy: node:topology.kubernetes.io/zone    # and the partition labels, after commas
    zones: [{name: a, size: 3}]
    owners: [{name: StatefulSet/kafka, start: 0, replicas: 9}]
    members: ["kafka-0 3f9c01aa77e2 0 0 shard"]

A member is its name, the end of its UID, its places in `zones` and `owners`, and its shard if it has one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.membership import Seat
from scalegate.decisions.kube.objects import Json

FORMAT = 1
UID_END = -12


class Entry(NamedTuple):
    uid: str
    seat: Seat
    owner: str


@dataclass(frozen=True)
class Roster:
    version: int
    members: Mapping[str, Entry]
    wanted: Mapping[str, range]
    """What each owner wanted when it was last seen."""
    sizes: Mapping[str, int]
    """Each zone's size before its present disruption."""

    def same_as(self, other: "Roster | None") -> bool:
        return other is not None and (self.members, self.wanted, self.sizes) == (
            other.members,
            other.wanted,
            other.sizes,
        )

    def to_json(self, budget: Budget) -> Json:
        zones = _places({entry.seat.zone for entry in self.members.values()} | self.sizes.keys())
        owners = _places({entry.owner for entry in self.members.values()} | self.wanted.keys())
        return {
            "format": FORMAT,
            "budgetUID": budget.uid,
            "podVersion": str(self.version),
            "readBy": read_by(budget),
            "zones": [{"name": z} | ({"size": self.sizes[z]} if z in self.sizes else {}) for z in zones],
            "owners": [{"name": owner} | _range_json(self.wanted.get(owner)) for owner in owners],
            "members": [
                f"{name} {uid} {zones[zone]} {owners[owner]} {scope if budget.partitioned else ''}".rstrip()
                for name, (uid, (zone, scope), owner) in sorted(self.members.items())
            ],
        }

    @classmethod
    def read(cls, stored: Json | None, budget: Budget) -> Self | None:
        """None unless it is whole, and this budget's as it now reads zones. A loss then blocks every zone."""
        ours = {"format": FORMAT, "budgetUID": budget.uid, "readBy": read_by(budget)}
        if not stored or any(stored.get(key) != value for key, value in ours.items()):
            return None
        try:
            zones, owners = ([str(each["name"]) for each in stored[key]] for key in ("zones", "owners"))
            members, seats = {}, dict[Seat, Seat]()
            for line in stored["members"]:
                name, uid, zone, owner, *shard = line.split(" ", 4)
                seat = Seat(zones[int(zone)], "".join(shard) if budget.partitioned else zones[int(zone)])
                members[name] = Entry(uid, seats.setdefault(seat, seat), owners[int(owner)])
            wanted = {
                owner["name"]: range(owner["start"], owner["start"] + owner["replicas"])
                for owner in stored["owners"]
                if "replicas" in owner
            }
            sizes = {zone["name"]: int(zone["size"]) for zone in stored["zones"] if "size" in zone}
            return cls(int(stored["podVersion"]), members, wanted, sizes)
        except (AttributeError, LookupError, TypeError, ValueError):
            return None


def _places(names: set[str]) -> dict[str, int]:
    return {name: place for place, name in enumerate(sorted(names))}


def _range_json(wanted: range | None) -> Json:
    return {} if wanted is None else {"start": wanted.start, "replicas": len(wanted)}


def read_by(budget: Budget) -> str:
    zone = f"pod:{budget.pod_label}" if budget.pod_label else f"node:{budget.node_label}"
    return ",".join((zone, *budget.partition_labels))

"""What a policy may know about a Fleet."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field

from scalegate.decisions.fleet.models import Int64, Model, Replicas
from scalegate.decisions.text import quoted

Tally = tuple[Literal["counters", "lists"], str]
"""Names one Counter or List."""


class Fill(NamedTuple):
    """How full one game server's Counter or List is."""

    used: int
    capacity: int


class Totals(Model):
    count: Int64 = 0
    capacity: Int64 = 0
    allocated_count: Int64 = 0


class Status(Model):
    """A Fleet's status, as Agones sends it."""

    replicas: Replicas = 0
    allocated_replicas: Replicas = 0
    counters: dict[str, Any] | None = None
    lists: dict[str, Any] | None = None

    def totals(self, tally: Tally) -> Totals | None:
        """Read on demand: a Fleet may have a thousand, and a policy needs one."""
        group, key = tally
        found = (getattr(self, group) or {}).get(key)
        return (
            None if found is None else Totals.read(found, f"status.{group}[{quoted(key)}]", "invalid-fleet")
        )


class _Slots(Model):
    count: Int64 = 0
    values: list[Any] = Field(default_factory=list)
    capacity: Int64 = 1000  # the default in Agones's CRDs


class _Tallies(Model):
    counters: dict[str, _Slots] = Field(default_factory=dict)
    lists: dict[str, _Slots] = Field(default_factory=dict)


def read_fills(server: object, path: str) -> dict[Tally, Fill]:
    """The Counters and Lists in a game server's spec or status. Raises NoRecommendation."""
    found = _Tallies.read(server, path, "invalid-fleet")
    fills: dict[Tally, Fill] = {
        ("counters", key): Fill(c.count, c.capacity) for key, c in found.counters.items()
    }
    return fills | {("lists", key): Fill(len(c.values), c.capacity) for key, c in found.lists.items()}


class Fleet(NamedTuple):
    status: Status
    spec_replicas: int | None = None
    """None, like the fields below, when the Fleet cannot be seen."""
    template: Mapping[Tally, Fill] | None = None
    removable: Callable[[Tally], Iterable[Fill | None]] | None = None
    """Each game server's Counter or List (None if it lacks it), in the order of their removal."""

    @property
    def size(self) -> int:
        """The present size. `status.replicas` is the second choice, as it counts a rolling update's surge."""
        return self.status.replicas if self.spec_replicas is None else self.spec_replicas

"""The order in which Agones removes a Fleet's game servers."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from scalegate.decisions.fleet.fleets import Usage
from scalegate.decisions.fleet.wire import WireModel
from scalegate.decisions.specs.agones.buffers import CounterOrList

STARTING = frozenset({"PortAllocation", "Creating", "Starting", "Scheduled", "RequestReady"})


class GameServer(NamedTuple):
    name: str
    state: str
    node: str
    created: str
    """RFC 3339 in UTC, which sorts as text."""
    deleting: bool
    usage: Mapping[CounterOrList, Usage]

    @property
    def loads_node(self) -> bool:
        return self.state in ("Ready", "Allocated")

    @property
    def removable(self) -> bool:
        """Agones's own walk counts every server, but a scale-down cannot remove one that is in use, and
        one that is already leaving is not in the Fleet's totals."""
        return self.state not in ("Allocated", "Reserved", "Shutdown") and not self.deleting


class Priority(WireModel):
    type: Literal["Counter", "List"]
    key: str
    order: str = "Ascending"

    def rank(self, server: GameServer) -> tuple[bool, int]:
        usage = server.usage.get(("counters" if self.type == "Counter" else "lists", self.key))
        free = usage.capacity - usage.used if usage else 0
        return usage is None, -free if self.order == "Descending" else free


class Strategy(WireModel):
    """The part of a Fleet's spec that decides which servers go first."""

    scheduling: str = "Packed"
    priorities: tuple[Priority, ...] = ()

    def removal_order(self, servers: Iterable[GameServer], node_loads: Mapping[str, int]) -> list[GameServer]:
        """`node_loads` counts the Ready and Allocated servers on each node, of any Fleet."""

        def ranks(server: GameServer) -> list[tuple[bool, int]]:
            return [priority.rank(server) for priority in self.priorities]

        def packed(server: GameServer) -> tuple[object, ...]:
            load = node_loads.get(server.node, 0) if server.node else -1
            return load, server.node, server.state not in STARTING, ranks(server), server.name

        def distributed(server: GameServer) -> tuple[object, ...]:
            return ranks(server), server.created, server.name

        return sorted(servers, key=packed if self.scheduling == "Packed" else distributed)

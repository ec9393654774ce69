"""The order in which Agones removes a Fleet's game servers."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from heapq import heapify, heappop
from typing import Literal, NamedTuple

from scalegate.decisions.fleet.fleets import Alike, Usage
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

    def place(self, server: GameServer) -> tuple[str, tuple[object, ...]]:
        """The group of servers that it goes with, and its rank among them."""
        ranks = [priority.rank(server) for priority in self.priorities]
        if self.scheduling == "Packed":
            return server.node, (server.state not in STARTING, ranks, server.name)
        return "", (ranks, server.created, server.name)


class Removable:
    """The servers that one Fleet could lose, kept so that an answer never has to sort them.

    Mostly they are all alike, and their order does not matter. It is worked out when it first does, and from
    then on kept up to date.
    """

    def __init__(self) -> None:
        self.servers: dict[str, GameServer] = {}
        self._usages: dict[CounterOrList, Counter[Usage]] = {}
        self._strategy: Strategy | None = None
        self._groups: dict[str, list[GameServer]] = {}

    def add(self, server: GameServer) -> None:
        self.servers[server.name] = server
        for name, usage in server.usage.items():
            self._usages.setdefault(name, Counter())[usage] += 1
        if strategy := self._strategy:
            insort(self._groups.setdefault(strategy.place(server)[0], []), server, key=strategy.place)

    def remove(self, name: str) -> None:
        server = self.servers.pop(name)
        for key, usage in server.usage.items():
            counts = self._usages[key]
            counts[usage] -= 1
            if not counts[usage]:
                del counts[usage]
            if not counts:
                del self._usages[key]
        if strategy := self._strategy:
            place = strategy.place(server)
            group = self._groups[place[0]]
            del group[bisect_left(group, place, key=strategy.place)]
            if not group:
                del self._groups[place[0]]

    def usages(
        self, name: CounterOrList, strategy: Strategy, node_loads: Mapping[str, int]
    ) -> Iterable[Usage | None]:
        """Each server's, in the order of removal."""
        counts = self._usages.get(name) or {None: len(self.servers)}
        if (alike := next(iter(counts.items())))[1] == len(self.servers):
            return Alike(*alike)
        return (server.usage.get(name) for server in self.in_order(strategy, node_loads))

    def in_order(self, strategy: Strategy, node_loads: Mapping[str, int]) -> Iterator[GameServer]:
        """`node_loads` counts the Ready and Allocated servers on each node, of any Fleet."""
        kept = self._strategy
        if not kept or (kept.scheduling, kept.priorities) != (strategy.scheduling, strategy.priorities):
            self._strategy, self._groups = strategy, {}
            for (node, _), server in sorted((strategy.place(each), each) for each in self.servers.values()):
                self._groups.setdefault(node, []).append(server)
        nodes = [(node_loads.get(node, 0) if node else -1, node) for node in self._groups]
        heapify(nodes)
        while nodes:
            yield from self._groups[heappop(nodes)[1]]

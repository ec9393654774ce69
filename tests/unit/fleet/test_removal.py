"""The order in which game servers go."""

from scalegate.decisions.fleet.fleets import Usage
from scalegate.decisions.fleet.removal import GameServer, Strategy


def server(name, state="Ready", node="n", created="2026", free=None, deleting=False):
    usage = {} if free is None else {("counters", "players"): Usage(10 - free, 10)}
    return GameServer(name, state, node, created, deleting, usage)


def order(servers, loads=(), by=None, **spec):
    priorities = [{"type": "Counter", "key": "players", "order": by}] if by else []
    strategy = Strategy.read({"priorities": priorities, **spec}, "spec")
    return "".join(found.name for found in strategy.removal_order(servers, dict(loads)))


def test_packed_takes_unplaced_servers_and_then_empties_the_emptiest_node():
    servers = [
        server("a", node="busy"),
        server("b", node="tie"),
        server("c", node="quiet"),
        server("d", node=""),
    ]
    assert order(servers, {"busy": 9, "quiet": 1, "tie": 1}) == "dcba"


def test_within_a_node_starting_servers_go_first_then_priorities_then_names():
    servers = [
        server("b", free=5),
        server("a", free=5),
        server("c", free=1),
        server("d", "Scheduled", free=9),
    ]
    assert order(servers, by="Ascending") == "dcab"


def test_distributed_goes_by_priorities_and_then_age():
    servers = [server("a"), server("b", free=1), server("c", free=9), server("d", free=9, created="2025")]
    assert order(servers, by="Descending", scheduling="Distributed") == "dcba"
    assert order(servers, by="Ascending", scheduling="Distributed") == "bdca"


def test_servers_in_use_or_already_leaving_cannot_be_removed():
    states = ["Starting", "Ready", "Unhealthy", "Allocated", "Reserved", "Shutdown"]
    assert [state for state in states if server("a", state).removable] == states[:3]
    assert not server("a", deleting=True).removable

"""The order in which game servers go."""

import random

from scalegate.decisions.fleet.fleets import Alike, Fleet, Status, Usage
from scalegate.decisions.fleet.removal import GameServer, Removable, Strategy
from tests.unit.fleet.scenario import NOON, counter, policy_of

PLAYERS = "counters", "players"


def server(name, state="Ready", node="n", created="2026", free=None, deleting=False):
    usage = {} if free is None else {("counters", "players"): Usage(10 - free, 10)}
    return GameServer(name, state, node, created, deleting, usage)


def order(servers, loads=(), by=None, **spec):
    priorities = [{"type": "Counter", "key": "players", "order": by}] if by else []
    strategy = Strategy.read({"priorities": priorities, **spec}, "spec")
    return "".join(found.name for found in holding(servers).in_order(strategy, dict(loads)))


def holding(servers):
    removable = Removable()
    for each in servers:
        removable.add(each)
    return removable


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


def test_the_order_that_is_kept_up_to_date_is_that_of_a_fresh_sort():
    dice, kept, loads, mixed = random.Random(1), Removable(), {"m": 2, "n": 1}, 0
    by_players = [{"type": "Counter", "key": "players"}]
    strategies = [{}, {"priorities": by_players}, {"scheduling": "Distributed", "priorities": by_players}]
    for turn in range(900):
        strategy = Strategy.read(strategies[turn // 100 % 3], "spec")
        if (name := dice.choice("abcdef")) in kept.servers:
            kept.remove(name)
        else:
            state, node = dice.choice(["Ready", "Starting"]), dice.choice(["", "m", "n"])
            kept.add(server(name, state, node, dice.choice("12"), dice.choice([None, 5, 9, 9, 9])))
        fresh = [each.usage.get(PLAYERS) for each in holding(kept.servers.values()).in_order(strategy, loads)]
        assert list(usages := kept.usages(PLAYERS, strategy, loads)) == fresh
        assert isinstance(usages, Alike) == (len(set(fresh)) <= 1)
        mixed += len(set(fresh)) > 1
    assert 200 < mixed < 700


def test_servers_that_are_alike_give_the_answer_of_a_walk_one_by_one():
    dice = random.Random(2)
    for _ in range(2000):
        each, spare, busy = (
            Usage(dice.randint(0, 4), dice.randint(5, 9)),
            dice.randint(0, 30),
            dice.randint(0, 9),
        )
        totals = {"count": spare * each.used + busy * 5, "capacity": spare * each.capacity + busy * 9}
        status = Status.read({"replicas": spare + busy, "counters": {"players": totals}}, "status")
        policy = policy_of(counter(dice.randint(1, 60), dice.choice([0, 20, 45]), dice.randint(45, 300)))
        at_once, one_by_one = (
            policy.want(Fleet(status, None, {PLAYERS: each}, lambda _, servers=servers: servers), NOON, {})
            for servers in (Alike(each, spare), [each] * spare)
        )
        assert at_once == one_by_one

"""What a running drain decides at one moment: which nodes start, and which pods go."""

from scalegate.decisions.drain.evictions import Tally, next_evictions
from scalegate.decisions.drain.pool import Options
from scalegate.decisions.drain.schedule import Schedule
from scalegate.decisions.drain.state import State
from scalegate.decisions.eviction.timers import Timers
from tests.objects.pools import NOW, Pool

MOMENT = NOW.timestamp()


def ring(**spec):
    return Pool(a=4, b=2).zoned("ring", {"a": "a1 a2 a3 a4", "b": "b1 b2"}, **spec)


def orders(pool, pending, *, active="", cordoned="", at_once=9, stalled=False):
    schedule = Schedule(State.of(pool.objects, Timers(), MOMENT), Options(), at_once)
    schedule.plan(pending.split(), MOMENT)
    return schedule.orders(pending.split(), cordoned.split(), active.split(), [], MOMENT, stalled=stalled)


def evicted(pool, *nodes, leaving=()):
    state = State.of(pool.objects, Timers(), MOMENT)
    pods = [each for node in nodes for each in state.to_remove(node)]
    tally = Tally(state, MOMENT, [each for each in state.everyone() if each.pod.name in leaving])
    return [each.pod.name for each in next_evictions(state, pods, tally, Options())[0]]


def test_a_whole_wave_starts_and_no_more():
    assert orders(ring(maxUnavailable=2), "a1 a2 a3 a4 b1 b2").start == ["a1", "a2"]
    assert orders(ring(maxUnavailable=4), "a2 a3 a4", active="a1", at_once=3).start == ["a2", "a3"]


def test_a_node_starts_as_soon_as_there_is_room_and_its_wave_is_cordoned_with_it():
    decided = orders(ring(maxUnavailable=2), "a3 a4", active="a2")
    assert (decided.start, decided.cordoned, decided.waits["a4"].reason) == (["a3"], ["a4"], "in-use")


def test_a_pod_that_has_moved_holds_nothing_while_its_node_is_worked_on():
    pool = ring(maxUnavailable=1)
    pool.find("ring-a-0")["spec"]["nodeName"] = "spare"
    assert orders(pool, "a2", active="a1").start == ["a2"]
    assert orders(pool.not_ready("ring-a-0"), "a2", active="a1").start == []


def test_nodes_in_progress_are_of_one_zone():
    assert orders(Pool(a=1, b=1), "b1", active="a1", stalled=True).start == []


def test_other_zones_are_tried_only_once_the_drain_stands_still():
    pool = ring(maxUnavailable=1).node("c1", "c").not_ready("ring-a-0")
    assert orders(pool, "a2 b1 c1").start == []
    decided = orders(pool, "a2 b1 c1", cordoned="a2", stalled=True)
    assert (decided.start, decided.cordoned) == (["c1"], [])
    assert "ring-a-0 not ready" in decided.waits["b1"].message


def test_a_node_that_exceeds_a_budget_starts_alone_and_its_pods_take_turns():
    pool = Pool(a=2, b=1).zoned("ring", {"a": "a1 a1 a1 a2", "b": "b1"}, maxUnavailable=2)
    assert len(orders(pool, "a1 a2").start) == 1
    assert (orders(pool, "a1").start, orders(pool, "a1", active="a2").start) == (["a1"], [])
    assert evicted(pool, "a1") == ["ring-a-0", "ring-a-1"]


def test_an_eviction_counts_before_any_watch_shows_it():
    assert evicted(ring(maxUnavailable=4), "b1", leaving=["ring-a-0"]) == []
    assert evicted(Pool(a=1).deployment("web", "a1 x").native("web", 2, 1), "a1", leaving=["web-5d-x1"]) == []


def test_a_budget_that_only_observes_is_obeyed():
    assert evicted(ring(annotations={"scalegate.io/mode": "observe"}), "a1", "a2", "b1") == ["ring-a-0"]


def test_moving_pods_go_before_the_held_pods_of_their_budget():
    pool = (
        Pool(a=1).statefulset("db", "a1", "shop", claim=True).deployment("shop", "a1 x").native("shop", 3, 1)
    )
    assert evicted(pool, "a1") == ["shop-5d-x0"]

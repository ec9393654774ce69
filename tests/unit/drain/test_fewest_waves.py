"""Random pools, against a checker and an exhaustive search. `POOLS=2000` tries more."""

import os
from collections import Counter
from random import Random

import scalegate
from tests.objects.pools import NOW, Pool, random_pool
from tests.unit.drain.checker import Checker

POOLS = int(os.environ.get("POOLS", "200"))


def test_every_wave_is_safe_and_there_are_no_more_than_needed():
    seen = Counter()
    for seed in range(POOLS):
        random = Random(seed)
        objects, max_nodes = random_pool(random).objects, random.choice((None, 3, 14, 14))
        plan = scalegate.plan(objects, max_nodes=max_nodes, now=NOW)
        checker = Checker(objects, max_nodes or -(-sum(obj["kind"] == "Node" for obj in objects) // 3))
        assert {each.node for each in plan.blocked} == checker.blocked, seed
        assert sorted(n for wave in plan.waves for n in wave.nodes) == sorted(
            checker.zones.keys() - checker.blocked
        )
        assert [wave for wave in plan.waves if not checker.is_safe(wave.nodes)] == [], seed
        fewest = checker.fewest_waves()
        assert plan.lower_bound <= fewest, seed
        seen.update(
            best=len(plan.waves) == fewest, proved=plan.lower_bound == fewest, blocked=bool(plan.blocked)
        )
        seen.update(shared=any(len(wave.nodes) > 1 for wave in plan.waves), costly=bool(plan.bottleneck))
        seen.update({warning.reason for warning in plan.warnings})
    print(seen)
    assert seen["best"] >= 0.99 * POOLS
    assert min(seen[variety] for variety in ("blocked", "shared", "costly", "must-move")) >= 0.1 * POOLS


def test_the_checker_refuses_what_breaks_each_kind_of_budget():
    pool = Pool(a=6, b=1).zoned("ring", {"a": "a1 a2", "b": "b1"}, maxUnavailable=1)
    pool.statefulset("quorum", "a3 a4 b1").topology("quorum", maxUnavailable=1)
    pool.statefulset("app", "a5 a6", claim=True).native("app", 2, 1)
    checker = Checker(pool.objects, 9)
    assert checker.is_safe(["a1", "a3", "a5"])
    assert not any(map(checker.is_safe, (["a1", "a2"], ["a3", "a4"], ["a5", "a6"], ["a5", "b1"])))
    assert checker.fewest_waves() == 3


def test_the_order_of_the_objects_makes_no_difference():
    for seed in range(20):
        objects = random_pool(random := Random(seed)).objects
        shuffled = random.sample(objects, len(objects))
        assert scalegate.plan(shuffled, now=NOW) == scalegate.plan(objects, now=NOW)

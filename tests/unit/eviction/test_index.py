"""The index is kept up change by change. It must always say what a fresh look would."""

import random
from dataclasses import replace

import pytest

from scalegate.decisions.eviction.budget import Budget
from scalegate.decisions.eviction.claim import Claim
from scalegate.decisions.eviction.decide import decide
from scalegate.decisions.eviction.ledger import Ledger
from scalegate.decisions.eviction.records import Pod, StatefulSet
from scalegate.decisions.eviction.status import statuses
from scalegate.decisions.eviction.verdict import Eviction
from tests.unit.eviction.scenario import NOW, PARTITIONS, pod, prod_budget, statefulset, zones

BUDGETS = [
    prod_budget(maxUnavailable=2),
    prod_budget(maxUnavailablePercentage=50),
    prod_budget(podNamePartitionRegex=PARTITIONS),
    prod_budget(podNamePartitionRegex=PARTITIONS, maxUnavailable=2, crossZoneEvictionDelay="1m"),
]


def change(ledger, rng, now):
    zone, age = rng.choice("abc"), NOW - now
    name = f"{zone}-{rng.randrange(4)}"
    states = [
        {"ready": False},
        {"age": age, "uid": str(now)},
        {"since": age},
        {"owner": None},
        {"owner": "web"},
        {"labels": {}},
    ]
    states += [{"claim": Claim(str(now), now, now)}, *[{}] * 12]
    shapes = [statefulset(zone, rng.randrange(5), rng.randrange(5), rng.randrange(2)), statefulset(zone, 3)]
    match rng.randrange(20):
        case 0:
            ledger.put_pod(name, None, now)
        case 1:
            ledger.put_statefulset(
                zone, rng.choice([None, StatefulSet.parse(statefulset(zone, 3, labels={}))]), now
            )
        case 2 | 3 | 4:
            ledger.put_statefulset(zone, StatefulSet.parse(rng.choice(shapes)), now)
        case _:
            ledger.put_pod(name, Pod.parse(pod(name, **rng.choice(states))), now)


def histories(spec):
    for seed in range(30):
        rng, now, ledger = random.Random(seed), NOW, zones(a=3, b=3, c=3).plus(spec).ledger()
        for _ in range(40):
            now += rng.choice([0, 1, 30])
            change(ledger, rng, now)
            now += rng.choice([0, 20])
            yield ledger, now


def reasons(ledger, now):
    return {name: decide(ledger, Eviction(name), pod, now).reason for name, pod in ledger.pods.items()}


@pytest.mark.parametrize("spec", BUDGETS)
def test_a_ledger_that_followed_the_changes_agrees_with_a_new_one(spec):
    for ledger, now in histories(spec):
        fresh = Ledger("prod", ledger.timers)
        fresh.pods |= ledger.pods
        for name, zone in ledger.statefulsets.items():
            fresh.put_statefulset(name, zone, now)
        fresh.put_budget("db", Budget.parse(spec), now)
        assert reasons(ledger, now) == reasons(fresh, now)
        (kept,), (new,) = statuses(ledger, now), statuses(fresh, now)
        by_arrival = {"sample_pod": None, "never": None, "stuck": None}
        assert replace(kept, **by_arrival) == replace(new, **by_arrival)
        assert (bool(kept.never), len(kept.stuck)) == (bool(new.never), len(new.stuck))


@pytest.mark.parametrize("spec", BUDGETS)
def test_status_says_as_many_may_go_as_would_be_allowed_in_a_row(spec):
    for ledger, now in histories(spec):
        group = ledger.groups["db"]
        for zone in statuses(ledger, now)[0].zones:
            leaving = []
            for name, seat in group.seats.items():
                member = group.member(name)
                if seat.zone == zone.name and member and group.available_from(member) <= now:
                    leaving += [name] * decide(ledger, Eviction(name), member, now, leaving).allowed
            assert zone.allowed == len(leaving)

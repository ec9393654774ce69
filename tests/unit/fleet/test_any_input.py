"""No policy, Fleet, history or request gives Agones an answer that would harm it."""

import copy
import json
import os
import random
from collections import Counter

from scalegate.decisions.fleet.outcomes import MAX_REPLICAS
from tests.unit.fleet.door import fleet, game_server, policy, review, status_of
from tests.unit.fleet.scenario import buffer, chain, counter, schedule, wasm, webhook

CASES = int(os.environ.get("FLEET_FUZZ_CASES", "1500"))
NUMBERS = [0, 1, -1, 7, 100, 3600, MAX_REPLICAS, 2**31, 2**63 - 1, -(2**63), 2**64 - 1]
TEXTS = ["", "5", "-5%", "99%", "100%", "150%", "9" * 30, "x\n\x1b\x85", "@every 1s", "-2562047h", "2562047h"]
TEXTS += ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "Disabled", "Chain", "Allocated"]
OTHERS = [None, True, 0.5, 1e300, [], {}, [None], [[]], {"type": []}]

RATES = [{"type": kind, "value": 10, "periodSeconds": 60} for kind in ("Pods", "Percent")]
RULES = {"stabilizationWindowSeconds": 30, "selectPolicy": "Min", "policies": RATES}
TIMED = schedule(counter("30%", 10, kind="List"), "0 11 * * *", "6h", "Europe/Berlin")
TIMED["schedule"]["between"] = {"start": "2026-01-01T00:00:00Z", "end": "2027-01-01T00:00:00Z"}
REMOTE = chain(a=webhook("http://hook.test"), b=wasm("http://hook.test", config={"a": "b"}), c=buffer(3))
POLICIES = [buffer(5), buffer("20%", 1), counter(15), counter(15, 500), counter(5, high=20), TIMED, REMOTE]
THEN = "2026-06-01T11:59:50Z"
HISTORY = {"updated": THEN, "currentReplicas": 4, "desiredReplicas": 4, "winner": "x"} | {
    "peaks": [{"replicas": 9, "until": THEN}, {"replicas": 4}],
    "troughs": [{"replicas": 2, "until": THEN}, {"replicas": 4}],
    "changes": [{"at": THEN, "before": 9, "after": 4}],
}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damage(dice, *roots):
    for _ in range(dice.randrange(4)):
        parent, key = dice.choice(list(places(dice.choice(roots))))
        like = NUMBERS if isinstance(parent[key], int) else TEXTS
        parent[key] = copy.deepcopy(dice.choice(like if dice.random() < 0.7 else NUMBERS + TEXTS + OTHERS))


async def test_every_200_has_a_response_with_a_count_that_fits_int32(cluster):
    dice, statuses = random.Random(5), Counter()
    replica = await cluster.replica()  # with no host allowed, so nothing is ever called
    for _ in range(CASES):
        spec = dice.choice([{}, {"minReplicas": 1, "maxReplicas": 50, "idleReplicas": 1}])
        spec |= dice.choice([{}, {"behavior": {"scaleUp": RULES, "scaleDown": RULES}}])
        stored = policy(*dice.sample(POLICIES, dice.randint(1, 2)), **spec)
        stored = json.loads(json.dumps(stored | {"status": {"fleets": {"arena": HISTORY}}}))
        live = fleet(4, priorities=[{"type": "Counter", "key": "players", "order": "Ascending"}])
        servers = [game_server("a", "Allocated", 3), *map(game_server, "bcd")]
        body = review(status_of(*servers))
        damage(dice, stored["spec"], stored["status"], live["spec"], servers[1]["status"], body)
        await cluster.change(stored, live, *servers)

        response = await replica.http.post(dice.choice(["/scale", "/fleet/arena"]), json=body)
        statuses[response.status_code] += 1
        if response.status_code == 200:
            answer = response.json()["response"]
            assert answer["scale"] is True
            assert type(answer["replicas"]) is int
            assert 0 <= answer["replicas"] <= MAX_REPLICAS
        assert replica.last_line["door"] in ("fleet", "http")
        replica.log.truncate(replica.log.seek(0))
    assert statuses.keys() == {200, 400, 404, 422}
    assert statuses[200] > CASES / 2

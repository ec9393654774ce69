"""Random FleetAutoscalers and FleetPolicies, many of them on the edge of what is valid."""

import copy

from tests.objects.fleets import autoscaler, fleet_policy
from tests.objects.oddities import ODD_VALUES, slots

PLAIN = ["Buffer", "Counter", "List", "Webhook", "Webhook", "Wasm"]
URLS = ["", "a.test", "HTTP://[::1]:80/a b?%", "http://me:pw@a.test:", "http://a.test:0", "http://10.0.0.256"]
URLS += ["http://010.0.0.1", "http://[v1.a]", "http://[::1]x", "http://a[::1]", "http://bücher.test"]
URLS += ["http://a.test\u200b/", "http://“a”.test", "http://10.0.0.1:80"]
EDGES = {
    "bufferSize": ["", "5", "1%", "99%", "100%", "+014%", "0" * 30 + "5%", "5%%", 5.0, 0, 2**31 - 1],
    "minReplicas": [0, 5.0, 50, 2**31],
    "maxReplicas": [0, 50.0, 2**31 - 1, 2**31],
    "minCapacity": [0, 5.0, 50],
    "maxCapacity": [50.0, 2**63 - 1],
    "timeShort": ["", "0%", "0.000000001%", "50%", "50.1%", "1", ".5%", "1e-3%", "nan%"],
    "startupSeconds": [0, 90.0, 3600, 3601],
    "query": ["", " ", "# a", 'a{b="$fleet"}', "$fleet", 'a{b="', "a[", "{", "by ("],
    "perReplica": [0, 1e-320, 0.5, 1e308],
    "maxAgeSeconds": [0, 1, 3600, 3601],
    "key": ["", "rooms"],
    "url": URLS,
    "name": ["", "hook.games", "Hook", "a b", "a/b", "a:80", "é"],
    "namespace": ["", "a b", "games/hook"],
    "path": ["", "a?b#c", "//é %"],
    "port": [0, 80.0, 65535, 65536],
    "function": ["", "other"],
    "config": [{}, {"a": None}, {"": ""}],
    "hash": ["", "AB" * 32],
    "start": ["", "0001-01-01T00:00:00+23:59", "2026-01-01T00:00:00,5Z", "2026-01-01"],
    "end": ["", "9999-12-31T23:59:59-23:59", "2020-01-01T00:00:00Z"],
    "startCron": ["", "@every 1s", "@daily", "0 0 30 2 *", ", * * * *", "0 9 * * 7"],
    "duration": ["", "1ns", "2562047h", "0", "-1h"],
    "timezone": ["", "Local", "Pacific/Kiritimati", "Mars/Olympus"],
    "id": ["", "entry-0", "a:b\n"],
    "seconds": [0, 10.0, -1],
    "stabilizationWindowSeconds": [0, 60.0, 3600, 3601],
    "selectPolicy": ["", "Max", "Disabled"],
    "value": [0, 2**31 - 1],
    "periodSeconds": [0, 1800, 1801],
}


def random_policy(dice, plain, holders=("Schedule", "Schedule", "Chain", "Chain")):
    kind = dice.choice([*plain, *holders])
    service = {"name": "hook", "namespace": "games", "path": "/scale", "port": 80}
    url = {"url": "https://a.test/scale"}
    endpoint = dice.choice([url, url, {"service": service}, {"service": service}])
    if dice.random() < 0.1:
        endpoint = {"url": dice.choice(["", None]), "service": service}
    size = dice.choice([5, "20%"])
    match kind:
        case "Buffer":
            block = {"bufferSize": size, "minReplicas": 5, "maxReplicas": 50}
        case "Counter" | "List":
            block = {"key": "players", "bufferSize": size, "minCapacity": 5, "maxCapacity": 500}
        case "Webhook":
            block = endpoint
        case "Wasm":
            block = {"from": {"url": endpoint}, "function": "scale", "config": {"a": "b"}, "hash": "ab" * 32}
        case "Headroom":
            block = {"timeShort": "0.1%", "startupSeconds": 90, "minReplicas": 5, "maxReplicas": 50}
            block |= dice.choice([{}, {"counter": "players"}, {"list": "players"}])
        case "Prometheus":
            block = url | {"query": "sum(queue)", "perReplica": 2, "maxAgeSeconds": 60, "maxReplicas": 50}
        case "Schedule":
            cron = dice.choice(["0 9 * * *", "0 22 * * *"])
            block = {
                "between": {"start": "2026-01-01T00:00:00Z", "end": "2030-01-01T00:00:00Z"},
                "activePeriod": {"startCron": cron, "duration": "6h", "timezone": "Europe/Berlin"},
                "policy": random_policy(dice, plain, ()),
            }
        case _:
            entries = (random_policy(dice, plain, ["Schedule"]) for _ in range(dice.randint(1, 3)))
            block = [entry | {"id": f"entry-{index}"} for index, entry in enumerate(entries)]
    return {"type": kind, kind.lower(): block}


def random_object(dice, kind):
    if kind == "FleetAutoscaler":
        obj = autoscaler(random_policy(dice, PLAIN), sync={"fixedInterval": {"seconds": 10}})
    else:
        rates = [{"type": dice.choice(["Pods", "Percent"]), "value": 10, "periodSeconds": 60}]
        rules = {"stabilizationWindowSeconds": 30, "selectPolicy": "Min", "policies": rates}
        more = {
            "minReplicas": 1,
            "maxReplicas": 40,
            "behavior": {dice.choice(["scaleUp", "scaleDown"]): rules},
        }
        policies = [
            random_policy(dice, [*PLAIN, "Headroom", "Prometheus"]) for _ in range(dice.randint(1, 2))
        ]
        obj = fleet_policy(*policies, **dice.choice([{}, more, more | {"idleReplicas": 1}]))
    for _ in range(dice.randint(1, 2)):
        _change_a_field(dice, obj)
    return obj


def _change_a_field(dice, obj):
    places = list(slots(obj.get("spec")))
    edges = [(parent, key) for parent, key in places if key in EDGES]
    if edges and dice.random() < 0.6:
        parent, key = dice.choice(edges)
        parent[key] = copy.deepcopy(dice.choice(EDGES[key]))
    elif places:
        parent, key = dice.choice([*places, (obj, "spec")])
        if dice.random() < 0.5:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(dice.choice([None] * 6 + ODD_VALUES))

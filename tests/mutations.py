"""Seeded damage to objects, guided by their schemas, and written as YAML with its typing traps intact."""

import copy
import json
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Raw:
    """YAML to be written as it is, for each reader to type in its own way."""

    text: str


PLAIN_SCALARS = """
    y n Y No yEs on OFF True tRue ~ Null nULL 0755 0o17 089 0x1F 0X1f 0b11 -0b1 1_000 _1 1e3 1E+2 1e-3 1e999
    1.0 1. .5 +1 -0 1:30 2030-01-31 2030-01-31T18:00:00Z = .inf -.Inf .nan 1e19 18446744073709551615
    9223372036854775808 1.0000000001 50%
"""
ODD_NODES = [
    "",
    "'1'",
    "!!str 5",
    "!!int '5'",
    "!!float 1",
    "!x 5",
    "!!binary aGk=",
    "{<<: {a: 1}}",
    "{y: n}",
]
QUIRKS = [Raw(text) for text in PLAIN_SCALARS.split() + ODD_NODES]
EDGES = [0, 1, 100, 3600, 65535, 2**31 - 1, -(2**31) - 1]
NUMBERS = [*EDGES, *(edge + 1 for edge in EDGES), -1, 2**63 - 1, -(2**63), 0.5, 2.5]
STRINGS = [
    *["", " ", "a", "A", "a-b.c", "-a", "é", "a\n", "x" * 63, "x" * 64, "f" * 64, "aGk=", "aGk", "a Gk="],
    *["5", "20%", "500m", "1Gi", "1K", "1e3", "1.5.1", "1h30m", "10.0.0.01", "::1"],
    *["2030-01-31T18:00:00Z", "2030-02-30T18:00:00Z", "2030-01-31 18:00:00"],
    *["a/b", "a/b/c", "Example.com/a", "example.com/", "/a"],
]
SHAPES = [None, True, False, {}, [], [None], ["a"], [1], [{}], {"a": 1}, {"a": None}]
ANYTHING = QUIRKS + NUMBERS + STRINGS + SHAPES
NAMES = ["{}.a", "{}-", "A{}", "{}_a", "a..{}", "{}.root", "{} a", "{}" + "x" * 242, "{}" + "x" * 243]
OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "1", "controller": True}


def mutate(rng: Random, seed: dict, schema: dict, name: str) -> dict:
    """A copy of `seed` with one to three changes. Its name still holds the 10 characters of `name`."""
    obj = json.loads(json.dumps(seed)) | {"metadata": {"name": name}}
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        if rng.random() < 0.12:
            _change_metadata(rng, obj["metadata"], name)
        else:
            _change(rng, *rng.choice(list(_containers(obj, schema))))
    return obj


def _containers(value, node):
    if isinstance(value, dict | list):
        yield value, node
        for key in _keys(value, node):
            yield from _containers(value[key], _child(node, key))


def _keys(value, node):
    keys = range(len(value)) if isinstance(value, list) else value
    return [key for key in keys if not (_is_root(node) and key in ("apiVersion", "kind", "metadata"))]


def _is_root(node):
    return "spec" in node.get("properties", {})


def _child(node, key):
    return node.get("properties", {}).get(key) or node.get("items") or node.get("additionalProperties") or {}


def _change(rng, container, node):
    keys, fields = _keys(container, node), _keys(node.get("properties", {}), node)
    action = rng.choice(("replace", "replace", "null", "remove", "resample", "typo", "add", "add", "unknown"))
    if keys and action not in ("add", "unknown"):
        key = rng.choice(keys)
        if action == "remove":
            del container[key]
        elif action == "typo" and isinstance(container[key], str):
            container[key] = _typo(rng, container[key])
        elif action in ("replace", "null"):
            container[key] = _pick(rng, ANYTHING) if action == "replace" else None
        else:
            container[key] = _sample(rng, _child(node, key))
    elif isinstance(container, list):
        container.append(
            _pick(rng, container) if container and action == "unknown" else _sample(rng, _child(node, 0))
        )
    else:
        key = rng.choice(
            fields if fields and action == "add" else ["extra", "Spec", "kind", Raw("on"), Raw("1")]
        )
        if not (key == "kind" and _is_root(node)):
            container[key] = _sample(rng, _child(node, key))


def _typo(rng, text):
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(["", *"019aZ.-:/ %"]) + text[at + rng.randint(0, 1) :]


def _sample(rng, node):
    """A value that has the node's type, and so a fair chance of being valid."""
    if "enum" in node:
        return rng.choice(node["enum"])
    if fields := node.get("properties"):
        chosen = [name for name in fields if name in node.get("required", ()) or rng.random() < 0.3]
        return {name: _sample(rng, fields[name]) for name in chosen}
    if "items" in node:
        return [_sample(rng, node["items"]) for _ in range(rng.randint(0, 2))]
    pools = {
        "integer": NUMBERS,
        "number": NUMBERS,
        "string": STRINGS,
        "boolean": [True, False],
        "object": SHAPES,
    }
    return _pick(rng, pools.get(node.get("type"), ANYTHING))


def _change_metadata(rng, metadata, name):
    text, anything = rng.choice(STRINGS), _pick(rng, ANYTHING)
    field, value = rng.choice(
        [
            ("name", rng.choice(NAMES).format(name)),
            *[(field, {text: "a"}) for field in ("labels", "annotations")],
            *[(field, {"a": value}) for field in ("labels", "annotations") for value in (text, anything)],
            ("finalizers", [text]),
            ("ownerReferences", [OWNER | {rng.choice(list(OWNER)): anything}]),
            ("ownerReferences", [OWNER, OWNER | {"uid": "2", "controller": rng.random() < 0.5}]),
            (
                rng.choice(
                    ("labels", "annotations", "finalizers", "generateName", "creationTimestamp", "label")
                ),
                anything,
            ),
        ]
    )
    metadata[field] = value


def _pick(rng, pool):
    return copy.deepcopy(rng.choice(pool))


def as_yaml(value, indent="") -> str:
    if isinstance(value, dict) and value:
        return "".join(
            f"\n{indent}{as_yaml(key)}: {as_yaml(item, indent + '  ')}" for key, item in value.items()
        )
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}- {as_yaml(item, indent + '  ')}" for item in value)
    return value.text if isinstance(value, Raw) else json.dumps(value)

"""The quick ways of reading a snapshot give what the careful ways give."""

import json
from copy import deepcopy

import pytest

from scalegate.decisions.admission.schema.walk import conform
from scalegate.decisions.errors import InputError
from scalegate.manifests import snapshots
from tests.objects.pools import Pool

OBJECTS = (
    Pool(a=1).zoned("db", {"a": "a1"}).deployment("web", "a1").topology("web").native("web", 1, 1).objects
)
ODD = None, 3, -1, 2**31, 1.5, True, "text", "2030-13-01T00:00:00Z", [], [None], {}, {"key": 1}, {"key": None}


def spoiled(value):
    """The value, with each of its parts in turn replaced or left out."""
    yield from ODD
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for odd in spoiled(value[key]):
            yield value | {key: odd} if isinstance(value, dict) else [*value[:key], odd, *value[key + 1 :]]
        if isinstance(value, dict):
            yield {other: each for other, each in value.items() if other != key}


def test_the_quick_check_passes_nothing_that_the_walk_refuses():
    for obj in OBJECTS:
        fits, schema = snapshots._shape(obj["kind"])
        assert fits(obj)
        for each in filter(fits, spoiled(obj)):
            assert conform(schema, {"object": each}, strict=False)[1] == []


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(listing, encoding="utf-8", *, large):
        monkeypatch.setattr(snapshots, "LARGE", 0 if large else 2**40)
        path = tmp_path / "snapshot.json"
        path.write_text(json.dumps({"apiVersion": "v1"} | listing, indent=4), encoding, newline="\r\n")
        return snapshots.read_snapshot(str(path))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_list_reads_like_a_small_one(read, encoding):
    inner = {"apiVersion": "v1", "kind": "List", "items": OBJECTS}
    for listing in (inner, inner | {"items": [inner]}):
        assert read(listing, encoding, large=True) == read(listing, large=False) == OBJECTS


def test_a_fault_in_a_large_list_names_its_item(read):
    objects = deepcopy(OBJECTS)
    objects[2]["spec"]["nodeName"] = 7
    with pytest.raises(InputError, match=r"snapshot.json: items\[2\].spec.nodeName: must be a string"):
        read({"kind": "List", "items": objects}, large=True)

import pytest

from scalegate.decisions.admission.schema.formats import FORMATS
from scalegate.decisions.admission.schema.structure import Schema
from scalegate.decisions.admission.schema.walk import conform
from scalegate.decisions.errors import InputError
from tests.unit.schema.widgets import INTEGER, STRING, fields, judge, said, widget

LIST = {"type": "array", "items": INTEGER}
PORTS = {
    "type": "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["port"],
    "items": fields(port=INTEGER),
}
EITHER = fields(a=INTEGER, b=INTEGER) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}
EMBEDDED = {"type": "object", "x-kubernetes-embedded-resource": True}
POD = {"apiVersion": "v1", "kind": "Pod"}


@pytest.mark.parametrize(
    ("schema", "good", "bad", "message"),
    [
        (INTEGER, 3.0, "3", 'spec: must be a whole number, not "3"; remove the quotes'),
        (INTEGER, 1, True, "not true"),
        (STRING, "no", False, "put it in quotes, since YAML reads"),
        (STRING, "1.5", 1.5, "not 1.5; put it in quotes"),
        ({"x-kubernetes-int-or-string": True}, "5%", 0.5, "a whole number or a string"),
        (LIST, [1], {"a": 1}, 'start each item with "- "'),
        (LIST, [], [1, None], "spec[1]: must be a whole number, not null"),
        (STRING | {"enum": ["Buffer", "List"]}, "List", "buffer", 'did you mean "Buffer"?'),
        ({"enum": [1, 2]}, 1, True, "true is not allowed; use one of 1, 2"),
        (INTEGER | {"minimum": 0}, 0, -1, "-1 is too small; use 0 or more"),
        (INTEGER | {"maximum": 5, "exclusiveMaximum": True}, 4, 5, "use less than 5"),
        (INTEGER | {"format": "int32"}, 2**31 - 1, 2**31, "use 2147483647 or less"),
        ({"type": "number", "multipleOf": 0.1}, 0.3, 0.35, "not a multiple of 0.1"),
        ({"type": "number", "multipleOf": 0.5}, 1.5, 2, "refuses a whole number"),
        (INTEGER, 2**63 - 1, 2**63, "must be a whole number"),
        (STRING | {"maxLength": 2}, "éé", "abc", '"abc" has 3 characters; use at most 2'),
        (LIST | {"minItems": 1}, [1], [], "must not be empty"),
        (STRING | {"pattern": r"(?i)^\pL+$"}, "Été", "a\n", r'"a\n" must match'),
        (STRING | {"pattern": "^(a+)+$"}, "a" * 100_000, "a" * 100_000 + "!", "must match"),
        (
            STRING | {"format": "date-time"},
            "2028-02-29T00:00:00Z",
            "2030-02-29T00:00:00Z",
            "such as 2030-01-31T",
        ),
        (STRING | {"format": "byte"}, "aGk=", [], "must be a string, not a list"),
        (LIST | {"x-kubernetes-list-type": "set"}, [1, 2], [1, 1], "spec[1]: 1 is already in the list"),
        (PORTS, [{"port": 1}, {"port": 2}], [{"port": 1}, {"port": 1}], "spec[1]: port 1 is already"),
        (EITHER, {"a": 1, "b": None}, {"a": 1, "b": 2}, "set exactly one of a, b"),
        (INTEGER | {"anyOf": [{"minimum": 9}, {"maximum": 1}]}, 9, 5, "use 9 or more; or 5 is too large"),
        (INTEGER | {"not": {"enum": [13]}}, 12, 13, "rules out"),
        (
            fields(a=INTEGER) | {"required": ["a"]},
            {"a": 0},
            {"a": None},
            'spec.a: "a" is required; give it a value',
        ),
        (
            fields(maxSize=INTEGER),
            {},
            {"maxsise": 1},
            'spec.maxsise: unknown field "maxsise"; did you mean "maxSize"?',
        ),
        (fields(buffer=fields(size=INTEGER)), {}, {"size": 1}, 'put it under "buffer"?'),
        (
            {"type": "object", "additionalProperties": STRING},
            {"a.b": "1"},
            {"a.b": 1},
            "spec[a.b]: must be a string",
        ),
        (EMBEDDED, POD, {"apiVersion": "v1"}, 'spec.kind: "kind" is required'),
        (
            EMBEDDED,
            POD | {"metadata": {"name": "A_b"}},
            POD | {"metadata": {"name": "a/b"}},
            "spec.metadata.name",
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_each_keyword_passes_a_good_value_and_explains_a_bad_one(schema, good, bad, message):
    assert said(schema, good) == []
    [finding] = said(schema, bad)
    assert message in finding


def test_an_object_is_pruned_and_defaulted_in_a_copy():
    schema = fields(
        a=STRING | {"default": "x"},
        b=STRING,
        c=STRING | {"nullable": True},
        d=fields(e=INTEGER | {"default": 1}) | {"default": {}},
    )
    given = {"a": None, "b": None, "c": None, "unknown": 1}
    assert conform(Schema(schema), given, strict=False) == ({"a": "x", "c": None, "d": {"e": 1}}, [])
    assert given == {"a": None, "b": None, "c": None, "unknown": 1}


def test_preserved_fields_stay_until_a_schema_takes_over_again():
    schema = fields(closed=fields()) | {"x-kubernetes-preserve-unknown-fields": True}
    kept, _ = conform(Schema(schema), {"free": {"a": 1}, "closed": {"a": 1}}, strict=False)
    assert kept == {"free": {"a": 1}, "closed": {}}


@pytest.mark.parametrize(
    ("metadata", "path"),
    [
        (
            {
                "name": "a" * 253,
                "labels": {"example.com/a": "b" * 63, "empty": None},
                "creationTimestamp": None,
            },
            None,
        ),
        ({"generateName": "a-", "annotations": {"Example.com/a": "x" * (256 * 1024 - 13)}}, None),
        (None, "metadata.name"),
        ({"name": "a" * 254}, "metadata.name"),
        ({"name": 5}, "metadata.name"),
        ({"generateName": "A-"}, "metadata.generateName"),
        ({"name": "a", "namespace": "a.b"}, "metadata.namespace"),
        ({"name": "a", "label": {}}, "metadata.label"),
        ({"name": "a", "labels": {"a/b/c": "d"}}, "metadata.labels[a/b/c]"),
        ({"name": "a", "labels": {"a": "b" * 64}}, "metadata.labels[a]"),
        ({"name": "a", "annotations": {"a": True}}, "metadata.annotations[a]"),
        ({"name": "a", "annotations": {"a": "x" * 256 * 1024}}, "metadata.annotations"),
        ({"name": "a", "finalizers": ["orphan", "foregroundDeletion"]}, "metadata.finalizers"),
        ({"name": "a", "ownerReferences": [POD | {"name": "a"}]}, "metadata.ownerReferences[0].uid"),
    ],
)
def test_metadata_follows_the_api_servers_rules(metadata, path):
    assert [finding.path for finding in judge(INTEGER, widget(1, metadata=metadata))] == [path] * bool(path)


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"password"}))
def test_a_format_refuses_long_hostile_text_without_backtracking(name):
    assert not any(
        FORMATS[name].holds(unit * 100_000 + "\0") for unit in ("a", "0", "a-", "a.", "/", " ", "(", "a@")
    )


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "text"},
        {"minimum": "1"},
        {"pattern": "(?=a)"},
        {"properties": {"a": 1}},
        {"x-kubernetes-validations": [{}]},
    ],
)
def test_a_broken_crd_is_named(schema):
    with pytest.raises(InputError, match=r'cannot use v1 of the CRD "widgets\.example\.com": '):
        said(schema, 1)

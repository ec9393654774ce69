import json
from random import Random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.errors import InputError
from scalegate.manifests.documents import parse, read
from scalegate.manifests.folders import Listing, Skip

BUDGET = "kind: Budget\nspec:\n  zones:\n    - name: é\n      size: 3\n"


def objects(text):
    return [document.obj for document in parse(text if isinstance(text, bytes) else text.encode(), "f.yaml")]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[(word, True) for word in ("y", "Yes", "ON", "true")],
        *[(word, False) for word in ("n", "NO", "off", "False")],
        *[(word, None) for word in ("", "~", "Null")],
        *[
            (word, word)
            for word in ("yEs", "2030-01-31", "2030-01-31T18:00:00Z", "1:30", "=", "1e999", "_1", "0x")
        ],
        *[("0755", 493), ("0o17", 15), ("089", 89), ("0x1F", 31), ("-0b11", -3), ("1_000", 1000), ("+1", 1)],
        *[("1e3", 1000), ("3.0", 3), (".5", 0.5), (str(2**63 - 1), 2**63 - 1), (str(2**63), 2.0**63)],
        *[("'yes'", "yes"), ("!!str 5", "5"), ("!!int '5'", 5), ("!!binary aGk=", "hi"), ("!Ref 5", "5")],
        ("9" * 5000, "9" * 5000),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_scalars_are_typed_as_kubectl_types_them(written, value):
    [obj] = objects(f"a: {written}")
    assert (obj["a"], type(obj["a"])) == (value, type(value))


def test_keys_become_strings():
    assert objects("{y: 1, 0x10: 2, 'on': 3}") == [{"true": 1, "16": 2, "on": 3}]


@pytest.mark.parametrize(
    "saved",
    [
        BUDGET.encode("utf-8-sig"),
        BUDGET.encode("utf-16"),
        BUDGET.replace("\n", "\r\n"),
        f"---\n# Source: chart/templates/empty.yaml\n---\n{BUDGET}---\n",
        f"---\n\ufeff{BUDGET}",
        json.dumps(yaml.safe_load(BUDGET), indent="\t"),
        yaml.safe_dump({"kind": "List", "items": [{"kind": "List", "items": [yaml.safe_load(BUDGET)]}]}),
        '{"kind": Budget, spec: {zones: [{name: é, size: 3}]}} # flow style',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert objects(saved) == [yaml.safe_load(BUDGET)]


def test_items_of_a_typed_list_take_its_kind():
    assert objects("{apiVersion: v1, kind: PodList, items: [{a: 1}]}") == [
        {"apiVersion": "v1", "kind": "Pod", "a": 1}
    ]


def test_an_empty_list_holds_nothing():
    assert objects("kind: List\nitems: []\n---\nkind: List\nitems:\n") == []


def test_json_objects_may_follow_each_other_as_jq_prints_them():
    first, second = parse(b'{"a": "\\ud83d\\ude00 \\ud83d"}\n{\n"b": 1}', "f.json")
    assert (first.obj, second.line(("b",))) == ({"a": "😀 \ufffd"}, 3)


def test_a_field_has_its_line_and_a_missing_one_has_its_parents():
    [_, document] = parse(f"a: 1\n---\n{BUDGET}".encode(), "f.yaml")
    assert document.line() == 3
    assert document.line(("spec", "zones", 0, "size")) == 7
    assert document.line(("spec", "zones", 0, "missing", "deeper")) == 6


def test_a_merge_yields_to_keys_below_it_and_overrides_those_above():
    [obj] = objects("base: &base {a: 1, b: 1}\nuse: {a: 0, <<: [*base, {b: 3, c: 3}], b: 2}\ntext: {'<<': 1}")
    assert (obj["use"], obj["text"]) == ({"a": 1, "b": 2, "c": 3}, {"<<": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", 'f.yaml:3: key "a" is set on line 1 and again on line 3'),
        ('{"a": 1,\n"a": 2}', "on line 1 and again on line 2"),
        ("kind: List\nitems:\n- a: 1\n  a: 2", "f.yaml:4: key"),
        ("a: 1\n\tb: 2", "f.yaml:2: not valid YAML: a tab indents"),
        ("a:\xa01\nb: 2", "no-break space"),
        ("a: 1\n{{- if .Values.b }}\nb: 2", "render it first"),
        ("a: [1,\nb: 2\n", "f.yaml:3: not valid YAML: did not find expected .* from line 1"),
        ("a: é\nb: \x00", r"f.yaml:2: .*U\+0000"),
        ("a: 1\nb: é".encode("latin-1"), "f.yaml:2: the text is not UTF-8"),
        ("name: {{ .Release.Name }}", "render it first"),
        ("a: .inf", "put it in quotes"),
        ("a: !!int x", "remove the tag"),
        ("a: &a [*a]", "no finished &a"),
        ("a: &a 1\n---\nb: *a", "f.yaml:3: .*in this document"),
        ("a: {<<: 1}", "takes a map"),
        ("- {apiVersion: v1, kind: Pod}", "kind: List"),
        ("a: 1\n--- {b: 1}", "f.yaml:2: kubectl takes only a comment after ---"),
        ("a: 1\n---\n# b\n%YAML 1.1\n---\nb: 1", "f.yaml:4: kubectl does not read a % directive"),
        ("a: 1\n---\n---# b\nb: 1", "f.yaml:3: .*put a space after it"),
        ("a: 1\n---# b\nb: [", "f.yaml:4: not valid YAML"),
        ("just text", "expected an object"),
    ],
)
def test_a_fault_names_its_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        objects(text)


def nested(levels, core="1"):
    return '{"a": ' * levels + core + "}" * levels


@pytest.mark.parametrize("prefix", ["", "# YAML\n"])
def test_nesting_stops_at_100_levels(prefix):
    assert objects(prefix + nested(100))
    for levels in (101, 200_000):
        with pytest.raises(InputError, match="deeper than 100"):
            objects(prefix + nested(levels))


def test_nesting_through_an_alias_counts():
    assert objects(f"a: &deep {nested(50)}\nb: {nested(49, '*deep ')}")
    with pytest.raises(InputError, match="deeper than 100"):
        objects(f"a: &deep {nested(50)}\nb: {nested(50, '*deep ')}")


def test_aliases_may_expand_a_file_100_times():
    def aliased(times):
        # The file has 500 + times nodes of its own, and each alias adds 495.
        return f"a: &a [{'1,' * 495}]\nb: [{'*a,' * times}]"

    assert len(objects(aliased(125))[0]["b"]) == 125
    with pytest.raises(InputError, match="100 times"):
        objects(aliased(126))


@pytest.mark.parametrize(
    "bomb",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(40)),
        "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: *a{n}, k{n}: 1}}\n" for n in range(5000)),
        f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]",
    ],
    ids=["laughs", "merges", "one long string"],
)
def test_an_alias_bomb_is_refused(bomb):
    with pytest.raises(InputError, match="100 times"):
        objects(bomb)


def test_a_folder_gives_its_manifests_once_each_without_the_hidden(tmp_path):
    for name in ("b.yaml", "a/c.JSON", "a/notes.txt", ".github/ci.yml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('{"a": 1}')
    listing = Listing([tmp_path, tmp_path / "b.yaml"])
    assert list(listing.files) == [str(tmp_path / "a/c.JSON"), str(tmp_path / "b.yaml")]
    assert listing.skipped == {str(tmp_path / ".github"): Skip.HIDDEN}


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"cannot read absent\.yaml: No such file"):
        read("absent.yaml")


def test_an_empty_path_is_not_the_current_folder():
    with pytest.raises(InputError, match="a path is empty"):
        read("")


SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text()
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12
)


@given(VALUES, st.booleans())
def test_json_reads_as_the_standard_library_reads_it(value, escaped):
    assert objects(json.dumps({"a": value}, ensure_ascii=escaped)) == [{"a": value}]


def test_any_text_gives_json_or_a_message():
    pieces = [
        *"{}[],:-?|>#'\"\n\t\\ \x85",
        "\n  ",
        ": ",
        "- ",
        "&a ",
        "*a ",
        "<<: ",
        "!!int ",
        "!!binary ",
        "! ",
        "\n---\n",
    ]
    pieces += [
        "a",
        "1",
        "~",
        '{"a":',
        "kind: List\nitems: ",
        "%YAML 1.1\n",
        '"\\ud800"',
        "\n---#",
        "!%ff ",
        "NaN",
        "\ufeff",
    ]
    rng, readable = Random(1), 0
    for _ in range(20_000):
        try:
            found = objects("".join(rng.choices(pieces, k=rng.randint(1, 9))))
        except InputError:
            continue
        readable += bool(found)
        assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert readable > 100

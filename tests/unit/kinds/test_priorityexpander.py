import pytest
from gotpl.funcs.sprig import text_func_map
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.kube.templates.lexer import FUNCTIONS
from scalegate.decisions.specs.priorityexpander import read_priorities
from tests.objects.expander import expander
from tests.unit.kinds.cases import errors, findings, rules
from tests.unit.kinds.templates import generated


def test_no_sprig_function_is_refused():
    assert set(text_func_map()) <= FUNCTIONS


def test_aliases_are_followed():
    assert read_priorities("1: &all [&a a, b]\n2: *all\n3: [*a]") == {1: ["a", "b"], 2: ["a", "b"], 3: ["a"]}


@pytest.mark.parametrize(
    "template",
    [
        "{{ " + "(" * 5_000 + "1" + ")" * 5_000 + " }}",
        "{{ if 1 }}" * 10_000 + "{{ end }}" * 10_000,
        "".join(f"{{{{ $v{index} := $ }}}}" for index in range(10_000)),
        "{{ range until 9999999999 }}{{ repeat 9999999999 `x` }}{{ end }}",
        '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}',
        "1:\n" + "".join(f"- \\pL{{{count}}}\n" for count in range(20, 200)),
    ],
    ids=["parentheses", "blocks", "variables", "endless", "recursive", "costly patterns"],
)
def test_a_hostile_template_that_go_parses_is_accepted_at_once(template):
    assert findings(expander(template)) == []


@pytest.mark.parametrize(
    "template",
    [
        "{{" * 100_000,
        '{{ "' + "\\\\" * 100_000,
        "{{ " + "9" * 100_000 + " }}",
        "{{ 0x" + "_p" * 100_000 + " }}",
        "{{/*" * 50_000,
    ],
    ids=["braces", "escapes", "digits", "hex", "comments"],
)
def test_a_hostile_template_that_go_refuses_gets_one_short_error(template):
    [error] = errors(expander(template))
    assert len(error.message) < 200


def test_deep_yaml_is_not_descended_into():
    assert rules(expander("1: " + "[" * 250_000)) == ["priorityexpander/output"]


@given(st.text(st.sampled_from("{}{}-/* \n\"`'\\.$:=|(),019xepi_+&![]a\x85\xa0é"), max_size=30))
def test_any_text_gets_a_verdict(text):
    for template in (text, f"{{{{{text}}}}}"):
        assert all(rule.startswith("priorityexpander/") for rule in rules(expander(template)))


def test_every_parse_error_names_a_line_of_the_template():
    for template in generated(500):
        for error in errors(expander(template)):
            assert 1 <= int(error.message.split(":")[0].removeprefix("line ")) <= template.count("\n") + 1

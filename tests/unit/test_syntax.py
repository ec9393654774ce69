"""The small parsers that every door shares."""

import goduration
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalegate.decisions.kube.durations import parse_duration, spoken
from scalegate.decisions.kube.selectors import Selector
from scalegate.decisions.kube.timestamps import format_time, parse_time
from scalegate.decisions.text import printable


@pytest.mark.parametrize(
    ("text", "nanoseconds"),
    [("0", 0), ("-0", 0), ("2h45m", 99 * 10**11), (".5h", 18 * 10**11), ("1.s", 10**9), ("+1µs", 1000)],
)
def test_durations(text, nanoseconds):
    assert parse_duration(text) == nanoseconds


@pytest.mark.parametrize(
    "text", ["", "-", "5", "1d", "1H", "1h ", ".s", "٣s", "9999999h", "9" * 10**5 + "ns"], ids=len
)
def test_what_go_refuses_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(text)


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from([*"0159.+- ", "h", "m", "s", "ms", "ns", "us", "d"]), max_size=8).map("".join)
)
def test_durations_agree_with_an_independent_parser(text):
    def outcome(parse):
        try:
            return parse(text)
        except ValueError:
            return None

    assert outcome(parse_duration) == outcome(lambda text: goduration.Duration.parse(text).nanoseconds)


def test_ages_are_spoken_in_one_unit():
    assert [spoken(s) for s in (-3, 8.4, 119, 180, 7200, 10**6)] == ["0s", "8s", "119s", "3m", "2h", "11d"]


def test_times_need_a_date_a_time_and_a_zone():
    assert format_time(parse_time("2030-01-31T19:00:00.5+01:00")) == "2030-01-31T18:00:00Z"
    for text in ("2030-01-31", "2030-01-31T18:00:00", "2030-02-30T18:00:00Z", "2030-01-31 18:00:00Z"):
        with pytest.raises(ValueError, match="RFC 3339"):
            parse_time(text)


@pytest.mark.parametrize(
    ("operator", "matches"),
    [("In", "a"), ("NotIn", "b-"), ("Exists", "ab"), ("DoesNotExist", "-")],
)
def test_selector_expressions(operator, matches):
    selector = Selector.parse({"matchExpressions": [{"key": "zone", "operator": operator, "values": ["a"]}]})
    pods = {"a": {"zone": "a"}, "b": {"zone": "b"}, "-": {}}
    assert "".join(name for name, labels in pods.items() if selector.matches(labels)) == matches


@given(st.text())
def test_any_text_becomes_printable(text):
    assert printable(text).isprintable()

"""Traces as Grafana and spreadsheets write them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.errors import InputError
from scalegate.manifests.documents import decode
from scalegate.traces import table
from tests.unit.simulate.running import read

START = datetime.fromisoformat("2026-03-14T00:00:00Z").timestamp()
EXPECTED = [(START, 12), (START + 13 * 3600, 1250)]


@pytest.mark.parametrize(
    "text",
    [
        '"Time","sum(agones_gameservers_count{type=""Allocated"", fleet=""a""})"\n'
        "2026-03-14 00:00:00,12\n2026-03-14 13:00:00,1250",
        "Time,A\n1773446400000,12\n1773493200000,1250\n",
        "1773446400,12\n1773493200,1.25e3\n",
        'sep=;\r\n"Time";"A"\r\n2026-03-14T01:00:00+01:00;11,5\r\n2026-03-14T13:00:00.000Z;1.249,5\r\n',
        "Demand, by hour\nExported,2026-03-15\n\n"
        'Time,A,,\n3/14/2026,12.0,,\n,,,\n3/14/2026 1:00 PM,"1,250.0",,\n',
        "Zeit;Server\n;Stück\n14.03.2026 00:00;12\n14.03.2026 13:00;1250\nTotal;1262\n",
        "Date\tTime\tFleet\tA\n14/03/2026\t13:00\tarena\t1250\n14/03/2026\t00:00\tarena\t12\n",
        "A, Time\n12, 2026-03-14 00:00\n, 2026-03-14 01:00\nNaN, 2026-03-14 02:00\n1250, 2026-03-14 13:00\n",
    ],
    ids=[
        "grafana",
        "grafana unformatted",
        "no heading",
        "sep line",
        "us spreadsheet",
        "german",
        "newest first",
        "gaps",
    ],
)
def test_the_same_trace_however_it_was_saved(text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_download_for_excel(encoding):
    data = '"Time"\t"A"\r\n2026-03-14 00:00:00\t12\r\n2026-03-14 13:00:00\t1250'.encode(encoding)
    assert read(decode(data, "t.csv")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message", "choice", "first"),
    [
        ("Time,a,b\n0,1,2\n9,1,2", '1: say with --column .*"a", "b"', {"column": "B"}, (0, 2)),
        ('Time,a\n0,"1,250"\n9,7', '2: "1,250" can be read in two ways', {"decimal_mark": "."}, (0, 1250)),
        ("Time;a\n0;1.250\n9;7", "2: .* --decimal-mark", {"decimal_mark": ","}, (0, 1250)),
        (
            "Time,a\n2/1/1970 0:00,1\n2/1/1970 0:01,1",
            "2: .* --time-format",
            {"time_format": "%d/%m/%Y %H:%M"},
            (86400, 1),
        ),
    ],
)
def test_what_is_ambiguous_is_asked_and_not_guessed(text, message, choice, first):
    with pytest.raises(InputError, match=f"t.csv:{message}"):
        read(text)
    assert read(text, **choice)[0] == first


def test_the_hour_that_comes_twice_needs_the_time_zone():
    text = "Time,a\n2026-10-25 02:30,1\n2026-10-25 02:30,2\n2026-10-25 03:30,3"
    with pytest.raises(InputError, match=r"t\.csv:3: .* also on line 2; .*--timezone"):
        read(text)
    first, second, third = read(text, zone=ZoneInfo("Europe/Berlin"))
    assert second.time - first.time == third.time - second.time == 3600


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is this CSV"),
        ("Time,a\n", "expected a column"),
        ("Time,a\n0,1\n", "at least two rows"),
        ("Time,a\n0,1\n9,1.2 K\n", ':3: "1.2 K" is not a number .* Formatted data'),
        ("Time,a\n0,1\n9,-4\n", ':3: "-4" is not a number'),
        ("Time,a\n0,1\n9,1,5\n", ":3: this row has more than the 2 columns"),
        ("Time,a\n2026-03-14,1\nsoon,2\n", ':3: "soon" is not a time'),
        ("Time,a\n0001-01-01,1\n9999-01-01,2\n", "between 1970 and 2200"),
        ("Time,a\n46095.0,1\n46095.5,2\n", "spreadsheet's day number"),
        ("Hour,a\n0,1\n1,2\n", "seconds"),
    ],
)
def test_a_bad_trace_names_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_rows_are_limited(monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 3)
    assert len(read("Time,a\n0,1\n1,1\n2,1\n")) == 3
    with pytest.raises(InputError, match=":5: a trace has at most 3 rows"):
        read("Time,a\n0,1\n1,1\n2,1\n3,1\n")


CELLS = [
    "Time",
    "Date",
    "0",
    "60",
    "1e99",
    "1e999",
    "nan",
    "1,5",
    "1.250",
    "",
    '"',
    "\0",
    "²",
    ".",
    "2026-03-14",
    "3/4/26",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=3), max_size=5), st.sampled_from(",;\t"))
def test_any_table_is_a_trace_or_a_clear_error(rows, delimiter):
    try:
        samples = read("\n".join(map(delimiter.join, rows)))
    except InputError as error:
        assert str(error).startswith("t.csv:")  # noqa: PT017
    else:
        assert samples == sorted(samples)
        assert min(demand for _, demand in samples) >= 0

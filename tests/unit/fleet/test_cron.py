"""Cron expressions and the windows that they open."""

import random
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.fleet.timetables import Timetable
from scalegate.decisions.kube.cron import Cron, parse_cron
from scalegate.decisions.kube.timezones import parse_zone
from scalegate.decisions.specs.agones.policies import Schedule

moment = datetime.fromisoformat


def firings(cron, after, zone, count):
    found, at = [], moment(after)
    for _ in range(count):
        at = parse_cron(cron).next_after(at, ZoneInfo(zone))
        found.append(f"{at:%m-%d %H:%M}")
    return found


def timetable(cron, duration, **between):
    schedule = {"activePeriod": {"startCron": cron, "duration": duration}, "between": between}
    return Timetable.of(Schedule.model_validate(schedule))


def test_firings_agree_with_croniter_where_the_dialects_do():
    dice = random.Random(5)

    def field(low, high):
        first = dice.randint(low, high - 3)
        last = dice.randint(first + 1, high - 1)
        return dice.choice(["*", "*", f"{first}", f"{first}-{last}", f"{first}-{last}/2", f"{first},{last}"])

    for _ in range(500):
        text = " ".join(field(*span) for span in ((0, 59), (0, 23), (1, 28), (1, 12), (0, 6)))
        after = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=dice.randrange(10**8))
        assert parse_cron(text).next_after(after, UTC) == croniter(text, after).get_next(datetime), text


def test_a_skipped_time_does_not_fire():
    assert firings("30 2 * * *", "2026-03-28T00:00Z", "Europe/Berlin", 2) == ["03-28 01:30", "03-30 00:30"]


def test_a_repeated_hour_fires_twice_and_in_order():
    expected = ["10-25 00:15", "10-25 00:45", "10-25 01:15", "10-25 01:45", "10-26 01:15"]
    assert firings("15,45 2 * * *", "2026-10-24T12:00Z", "Europe/Berlin", 5) == expected


def test_unusual_clock_changes_lose_no_firing():
    assert firings("0 9 * * 5", "2026-04-23T12:00Z", "Africa/Cairo", 1) == ["04-24 06:00"]
    assert firings("0 9 * * *", "2026-04-04T10:00Z", "Australia/Lord_Howe", 1) == ["04-04 22:30"]


@pytest.mark.parametrize(
    ("cron", "fires"), [("0 0 29 2 *", True), ("0 0 30 2 *", False), (", 0 * * *", False)]
)
def test_a_date_that_never_comes(cron, fires):
    assert parse_cron(cron).ever_fires is fires


@pytest.mark.parametrize(
    ("cron", "message"),
    [
        ("0 0 * * 7", 'weekday "7" must be 0 to 6 or sun to sat'),
        ("0 22-2 * * *", "runs backwards"),
        ("*/0 * * * *", "above 0"),
        ("0 0 L * *", 'day of month "L"'),
        ("0 0 0 * * *", "5 fields"),
        ("TZ=UTC", "set timezone instead"),
        ("@fortnightly", "@weekly"),
    ],
)
def test_what_agones_refuses_is_refused_with_the_reason(cron, message):
    with pytest.raises(ValueError, match=message):
        parse_cron(cron)


@pytest.mark.parametrize(
    "name", ["Europe", "../etc/passwd", "tzdata.zi", "a\0b", "\ud800", "a/" * 3000 + "a", "x" * 3000]
)
def test_only_a_time_zone_is_a_time_zone(name):
    with pytest.raises(ValueError, match="is not a time zone"):
        parse_zone(name)


@given(
    st.lists(st.text("0123459*?,/-+junTZ@²", min_size=1, max_size=5), min_size=4, max_size=6).map(" ".join)
)
def test_any_text_is_a_cron_or_a_clear_error(text):
    try:
        cron = parse_cron(text)
    except ValueError as error:
        assert "invalid literal" not in str(error)  # noqa: PT017
    else:
        assert isinstance(cron, Cron)


def test_windows_open_early_and_are_cut_by_between():
    table = timetable("0 9 * * *", "8h", start="2026-06-02T10:00:00Z", end="2026-06-04T12:00:00Z")
    assert [
        f"{opens:%d %T} to {closes:%d %T}" for opens, closes in table.windows(moment("2026-06-01T00:00Z"))
    ] == [
        "02 10:00:00 to 02 17:00:00",
        "03 08:58:30 to 03 17:00:00",
        "04 08:58:30 to 04 12:00:00",
    ]


@pytest.mark.parametrize(
    ("cron", "duration", "windows"),
    [
        ("", "", [(None, None)]),
        ("@daily", "", [(None, None)]),
        ("0 0 30 2 *", "1h", []),
        ("@daily", "-1h", []),
    ],
)
def test_always_and_never(cron, duration, windows):
    assert list(timetable(cron, duration).windows(moment("2026-06-01T00:00Z"))) == windows


@given(
    st.sampled_from(["*/20 * * * *", "0 9 * * 1-5", "@monthly"]), st.integers(0, 3000), st.integers(0, 10**7)
)
def test_a_schedule_is_active_exactly_inside_its_windows(cron, minutes, seconds):
    table, now = timetable(cron, f"{minutes}m"), moment("2026-01-01T00:00Z") + timedelta(seconds=seconds)
    [(opens, closes)] = islice(table.windows(now), 1)
    assert table.active(now) == (opens < now < closes)


@given(st.lists(st.integers(0, 3 * 86400), max_size=20))
def test_the_order_of_the_questions_does_not_matter(offsets):
    reused = timetable("0 9,21 * * *", "3h")
    for now in (moment("2026-01-01T00:00Z") + timedelta(seconds=offset) for offset in offsets):
        assert reused.active(now) == timetable("0 9,21 * * *", "3h").active(now)

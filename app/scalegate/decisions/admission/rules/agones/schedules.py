"""When a Schedule policy applies: its `between` and its `activePeriod`."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from scalegate.decisions.admission.rule import Context, Problem, rule
from scalegate.decisions.kube.cron import Cron, Every
from scalegate.decisions.specs.agones.periods import ActivePeriod, Between
from scalegate.decisions.text import quoted


class Ending(NamedTuple):
    between: Between
    refusable: bool
    """Whether Agones would meet this end for the first time."""


@rule("schedule/time")
def times_are_rfc_3339(between: Between) -> Iterator[Problem]:
    """`between.start` and `between.end` are RFC 3339 times."""
    for edge, moment in between.moments.items():
        if isinstance(moment, ValueError):
            yield Problem(edge, str(moment))


@rule("schedule/ended")
def the_end_lies_ahead(ending: Ending, context: Context) -> Iterator[Problem]:
    """`between.end` has not passed. This is only a warning in a FleetPolicy, and where the stored object
    already had that end."""
    end = ending.between.moments["end"]
    if isinstance(end, datetime) and end < context.now:
        yield Problem(
            "end",
            f"{quoted(ending.between.end)} has passed, so the schedule is over; extend or remove it",
            None if ending.refusable else "warning",
        )


@rule("schedule/ends-before-start")
def the_end_follows_the_start(between: Between) -> Iterator[Problem]:
    """`between.end` is not before `between.start`."""
    start, end = between.moments.values()
    if isinstance(start, datetime) and isinstance(end, datetime) and end < start:
        yield Problem(
            (), f"ends at {quoted(between.end)}, before its start {quoted(between.start)}; swap them"
        )


@rule("schedule/timezone")
def zone_is_known(period: ActivePeriod) -> Iterator[Problem]:
    """`timezone` is an IANA time zone."""
    if isinstance(error := period.zone, ValueError):
        yield Problem("timezone", str(error))


@rule("schedule/cron")
def cron_parses(period: ActivePeriod) -> Iterator[Problem]:
    """`startCron` has five fields in Agones's dialect, or is a shorthand like `@daily`. It has no zone."""
    if isinstance(period.cron, ValueError):
        yield Problem("startCron", f"{quoted(period.start_cron)} cannot be used: {period.cron}")


@rule("schedule/duration")
def duration_is_positive(period: ActivePeriod) -> Iterator[Problem]:
    """`duration` is a Go duration above 0."""
    match period.nanoseconds:
        case ValueError() as error:
            yield Problem("duration", str(error))
        case int(nanoseconds) if nanoseconds <= 0:
            yield Problem("duration", f"{quoted(period.duration)} leaves no window; use a length such as 4h")


@rule("schedule/cron-without-duration", "warning")
def a_window_closes(period: ActivePeriod) -> Iterator[Problem]:
    """A `startCron` comes with a `duration`. Without one the schedule is always active."""
    if isinstance(period.cron, Cron) and period.cron.ever_fires and not period.duration:
        yield Problem("startCron", "has no duration, so the schedule is active at all times; add one")


@rule("schedule/duration-without-cron", "warning")
def a_window_opens(period: ActivePeriod) -> Iterator[Problem]:
    """A `duration` comes with a `startCron`. Without one it is ignored."""
    if period.duration and not period.start_cron:
        yield Problem("duration", "is ignored without startCron; add one, or set between.end")


@rule("schedule/never-fires", "warning")
def the_date_comes(period: ActivePeriod) -> Iterator[Problem]:
    """`startCron` names a date that comes, unlike 30 February."""
    if isinstance(period.cron, Cron) and not period.cron.ever_fires:
        yield Problem("startCron", f"{quoted(period.start_cron)} never comes; check the day and the month")


@rule("schedule/every", "warning")
def firings_are_fixed(period: ActivePeriod) -> Iterator[Problem]:
    """`startCron` is not `@every`, which has no fixed firings and so is active always or never."""
    if isinstance(period.cron, Every):
        yield Problem("startCron", '@every is active always or never; use five fields, such as "0 */3 * * *"')

"""The eviction timers' flags. `status` and `explain` take them too, so that they can agree with a server."""

import click

from scalegate.decisions.eviction.timers import Timers

TIMER_FLAGS = [
    click.Option(
        ["--settle-seconds"],
        type=click.IntRange(0, 3600),
        default=Timers().settle,
        envvar="SCALEGATE_SETTLE_SECONDS",
        help="How long a new pod counts as unavailable. 0 switches it off.",
    ),
    click.Option(
        ["--claim-seconds"],
        type=click.IntRange(100, 3600),
        default=Timers().expiry,
        envvar="SCALEGATE_CLAIM_SECONDS",
        help="How long a claim holds its zone if the pod does not go.",
    ),
]

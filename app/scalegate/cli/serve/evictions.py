"""The eviction door's flags."""

import click

from scalegate.cli.timers import TIMER_FLAGS
from scalegate.server.evictions.door import EXEMPT_USERS

FLAGS = [
    click.Option(
        ["--observe"], is_flag=True, help="Allow every eviction, and warn where one would be refused."
    ),
    *TIMER_FLAGS,
    click.Option(
        ["--delete-exempt-user"],
        metavar="USER",
        multiple=True,
        default=EXEMPT_USERS,
        show_default="kubelets, the scheduler, the node and garbage controllers, Karpenter",
        help="A user whose deletes always pass; * is a wildcard. Repeatable, and replaces the defaults.",
    ),
]

"""The eviction door's flags."""

import click

from scalegate.server.evictions import EvictionSettings

_DEFAULT = EvictionSettings()

FLAGS = [
    click.Option(
        ["--observe"], is_flag=True, help="Allow every eviction, and warn where one would be refused."
    ),
    click.Option(
        ["--settle-seconds"],
        type=click.IntRange(0, 3600),
        default=_DEFAULT.settle_seconds,
        help="How long a new pod counts as unavailable. 0 switches it off.",
    ),
    click.Option(
        ["--claim-seconds"],
        type=click.IntRange(100, 3600),
        default=_DEFAULT.claim_seconds,
        help="How long a claim holds its zone if the pod does not go.",
    ),
    click.Option(
        ["--delete-exempt-user"],
        metavar="USER",
        multiple=True,
        default=_DEFAULT.delete_exempt_user,
        show_default="kubelets, the scheduler, the node and garbage controllers, Karpenter",
        help="A user whose deletes always pass; * is a wildcard. Repeatable, and replaces the defaults.",
    ),
]

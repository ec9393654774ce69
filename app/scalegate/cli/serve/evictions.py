"""The eviction door's flags."""

import click
from click.core import ParameterSource

from scalegate.cli.timers import TIMER_FLAGS
from scalegate.decisions.eviction.exemptions import EXEMPT_USERS
from scalegate.decisions.kube.selectors import Selector


def pods(text: str) -> tuple[str, Selector]:
    namespace, _, labels = text.partition("/")
    terms = [term.partition("=") for term in labels.split(",")]
    if not namespace or not all(key and equals for key, equals, _ in terms):
        raise ValueError(f"{text} is not NAMESPACE/KEY=VALUE, with more labels after commas")
    return namespace, Selector(tuple((key, value) for key, _, value in terms))


def settle_seconds(ctx: click.Context) -> int:
    """Pins make settling needless, so under them it is off unless it is asked for."""
    unset = ctx.get_parameter_source("settle_seconds") is ParameterSource.DEFAULT
    return 0 if unset and ctx.params["require_pin"] else int(ctx.params["settle_seconds"])


FLAGS = [
    click.Option(
        ["--observe"], is_flag=True, help="Allow every eviction, and warn where one would be refused."
    ),
    click.Option(
        ["--require-pin"],
        is_flag=True,
        help="Refuse an eviction that /admission/pin-eviction has not pinned. Settling then defaults to 0.",
    ),
    click.Option(
        ["--peer-pods"],
        type=pods,
        metavar="NAMESPACE/KEY=VALUE,...",
        help="The pods of all replicas. New pods settle while one of them runs without --require-pin.",
    ),
    click.Option(
        ["--topology-budgets/--no-topology-budgets"],
        default=True,
        help="Enforce TopologyDisruptionBudgets. Without them it needs no right to Deployments or nodes.",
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

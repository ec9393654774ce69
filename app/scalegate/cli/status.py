"""`scalegate status`."""

import asyncio
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import click

from scalegate.cli.view import FLAGS, View
from scalegate.cluster.evictions.budgets import Budgets
from scalegate.decisions.eviction.arithmetic import NAMED
from scalegate.decisions.eviction.status import BudgetStatus
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.tables import columns
from scalegate.decisions.text import printable

HEADER = ("NAMESPACE", "BUDGET", "MODE", "ZONE", "READY", "UNAVAILABLE", "CLAIMED", "MAY GO")
REFRESH_SECONDS = 0.5


@click.command(params=[*FLAGS])
@click.option("-A", "--all-namespaces", is_flag=True, help="Show the budgets of every namespace.")
@click.option("-o", "--output", type=click.Choice(["table", "json"]), default="table")
@click.option("-w", "--watch", is_flag=True, help="Print again at each change, until interrupted.")
def status(all_namespaces: bool, output: str, watch: bool, **flags: Any) -> None:
    """Show every budget, zone by zone, and how many pods may go now."""
    asyncio.run(_show(View(**flags), all_namespaces, output, watch))


async def _show(view: View, all_namespaces: bool, output: str, watch: bool) -> None:
    async with view.source() as source:
        namespace = None if all_namespaces else view.namespace_in(source)
        budgets = await view.budgets(source, namespace)
        following = asyncio.create_task(budgets.run()) if watch else None
        shown = None
        while True:
            if (text := _report(budgets, namespace, output, watch)) != shown:
                if watch and output == "table" and sys.stdout.isatty():
                    click.clear()
                elif shown and output == "table":
                    click.echo()
                click.echo(shown := text)
            if following is None:
                return
            if (await asyncio.wait([following], timeout=REFRESH_SECONDS))[0]:
                following.result()  # it ends only by raising


def _report(budgets: Budgets, namespace: str | None, output: str, watch: bool) -> str:
    statuses = budgets.statuses()
    stale = any(mirror.synced and (mirror.error or not mirror.fresh) for mirror in budgets.mirrors())
    if output == "json":
        report = {"budgets": [_json(status) for status in statuses], "stale": stale}
        return json.dumps(report, indent=None if watch else 2)
    lines = [*_table(statuses), *_notes(statuses)] if statuses else [_nothing(namespace)]
    lines += ["The cluster does not answer, so this may be out of date."] if stale else []
    return "\n".join(map(printable, lines))


def _nothing(namespace: str | None) -> str:
    return f"No budgets in namespace {namespace}; -A shows all namespaces." if namespace else "No budgets."


def _json(status: BudgetStatus) -> Json:
    return {name: value for name, value in asdict(status).items() if name != "sample_pod"}


def _table(statuses: Sequence[BudgetStatus]) -> Iterator[str]:
    rows: list[tuple[str, ...]] = [HEADER]
    for status in statuses:
        budget = (status.namespace, status.name, status.mode + (" (observe)" if status.observe else ""))
        rows += [
            (*budget, z.name, f"{z.ready}/{z.replicas}", str(z.unavailable), str(z.claimed), str(z.allowed))
            for z in status.zones
        ] or [(*budget, "-", "-", "-", "-", "0")]
    return columns(rows, gap=3, longest=sys.maxsize)


def _notes(statuses: Sequence[BudgetStatus]) -> Iterator[str]:
    for status in statuses:
        budget = f"{status.namespace}/{status.name}"
        if status.fault:
            yield f"{budget} refuses every eviction: {status.fault}"
        elif status.strays:
            yield f"{budget} waits for pods that have no {status.mode}: {', '.join(status.strays[:NAMED])}"
        if status.never:
            yield f"{budget} can never be met: {status.never}"

"""`scalegate explain`."""

import asyncio
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from scalegate.cli import view
from scalegate.cli.explain import files, pods
from scalegate.decisions.errors import InputError

_KINDS = {"pod": "pod", "pods": "pod", "po": "pod", "node": "node", "nodes": "node", "no": "node"}


@click.command(params=[*view.FLAGS, *files.FLAGS])
@click.argument("subjects", metavar="pod/NAME | node/NAME | FILE...", nargs=-1, required=True)
@click.pass_context
def explain(
    ctx: click.Context,
    /,
    subjects: tuple[str, ...],
    autoscaler_status: str | None,
    now: datetime | None,
    **flags: Any,
) -> None:
    """Say whether a pod or a node can be evicted now, or what the objects in files will do.

    Nothing is claimed or changed. The exit status is 1 if a pod cannot go, or if an object has errors.
    """
    kind, _, name = subjects[0].partition("/")
    if kind in _KINDS and name and not Path(subjects[0]).exists():
        if len(subjects) > 1 or now or autoscaler_status:
            raise InputError(f"explain {subjects[0]} takes no further subject, --now or --autoscaler-status")
        explain_one = pods.explain_pod if _KINDS[kind] == "pod" else pods.explain_node
        fine = asyncio.run(explain_one(view.View(**flags), name))
    else:
        fine = files.explain_files(subjects, autoscaler_status, now)
    ctx.exit(0 if fine else 1)

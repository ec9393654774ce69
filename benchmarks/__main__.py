"""`python -m benchmarks [ROW]...` prints a Markdown table, and exits 1 if a target is missed."""

import click

from benchmarks import answers, check, memory, pauses, storm
from benchmarks.figures import HEADER
from benchmarks.stage import Stage

ROWS = {
    row.__name__: row
    for row in (
        answers.refused,
        answers.allowed,
        answers.scale,
        answers.validation,
        answers.fleet,
        storm.storm,
        pauses.pauses,
        memory.memory,
        memory.churn,
        check.check,
    )
}


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--churn-minutes", type=click.FloatRange(0.5, 1440), default=20, show_default=True)
def main(rows, churn_minutes):
    """Measure the named rows, or all of them, each beside its baseline."""
    held = True
    click.echo(HEADER)
    with Stage(churn_minutes) as stage:
        for name in rows or ROWS:
            for figure in ROWS[name](stage):
                click.echo(figure)
                held &= figure.held
    raise SystemExit(not held)


main()

"""`scalegate simulate`: fleet policies against a demand trace."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import click

from scalegate.cli.simulate import svg, terminal
from scalegate.cli.simulate.candidates import Candidate, read_candidates
from scalegate.cli.simulate.charts import Chart, Result
from scalegate.decisions.errors import InputError
from scalegate.decisions.fleet.buffers import ceil_div
from scalegate.decisions.fleet.calls import CallsNeeded
from scalegate.decisions.fleet.decision import WantedSize
from scalegate.decisions.fleet.fleets import Fleet
from scalegate.decisions.fleet.outcomes import MAX_REPLICAS
from scalegate.decisions.fleet.simulation import Ask, Sample, Setup
from scalegate.decisions.fleet.simulation import simulate as run_policy
from scalegate.decisions.kube.durations import parse_duration
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.timezones import parse_zone
from scalegate.manifests.documents import contents, decode, label
from scalegate.remote.caller import Caller
from scalegate.traces import Dialect, parse_trace

MAX_SYNCS = 1_000_000


def _seconds(text: str) -> float:
    """Whole seconds, or a duration such as 1m30s."""
    nanoseconds = parse_duration(f"{text}s" if text.isdigit() else text)
    if nanoseconds < 0:
        raise ValueError("it cannot be negative")
    return nanoseconds / 1e9


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="POLICY...")
@click.option("--trace", required=True, metavar="CSV", help="Demand over time; - reads standard input.")
@click.option(
    "--sync",
    type=_seconds,
    metavar="DURATION",
    show_default="the FleetAutoscaler's, else 30s",
    help="How often Agones asks.",
)
@click.option(
    "--startup",
    type=_seconds,
    metavar="DURATION",
    default="60s",
    help="How long a new server takes to be Ready.",
)
@click.option(
    "--capacity",
    type=click.IntRange(1, MAX_REPLICAS),
    metavar="N",
    default=1,
    help="The demand that one server takes, if the trace counts players or rooms.",
)
@click.option(
    "--svg",
    "picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also draw the result in this file.",
)
@click.option(
    "--output", "-o", type=click.Choice(["text", "json"]), default="text", help="json has the figures alone."
)
@click.option("--column", metavar="NAME", help="The column with the demand, if there are several.")
@click.option(
    "--timezone",
    type=parse_zone,
    default="UTC",
    metavar="ZONE",
    help="For times without an offset, and for the drawings.",
)
@click.option("--time-format", metavar="FORMAT", help="A strptime format, if the dates are ambiguous.")
@click.option("--decimal-mark", type=click.Choice([".", ","]), help="If the numbers are ambiguous.")
@click.option(
    "--fleet-allow-host",
    multiple=True,
    metavar="HOST[:PORT]",
    help="A host that Webhook and Wasm policies may call. Repeatable.",
)
def simulate(
    files: tuple[str, ...],
    trace: str,
    sync: float | None,
    startup: float,
    capacity: int,
    picture: Path | None,
    output: str,
    column: str | None,
    timezone: tzinfo,
    time_format: str | None,
    decimal_mark: str | None,
    fleet_allow_host: tuple[str, ...],
) -> None:
    """Try fleet policies against a demand trace.

    Every FleetPolicy and FleetAutoscaler in the POLICY files runs a Fleet of its own. The trace has a
    column of times and a column with the number of game servers in use.
    """
    dialect = Dialect(column, timezone, time_format, decimal_mark)
    samples = parse_trace(decode(contents(trace), label(trace)), label(trace), dialect)
    candidates = read_candidates(files, datetime.fromtimestamp(samples[0].time, UTC))
    results = []
    for candidate in candidates:
        setup = Setup(candidate.sync_seconds if sync is None else sync, startup, capacity)
        if samples[-1].time - samples[0].time > MAX_SYNCS * setup.sync_seconds:
            raise InputError(f"that is over {MAX_SYNCS:,} syncs; use a longer --sync or a shorter trace")
        with _asking(candidate, fleet_allow_host) as ask:
            results.append(Result(candidate.name, run_policy(candidate.policy, samples, setup, ask)))
    chart = Chart([Sample(time, ceil_div(demand, capacity)) for time, demand in samples], results, timezone)
    if picture:
        try:
            picture.write_text(svg.draw(chart), encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {picture}: {error.strerror}") from None
    if output == "json":
        click.echo(json.dumps({"policies": [_figures(result) for result in results]}, indent=2))
    else:
        terminal.show(chart)
    for name, run in results:
        for failure, syncs in run.failures.most_common(3):
            click.echo(f"warning: {name}, in {syncs} of its syncs: {failure}", err=True)


@contextmanager
def _asking(candidate: Candidate, allowed_hosts: tuple[str, ...]) -> Iterator[Ask]:
    """Calls are really made, as the server would make them."""
    caller = Caller(allowed_hosts)

    def ask(fleet: Fleet, now: datetime, status: Json) -> WantedSize:
        try:
            return candidate.policy.want(fleet, now, {})
        except CallsNeeded:
            return runner.run(caller.want(candidate.policy, fleet, now, candidate.fleet | {"status": status}))

    with asyncio.Runner() as runner:
        try:
            yield ask
        finally:
            runner.run(caller.close())


def _figures(result: Result) -> Json:
    run = result.run
    return {
        "name": result.name,
        "serverHours": round(run.server_hours, 3),
        "secondsShort": round(run.seconds_short, 3),
        "scaleUps": run.scale_ups,
        "scaleDowns": run.scale_downs,
    }

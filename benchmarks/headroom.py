"""`python -m benchmarks.headroom FOLDER`: Headroom beside the best plain Buffer in hindsight, on each trace.

A trace is cut to two weeks, scaled to a mean number of servers, and interpolated to the 30 s of a sync.
Players come and go at random around it. Headroom starts cold, and runs the real decision. The Buffer is the
size or percentage with the fewest idle servers among those that are full for no longer than Headroom was.
Values are rounded up as they are read, so multiply a trace of small fractions first.

It exits 1 if a target is missed. It has no `ROWS`, since the traces are not part of the project.
"""

import math
from bisect import bisect_left
from functools import cache
from pathlib import Path
from statistics import fmean, geometric_mean

import click

from scalegate.decisions.fleet.decision import FleetPolicy
from scalegate.decisions.fleet.sessions import Sample, Setup
from scalegate.decisions.fleet.simulation import simulate
from scalegate.decisions.fleet.tuning import BufferChoice, HeadroomChoice, Search, attempt
from scalegate.traces import Dialect, parse_trace, spacing

DAY, DAYS, SYNC, MOST = 86400, 14, 30, 1_000_000
MEAN_TARGET, WORST_TARGET, TIME_TARGET = 0.7, 1.25, 1.5
HEADER = """\
| Servers | Trace | Start-up | Time full / target | Idle servers | Best Buffer | Its idle servers | Ratio \
| Without replacements |
|---|---|--:|--:|--:|---|--:|--:|--:|"""


def prepare(path, skip_days, mean):
    samples = parse_trace(path.read_text("utf-8-sig"), str(path), Dialect())
    start = samples[0].time + skip_days * DAY
    samples = [sample for sample in samples if start <= sample.time <= start + DAYS * DAY]
    if len(samples) < 2 or not (level := fmean(value for _, value in samples)):
        raise click.ClickException(f"{path} has no demand after day {skip_days}")
    return spacing.interpolate(
        [Sample(time, math.ceil(value * mean / level)) for time, value in samples], SYNC
    )


def best_buffer(search, seconds_full):
    tried = cache(lambda choice: attempt(choice, search, search.plays[0]))

    def smallest(percent, most):
        def enough(size):
            return tried(BufferChoice(size, percent)).seconds_full <= seconds_full

        high = next(
            (size for size in (4**power for power in range(10)) if size < most and enough(size)), most
        )
        return BufferChoice(bisect_left(range(high), True, 1, key=enough), percent)

    choices = (each for each in (smallest(False, MOST), smallest(True, 99)))
    choice = min(
        (each for each in choices if tried(each).seconds_full <= seconds_full),
        key=lambda each: tried(each).idle_hours,
    )
    return choice, tried(choice)


def compare(name, search):
    """Prints a row. Gives its ratio with and without replacements, and its time full over the target."""
    policy, setup = FleetPolicy.read(HeadroomChoice(search.time_short * 100).spec(search)), search.setup
    ours = simulate(policy, search.trace, setup)
    choice, theirs = best_buffer(search, ours.seconds_full)
    hours, replacements = ours.seconds / 3600, ours.demand_hours * setup.replacing
    ratios = [(ours.idle_hours - less) / (theirs.idle_hours - less) for less in (0, replacements)]
    full = ours.seconds_full / ours.seconds / search.time_short
    cells = ["reused" if setup.reuse else "exit", name, f"{setup.startup_seconds} s", f"{full:.2f}"]
    cells += [f"{ours.idle_hours / hours:.1f}", str(choice), f"{theirs.idle_hours / hours:.1f}"]
    click.echo(f"| {' | '.join([*cells, *(f'{ratio:.2f}' for ratio in ratios)])} |")
    return *ratios, full


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--percent-short", default=0.1, show_default=True)
@click.option("--startup", multiple=True, default=(90, 210), show_default=True)
@click.option("--mean-servers", default=500, show_default=True)
@click.option("--skip-days", default=0, show_default=True)
def main(folder, percent_short, startup, mean_servers, skip_days):
    """Compare them on each CSV file in FOLDER."""
    if not (paths := sorted(folder.glob("*.csv"))):
        raise click.ClickException(f"no CSV files in {folder}")
    click.echo(HEADER)
    traces, missed = {path.stem: prepare(path, skip_days, mean_servers) for path in paths}, False
    for reuse in (False, True):
        setups = [Setup(SYNC, seconds, reuse=reuse) for seconds in startup]
        rows = [
            compare(name, Search(trace, setup, trace[-1].time, percent_short / 100, 0, MOST))
            for name, trace in traces.items()
            for setup in setups
        ]
        ratios, without, full = zip(*rows, strict=True)
        mean = geometric_mean(ratios)
        click.echo(f"| | Geometric mean | | | | | | {mean:.2f} | {geometric_mean(without):.2f} |")
        missed |= mean > MEAN_TARGET or max(ratios) > WORST_TARGET or max(full) > TIME_TARGET
    raise SystemExit(missed)


if __name__ == "__main__":
    main()

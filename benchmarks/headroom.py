"""`python -m benchmarks.headroom FOLDER`: Headroom beside the best plain Buffer in hindsight, on each trace.

A trace is cut to two weeks, scaled to a mean number of servers, and interpolated to the 30 s of a sync.
Headroom starts cold. The Buffer is the size or percentage with the fewest idle servers among those that do
as well as Headroom did. It is searched for with `tune`'s arithmetic, and both then run the real decision.

It exits 1 if a target is missed. It has no `ROWS`, since the traces are not part of the project.
"""

import math
from bisect import bisect_left
from functools import cache
from pathlib import Path
from statistics import fmean, geometric_mean

import click

from scalegate.decisions.fleet.decision import FleetPolicy
from scalegate.decisions.fleet.simulation import Sample, Setup, simulate
from scalegate.decisions.fleet.tuning import BufferChoice, HeadroomChoice, Problem, attempt
from scalegate.traces import Dialect, parse_trace, spacing

DAY, DAYS, SYNC, MOST = 86400, 14, 30, 1_000_000
MEAN_TARGET, WORST_TARGET, TIME_TARGET = 0.7, 1.25, 1.5
HEADER = """\
| Trace | Start-up | Time full / target | Idle servers | Best Buffer | Its idle servers | Ratio \
| By time short | At the target |
|---|--:|--:|--:|---|--:|--:|--:|--:|"""


def prepare(path, skip_days, mean):
    samples = parse_trace(path.read_text("utf-8-sig"), str(path), Dialect())
    start = samples[0].time + skip_days * DAY
    samples = [sample for sample in samples if start <= sample.time <= start + DAYS * DAY]
    if len(samples) < 2 or not (level := fmean(value for _, value in samples)):
        raise click.ClickException(f"{path} has no demand after day {skip_days}")
    return spacing.interpolate(
        [Sample(time, math.ceil(value * mean / level)) for time, value in samples], SYNC
    )


def in_full(choice, problem):
    return simulate(FleetPolicy.read(choice.spec(problem)), problem.trace, problem.setup)


def compare(problem):
    """Headroom's run, and the best Buffer with its run by each of three measures of doing as well."""
    tried = cache(lambda choice: attempt(choice, problem))
    confirmed = cache(lambda choice: in_full(choice, problem))

    def best(figure, limit):
        def smallest(percent, most):
            def enough(size):
                return getattr(tried(BufferChoice(size, percent)), figure) <= limit

            high = next(
                (size for size in (4**power for power in range(10)) if size < most and enough(size)), most
            )
            return BufferChoice(bisect_left(range(high), True, 1, key=enough), percent)

        choices = smallest(False, MOST), smallest(True, 99)
        choice = min(
            (each for each in choices if getattr(tried(each), figure) <= limit),
            key=lambda each: tried(each).idle_hours,
        )
        return choice, confirmed(choice)

    ours = in_full(HeadroomChoice(problem.time_short * 100), problem)
    allowed = max(ours.seconds_full, problem.time_short * ours.seconds)
    return ours, [
        best("seconds_full", ours.seconds_full),
        best("seconds_short", ours.seconds_short),
        best("seconds_full", allowed),
    ]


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
    ratios, times = [], []
    for path in paths:
        trace = prepare(path, skip_days, mean_servers)
        for seconds in startup:
            ours, buffers = compare(
                Problem(trace, Setup(SYNC, seconds), trace[-1].time, percent_short / 100, 0, MOST)
            )
            (choice, theirs), hours = buffers[0], ours.seconds / 3600
            ratios.append([ours.idle_hours / run.idle_hours for _, run in buffers])
            times.append(ours.seconds_full / ours.seconds / percent_short * 100)
            cells = [path.stem, f"{seconds} s", f"{times[-1]:.2f}", f"{ours.idle_hours / hours:.1f}"]
            cells += [
                str(choice),
                f"{theirs.idle_hours / hours:.1f}",
                *(f"{ratio:.2f}" for ratio in ratios[-1]),
            ]
            click.echo(f"| {' | '.join(cells)} |")
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    click.echo(f"| Geometric mean | | | | | | {' | '.join(f'{mean:.2f}' for mean in means)} |")
    worst = max(ratio for ratio, _, _ in ratios)
    raise SystemExit(means[0] > MEAN_TARGET or worst > WORST_TARGET or max(times) > TIME_TARGET)


if __name__ == "__main__":
    main()

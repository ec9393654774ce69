"""The simulation's report in a terminal."""

import math
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from scalegate.cli.simulate.charts import Chart, Result
from scalegate.decisions.tables import columns

ROWS = 10
BLOCKS = " ▁▂▃▄▅▆▇█"
DEMAND, REPLICAS, SHORT = "bright_black", "cyan", "red"
FIGURES = ("SERVER-HOURS", "TIME SHORT", "SCALE-UPS", "SCALE-DOWNS")


def show(chart: Chart) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    margin = len(str(chart.top)) + 2
    width = max(20, min(console.width, 140) - margin)
    legend = ("█", DEMAND), " demand  ", ("━", REPLICAS), " replicas  ", ("▲", SHORT), " short of servers"
    for result in chart.results:
        console.print(Text(result.name, "bold"))
        for line in _panel(chart, result, margin, width):
            line.rstrip()
            console.print(line, soft_wrap=True)
        console.print()
    console.print(Text.assemble(*legend), end="\n\n")
    for number, row in enumerate(_figures(chart.results, console)):
        console.print(row, style=None if number else "bold", soft_wrap=True)


def _panel(chart: Chart, result: Result, margin: int, width: int) -> Iterator[Text]:
    demand = [high * ROWS / chart.top for _, high in chart.columns(chart.demand, width)]
    replicas = [
        max(math.ceil(high * ROWS / chart.top) - 1, 0)
        for _, high in chart.columns(result.run.replicas, width)
    ]
    labels = {ROWS - 1: chart.top, ROWS // 2 - 1: chart.top // 2}
    for row in reversed(range(ROWS)):
        line = Text(f"{labels[row]} ┤".rjust(margin) if row in labels else "│".rjust(margin))
        for filled, level in zip(demand, replicas, strict=True):
            eighths = min(max(round((filled - row) * 8), 0), 8)
            line.append(*(("━", REPLICAS) if level == row else (BLOCKS[eighths], DEMAND)))
        yield line
    short = chart.short_columns(result.run, width)
    marks = (("▲", SHORT) if column in short else "─" for column in range(width))
    yield Text.assemble("0 └".rjust(margin), *marks)
    axis = ""
    for place, label in chart.ticks(width // 10):
        if (column := round(place * width)) + len(label) <= width:
            axis = axis.ljust(column) + label
    yield Text(" " * margin + axis)


def _figures(results: list[Result], console: Console) -> Iterator[str]:
    """A name that leaves its figures no room goes on in the lines below."""
    figures: list[tuple[object, ...]] = [
        (f"{each.run.server_hours:,.1f}", each.time_short, each.run.scale_ups, each.run.scale_downs)
        for each in results
    ]
    room = console.width - max(map(len, columns([("", *row) for row in (FIGURES, *figures)], right=range(5))))
    rows: list[tuple[object, ...]] = [("POLICY", *FIGURES)]
    for result, row in zip(results, figures, strict=True):
        first, *rest = Text(result.name).wrap(console, max(room, len("POLICY")), overflow="fold")
        rows += [(first, *row), *((part, "", "", "", "") for part in rest)]
    return columns(rows, longest=max(room, 120), right=range(1, 5))

"""Reading a demand trace from CSV, as Grafana exports it or a spreadsheet saves it."""

from datetime import UTC, tzinfo
from itertools import pairwise
from typing import NamedTuple

from scalegate.decisions.errors import InputError
from scalegate.decisions.fleet.simulation import Sample
from scalegate.decisions.text import quoted
from scalegate.traces.cells import read_demands, read_times
from scalegate.traces.table import BadLine, Table


class Dialect(NamedTuple):
    """What the user says where the file does not."""

    column: str | None = None
    zone: tzinfo = UTC
    time_format: str | None = None
    decimal_mark: str | None = None


def parse_trace(text: str, file: str, dialect: Dialect) -> list[Sample]:
    """At least two samples, in order of time. Demand is rounded up, and lasts through gaps."""
    try:
        table = Table.parse(text)
        time_cells, demand_cells = table.series(dialect.column)
        times = read_times(time_cells, dialect.zone, dialect.time_format)
        demands = read_demands(demand_cells, table.delimiter, dialect.decimal_mark)
        rows = zip(times, time_cells, demands, strict=True)
        samples = sorted((time, cell, demand) for time, cell, demand in rows if demand is not None)
        for (time, first, demand), (next_time, cell, next_demand) in pairwise(samples):
            if time == next_time and demand != next_demand:
                fix = "export one series with full times, or set --timezone if the clocks went back"
                raise BadLine(cell.line, f"{quoted(cell.text)} is also on line {first.line}; {fix}")
    except BadLine as error:
        raise InputError(f"{file}:{error}") from None
    if not samples or samples[0][0] == samples[-1][0]:
        raise InputError(f"{file}: a trace needs at least two rows, each with a time and a demand")
    return [Sample(time, demand) for time, _, demand in samples]

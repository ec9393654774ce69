"""Exports that hold several series, one below the other or mixed. They must never be merged."""

import re
from collections.abc import Collection, Sequence
from datetime import UTC
from itertools import pairwise

from scalegate.decisions.text import listed, quoted
from scalegate.traces.cells import read_times
from scalegate.traces.table import BadLine, Table

LABEL_HEADING = re.compile(
    r"series|metric|__name__|name|labels?|field|fleet(_?name)?|namespace|cluster|region|type|state",
    re.IGNORECASE,
)


def names(labels: Sequence[tuple[str, ...]]) -> list[str]:
    """For each set of label values, those that tell it from the others, such as `arena,allocated`."""
    telling = [index for index, values in enumerate(zip(*labels, strict=True)) if len(set(values)) > 1]
    return [",".join([values[index] for index in telling] if telling else values) for values in labels]


def choose(found: Collection[str], wanted: str | None, line: int | None) -> str:
    choices = listed(found, "or", most=10)
    if wanted is None and len(found) > 1:
        raise BadLine(
            line, f"there are {len(found):,} series; say with --series which is the demand: {choices}"
        )
    if wanted is not None and wanted not in found:
        raise BadLine(line, f"there is no series {quoted(wanted)}; --series takes {choices}")
    return next(iter(found)) if wanted is None else wanted


def one_series(table: Table, column: str | None, wanted: str | None, time_format: str | None) -> Table:
    """The rows of the series that is `wanted`, or of the only one."""
    clock, demand = table.layout(column)
    others = [index for index in table.filled if index != demand and index not in clock]
    labels = [index for index in others if LABEL_HEADING.fullmatch(table.heading.cells[index])]
    labels += _taking_turns(table, [index for index in others if index not in labels], clock, time_format)
    if not labels:
        if wanted is not None:
            raise BadLine(table.heading.line, "no column names a series; to choose a column, use --column")
        return table
    found = names([tuple(row.cell(index) for index in sorted(labels)) for row in table.rows])
    name = choose(set(found), wanted, table.heading.line)
    return table._replace(rows=[row for row, its in zip(table.rows, found, strict=True) if its == name])


def _taking_turns(table: Table, columns: list[int], clock: list[int], time_format: str | None) -> list[int]:
    """The columns whose few words alternate as time goes on. A weekday or a remark lasts, or is rare."""
    rows = table.rows
    columns = [
        index
        for index in columns
        if all(row.cell(index)[:1].isalpha() for row in rows)
        and 1 < len({row.cell(index) for row in rows}) <= len(rows) / 2
    ]
    if not columns:
        return []
    times = read_times(table.column(*clock), UTC, time_format)
    by_time = sorted(zip(times, rows, strict=True))
    close = [(first, second) for (at, first), (then, second) in pairwise(by_time) if then - at < 12 * 3600]
    return [i for i in columns if sum(a.cell(i) != b.cell(i) for a, b in close) > len(close) / 2]

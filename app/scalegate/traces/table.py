"""Finding the times and the demand in a CSV file."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple, Self

from scalegate.decisions.text import quoted

MAX_ROWS = 500_000
TIME_HEADING = re.compile(r"(date|time|date[ _]?time|time ?stamp|seconds)( ?[(\[].*[)\]])?", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


class BadLine(Exception):
    def __init__(self, line: int | None, problem: str) -> None:
        """It reads on from `FILE:`. Values in JSON have no line."""
        super().__init__(f" {problem}" if line is None else f"{line}: {problem}")


class Cell(NamedTuple):
    line: int
    text: str


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    @property
    def is_data(self) -> bool:
        filled = [cell for cell in self.cells if cell]
        return len(filled) > 1 and sum(bool(re.match(r"(\w{3,9} )?\d", cell)) for cell in filled) > 1

    @property
    def is_remark(self) -> bool:
        """Such as a row of units, or a spreadsheet's total."""
        return self.cells[0].lower() == "total" or not any(map(_DIGIT.search, self.cells))

    @property
    def is_heading(self) -> bool:
        named = any(map(TIME_HEADING.fullmatch, self.cells))
        return (
            named
            and sum(map(bool, self.cells)) > 1
            and not any(re.match(r"\d+[-/.:]\d", c) for c in self.cells)
        )


class Table(NamedTuple):
    heading: Row
    rows: list[Row]

    @classmethod
    def parse(cls, text: str) -> Self:
        """The heading is the row that names a time or else the one before the data. Above it is a title."""
        if hint := re.match(r'"?sep=([,;|\t])"?', text):  # Grafana writes this line for Excel
            delimiter, text = hint[1], text[hint.end() :]
        else:
            head = text[:100_000].splitlines()[:200]
            delimiter = max("\t;|,", key=lambda mark: sum(mark in line for line in head))
        rows = _rows(text, delimiter)
        previous = Row(1, [])
        for row in rows:
            if row.is_heading:
                return cls(row, _body(rows, row))
            if row.is_data:
                numbered = Row(row.line, [str(number + 1) for number in range(len(row.cells))])
                heading = previous if sum(map(bool, previous.cells)) > 1 else numbered
                return cls(heading, _body(chain([row], rows), heading))
            previous = row
        raise BadLine(1, "found no rows with a time and a demand; is this CSV?")

    @property
    def filled(self) -> list[int]:
        return sorted({index for row in self.rows for index, cell in enumerate(row.cells) if cell})

    def layout(self, wanted: str | None) -> tuple[list[int], int]:
        """The columns of the time, and of the demand: that which is `wanted`, or the only one of numbers."""
        names, filled = [name.lower() for name in self.heading.cells], self.filled
        if "date" in names and "time" in names:
            clock = [names.index("date"), names.index("time")]
        else:
            clock = ([index for index in filled if TIME_HEADING.fullmatch(names[index])] or filled)[:1]
        if (
            clock
            and re.search(r"\b(min|minute|hour|day)s?\b", names[clock[0]])
            and self.column(*clock)[0].text.isdigit()
        ):
            raise BadLine(self.heading.line, "times must be dates with a time of day, or a number of seconds")
        others = [index for index in filled if index not in clock]
        if not others:
            raise BadLine(self.heading.line, "expected a column of times and a column of demand")
        if wanted is None:
            numeric = {
                index for row in self.rows for index, cell in enumerate(row.cells) if cell[:1].isdigit()
            }
            chosen = [index for index in others if index in numeric] or others
        else:
            chosen = [index for index in others if names[index] == wanted.lower()]
        if len(chosen) != 1:
            choices = ", ".join(quoted(self.heading.cells[index]) for index in others[:10])
            raise BadLine(self.heading.line, f"say with --column which is the demand: {choices}")
        return clock, chosen[0]

    def column(self, *indexes: int) -> list[Cell]:
        return [
            Cell(line, " ".join(cells[i] for i in indexes if i < len(cells))) for line, cells in self.rows
        ]


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            if any(cells) and not cells[0].startswith("# "):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise BadLine(reader.line_num, f"not CSV: {error}") from None


def _body(rows: Iterator[Row], heading: Row) -> list[Row]:
    body = list(
        islice((row for row in rows if row.cells != heading.cells and not row.is_remark), MAX_ROWS + 1)
    )
    if len(body) > MAX_ROWS:
        raise BadLine(body[-1].line, f"a trace has at most {MAX_ROWS:,} rows; export at a longer interval")
    for line, cells in body:
        if any(cells[len(heading.cells) :]):
            raise BadLine(
                line, f"this row has more than the {len(heading.cells)} columns of line {heading.line}"
            )
    return body

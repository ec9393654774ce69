"""Tables in plain text."""

from collections.abc import Iterator, Sequence

from scalegate.decisions.text import printable, shorten


def columns(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [[printable(shorten(str(cell), 120)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()

"""Tables in plain text."""

from collections.abc import Container, Iterator, Sequence

from scalegate.decisions.text import printable, shorten


def columns(
    rows: Sequence[Sequence[object]], *, gap: int = 2, longest: int = 120, right: Container[int] = ()
) -> Iterator[str]:
    """Cells are cut at `longest` characters. The columns whose index is in `right` are aligned right."""
    cells = [[printable(shorten(str(cell), longest)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = ((cell.rjust if n in right else cell.ljust)(widths[n]) for n, cell in enumerate(row))
        yield (" " * gap).join(padded).rstrip()

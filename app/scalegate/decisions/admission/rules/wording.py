"""Finding and naming the offenders in a list."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from scalegate.decisions.text import quoted

At = TypeVar("At")


def listed(names: Collection[str], conjunction: str = "and", most: int = 4) -> str:
    """A few names in order, and a count of the rest: `"a", "b" and 3 more`."""
    shown = [quoted(name) for name in heapq.nsmallest(most, names)]
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]])) or "nothing"


def repeats(names: Iterable[tuple[At, str]]) -> Iterator[tuple[At, At, str]]:
    """Each name that was seen before: its place, the place of the first, and the name."""
    places: dict[str, At] = {}
    for at, name in names:
        if (first := places.setdefault(name, at)) != at:
            yield at, first, name

"""Putting users' text into messages."""

import heapq
from collections.abc import Collection


def printable(text: str) -> str:
    """Text on one line, with control characters spelled out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def quoted(value: object) -> str:
    """A user's value as a message shows it: short, printable and in quotes."""
    return f'"{printable(shorten(str(value)))}"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Collection[str], conjunction: str = "and", most: int = 4) -> str:
    """A few names in order, and a count of the rest: `"a", "b" and 3 more`."""
    shown = [quoted(name) for name in heapq.nsmallest(most, names)]
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]])) or "nothing"

"""Finding and naming offenders, for the messages of every stage."""

import difflib
import json
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from scalegate.decisions.text import quoted

At = TypeVar("At")


def shown(value: object) -> str:
    """A JSON value in a message. Only strings get quotes, so that "3" and 3 can be told apart."""
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, dict | list):
        return "a map" if isinstance(value, dict) else "a list"
    return json.dumps(value, default=str)


def closest(word: str, choices: Collection[str], cutoff: float = 0.7) -> str | None:
    by_lower = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:100].lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[matches[0]] if matches else None


def advice(word: str, choices: Collection[str]) -> str:
    """The fix for a word that is not among the choices."""
    if match := closest(word, choices):
        return f"did you mean {quoted(match)}?"
    return f"use one of {', '.join(choices)}" if len(choices) > 1 else f"use {', '.join(choices)}"


def repeats(names: Iterable[tuple[At, str]]) -> Iterator[tuple[At, At, str]]:
    """Each name that was seen before: its place, the place of the first, and the name."""
    places: dict[str, At] = {}
    for at, name in names:
        if (first := places.setdefault(name, at)) != at:
            yield at, first, name

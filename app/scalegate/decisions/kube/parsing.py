"""Parsing the small languages in string fields: quantities, crons, durations, regexes."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

SHORT = 64
"""Longer texts are parsed each time, so that nobody can fill the cache with megabytes."""

T = TypeVar("T")


def attempt(parse: Callable[[str], T], text: str) -> T | ValueError | None:
    """The value, or None for an absent field, or the fault: one rule reports it, and the others skip it."""
    try:
        return parse(text) if text else None
    except ValueError as error:
        return error.with_traceback(None)


def remembered(parse: Callable[[str], T]) -> Callable[[str], T]:
    """The same few texts come back in every object."""
    cached = lru_cache(maxsize=1024)(parse)
    return wraps(parse)(lambda text: cached(text) if len(text) <= SHORT else parse(text))

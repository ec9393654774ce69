"""Caching what short texts parse to. The same few quantities and crons come back in every object."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

SHORT = 64
"""Longer texts are parsed each time, so that nobody can fill the cache with megabytes."""

T = TypeVar("T")


def remembered(parse: Callable[[str], T]) -> Callable[[str], T]:
    cached = lru_cache(maxsize=1024)(parse)
    return wraps(parse)(lambda text: cached(text) if len(text) <= SHORT else parse(text))

"""Users' regular expressions, run by RE2 as Go runs them: in linear time."""

from functools import lru_cache
from typing import Any, Protocol

import re2

from scalegate.decisions.text import printable, shorten

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 2 << 20


class Pattern(Protocol):
    @property
    def groups(self) -> int: ...
    @property
    def programsize(self) -> int: ...
    def search(self, text: str) -> Any: ...
    def fullmatch(self, text: str | bytes) -> Any:
        """UTF-8 bytes match as their text does, and faster, since no offset has to be converted."""


@lru_cache(maxsize=128)
def compile_pattern(text: str) -> Pattern:
    """Raises ValueError with RE2's reason."""
    try:
        pattern: Pattern = re2.compile(text, _OPTIONS)
    except re2.error as error:
        raise ValueError(printable(shorten(error.args[0].decode(errors="replace"), 120))) from None
    return pattern

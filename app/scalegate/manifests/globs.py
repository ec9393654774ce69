"""Patterns for paths, as in .gitignore: a bare name matches at any depth, and one with a slash from here."""

import glob
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from scalegate.decisions.errors import InputError


class Glob:
    """`*`, `?` and `[a-z]` stay within a name, and `**` stands for any number of folders."""

    def __init__(self, pattern: str) -> None:
        if not pattern:
            raise InputError("a pattern is empty; name files or folders, such as 'vendor' or 'clusters/*'")
        self.pattern, self.here = pattern, Path.cwd().parts
        self.is_name = Path(pattern).parts == (pattern.rstrip("/"),) and pattern.rstrip("/") != ".."
        start = "" if pattern.startswith("**/") else glob.escape(str(Path.cwd()))
        self.parts = Path(os.path.normpath(Path(start, pattern))).parts

    def match(self, path: str) -> tuple[str, ...] | None:
        """If the path or a folder around it matches: the names that the wildcards stood for."""
        names = absolute(path).parts
        if not self.is_name:
            return next(_matches(self.parts, names), None)
        # The folders above this one are not the user's subject, whatever they are called.
        below = names[len(self.here) :] if names[: len(self.here)] == self.here else names[-1:]
        return next(((name,) for name in below if fnmatch(name, self.parts[-1])), None)


def absolute(path: str) -> Path:
    """Without `..`, and with its links as they were written."""
    return Path(os.path.normpath(Path(path).absolute()))


def _matches(parts: Sequence[str], names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    if not parts:
        yield ()
    elif parts[0] == "**":
        for depth in range(len(names) + 1):
            yield from _matches(parts[1:], names[depth:])
    elif names and fnmatch(names[0], parts[0]):
        for rest in _matches(parts[1:], names[1:]):
            yield rest if glob.escape(names[0]) == parts[0] else (names[0], *rest)

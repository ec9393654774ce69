"""As much of PromQL as it takes to put names into a query, and to see which series it reads.

Prometheus itself judges the rest, so a query may use whatever its version understands.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

MAX_LENGTH = 4096

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | `[^`]*+`
      | \[[^\]"'`\#$]*+\] | =~ | !~ | [0-9.][\w.]* | [A-Za-z_:][\w:]* | \S""",
    re.VERBOSE | re.ASCII,
)
_VARIABLE = re.compile(r"\$(?:(fleet|namespace)\b|\{(fleet|namespace)\})")
_METRIC = re.compile(r"[A-Za-z_:][\w:]*", re.ASCII)
_NAME = re.compile(r"[-.a-z0-9]+")
_BEFORE_LABELS = {"by", "without", "on", "ignoring", "group_left", "group_right"}
_KEYWORDS = _BEFORE_LABELS | {"and", "or", "unless", "atan2", "bool", "offset", "inf", "nan"}


class Selector(NamedTuple):
    series: str
    """Such as `queue{fleet="arena"}`."""
    range: str
    """Such as `5m`, or empty for the latest sample."""


class Query:
    """One with `$fleet` and `$namespace` in it. They are allowed only where they cannot become syntax."""

    def __init__(self, text: str) -> None:
        """Raises ValueError."""
        if len(text) > MAX_LENGTH:
            raise ValueError(f"is over {MAX_LENGTH} characters; move part of it into a recording rule")
        self._text = text
        self._tokens = [token for token in _TOKEN.finditer(text) if not token["comment"]]
        if not self._tokens:
            raise ValueError("is empty; write a PromQL query")
        for before, token in self._pairs():
            if token[0] in ('"', "'", "`"):
                raise ValueError(f"has a {token[0]} that is never closed; close it")
            if token[0] == "$" or (_VARIABLE.search(token[0]) and before not in ("=", "=~", "!~")):
                raise ValueError(
                    'has a misplaced $; use only $fleet and $namespace, as in {fleet="$fleet"}',
                )

    def fill(self, names: Mapping[str, str]) -> tuple[str, list[Selector]]:
        """The query to send, and the selectors in it that read the present. Raises ValueError."""
        pieces, tokens, end = [], [], 0
        for before, token in self._pairs():
            tokens.append(_filled(token[0], names, regex=before.endswith("~")))
            pieces += [self._text[end : token.start()], tokens[-1]]
            end = token.end()
        return "".join(pieces), list(dict.fromkeys(_selectors(tokens)))

    def _pairs(self) -> Iterator[tuple[str, re.Match[str]]]:
        return zip(["", *(token[0] for token in self._tokens)], self._tokens, strict=False)


def _filled(token: str, names: Mapping[str, str], regex: bool) -> str:
    def name(variable: re.Match[str]) -> str:
        if not _NAME.fullmatch(value := names[variable[1] or variable[2]]):
            raise ValueError(f"{variable[0]} is not a Kubernetes name")
        return value.replace(".", "[.]") if regex else value  # needs no backslash, so any quotes will do

    return _VARIABLE.sub(name, token)


def _selectors(tokens: list[str]) -> Iterator[Selector]:
    at, last = 0, len(tokens)
    tokens = [*tokens, "", ""]

    def past(closer: str) -> int:
        return next((index + 1 for index in range(at, last) if tokens[index] == closer), last)

    while at < last:
        start, word, following = at, tokens[at].lower(), tokens[at + 1].lower()
        if word in _BEFORE_LABELS and following == "(":
            at = past(")")
        elif word == "{" or (
            _METRIC.fullmatch(word) and word not in _KEYWORDS and following not in ("(", "by", "without")
        ):
            at = past("}") if "{" in (word, following) else at + 1
            window = tokens[at][1:-1] if tokens[at].startswith("[") else ""
            if tokens[at + bool(window)].lower() not in ("offset", "@"):
                yield Selector("".join(tokens[start:at]), window.partition(":")[0].strip())
        else:
            at += 1

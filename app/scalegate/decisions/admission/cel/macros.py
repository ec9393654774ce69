"""Respelling the calls that the runtime lacks, and that a Python function cannot supply under their own name.

The runtime declares what `transformMap` needs but does not implement it, so the entries go into a list,
and Python makes the map. Python cannot return an optional, so it returns a list, and `[?0]` makes that one.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

_TOKEN = re.compile(
    r"""
    (?<!\w)[bB]?[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^']*'|"[^"]*")
    | '''(?:\\.|[^\\])*?''' | \"\"\"(?:\\.|[^\\])*?\"\"\" | '(?:\\.|[^'\\])*+' | "(?:\\.|[^"\\])*+"
    | //[^\n]* | (?:\.\s*+\w++\s*+)?\( | .
    """,
    re.VERBOSE | re.DOTALL,
)
_CONCERNED = re.compile("transformMap|exists_one|validate|named")
# An optional that reaches Python crashes the runtime. Formatting one is an error, which stops it before that.
_NO_OPTIONALS = ".filter(entry, size('%s'.format([entry])) > 0)"


def respelled(expression: str) -> str:
    if not _CONCERNED.search(expression):
        return expression
    tokens = (match[0] for match in _TOKEN.finditer(expression))
    # What is malformed stays as it is, for the runtime's parser to refuse.
    with suppress(ValueError, RecursionError):
        return ",".join(_arguments(tokens, ""))
    return expression


def _arguments(tokens: Iterator[str], closing: str) -> list[str]:
    """The parts between commas, up to the closing bracket or, with none, the end."""
    parts = [""]
    while (token := next(tokens, "")) != closing:
        if token in ("", ")", "]", "}"):
            raise ValueError("the brackets do not match")
        if token == ",":
            parts.append("")
        elif end := {"[": "]", "{": "}"}.get(token):
            parts[-1] += token + ",".join(_arguments(tokens, end)) + end
        elif token[0] in ".(" and token[-1] == "(":
            parts[-1] += _call("".join(token[:-1].split()), _arguments(tokens, ")"))
        elif not token.startswith("//"):
            parts[-1] += token
    return parts


def _call(name: str, arguments: list[str]) -> str:
    listed = ",".join(arguments)
    match name, arguments:
        case ".transformMap", [key, *middle, value]:
            return f".transformList({','.join([key, *middle])}, [{key}, {value}]){_NO_OPTIONALS}.pairsToMap()"
        case ".transformMapEntry", _:
            return f".transformList({listed}){_NO_OPTIONALS}.mapsToMap()"
        case ".exists_one", [_, _, _]:
            return f".existsOne({listed})"
        case ".validate" | ".named", _:
            return f"{name}AsList({listed})[?0]"
    return f"{name}({listed})"

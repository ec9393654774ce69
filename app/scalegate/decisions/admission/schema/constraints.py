"""The keywords that bear on one value, each compiled to a function that says what is wrong with it."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from functools import lru_cache
from typing import Any, NamedTuple

from scalegate.decisions.admission.schema.formats import FORMATS
from scalegate.decisions.admission.wording import advice, shown
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.patterns import compile_pattern
from scalegate.decisions.text import printable, quoted


class Constraint(NamedTuple):
    rule: str
    types: tuple[type, ...]
    complaint: Callable[[Any], str | None]


_ANY = (dict, list, str, int, float, bool, type(None))
_NUMBERS = (int, float)
_SIZES = ((str, "Length", "characters"), (list, "Items", "items"), (dict, "Properties", "entries"))
_WIDTHS: dict[str, Json] = {
    "int32": {"minimum": -(2**31), "maximum": 2**31 - 1},
    "float": {"minimum": -3.4e38, "maximum": 3.4e38},
}


def constraints(node: Json) -> Iterator[Constraint]:
    if node.get("enum"):
        yield Constraint("schema/enum", _ANY, _among(node["enum"]))
    if "minimum" in node or "maximum" in node:
        yield Constraint("schema/range", (float,), _bounded(node))
        # To compare with an integer, the API server drops the fraction of a bound or a factor.
        whole = {end: int(node[end]) for end in ("minimum", "maximum") if end in node}
        yield Constraint("schema/range", (int,), _bounded(node | whole))
    # API servers up to 1.34 store a number that is too wide for its format.
    if width := {
        end: edge for end, edge in _WIDTHS.get(node.get("format", ""), {}).items() if end not in node
    }:
        yield Constraint("decoding/unfit-value", _NUMBERS, _bounded(width))
    if "multipleOf" in node:
        yield Constraint("schema/range", _NUMBERS, _multiple_of(node["multipleOf"]))
    for kind, keyword, unit in _SIZES:
        least, most = node.get(f"min{keyword}", 0), node.get(f"max{keyword}", math.inf)
        if least or most < math.inf:
            yield Constraint("schema/length", (kind,), _sized(least, most, unit))
    if node.get("pattern"):
        yield Constraint("schema/pattern", (str,), _matching(node["pattern"]))
    if known := FORMATS.get(node.get("format", "").replace("-", "")):
        yield Constraint(
            "schema/format",
            (str,),
            lambda text: None if known.holds(text) else f"{quoted(text)} is not {known.wanted}",
        )


def shortcuts(
    node: Json, complaints: Mapping[type, Sequence[Constraint]]
) -> dict[type, Callable[[Any], object]]:
    """For the commonest constraints, a quick test that is true only of values that meet all of them.

    A value that fails it takes the long way, which has the last word.
    """
    tests: dict[type, Callable[[Any], object]] = {}
    for_text = [each.rule for each in complaints[str]]
    if for_text == ["schema/enum"]:
        tests[str] = {choice for choice in node["enum"] if isinstance(choice, str)}.__contains__
    elif for_text == ["schema/length"] and node.get("minLength") == 1 and "maxLength" not in node:
        tests[str] = len
    elif len(for_text) == 1:
        complaint = complaints[str][0].complaint
        tests[str] = lambda text: not complaint(text)
    if node.keys().isdisjoint(("enum", "multipleOf", "exclusiveMinimum", "exclusiveMaximum")):
        low, high = max(node.get("minimum", 0), 0), min(node.get("maximum", math.inf), 2**31 - 1)
        tests[int] = range(math.ceil(low), math.floor(high) + 1).__contains__
    return tests


def identity(value: object) -> object:
    """A hashable stand-in that is equal where the JSON values are. In Python alone, true equals 1."""
    return json.dumps(value, sort_keys=True).encode() if isinstance(value, (dict, list, bool)) else value


def _among(choices: list[Any]) -> Callable[[Any], str | None]:
    allowed = {identity(choice) for choice in choices if choice is not None}
    names = [choice if isinstance(choice, str) else json.dumps(choice) for choice in choices]
    return lambda value: (
        None if identity(value) in allowed else f"{shown(value)} is not allowed; {advice(str(value), names)}"
    )


def _bounded(node: Json) -> Callable[[float], str | None]:
    low, high = node.get("minimum", -math.inf), node.get("maximum", math.inf)
    open_low, open_high = node.get("exclusiveMinimum"), node.get("exclusiveMaximum")

    def complaint(number: float) -> str | None:
        if number < low or (open_low and number == low):
            return f"{number} is too small; use {f'more than {low}' if open_low else f'{low} or more'}"
        if number > high or (open_high and number == high):
            return f"{number} is too large; use {f'less than {high}' if open_high else f'{high} or less'}"
        return None

    return complaint


def _multiple_of(factor: float) -> Callable[[float], str | None]:
    if factor <= 0:
        raise ValueError(f"multipleOf is {factor}, but must be above 0")

    def complaint(number: float) -> str | None:
        step, slack = (int(factor), 0.0) if isinstance(number, int) else (factor, 1e-9 * abs(number))
        if not step:
            return f"the API server refuses a whole number such as {number} where multipleOf is {factor}"
        return (
            None if min(number % step, -number % step) <= slack else f"{number} is not a multiple of {step}"
        )

    return complaint


def _sized(least: int, most: float, unit: str) -> Callable[[Sized], str | None]:
    def complaint(value: Sized) -> str | None:
        if least <= len(value) <= most:
            return None
        if not value and least == 1:
            return "must not be empty"
        subject = f"{quoted(value)} has" if isinstance(value, str) else "has"
        wanted = f"at least {least}" if len(value) < least else f"at most {most}"
        return f"{subject} {len(value)} {unit}; use {wanted}"

    return complaint


def _matching(pattern: str) -> Callable[[str], str | None]:
    # Given bytes, RE2 skips working out character offsets, and a lone surrogate cannot upset it.
    regex: Any = compile_pattern(pattern)

    def complaint(text: str) -> str | None:
        return (
            None
            if regex.search(text.encode(errors="replace"))
            else f"{quoted(text)} must match {printable(pattern)}"
        )

    # A call into RE2 costs as much as the rest of a small object's schema, and short values recur.
    remembered = lru_cache(maxsize=256)(complaint)
    return lambda text: remembered(text) if len(text) <= 64 else complaint(text)

"""What a YAML scalar has become by the time that kubectl has sent it to the API server as JSON.

kubectl's parser follows neither YAML 1.1 nor 1.2: `y` and `off` are booleans, `0755`, `0o17` and `1e3` are
numbers, and dates and `1:30` stay strings.
"""

import base64
import math
import re
from functools import lru_cache

from scalegate.decisions.text import quoted

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "~ null"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_TAG_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}


@lru_cache(maxsize=4096)
def plain(text: str) -> Scalar:
    """The value of a scalar with no quotes and no tag."""
    if not text or text in _WORDS:
        return _WORDS.get(text)
    if text[0] not in "+-.0123456789":
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"JSON has no number {text}; put it in quotes if it is text")
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if match["octal"] else 0)
        if -(2**63) <= whole < 2**64:
            return whole if whole < 2**63 else float(whole)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # Go writes 3.0 as 3, so the API server takes it for an integer.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def tagged(tag: str, text: str) -> Scalar:
    """The value of a scalar with a tag such as `!!int`. A tag that kubectl does not know leaves text."""
    name = tag.removeprefix("tag:yaml.org,2002:")
    if name == "binary":
        return base64.b64decode(text).decode(errors="replace")
    if name not in _TAG_TYPES:
        return text
    if type(value := plain(text)) not in _TAG_TYPES[name]:
        raise ValueError(f"{quoted(text)} is not a !!{name}; remove the tag")
    return value


def as_key(value: object) -> str:
    """JSON keys are strings, so the key `yes` becomes "true" and `0x10` becomes "16"."""
    if value is None:
        raise ValueError("a key is empty or null; put it in quotes if it is text")
    if isinstance(value, dict | list):
        raise ValueError("a key is a map or a list; if this is a {{ template }}, render it first")
    return str(value).lower() if isinstance(value, bool) else str(value)

"""Durations: Go's syntax on the way in, a glance on the way out."""

import re

from scalegate.decisions.text import quoted

SECOND = 10**9
_UNITS = {"ns": 1, "us": 10**3, "µs": 10**3, "\u03bcs": 10**3, "ms": 10**6, "s": SECOND}
_UNITS |= {"m": 60 * SECOND, "h": 3600 * SECOND}
_TERM = re.compile(r"(?=\.?[0-9])0*+([0-9]*+)(?:\.([0-9]*+))?([^0-9.]+)")
_DIGITS = 20  # more than 64 bits hold


def parse_duration(text: str) -> int:
    """Nanoseconds, as Go's `time.ParseDuration` reads the text. Raises ValueError."""
    sign = -1 if text.startswith("-") else 1
    terms = text[1:] if text.startswith(("+", "-")) else text
    if terms == "0":
        return 0
    total = position = 0
    while position < len(terms) or not position:
        term = _TERM.match(terms, position)
        if not term or term[3] not in _UNITS:
            raise ValueError(f"{quoted(text)} is not a duration; write it like 90s, 20m or 2h45m")
        whole, fraction, unit = term[1][:_DIGITS], (term[2] or "")[:_DIGITS], _UNITS[term[3]]
        total += int(whole + fraction or 0) * unit // 10 ** len(fraction)
        position = term.end()
    if not -(2**63) <= sign * total < 2**63:
        raise ValueError(f"{quoted(text)} is longer than the 292 years that a duration can hold")
    return sign * total


def spoken(seconds: float) -> str:
    """An age or a wait in its largest useful unit, such as `8s` or `3m`."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(round(seconds), 0)}s"

"""Time zones, as Go's `time.LoadLocation` names them."""

from datetime import UTC, tzinfo
from zoneinfo import ZoneInfo

from scalegate.decisions.text import quoted


def parse_zone(name: str) -> tzinfo:
    """An IANA time zone. `Local` is UTC, as it is in Agones's container. Raises ValueError."""
    if name in ("", "Local"):
        return UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError, RecursionError):
        raise ValueError(f"{quoted(name)} is not a time zone; use an IANA name like Europe/Paris") from None

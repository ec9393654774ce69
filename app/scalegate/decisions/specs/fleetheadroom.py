"""The Headroom policy: for how long a Fleet may be short, in place of how much it keeps spare."""

import re
from collections.abc import Iterator
from functools import cached_property

from pydantic import Field

from scalegate.decisions.specs.agones.buffers import Counter, List
from scalegate.decisions.specs.agones.fields import MAX_INT32, MAX_INT64, Integer, out_of_range
from scalegate.decisions.specs.model import GoModel

MAX_HEADROOMS = 4
"""In one FleetPolicy. Each keeps a state for each Fleet, and all of them must fit in one object."""
MAX_STARTUP_SECONDS = 3600
MAX_PERCENT_SHORT = 50

_PERCENTAGE = re.compile(r"[0-9]{1,3}(\.[0-9]{1,9})?%")


class Headroom(GoModel):
    time_short: str = ""
    startup_seconds: Integer = 0
    minimum: Integer = Field(0, alias="minReplicas")
    maximum: Integer = Field(0, alias="maxReplicas")
    counter: str = ""
    list: str = ""

    @property
    def share_short(self) -> float | None:
        """0.001 for 0.1%. None unless it is a percentage within the range."""
        percent = float(self.time_short[:-1]) if _PERCENTAGE.fullmatch(self.time_short) else 0
        return percent / 100 if 0 < percent <= MAX_PERCENT_SHORT else None

    @cached_property
    def capacity(self) -> Counter | None:
        """The Counter or List that it follows, as a policy without bounds. None if it follows servers."""
        if not (key := self.counter or self.list):
            return None
        return (Counter if self.counter else List).model_validate({"key": key, "maxCapacity": MAX_INT64})

    def faults(self, path: str) -> Iterator[str]:
        if self.share_short is None:
            yield f"{path}.timeShort: Input should be a percentage above 0% and up to {MAX_PERCENT_SHORT}%"
        yield from out_of_range(f"{path}.startupSeconds", self.startup_seconds, 0, MAX_STARTUP_SECONDS)
        yield from out_of_range(f"{path}.minReplicas", self.minimum, 0, MAX_INT32)
        yield from out_of_range(f"{path}.maxReplicas", self.maximum, 1, MAX_INT32)
        if self.counter and self.list:
            yield f"{path}: Set counter or list, not both"

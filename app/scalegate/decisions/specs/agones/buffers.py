"""The Buffer, Counter and List policies: an amount to keep spare, within bounds."""

import re
from collections.abc import Iterator
from typing import ClassVar, Literal

from pydantic import Field

from scalegate.decisions.kube.parsing import remembered
from scalegate.decisions.specs.agones.fields import MAX_INT32, MAX_INT64, Integer, IntOrString, out_of_range
from scalegate.decisions.specs.model import GoModel
from scalegate.decisions.text import quoted

CounterOrList = tuple[Literal["counters", "lists"], str]
"""Names one of a game server's Counters or Lists."""


@remembered
def _percent(size: str) -> int | None:
    number = re.fullmatch("([+-]?)0*([0-9]{1,18})", size.replace("%", ""))
    return int(number[1] + number[2]) if number else None


class Buffer(GoModel):
    MINIMUM: ClassVar[str] = "minReplicas"
    MAXIMUM: ClassVar[str] = "maxReplicas"
    BOUNDS: ClassVar[tuple[int, int]] = 0, MAX_INT32
    REQUIRED: ClassVar[dict[str, str]] = {"maximum": MAXIMUM}

    buffer_size: IntOrString = 0
    minimum: Integer = Field(0, alias=MINIMUM)
    maximum: Integer = Field(0, alias=MAXIMUM)

    @property
    def percent(self) -> int | None:
        """A `bufferSize` in quotes, read as leniently as Agones does at run time. None if it is no number."""
        return _percent(str(self.buffer_size))

    def faults(self, path: str) -> Iterator[str]:
        given, (least, most) = self.model_fields_set, self.BOUNDS
        for field, name in self.REQUIRED.items():
            if field not in given:
                yield f"{path}.{name}: Field required"
        if isinstance(size := self.buffer_size, int) and abs(size) > MAX_INT64:
            yield from out_of_range(f"{path}.bufferSize", size, -MAX_INT64 - 1, MAX_INT64)
        if not (least <= self.minimum <= most and least <= self.maximum <= most):
            yield from out_of_range(f"{path}.{self.MINIMUM}", self.minimum, least, most)
            yield from out_of_range(f"{path}.{self.MAXIMUM}", self.maximum, least, most)


class Counter(Buffer):
    """A Buffer that is measured in capacity."""

    MINIMUM: ClassVar[str] = "minCapacity"
    MAXIMUM: ClassVar[str] = "maxCapacity"
    BOUNDS: ClassVar[tuple[int, int]] = -MAX_INT64 - 1, MAX_INT64
    REQUIRED: ClassVar[dict[str, str]] = {"buffer_size": "bufferSize", "maximum": MAXIMUM}
    GROUP: ClassVar[Literal["counters", "lists"]] = "counters"

    key: str = ""
    minimum: Integer = Field(0, alias=MINIMUM)
    maximum: Integer = Field(0, alias=MAXIMUM)

    @property
    def reads(self) -> CounterOrList:
        return self.GROUP, self.key

    def __str__(self) -> str:
        return f"{type(self).__name__} {quoted(self.key)}"


class List(Counter):
    GROUP: ClassVar[Literal["counters", "lists"]] = "lists"

"""When a Schedule applies: its `between` and its `activePeriod`.

Each text is parsed to its value, or to None if it is empty, or to the ValueError that says what is wrong.
"""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import cached_property

from scalegate.decisions.kube.cron import Cron, Every, parse_cron
from scalegate.decisions.kube.durations import parse_duration
from scalegate.decisions.kube.parsing import attempt, remembered
from scalegate.decisions.kube.timestamps import parse_time
from scalegate.decisions.kube.timezones import parse_zone
from scalegate.decisions.specs.model import GoModel

_parse_cron = remembered(parse_cron)


class Between(GoModel):
    start: str = ""
    end: str = ""

    @cached_property
    def moments(self) -> dict[str, datetime | ValueError | None]:
        return {"start": attempt(parse_time, self.start), "end": attempt(parse_time, self.end)}

    def faults(self, path: str) -> Iterator[str]:
        return _unparsed(path, **self.moments)


class ActivePeriod(GoModel):
    timezone: str = ""
    start_cron: str = ""
    duration: str = ""

    @cached_property
    def cron(self) -> Cron | Every | ValueError | None:
        return attempt(_parse_cron, self.start_cron)

    @property
    def zone(self) -> tzinfo | ValueError | None:
        return attempt(parse_zone, self.timezone)

    @property
    def nanoseconds(self) -> int | ValueError | None:
        return attempt(parse_duration, self.duration)

    def faults(self, path: str) -> Iterator[str]:
        if self.cron:  # without one, the other fields are not used
            yield from _unparsed(path, startCron=self.cron, timezone=self.zone, duration=self.nanoseconds)


def _unparsed(path: str, **fields: object) -> Iterator[str]:
    return (f"{path}.{name}: {value}" for name, value in fields.items() if isinstance(value, ValueError))

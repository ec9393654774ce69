"""kubestitute's PriorityExpander: a Go template whose output configures cluster-autoscaler.

That output is `{priority: [pattern, ...]}`, and `read_priorities` reads it as cluster-autoscaler does. The
shape is two levels deep, so it is read from YAML events: nothing nests, and no alias is expanded.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from scalegate.decisions.kube.patterns import compile_pattern
from scalegate.decisions.specs.model import Model
from scalegate.decisions.text import quoted

MAX_INSTRUCTIONS = 200_000
"""Patterns are checked until their RE2 programs add up to this: some 10,000 ordinary ones."""

_INTEGER = re.compile(r"[+-]?(?:0[xX][0-9a-fA-F]{1,15}|[0-9][0-9_]{0,17})")
_NULLS = ("", "~", "null")

Priorities = dict[int, list[str]]


class Spec(Model):
    template: str = ""

    @property
    def has_actions(self) -> bool:
        """Without any, the template is its own output."""
        return "{{" in self.template


class PrioritiesError(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")


def read_priorities(text: str) -> Priorities:
    """Raises PrioritiesError at the first thing that makes cluster-autoscaler ignore the configuration."""
    try:
        return _Reader(yaml.parse(text, yaml.CSafeLoader)).priorities()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = '; a pattern for every group is ".*"' if "alias" in (error.context or "") else ""
        raise PrioritiesError(line, f"not valid YAML: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise PrioritiesError(line, f"not valid YAML: {error.reason}") from None


def _fault(event: Any, reason: str) -> PrioritiesError:
    return PrioritiesError(event.start_mark.line + 1, reason)


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str | None, str | list[str]] = {}
        self.instructions = 0

    def priorities(self) -> Priorities:
        first = next(
            event for event in self.events if isinstance(event, yaml.NodeEvent | yaml.StreamEndEvent)
        )
        if not isinstance(first, yaml.MappingStartEvent):
            raise _fault(first, "expected priorities, each like `10:` with a list of patterns under it")
        priorities: Priorities = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            written = key.value if isinstance(key, yaml.ScalarEvent) else ""
            if not _INTEGER.fullmatch(written) or key.style:
                raise _fault(key, f"the priority {quoted(written)} is not an integer without quotes")
            priority = int(written.replace("_", ""), 16 if "x" in written.lower() else 10)
            if priority in priorities:
                raise _fault(
                    key, f"the priority {priority} appears twice, and only the last counts; merge them"
                )
            priorities[priority] = self.patterns(next(self.events))
        return priorities

    def patterns(self, start: Any) -> list[str]:
        if isinstance(start, yaml.AliasEvent) and isinstance(known := self.anchors.get(start.anchor), list):
            return known
        if isinstance(start, yaml.ScalarEvent) and start.value in _NULLS:
            return []
        if not isinstance(start, yaml.SequenceStartEvent):
            raise _fault(start, "expected a list of patterns; start each with a dash")
        patterns = self.anchors[start.anchor] = []
        while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
            patterns.append(self.pattern(item))
        return patterns

    def pattern(self, item: Any) -> str:
        if isinstance(item, yaml.AliasEvent) and isinstance(known := self.anchors.get(item.anchor), str):
            return known
        if not isinstance(item, yaml.ScalarEvent):
            raise _fault(item, "expected a pattern; put it in quotes")
        pattern = self.anchors[item.anchor] = str(item.value)
        if self.instructions < MAX_INSTRUCTIONS:
            try:
                self.instructions += compile_pattern(pattern).programsize
            except ValueError as error:
                raise _fault(item, f"{quoted(pattern)} is not RE2 ({error})") from None
        return pattern

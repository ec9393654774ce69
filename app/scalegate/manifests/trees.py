"""Building JSON values from events, noting the line of every key and item on the way.

An alias shares its anchor's value, so nothing is expanded here and an alias bomb is refused by arithmetic.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from scalegate.decisions.kube.objects import MAX_NESTING, Json
from scalegate.decisions.kube.paths import Steps
from scalegate.decisions.text import quoted
from scalegate.manifests.events import events
from scalegate.manifests.scalars import as_key, plain, tagged

MAX_EXPANSION = 100
"""How many times its own size a file may become once its aliases are expanded."""

_TOO_DEEP = f"nesting is deeper than {MAX_NESTING} levels"
_TOO_WIDE = f"aliases expand to more than {MAX_EXPANSION} times the file's own size"
_SLIPS = {
    r"^ *\t": "a tab indents a line here; use spaces",
    r"^ *\xa0|:\xa0": "a no-break space (U+00A0) stands here or just above; use a plain space",
    r"^```": "this is a Markdown fence; remove it",
    r"^ *//": "// starts no comment; use #",
    r"(^ *|: )\{\{": "this looks like a {{ template }}; render it first",
}


class Malformed(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.line, self.reason = line, reason


class Duplicate(NamedTuple):
    steps: Steps
    first_line: int
    line: int

    def __str__(self) -> str:
        key = quoted(self.steps[-1])
        return f"key {key} is set on line {self.first_line} and again on line {self.line}; remove one"


@dataclass(slots=True)
class Tree:
    """One document. `lines` maps the id of each map and list in it to the lines of its keys or items."""

    line: int
    value: Any = None
    lines: dict[int, dict[Any, int]] = field(default_factory=dict)
    duplicates: list[Duplicate] = field(default_factory=list)


class _Anchor(NamedTuple):
    value: Any
    height: int
    nodes: int
    characters: int


def trees(text: str) -> Iterator[Tree]:
    """Each document of a YAML or JSON text. Raises Malformed on reaching one that cannot be read."""
    try:
        yield from _Builder(text).trees()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Malformed(line, f"not valid YAML: {_cause(error, text, line)}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Malformed(line, f"not valid YAML: {error.reason} (U+{error.character:04X})") from None


def _cause(error: yaml.MarkedYAMLError, text: str, line: int) -> str:
    """libyaml's words for a fault, or plainer ones where the lines around it show a common slip."""
    nearby = "\n".join(text.split("\n", line)[max(line - 3, 0) : line])
    for sign, cause in _SLIPS.items():
        if re.search(sign, nearby, re.MULTILINE):
            return cause
    began = error.context_mark.line + 1 if error.context_mark else line
    return f"{error.problem}" + f" {error.context} from line {began}" * (began != line)


class _Builder:
    def __init__(self, text: str) -> None:
        self.next_event = events(text)
        self.characters = len(text)
        self.nodes = self.aliased_nodes = self.aliased_characters = self.deepest = 0
        self.anchors: dict[str, _Anchor] = {}
        self.tree = Tree(1)
        self.closing: Any = None

    def trees(self) -> Iterator[Tree]:
        while event := self.next_event():
            if isinstance(event, yaml.NodeEvent):
                self.tree, self.anchors = Tree(_line(event)), {}
                self.nodes += 1
                self.tree.value = self.value(event, ())
                if self.nodes + self.aliased_nodes > MAX_EXPANSION * self.nodes:
                    raise Malformed(self.tree.line, _TOO_WIDE)
                yield self.tree

    def value(self, event: Any, steps: Steps) -> Any:
        try:
            if event.anchor is not None:
                return self.alias(event, steps) if type(event) is AliasEvent else self.anchor(event, steps)
            if type(event) is ScalarEvent:
                if event.tag is not None:
                    return tagged(event.tag, event.value)
                return event.value if event.style else plain(event.value)
            self.reach(len(steps) + 1)
            return self.mapping(steps) if type(event) is MappingStartEvent else self.sequence(steps)
        except ValueError as error:
            raise Malformed(_line(event), str(error)) from None

    def reach(self, depth: int) -> None:
        if depth > self.deepest:
            if depth > MAX_NESTING:
                raise ValueError(_TOO_DEEP)
            self.deepest = depth

    def mapping(self, steps: Steps) -> Json:
        mapping: Json = {}
        lines: dict[str, int] = {}
        merged: dict[str, int] = {}
        while type(event := self.next_event()) is not MappingEndEvent:
            key, line = self.value(event, steps), event.start_mark.line + 1
            if type(key) is not str:
                key = as_key(key)
            elif key == "<<" and not getattr(event, "style", None):
                merged |= self.merge(mapping, self.value(self.next_event(), steps))
                continue
            if key in lines:
                self.tree.duplicates.append(Duplicate((*steps, key), lines[key], line))
            lines[key] = line
            mapping[key] = self.value(self.next_event(), (*steps, key))
        self.nodes += 2 * len(lines) + 2 * bool(merged)
        self.tree.lines[id(mapping)] = merged | lines if merged else lines
        self.closing = event
        return mapping

    def merge(self, mapping: Json, sources: Any) -> dict[str, int]:
        """Apply a `<<` key. In kubectl, unlike in the YAML standard, it overrides the keys above it."""
        lines: dict[str, int] = {}
        for source in reversed(sources) if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                raise ValueError("<< takes a map or a list of maps")
            mapping |= source
            lines |= self.tree.lines[id(source)]
        return lines

    def sequence(self, steps: Steps) -> list[Any]:
        items: list[Any] = []
        lines: dict[int, int] = {}
        while type(event := self.next_event()) is not SequenceEndEvent:
            lines[len(items)] = event.start_mark.line + 1
            items.append(self.value(event, (*steps, len(items))))
        self.nodes += len(items)
        self.tree.lines[id(items)] = lines
        self.closing = event
        return items

    def anchor(self, event: Any, steps: Steps) -> Any:
        name, event.anchor = event.anchor, None
        nodes, characters = self.nodes + self.aliased_nodes, self.aliased_characters + event.start_mark.index
        deepest, self.deepest, self.closing = self.deepest, len(steps), event
        value = self.value(event, steps)
        self.anchors[name] = _Anchor(
            value,
            height=self.deepest - len(steps),
            nodes=self.nodes + self.aliased_nodes - nodes,
            characters=self.aliased_characters + self.closing.end_mark.index - characters,
        )
        self.deepest = max(deepest, self.deepest)
        return value

    def alias(self, event: Any, steps: Steps) -> Any:
        if (anchor := self.anchors.get(event.anchor)) is None:
            raise ValueError(f"*{event.anchor} has no finished &{event.anchor} above it in this document")
        self.reach(len(steps) + anchor.height)
        self.aliased_nodes += anchor.nodes
        # Counting characters too stops one huge string used many times, and merges before they copy much.
        self.aliased_characters += anchor.characters
        if self.aliased_characters > MAX_EXPANSION * self.characters:
            raise ValueError(_TOO_WIDE)
        return anchor.value


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1

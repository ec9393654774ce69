"""YAML or JSON text as one kind of event stream."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

NextEvent = Callable[[], Any]

_OPENS_LIKE_JSON = re.compile(r'\s*\{\s*"')
_SPACE = re.compile(r"\s*")
_JSON_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[^\s,:"{}\[\]]+|[{}\[\]\n]')
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def events(text: str) -> NextEvent:
    """A function that gives the next event, and None after the last."""
    if not _is_json(text):
        return yaml.CBaseLoader(text).get_event
    stream = _json_events(text)
    return lambda: next(stream, None)


def _is_json(text: str) -> bool:
    """Whether the text is JSON values and nothing else. Like kubectl, we try YAML on whatever is not."""
    if not _OPENS_LIKE_JSON.match(text):
        return False
    decoder, end = json.JSONDecoder(parse_int=str), 0
    try:
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            _, end = decoder.raw_decode(text, start)
    except (ValueError, RecursionError):
        return False
    return True


def _json_events(text: str) -> Iterator[yaml.Event]:
    """libyaml reads most JSON, but refuses surrogate pairs, long keys and one object after another."""
    mark = yaml.Mark("", 0, 0, 0, None, 0)
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            mark = yaml.Mark("", 0, mark.line + 1, 0, None, 0)
        elif token == "{":
            yield yaml.MappingStartEvent(None, None, True, mark)
        elif token == "[":
            yield yaml.SequenceStartEvent(None, None, True, mark)
        elif token in "}]":
            yield yaml.MappingEndEvent() if token == "}" else yaml.SequenceEndEvent()
        elif token[0] == '"':
            value = _LONE_SURROGATE.sub("\ufffd", json.loads(token)) if "\\" in token else token[1:-1]
            yield yaml.ScalarEvent(None, None, (False, True), value, mark, style='"')
        else:
            yield yaml.ScalarEvent(None, None, (True, False), token, mark)

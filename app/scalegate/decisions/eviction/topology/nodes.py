"""A node's labels, in little memory: nodes share their keys, and most of their values."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, Self, TypeVar

from scalegate.decisions.kube.objects import Json

T = TypeVar("T", str, tuple[str, ...])


@lru_cache(maxsize=1024)
def _shared(value: T) -> T:
    return value


class Node(NamedTuple):
    keys: tuple[str, ...]
    values: tuple[str, ...]

    def label(self, key: str) -> str:
        return self.values[self.keys.index(key)] if key in self.keys else ""

    @classmethod
    def parse(cls, obj: Json) -> Self:
        labels = obj["metadata"].get("labels") or {}
        return cls(_shared(tuple(map(_shared, labels))), tuple(map(_shared, labels.values())))


Nodes = Mapping[str, Node]

"""The Kubernetes objects in files, folders and standard input, read as kubectl reads them."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.paths import Steps
from scalegate.manifests.trees import Duplicate, Malformed, Tree, trees

STDIN = "-"
_SUFFIXES = (".yaml", ".yml", ".json")


class Unreadable(InputError):
    """A file that is not usable YAML or JSON."""

    def __init__(self, file: str, line: int, reason: str) -> None:
        super().__init__(f"{file}:{line}: {reason}")
        self.line, self.reason = line, reason


@dataclass(slots=True)
class Document:
    """One object and where it was written. Aliases share their values, so never change `obj` in place."""

    obj: Json
    file: str
    first_line: int
    duplicates: Sequence[Duplicate]
    _lines: dict[int, dict[Any, int]]

    def line(self, steps: Steps = ()) -> int:
        """The line of a field or, where it is missing, of the nearest field around it."""
        line = self.first_line
        value: Any = self.obj
        for step in steps:
            if not isinstance(value, dict | list) or step not in (lines := self._lines.get(id(value), {})):
                break
            line, value = lines[step], value[step]  # type: ignore[index]
        return line


def read(*paths: str | Path) -> list[Document]:
    """Every object in the files, in the folders at any depth, and on standard input for `-`."""
    return [document for path in files(paths) for document in parse(contents(path), label(path))]


def parse(data: bytes, file: str) -> list[Document]:
    """Every object in one file's bytes. A duplicate key raises, like any other fault."""
    documents = list(scan(decode(data, file), file))
    for document in documents:
        if not document.obj:
            raise Unreadable(file, document.first_line, "expected an object with apiVersion and kind")
        for duplicate in document.duplicates:
            raise Unreadable(file, duplicate.line, str(duplicate))
    return documents


def scan(text: str, file: str) -> Iterator[Document]:
    """Objects one by one, with duplicate keys left to the caller. What is no object has an empty `obj`."""
    try:
        for tree in trees(text):
            if tree.value is not None:
                yield from _unwrap(tree, file)
    except Malformed as error:
        raise Unreadable(file, error.line, error.reason) from None


def _unwrap(tree: Tree, file: str) -> Iterator[Document]:
    obj = tree.value if isinstance(tree.value, dict) else {}
    if isinstance(tree.value, list) and any(
        isinstance(item, dict) and "apiVersion" in item for item in tree.value
    ):
        raise Malformed(
            tree.line, "kubectl does not read a bare list; put it under `items` of a `kind: List`"
        )
    kind, items = obj.get("kind"), obj.get("items", False)
    if not (isinstance(kind, str) and kind.endswith("List") and isinstance(items, list | None)):
        yield Document(obj, file, tree.line, tree.duplicates, tree.lines)
        return
    duplicates: defaultdict[Steps, list[Duplicate]] = defaultdict(list)
    for duplicate in tree.duplicates:
        if len(duplicate.steps) < 3 or duplicate.steps[0] != "items":
            raise Malformed(duplicate.line, str(duplicate))
        duplicates[duplicate.steps[:2]].append(duplicate._replace(steps=duplicate.steps[2:]))
    for index, item in enumerate(items or ()):
        if isinstance(item, dict) and kind != "List" and not (item.get("kind") or item.get("apiVersion")):
            # The API server leaves these out of a PodList's items.
            item.update(apiVersion=obj.get("apiVersion"), kind=kind.removesuffix("List"))
        line = tree.lines[id(items)][index]
        yield from _unwrap(Tree(line, item, tree.lines, duplicates.get(("items", index), [])), file)


def decode(data: bytes, file: str) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(file, line, "the text is not UTF-8; save the file as UTF-8") from None
    # kubectl parses each document apart, so files joined with `cat` may keep their byte order marks.
    return text.replace("\n\ufeff", "\n")


def files(paths: Iterable[str | Path]) -> list[str]:
    """The files that the paths name, each once. Hidden files and folders count only when named."""
    return list(dict.fromkeys(str(file) for path in paths for file in _files_at(path)))


def _files_at(given: str | Path) -> list[Path]:
    if given == "":  # an unset shell variable, which Path would take for the current folder
        raise InputError("a path is empty; name a file, a folder, or - for standard input")
    path = Path(given)
    if str(path) == STDIN or not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and not any(part.startswith(".") for part in file.parts[len(path.parts) :])
        and file.is_file()
    )


def contents(path: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if path == STDIN else Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def label(path: str) -> str:
    return "<stdin>" if path == STDIN else path

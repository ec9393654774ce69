"""The files, folders and patches that one kustomization names."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from scalegate.decisions.kube.objects import Json, dig
from scalegate.manifests.documents import Document, Unreadable, decode, scan
from scalegate.manifests.folders import is_file
from scalegate.manifests.patches import Patch
from scalegate.manifests.trees import Malformed, trees

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
FLUX = "kustomize.toolkit.fluxcd.io/"
_NOT_MODELLED = ("replacements", "vars", "transformers", "namePrefix", "nameSuffix", "openapi")
_PATCH_FIELDS = ("patchesStrategicMerge", "patches", "patchesJson6902")


class Kustomization:
    """All of its paths are real ones. Flux's kind has the same fields under `spec`, and no folder."""

    def __init__(self, folder: Path, fields: Json) -> None:
        self.folder, self.fields = folder, fields
        self.resources = self.located(_items(fields, "resources") + _items(fields, "bases"))
        self.components = self.located(_items(fields, "components"))
        self.entries = list(self.patch_entries())
        self.patch_files = self.located(source for source, _ in self.entries)
        self.only_patches = not any(fields.get(name) for name in _NOT_MODELLED)

    def located(self, names: Iterable[object]) -> list[str]:
        fit = (name for name in names if isinstance(name, str) and name.isprintable())
        return [os.path.realpath(self.folder / name) for name in fit]

    def patch_entries(self) -> Iterator[tuple[object, object]]:
        """Each patch's file name or text, with its target."""
        entries = [entry for field in _PATCH_FIELDS for entry in _items(self.fields, field)]
        for file in self.located(_items(self.fields, "transformers")):
            for transformer in values_in(Path(file)):
                if str(dig(transformer, "kind")).startswith("Patch"):
                    entries += [transformer, *_items(transformer, "paths")]
        for entry in entries:
            yield dig(entry, "path") or dig(entry, "patch") or entry, dig(entry, "target")

    @cached_property
    def patches(self) -> list[Patch]:
        patches = []
        for source, target in self.entries:
            bodies = [body for file in self.located([source]) for body in values_in(Path(file))]
            patches += [Patch(body, target) for body in bodies or _values(str(source))]
        return patches


def inline_patches(document: Document) -> Iterator[tuple[int, Document]]:
    """The patches written inside a kustomization, Flux's or Kustomize's, each with its lines' offset."""
    is_flux = str(document.obj.get("apiVersion")).startswith(FLUX)
    if not (is_flux or document.file.endswith(FILE_NAMES)):
        return
    within = ("spec",) * is_flux
    for field in _PATCH_FIELDS:
        for index, entry in enumerate(_items(dig(document.obj, *within), field)):
            if isinstance(text := dig(entry, "patch") or entry, str):
                # A block of several lines starts below its key.
                offset = document.line((*within, field, index, "patch")) - ("\n" not in text)
                with suppress(Unreadable):
                    yield from ((offset, patch) for patch in scan(text, document.file))


def bytes_in(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if is_file(path) else b""
    return b""


def values_in(path: Path) -> list[Any]:
    """Nothing for a broken file: it then excuses no fault, which is the safe side."""
    with suppress(Unreadable):
        return _values(decode(data, path.name)) if (data := bytes_in(path)) else []
    return []


def _values(text: str) -> list[Any]:
    with suppress(Malformed):
        return [tree.value for tree in trees(text) if tree.value]
    return []


def _items(obj: object, field: str) -> list[Any]:
    return items if isinstance(items := dig(obj, field), list) else []

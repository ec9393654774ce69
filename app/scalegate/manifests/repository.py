"""What the rest of a GitOps repository says about a file: that it is a patch, or that Flux fills it in.

A pre-commit hook is given only the files that changed, so this looks beyond the files being checked:
always in the folders above them, and through the whole Git work tree only to spare a file an error.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from scalegate.decisions.kube.objects import Json, dig
from scalegate.manifests.documents import Document, Unreadable, decode, scan
from scalegate.manifests.folders import STDIN, Listing, is_file
from scalegate.manifests.globs import absolute

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_FLUX = "kustomize.toolkit.fluxcd.io/"


class Repository:
    def __init__(self, files: Collection[str]) -> None:
        self.files = [file for file in files if file != STDIN]
        self.visited: set[Path] = set()
        self.patches: set[str] = set()
        self.resources: set[str] = set()
        self.searched = False
        self.real: Callable[[str], str] = cache(os.path.realpath)
        self.visit_folders_above(self.files)

    def is_patch(self, path: str, *, search: bool = False) -> bool:
        """Whether a kustomization uses the file as a patch, and none as a resource."""
        if search and path != STDIN and not self.searched:
            self.searched = True
            self.visit_folders_above(self.everything)
        if not self.patches or path == STDIN:
            return False
        return (real := self.real(path)) in self.patches and real not in self.resources

    @cached_property
    def everything(self) -> list[str]:
        """The files, and the manifests of the work trees that hold them."""
        roots = [folder for folder in _folders_above(self.files) if os.access(folder / ".git", os.F_OK)]
        return [*self.files, *Listing(roots).files]

    @cached_property
    def substitutes(self) -> bool:
        """Whether a Flux Kustomization here replaces `${VARIABLES}`."""
        texts = (_bytes(Path(file)) for file in self.everything)
        return any(b"postBuild" in text and _FLUX.encode() in text for text in texts)

    def visit_folders_above(self, files: Iterable[str]) -> None:
        for folder in _folders_above(files) - self.visited:
            self.visited.add(folder)
            for name in _KUSTOMIZATIONS:
                for kustomization in _objects(folder / name):
                    self.resources.update(_located(folder, _items(kustomization, "resources")))
                    self.patches.update(_located(folder, _patch_files(folder, kustomization)))


def _folders_above(files: Iterable[str]) -> set[Path]:
    nearest = {absolute(str(folder)) for folder in {Path(file).parent for file in files}}
    return nearest.union(*(folder.parents for folder in nearest))


def _located(folder: Path, names: Iterable[object]) -> list[str]:
    return [os.path.realpath(folder / name) for name in names if isinstance(name, str) and name.isprintable()]


def _patch_files(folder: Path, kustomization: Json) -> Iterator[object]:
    for entry in _items(kustomization, "patches") + _items(kustomization, "patchesStrategicMerge"):
        yield dig(entry, "path") or entry
    for file in _located(folder, _items(kustomization, "transformers")):
        for transformer in _objects(Path(file)):
            if transformer.get("kind") in ("PatchTransformer", "PatchStrategicMergeTransformer"):
                yield from (transformer.get("path"), *_items(transformer, "paths"))


def inline_patches(document: Document) -> Iterator[tuple[int, Document]]:
    """The patches written inside a kustomization, Flux's or Kustomize's, each with its lines' offset."""
    is_flux = str(document.obj.get("apiVersion")).startswith(_FLUX)
    if not (is_flux or document.file.endswith(_KUSTOMIZATIONS)):
        return
    within = ("spec",) * is_flux
    for field in ("patches", "patchesStrategicMerge"):
        for index, entry in enumerate(_items(dig(document.obj, *within), field)):
            if isinstance(text := dig(entry, "patch") or entry, str):
                # A block of several lines starts below its key.
                offset = document.line((*within, field, index, "patch")) - ("\n" not in text)
                with suppress(Unreadable):
                    yield from ((offset, patch) for patch in scan(text, document.file))


def _items(obj: object, field: str) -> list[Any]:
    return items if isinstance(items := dig(obj, field), list) else []


def _bytes(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if is_file(path) else b""
    return b""


def _objects(path: Path) -> list[Json]:
    """Nothing for a broken file: its patches are then checked as whole objects, which is the safe side."""
    if data := _bytes(path):
        with suppress(Unreadable):
            return [document.obj for document in scan(decode(data, path.name), path.name)]
    return []

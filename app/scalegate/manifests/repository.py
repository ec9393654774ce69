"""What the rest of a GitOps repository says about a file: that it is a patch, or who finishes its objects.

A pre-commit hook is given only the files that changed, so this looks beyond the files being checked: always
in the folders above them, and through the whole Git work tree only to spare a file an error.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from scalegate.decisions.kube.objects import Json, dig
from scalegate.manifests.folders import STDIN, Listing
from scalegate.manifests.globs import absolute
from scalegate.manifests.kustomize import FILE_NAMES, FLUX, Kustomization, bytes_in, values_in
from scalegate.manifests.patches import Patch, merged

MAX_STEPS = 2_000
"""How many kustomizations an object is followed through, over all of its ways up."""


class Repository:
    def __init__(self, files: Collection[str]) -> None:
        self.files = [file for file in files if file != STDIN]
        self.visited: set[Path] = set()
        self.kustomizations: dict[str, Kustomization] = {}
        self.users: defaultdict[str, list[str]] = defaultdict(list)
        """For a file or folder, the folders whose kustomizations include it."""
        self.patch_files: set[str] = set()
        self.searched = False
        self.real: Callable[[str], str] = cache(os.path.realpath)
        self.visit_folders_above(self.files)

    def is_patch(self, path: str) -> bool:
        """Whether a kustomization uses the file as a patch, and none as a resource."""
        if not self.patch_files or path == STDIN:
            return False
        return (real := self.real(path)) in self.patch_files and real not in self.users

    def search(self) -> None:
        """Take in the kustomizations of the whole work tree."""
        if not self.searched:
            self.searched = True
            self.visit_folders_above(self.everything)

    def builds(self, obj: Json, path: str) -> list[tuple[str, Json]] | None:
        """The object as each outermost kustomization leaves it, by folder. None if no patch changes it."""
        pending, seen = [(self.real(path), obj)], set()
        results: dict[str, tuple[str, Json]] = {}
        while pending:
            place, current = pending.pop()
            if (state := (place, repr(current))) in seen:
                continue
            seen.add(state)
            if len(seen) > MAX_STEPS:
                return None
            if place not in self.users:
                current = self.completed_by_flux(current)
                results.setdefault(repr(current), (place, current))
            onward = (
                (user, _patched(current, self.patches_of(user, set()))) for user in self.users.get(place, ())
            )
            pending += ((user, patched) for user, patched in onward if patched)
        built = sorted(results.values(), key=lambda result: result[0])
        return built if any(each != obj for _, each in built) else None

    def patches_of(self, folder: str, seen: set[str]) -> Iterator[Patch]:
        """A component's patches act on the resources of whoever uses it, before that one's own."""
        if folder not in seen and (kustomization := self.kustomizations.get(folder)):
            seen.add(folder)
            for component in kustomization.components:
                yield from self.patches_of(component, seen)
            yield from kustomization.patches

    def completed_by_flux(self, obj: Json) -> Json:
        """Where Flux applies a patch is known only in the cluster, so it may add fields and change none."""
        patched = _patched(obj, self.flux_patches)
        return dict(merged(patched, obj)) if patched and patched is not obj else obj

    @cached_property
    def everything(self) -> list[str]:
        """The files, and the manifests of the work trees that hold them."""
        roots = [folder for folder in _folders_above(self.files) if os.access(folder / ".git", os.F_OK)]
        return list(dict.fromkeys(str(absolute(file)) for file in (*self.files, *Listing(roots).files)))

    @cached_property
    def flux(self) -> list[Json]:
        """The specs of Flux's Kustomizations."""
        files = (file for file in map(Path, self.everything) if FLUX.encode() in bytes_in(file))
        objects = (obj for file in files for obj in values_in(file))
        specs = (obj.get("spec") for obj in objects if str(dig(obj, "apiVersion")).startswith(FLUX))
        return [spec for spec in specs if isinstance(spec, dict)]

    @cached_property
    def flux_patches(self) -> list[Patch]:
        return [patch for spec in self.flux for patch in Kustomization(Path(os.devnull), spec).patches]

    @cached_property
    def substitutes(self) -> bool:
        """Whether Flux replaces `${VARIABLES}` here, by a Kustomization or by a patch of one."""
        return any("postBuild" in spec or "postBuild" in str(spec.get("patches")) for spec in self.flux)

    def visit_folders_above(self, files: Iterable[str]) -> None:
        for folder in sorted(_folders_above(files) - self.visited):
            self.visited.add(folder)
            fields = next((value for name in FILE_NAMES for value in values_in(folder / name)), None)
            if isinstance(fields, dict):
                real = os.path.realpath(folder)
                self.kustomizations[real] = kustomization = Kustomization(folder, fields)
                self.patch_files.update(kustomization.patch_files)
                for included in kustomization.resources + kustomization.components:
                    self.users[included].append(real)


def _folders_above(files: Iterable[str]) -> set[Path]:
    nearest = {absolute(str(folder)) for folder in {Path(file).parent for file in files}}
    return nearest.union(*(folder.parents for folder in nearest))


def _patched(obj: Json, patches: Iterable[Patch]) -> Json | None:
    for patch in patches:
        if patch.aims_at(obj):
            if not (changed := patch.applied_to(obj)):
                return None
            obj = changed
    return obj

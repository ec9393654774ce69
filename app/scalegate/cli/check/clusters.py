"""`--cluster`: which files go to the same cluster, for the rules across objects."""

import glob
from collections import defaultdict
from collections.abc import Iterator, Sequence

from scalegate.decisions.errors import InputError
from scalegate.decisions.text import quoted
from scalegate.manifests.folders import STDIN
from scalegate.manifests.globs import Glob


class Clusters:
    """Each match of a pattern is a cluster, named by what the wildcards stood for.

    So `apps/*` and `infrastructure/*` join `apps/eu` to `infrastructure/eu`. Other files go to every cluster.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        for pattern in patterns:
            if not next(glob.iglob(pattern, recursive=True), None):  # noqa: PTH207, as it may be absolute
                raise InputError(f"--cluster: nothing matches {quoted(pattern)}; write it like 'clusters/*'")
        self.globs = [Glob(each if "/" in each.rstrip("/") else f"./{each}") for each in patterns]

    def of(self, path: str) -> tuple[str, ...] | None:
        for each in self.globs if path != STDIN else ():
            if (names := each.match(path)) is not None:
                return names or (each.pattern,)
        return None

    def split(self, paths: Sequence[str]) -> Iterator[list[int]]:
        """For each cluster, the indexes of its paths."""
        homes = {path: self.of(path) for path in set(paths)}
        members: defaultdict[tuple[str, ...] | None, list[int]] = defaultdict(list)
        for index, path in enumerate(paths):
            members[homes[path]].append(index)
        shared = members.pop(None, [])
        for own in members.values() or [[]]:
            yield sorted(shared + own)

"""`scalegate check` beside PyYAML's C loader on the same files. Run as `python -m benchmarks.check`.

Each figure is the CPU time of a whole process, start-up included, at its best of three alternating runs. The
objects are the good examples in rotation, each with its own name and namespace, ten to a file.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from scalegate.manifests.crds import bundled
from scalegate.manifests.documents import read

EXAMPLES = Path(__file__).parent.parent / "examples"
FEW, MANY, PER_FILE, ROUNDS = 1_000, 10_000, 10, 3
LOAD = """
import pathlib, sys, yaml
for path in pathlib.Path(sys.argv[1]).iterdir():
    list(yaml.load_all(path.read_bytes(), yaml.CSafeLoader))
"""


def write_objects(folder: Path, count: int) -> None:
    seeds = [each.obj for each in read(*sorted(EXAMPLES.glob("*/good.yaml"))) if bundled().find(each.obj)]
    for first in range(0, count, PER_FILE):
        objects = []
        for number in range(first, first + PER_FILE):
            seed = seeds[number % len(seeds)]
            metadata = seed["metadata"] | {"name": f"object-{number}", "namespace": f"team-{number}"}
            objects.append(seed | {"metadata": metadata})
        (folder / f"{first}.yaml").write_text(
            yaml.dump_all(objects, Dumper=yaml.CSafeDumper, sort_keys=False)
        )


def cpu_seconds(*arguments: str | Path, expect: str = "") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if expect not in printed:
        raise RuntimeError(f"expected {expect!r}, got {printed[-200:]!r}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(count: int) -> tuple[float, float]:
    """Seconds for `check` and for PyYAML."""
    with tempfile.TemporaryDirectory() as folder:
        write_objects(Path(folder), count)
        done = f"{count:,} objects checked: 0 errors"
        runs = [
            (cpu_seconds("-m", "scalegate", "check", folder, expect=done), cpu_seconds("-c", LOAD, folder))
            for _ in range(ROUNDS)
        ]
    return min(ours for ours, _ in runs), min(theirs for _, theirs in runs)


def main() -> int:
    (few, _), (many, baseline) = measure(FEW), measure(MANY)
    rows = [
        (f"check on {MANY:,} objects", many, "PyYAML's C loader", baseline, 3),
        (f"check on {MANY:,} objects", many, f"check on {FEW:,}", few, MANY // FEW),
    ]
    for work, seconds, other, others_seconds, target in rows:
        ratio = seconds / others_seconds
        verdict = f"target {target}x {'met' if ratio <= target else 'MISSED'}"
        print(f"{work}: {seconds:.2f} s; {other}: {others_seconds:.2f} s; {ratio:.2f}x, {verdict}")
    return int(any(seconds > target * others_seconds for _, seconds, _, others_seconds, target in rows))


if __name__ == "__main__":
    sys.exit(main())

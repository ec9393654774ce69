"""`python -m tests.released.record TREE VERSION` writes what the code in TREE gives for each case."""

import sys
import tempfile
from pathlib import Path

import yaml

import scalegate
from tests.released.release import Release
from tests.released.surfaces import SURFACES


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True


def line(value):
    text = yaml.dump([value], Dumper=Dumper, default_flow_style=True, sort_keys=False, width=sys.maxsize)
    return text.strip()[1:-1]


def entry(case, result):
    """One line for the case, and one for each part of its result."""
    if isinstance(result, dict) and len(line(result)) > 200:
        parts = "".join(f"\n    {line({key: member})[1:-1]}" for key, member in result.items())
        return f"- case: {line(case)}\n  result:{parts}\n"
    return f"- case: {line(case)}\n  result: {line(result)}\n"


def record(tree, release):
    if not Path(scalegate.__file__).is_relative_to(tree):
        sys.exit(f"scalegate is imported from {scalegate.__file__}; set PYTHONPATH={tree}/app")
    for name, surface in SURFACES.items():
        listed = hasattr(surface, "cases")
        cases = surface.cases(tree) if listed else [each["case"] for each in release.read(name)]
        with tempfile.TemporaryDirectory() as scratch, surface.using(release, tree, Path(scratch)) as observe:
            text = ""
            for case in cases:
                text += entry(case, observe(case))
                (release.folder / f"{name}.yaml").write_text(text)  # a later case may read an earlier result


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve(), Release(sys.argv[2]))

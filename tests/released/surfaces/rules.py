"""Rules by breaking them, and `--warn-only` names by turning them down."""

import json
from contextlib import contextmanager

from click.testing import CliRunner

from scalegate.cli.main import scalegate

CONTEXT = ["--now=2026-03-02T09:30:00Z", "--tier-template=standard", "--output=json"]


@contextmanager
def using(release, tree, scratch):
    def file(name, content):
        (scratch / name).write_text(
            content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        )
        return str(scratch / name)

    def observe(case):
        words = ["check", file("new.yaml", case["objects"]), *CONTEXT]
        words += ["--old", file("old.yaml", case["old"])] if "old" in case else []

        def found(*more):
            done = CliRunner().invoke(scalegate, [*words, *more], catch_exceptions=False)
            findings = json.loads(done.stdout)["findings"]
            return [
                f"{each['severity']} at {each['path']}" for each in findings if each["rule"] == case["rule"]
            ]

        return {"finds": found()} | {name: found(f"--warn-only={name}") for name in case["warnOnly"]}

    yield observe

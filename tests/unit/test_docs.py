"""The manual's links lead somewhere, and its reference leaves nothing out."""

import re
from typing import get_args

from scalegate.cli.main import COMMANDS
from scalegate.cli.serve.command import serve
from scalegate.decisions.eviction.verdict import Reason
from tests.rig.tools import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text()


def prose(page):
    return re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    dead = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {path}#{anchor}")
    assert dead == []


def test_the_readme_leads_to_every_page():
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in PAGES[0].read_text()] == []


def test_the_reference_has_every_command_flag_reason_and_metric():
    source = "\n".join(path.read_text() for path in (ROOT / "app").rglob("*.py"))
    metrics = set(re.findall(r'"(scalegate_[a-z_]+)"', source))
    flags = {(each.secondary_opts or each.opts)[0] for each in serve.params}
    assert (
        sorted(
            name for name in {*COMMANDS, *flags, *get_args(Reason), *metrics} if f"`{name}" not in REFERENCE
        )
        == []
    )

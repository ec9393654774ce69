import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig.tools import ROOT


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("scalegate s", "serve simulate status"),
        ("scalegate doctor --k", "--kubeconfig"),
        ("scalegate serve --door e", "eviction"),
    ],
)
def test_the_documented_line_makes_bash_complete(line, offered):
    manual = (ROOT / "docs" / "command-line.md").read_text()
    [setup] = [each for each in manual.splitlines() if "bash_source" in each]
    press_tab = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _scalegate_completion scalegate"
    script = f'{setup}\n{press_tab}; echo "${{COMPREPLY[*]}}"'
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert subprocess.check_output(["bash", "-c", script], env={"PATH": path}, text=True).strip() == offered

"""What the real renderers print, piped into the real command."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.rig.tools import ROOT, tool


@pytest.mark.parametrize("renderer", [("helm", "template"), ("kubectl", "kustomize")], ids=" ".join)
def test_check_points_at_the_line_in_a_renderers_output(renderer, tmp_path):
    (tmp_path / "templates").mkdir()
    shutil.copy(ROOT / "examples/fleetautoscaler/good.yaml", tmp_path / "templates")
    shutil.copy(ROOT / "examples/instance/bad.yaml", tmp_path / "templates")
    (tmp_path / "Chart.yaml").write_text("{apiVersion: v2, name: games, version: 1.0.0}")
    (tmp_path / "kustomization.yaml").write_text("resources: [templates/good.yaml, templates/bad.yaml]")
    rendered = subprocess.check_output([tool(renderer[0]), renderer[1], tmp_path], text=True)

    command = [sys.executable, "-m", "scalegate", "check", "-o", "json", "-"]
    result = subprocess.run(command, input=rendered, capture_output=True, text=True)

    report = json.loads(result.stdout)
    [finding] = report["findings"]
    assert (result.returncode, report["objects"], finding["file"]) == (1, 2, "<stdin>")
    assert "autoscalingGroup:" in rendered.splitlines()[finding["line"] - 1]

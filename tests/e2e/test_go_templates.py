"""Our template parser against Go's, as helm embeds it. TEMPLATES=5000 makes a long run."""

import os
import subprocess

from scalegate.decisions.kube.templates.lexer import FUNCTIONS, TemplateError
from scalegate.decisions.kube.templates.parser import check_template
from tests.rig.tools import tool
from tests.unit.kinds.templates import generated

COUNT = int(os.environ.get("TEMPLATES", "300"))


def we_parse(template):
    try:
        check_template(template)
    except TemplateError:
        return False
    return True


def helm_refusal(chart, *templates):
    """Helm parses the files whose names start with an underscore, and does not execute them."""
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: parse\nversion: 0.1.0\n")
    for index, template in enumerate(templates):
        (chart / "templates" / f"_{index}.tpl").write_text(template, encoding="utf-8")
    return subprocess.run([tool("helm"), "template", chart], capture_output=True, text=True).stderr


def test_go_parses_exactly_the_templates_that_we_do(tmp_path):
    templates = generated(COUNT)
    accepted = [template for template in templates if we_parse(template)]
    refused = [template for template in templates if not we_parse(template)]
    assert min(len(accepted), len(refused)) > COUNT / 4
    assert helm_refusal(tmp_path / "accepted", *accepted) == ""
    refusals = {
        template: helm_refusal(tmp_path / str(index), template) for index, template in enumerate(refused)
    }
    assert [template for template, refusal in refusals.items() if "parse error" not in refusal] == []


def test_go_knows_every_function_that_we_do(tmp_path):
    calls = [f"{{{{ {name} }}}}" for name in FUNCTIONS - {"env", "expandenv"}]  # helm removes those two
    assert helm_refusal(tmp_path, *calls) == ""

"""What tests share lives in modules that are not tests, and is written once."""

import ast
from pathlib import Path

from tests.rig.tools import ROOT

MODULES = {
    str(path.relative_to(ROOT)): ast.parse(path.read_text())
    for folder in ("tests", "benchmarks")
    for path in sorted((ROOT / folder).rglob("*.py"))
}


def imported(module):
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{each.name}" for each in node.names)


def test_no_module_imports_a_test_module():
    imports = [(path, name) for path, module in MODULES.items() for name in imported(module)]
    ours = {Path(path).stem for path in MODULES if Path(path).name.startswith("test_")}
    assert [(path, name) for path, name in imports if ours & set(name.split("."))] == []


def test_one_function_builds_a_budget():
    functions = [
        (path, node.name)
        for path, module in MODULES.items()
        for node in module.body
        if isinstance(node, ast.FunctionDef)
    ]
    assert [path for path, name in functions if name == "budget"] == ["tests/objects/zpdb.py"]

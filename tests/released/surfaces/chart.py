"""Chart values, through real helm. A case's result is how its values change the manifests."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import yaml

from tests.rig.tools import tool


@contextmanager
def using(release, tree, scratch):
    chart = tree / "charts/scalegate"
    version = yaml.safe_load((chart / "Chart.yaml").read_text())["appVersion"]

    def render(values, chart=chart):
        command = [tool("helm"), "template", "scalegate", chart, "--namespace=gate", "--values=-"]
        command += ["--kube-version=1.34.0"]
        done = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        text = done.stdout.replace(f"scalegate:{version}", "scalegate:VERSION")
        return [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]

    by_default = render({})

    def observe(case):
        if case == "defaults":
            return yaml.safe_load((chart / "values.yaml").read_text())
        if case == "manifests":
            return sorted(_facts(by_default, {}))
        if case == "selectors":  # a Deployment's cannot be changed, not even by adding to it
            return {
                each["kind"]: json.dumps(each["spec"]["selector"], sort_keys=True)
                for each in by_default
                if each["kind"] == "Deployment"
            }
        if case == "--reuse-values":  # such an upgrade has the old chart's defaults, and none of the new ones
            copy = shutil.copytree(chart, scratch / "chart")
            (copy / "values.yaml").write_text(json.dumps(release.read("chart")[0]["result"]))
            return sorted(_facts(render({}, copy), {}))
        before, after = _facts(by_default, case), _facts(render(case), case)
        return {"adds": sorted(after - before), "removes": sorted(before - after)}

    yield observe


def _leaves(value, path=""):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, path)
    else:
        yield path, value


def _facts(objects, values):
    """The objects, the webhooks and the server's flags, and every place that shows one of the values."""
    given, facts = {str(value) for _, value in _leaves(values) if not isinstance(value, bool)}, set()
    for obj in objects:
        facts.add(f"{obj['kind']} {obj['metadata']['name']}")
        parts = {f"webhook {each['name']}": each for each in obj.get("webhooks", ())} or {obj["kind"]: obj}
        for name, part in parts.items():
            facts |= {
                f"{name}{path}: {value}"
                for path, value in _leaves(part)
                if str(value) in given or path.endswith(SHOWN)
            }
    return facts


SHOWN = (
    ".args",
    ".alert",
    ".ports.name",
    ".ports.port",
    ".service.path",
    ".image",
    ".failurePolicy",
    ".clientConfig.caBundle",
    ".namespaceSelector.matchExpressions.key",
)

"""`scalegate check` against `kubectl apply --dry-run=server`, on seeded damage to every kind.

The CRDs are installed under another API group. There no webhook, no rule of ours and none of Agones's
defaulting applies, which leaves the reader, the schema and CEL.
SCALEGATE_CASES and SCALEGATE_SEED vary the run.
"""

import json
import os
import re
from pathlib import Path
from random import Random

from click.testing import CliRunner

from scalegate.cli.check.command import check
from scalegate.manifests.documents import read
from tests.mutations import as_yaml, mutate
from tests.rig.tools import KUBERNETES, ROOT

CASES = int(os.environ.get("SCALEGATE_CASES", 450))
SEED = int(os.environ.get("SCALEGATE_SEED", 1))
GROUP = "differential.example.com"


def regrouped_kinds():
    """Each CRD, with a valid object of its kind."""
    objects = [each.obj for each in read(ROOT / "crds", *sorted(ROOT.glob("examples/*/good.yaml")))]
    if KUBERNETES >= "1.34":  # older servers lack some of the sampler's CEL functions
        objects += [each.obj for each in read(ROOT / "tests/vectors/sampler.yaml")]
    for crd in (obj for obj in objects if obj["kind"] == "CustomResourceDefinition"):
        spec = crd["spec"]
        seed = next(obj for obj in objects if obj["kind"] == spec["names"]["kind"])
        # Other names too, so that `kubectl get scaler` in other tests stays unambiguous.
        kind = f"Twin{spec['names']['kind']}"
        names = {"kind": kind, "plural": f"{kind.lower()}s"}
        yield (
            crd
            | {
                "metadata": {"name": f"{names['plural']}.{GROUP}"},
                "spec": spec | {"group": GROUP, "names": names},
            },
            seed | {"apiVersion": f"{GROUP}/{spec['versions'][0]['name']}", "kind": kind},
        )


def write_cases(folder, kinds):
    """One file for each case, so that a file that cannot be parsed costs only its own verdict."""
    rng = Random(SEED)
    folder.mkdir()
    for number in range(CASES):
        (crd, seed), name = kinds[number % len(kinds)], f"case-{number:05}"
        schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        intact = seed | {"metadata": {"name": name}}
        obj = intact if number < len(kinds) else mutate(rng, seed, schema, name)
        (folder / f"{name}.yaml").write_text(as_yaml(obj))
    return {path.stem for path in folder.iterdir()}


def refuses(finding, stored):
    """Whether a finding counts as a refusal, with the two known differences set aside."""
    if finding["rule"] == "decoding/unfit-value":  # exists to refuse some values that the API server stores
        return not stored
    if finding["rule"] == "schema/unknown-field" and finding["severity"] == "warning":
        return KUBERNETES < "1.34" and not stored  # an older kubectl may send a null field
    return finding["severity"] == "error"


def test_check_and_the_api_server_give_the_same_verdicts(cluster, tmp_path):
    kinds, crds, cases = list(regrouped_kinds()), tmp_path / "crds.json", tmp_path / "cases"
    crds.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [crd for crd, _ in kinds]}))
    cluster.kubectl("apply", "-f", crds)
    cluster.kubectl("wait", "--for=condition=Established", "-f", crds)
    names = write_cases(cases, kinds)

    applied = cluster.kubectl("apply", "--dry-run=server", "-o", "name", "-f", cases, check=False)
    report = CliRunner().invoke(check, [str(cases), "--crd", str(crds), "-o", "json"], catch_exceptions=False)

    accepted = set(re.findall(r"case-\d{5}", applied.stdout))
    errors = {
        name: finding
        for finding in json.loads(report.stdout)["findings"]
        if refuses(finding, stored=(name := Path(finding["file"]).stem) in accepted)
    }
    differences = {
        name: errors.get(name) or re.findall(f"{name}.{{0,300}}", applied.stderr)
        for name in sorted(accepted ^ (names - set(errors)))
    }
    print(f"{len(names)} cases, {len(accepted)} accepted, {len(differences)} differences")
    assert not differences, json.dumps(differences, indent=1)
    assert accepted >= set(sorted(names)[: len(kinds)]), "the undamaged objects are valid"
    assert 0.15 < len(accepted) / CASES < 0.85, "both verdicts are well represented"

"""The cases of every kind."""

import importlib
import pkgutil

from scalegate.decisions.admission.rules import kind_of
from tests.objects.manifests import manifest
from tests.unit.kinds import cases
from tests.unit.kinds.cases import CONTEXT, Case, Update


def own_findings(obj):
    return lambda: kind_of(obj).findings(obj, None, CONTEXT)


CASES = [
    Case(
        "rules/not-run",
        own_findings(manifest("Scaler", [])),
        own_findings(manifest("Scaler", {})),
        "",
        "wrong type",
    ),
    *(
        case
        for module in pkgutil.iter_modules(cases.__path__)
        if module.name != "every"
        for case in importlib.import_module(f"{__package__}.{module.name}").CASES
    ),
]


def samples():
    for case in CASES:
        if isinstance(case.bad, dict):
            yield case.bad
        elif isinstance(case.bad, list | Update):
            yield from case.bad

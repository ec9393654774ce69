"""An object of any kind that scalegate validates."""

from scalegate.decisions.admission.rules import KINDS


def manifest(kind, spec, name="sample", status=None, **metadata):
    [known] = [each for each in KINDS.values() if kind in (each.name, each.module_name, each.short_name)]
    obj = {
        "apiVersion": f"{known.group}/{known.version}",
        "kind": known.name,
        "metadata": {"name": name, **metadata},
    }
    return obj | {key: value for key, value in (("spec", spec), ("status", status)) if value is not None}

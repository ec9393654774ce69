"""The CRDs, by their fields. The API server drops a stored field that its CRD has lost."""

from contextlib import contextmanager

import yaml


def cases(tree):
    return sorted(path.name for path in (tree / "crds").glob("*.yaml"))


@contextmanager
def using(release, tree, scratch):
    def observe(case):
        spec = yaml.load((tree / "crds" / case).read_text(), yaml.CSafeLoader)["spec"]
        served = [version for version in spec["versions"] if version["served"]]
        return {key: spec[key] for key in ("group", "names", "scope")} | {
            version["name"]: _fields(version["schema"]["openAPIV3Schema"]) for version in served
        }

    yield observe


def _fields(schema):
    """A field that has become required is a loss too, so each says whether it is."""
    if "properties" in schema:
        required = schema.get("required", ())
        return {name + "!" * (name in required): _fields(each) for name, each in schema["properties"].items()}
    if isinstance(members := schema.get("items") or schema.get("additionalProperties"), dict):
        return {"each": _fields(members)}
    return schema.get("enum") or schema.get("type", "any")

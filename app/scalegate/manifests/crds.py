"""CRD files: the ones in the package, and the user's own."""

from functools import cache
from pathlib import Path

from scalegate.decisions.admission.catalog import Catalog
from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import Json
from scalegate.manifests.documents import read

BUNDLED = Path(__file__).parent.parent / "crds"


@cache
def bundled() -> Catalog:
    return catalog()


def catalog(*paths: str | Path) -> Catalog:
    """The bundled CRDs and those at the paths, which replace a bundled one of the same kind."""
    return Catalog(crd for path in (BUNDLED, *paths) for crd in _crds_at(path))


def _crds_at(path: str | Path) -> list[Json]:
    crds = [document.obj for document in read(path) if document.obj.get("kind") == "CustomResourceDefinition"]
    if not crds:
        raise InputError(f"{path} holds no CustomResourceDefinition")
    return crds

"""CRD files: the ones in the package, and the user's own."""

from functools import cache
from pathlib import Path

from scalegate.decisions.admission.catalog import Catalog
from scalegate.decisions.errors import InputError
from scalegate.decisions.kube.objects import Json, dig
from scalegate.manifests.documents import read
from scalegate.manifests.folders import Listing, Skip
from scalegate.manifests.repository import Repository
from scalegate.manifests.sources import Sought, Source

BUNDLED = Path(__file__).parent.parent / "crds"
_CRD = "CustomResourceDefinition"
_SOUGHT = Sought(["apiextensions.k8s.io"], [_CRD])


@cache
def bundled() -> Catalog:
    return catalog()


def catalog(*paths: str | Path) -> Catalog:
    """The bundled CRDs and those at the paths, which replace a bundled one of the same kind."""
    crds = [document.obj for document in read(BUNDLED)]
    return Catalog(crds + [crd for path in paths for crd in _crds_at(path)])


def sought_by(catalog: Catalog) -> Sought:
    return Sought(catalog.groups, {kind for kinds in catalog.groups.values() for kind in kinds})


def _crds_at(path: str | Path) -> list[Json]:
    """A folder may be a whole repository, where other files and the patches of CRDs lie among them."""
    listing, crds = Listing([path]), []
    repository = Repository(listing.files)
    for file in listing.files:
        source = Source(file, listing, _SOUGHT)
        for document in source.documents():
            if document.obj.get("kind") == _CRD and not repository.is_patch(file):
                document.refuse_duplicates()
                crds.append(document.obj)
        if source.fault:
            raise source.fault
    if not crds:
        templates = "; render the chart first" * (Skip.TEMPLATE in listing.skipped.values())
        raise InputError(f"{path} holds no {_CRD}{templates}")
    # Kubebuilder leaves patches beside the CRDs, which no kustomization uses until they are switched on.
    whole = {_name(crd) for crd in crds if dig(crd, "spec", "versions")}
    return [crd for crd in crds if dig(crd, "spec", "versions") or _name(crd) not in whole]


def _name(crd: Json) -> str:
    return str(dig(crd, "metadata", "name"))

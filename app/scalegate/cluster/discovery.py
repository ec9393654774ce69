"""What an API group serves. Every user may ask, whatever RBAC lets them read."""

from collections.abc import Awaitable, Callable
from urllib.parse import quote

from scalegate.cluster.resources import Resource
from scalegate.cluster.source import ClusterError
from scalegate.decisions.kube.objects import Json

Get = Callable[[str], Awaitable[Json]]


async def find_kind(get: Get, group: str, kind: str) -> tuple[Resource, bool] | None:
    """A kind's resource, in the first version that has it, and whether it has a `/scale`."""
    versions = (await _or_empty(get, f"/apis/{quote(group, safe='')}")).get("versions") or () if group else ()
    for version in [each["version"] for each in versions] if group else ["v1"]:
        served = await _served(get, group, version)
        for plural, each in served.items():
            if each["kind"] == kind and "/" not in plural:
                return Resource(group, version, plural, kind, each["namespaced"]), f"{plural}/scale" in served
    return None


async def explained(get: Get, resource: Resource, error: ClusterError) -> ClusterError:
    """RBAC answers first, so an absent CRD gives 403 to whoever was never granted it. That is a 404."""
    if error.status != 403 or "." not in resource.group or resource.group.endswith(".k8s.io"):
        return error
    try:
        served = resource.plural in await _served(get, resource.group, resource.version)
    except ClusterError:
        return error
    return error if served else ClusterError(404, f"the API server does not serve {resource.plural}")


async def _served(get: Get, group: str, version: str) -> dict[str, Json]:
    path = f"/apis/{quote(group, safe='')}/{quote(version, safe='')}" if group else f"/api/{version}"
    return {each["name"]: each for each in (await _or_empty(get, path)).get("resources") or ()}


async def _or_empty(get: Get, path: str) -> Json:
    try:
        return await get(path)
    except ClusterError as error:
        if error.status != 404:
            raise
        return {}

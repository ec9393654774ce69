"""What one object says of the others. These records are small whatever the object's size."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from pydantic import ValidationError

from scalegate.decisions.kube.objects import MAX_NAME, Json, dig
from scalegate.decisions.kube.paths import Steps

FLEET, POLICY, AUTOSCALER = "Fleet", "FleetPolicy", "FleetAutoscaler"
GROUPS = {FLEET: "agones.dev", POLICY: "scalegate.io", AUTOSCALER: "autoscaling.agones.dev"}
POLICY_ANNOTATION = "scalegate.io/policy"

MAX_LINKS = 64
"""How many different keys and addresses of one object are followed."""
MAX_ADDRESS = 2048

Key = tuple[str, str]
"""`counters` or `lists`, and a name among them."""

_UNLINKED = {"id", "type", "buffer", "schedule", "chain"}
_SERVICE = re.compile(r"(?P<name>[^.]+)(?:\.(?P<namespace>[^.]+)(?:\.svc(?:\..*)?)?)?")


class Route(NamedTuple):
    """A call to a scalegate in this cluster."""

    service: str
    namespace: str | None
    tls: bool
    port: int
    path: str

    @property
    def named_policy(self) -> str | None:
        match self.path.split("/"):
            case ["", "fleet", name] if name:
                return name
        return None

    @property
    def follows_the_fleet(self) -> bool:
        """The Fleet's annotation or name chooses the FleetPolicy."""
        return self.path == "/scale"


class Call(NamedTuple):
    at: Steps
    address: str
    is_webhook: bool

    def route(self, services: Collection[str]) -> Route | None:
        """scalegate is known by its Service: one of `services`, or one named as the chart would name it."""
        try:
            url = urlsplit(self.address)
            host, port = _SERVICE.fullmatch(url.hostname or ""), url.port
        except ValueError:  # `endpoint/url` reports it
            return None
        if not (self.is_webhook and host):
            return None
        name, path = host["name"], unquote(url.path)
        certain = name in services or f"-{name}".endswith("-scalegate")
        if certain or ("scalegate" in name and path.startswith("/fleet/")):
            tls = url.scheme == "https"
            return Route(name, host["namespace"], tls, port or (443 if tls else 80), path)
        return None


class Links(NamedTuple):
    """Of a FleetAutoscaler or a FleetPolicy."""

    kind: str
    name: str
    fleet: str
    """What a FleetAutoscaler scales."""
    keys: tuple[tuple[Steps, Key], ...]
    calls: tuple[Call, ...]
    whole: bool
    """Nothing was left out for `MAX_LINKS`."""

    def routes(self, services: Collection[str]) -> list[tuple[Steps, Route]]:
        return [(call.at, route) for call in self.calls if (route := call.route(services))]


class Fleet(NamedTuple):
    keys: frozenset[Key] | None
    """None without a template, as in a patch."""
    policy: str
    """The FleetPolicy that `/scale` would use."""


def wired_kind(obj: Json) -> str | None:
    kind = str(obj.get("kind"))
    return kind if GROUPS.get(kind) == str(obj.get("apiVersion")).partition("/")[0] else None


def name_of(obj: Json) -> str:
    return _name(dig(obj, "metadata", "name"))


def read_fleet(obj: Json) -> Fleet:
    server = dig(obj, "spec", "template", "spec")
    keys = frozenset(
        (group, str(key))
        for group in ("counters", "lists")
        if isinstance(entries := dig(server, group), dict)
        for key in entries
    )
    annotated = _name(dig(obj, "metadata", "annotations", POLICY_ANNOTATION))
    return Fleet(keys if isinstance(server, dict) else None, annotated or name_of(obj))


def read_links(kind: str, obj: Json) -> Links:
    """A policy with a field of the wrong type links to nothing. The schema reports it."""
    # Files without fleets need not wait for these models.
    from scalegate.decisions.admission.rules.agones.policies import policy_parts
    from scalegate.decisions.specs.agones.buffers import Counter
    from scalegate.decisions.specs.agones.endpoints import Endpoint
    from scalegate.decisions.specs.agones.policies import Policy
    from scalegate.decisions.specs.fleetheadroom import Headroom

    keys: dict[Key, Steps] = {}
    calls: dict[tuple[str, bool], Steps] = {}
    whole = True
    for place, fields in _policies(kind, obj):
        if isinstance(chain := dig(fields, "chain"), list) and len(chain) > MAX_LINKS:
            fields, whole = fields | {"chain": chain[:MAX_LINKS]}, False
        if _has_only_buffers(fields):
            continue
        try:
            policy = Policy.model_validate(fields)
        except ValidationError:
            continue
        for at, part in policy_parts(place, policy):
            if isinstance(part, Counter) and part.key:
                keys.setdefault((part.GROUP, part.key[:MAX_ADDRESS]), (*at, "key"))
            elif isinstance(part, Headroom) and (followed := part.capacity):
                field = "counter" if part.counter else "list"
                keys.setdefault((followed.GROUP, followed.key[:MAX_ADDRESS]), (*at, field))
            elif isinstance(part, Endpoint):
                field = "service" if part.service else "url"
                calls.setdefault((part.address[:MAX_ADDRESS], at[-1] == "webhook"), (*at, field))
    return Links(
        kind,
        name_of(obj),
        _name(dig(obj, "spec", "fleetName")) if kind == AUTOSCALER else "",
        tuple((at, key) for key, at in keys.items())[:MAX_LINKS],
        tuple(Call(at, *call) for call, at in calls.items())[:MAX_LINKS],
        whole and max(len(keys), len(calls)) <= MAX_LINKS,
    )


def _has_only_buffers(policy: object, depth: int = 4) -> bool:
    """Most policies do. They link to nothing, so their model need not be built a second time."""
    if not (depth and isinstance(policy, dict) and policy.keys() <= _UNLINKED):
        return False
    chain, schedule = policy.get("chain", []), policy.get("schedule")
    if not isinstance(chain, list):
        return False
    inner = chain if schedule is None else [*chain, dig(schedule, "policy")]
    return all(_has_only_buffers(each, depth - 1) for each in inner)


def _policies(kind: str, obj: Json) -> Iterable[tuple[Steps, Json]]:
    if kind == AUTOSCALER:
        return [(("spec", "policy"), dig(obj, "spec", "policy"))]
    policies = dig(obj, "spec", "policies")
    listed = policies[:MAX_LINKS] if isinstance(policies, list) else []
    return [(("spec", "policies", index), policy) for index, policy in enumerate(listed)]


def _name(value: object) -> str:
    return value[: MAX_NAME + 1] if isinstance(value, str) else ""

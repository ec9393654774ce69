"""Following one object's links through what is known of its namespace.

A name is found, known to be absent, or neither. Only the first two lead to a finding; the third is listed in
`unchecked`, so that silence is not taken for approval.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.rule import Context, Parts, run_rules
from scalegate.decisions.admission.wiring.links import (
    AUTOSCALER,
    FLEET,
    MAX_LINKS,
    POLICY,
    Fleet,
    Key,
    Links,
    Route,
    name_of,
    read_fleet,
    read_links,
)
from scalegate.decisions.admission.wiring.rules import (
    CallFromAgones,
    CallFromPolicy,
    MissingFleet,
    MissingKey,
    MissingPolicy,
)
from scalegate.decisions.kube.objects import Json

Name = tuple[str, str]
"""A kind and a name."""

UNSEEN = {FLEET: "Fleets that are not in the files", POLICY: "FleetPolicies that are not in the files"}
NO_FLEET = "the Counter and List keys of FleetPolicies with no Fleet in sight"
NO_HOSTS = "the hosts that FleetPolicies call, for want of --fleet-allow-host"
OTHER_SERVICE = "calls to a /fleet/ path of a host that is not known as scalegate's Service"
TOO_MANY = f"keys and addresses past an object's first {MAX_LINKS}"


@dataclass
class Namespace:
    """Fill it first, then ask for findings."""

    context: Context
    fleets: dict[str, Fleet] = field(default_factory=dict)
    policies: dict[str, Links] = field(default_factory=dict)
    autoscalers: list[Links] = field(default_factory=list)
    absent: dict[Name, str | None] = field(default_factory=dict)
    """Each with the name that was probably meant."""
    unchecked: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By what was left out, the names concerned."""

    def add(self, kind: str, obj: Json) -> Links | None:
        """Of two Fleets with one name, such as a base and its overlay, the keys of both count."""
        if kind == FLEET:
            name, fleet = name_of(obj), read_fleet(obj)
            if first := self.fleets.get(name):
                keys = first.keys if fleet.keys is None else fleet.keys | (first.keys or frozenset())
                fleet = Fleet(keys, first.policy if fleet.policy == name else fleet.policy)
            self.fleets[name] = fleet
            return None
        links = read_links(kind, obj)
        if kind == POLICY:
            self.policies[links.name] = links
        else:
            self.autoscalers.append(links)
        return links

    def has(self, kind: str, name: str) -> bool:
        return name in (self.fleets if kind == FLEET else self.policies)

    def named_by(self, autoscaler: Links) -> list[Name]:
        """Under `/scale`, the FleetPolicy is among them only once the Fleet is known."""
        routes = autoscaler.routes(self.context.services)
        policies = dict.fromkeys(self._policy_at(route, autoscaler) for _, route in routes)
        names = [(FLEET, autoscaler.fleet), *((POLICY, name) for name in policies)]
        return [(kind, name) for kind, name in names if name]

    def to_read(self, links: Links) -> list[Name]:
        """What is still to be looked up for this object's findings, the surest first."""
        wanted: Iterable[Name] = ()
        if links.kind == AUTOSCALER:
            wanted = self.named_by(links)
        elif links.keys:
            calls = [
                (route, each.fleet)
                for each in self.autoscalers
                for _, route in each.routes(self.context.services)
            ]
            named = [fleet for route, fleet in calls if route.named_policy == links.name]
            perhaps = [fleet for route, fleet in calls if route.follows_the_fleet]
            wanted = ((FLEET, name) for name in dict.fromkeys([links.name, *named, *perhaps]) if name)
        return [name for name in wanted if not self.has(*name) and name not in self.absent]

    def findings(self, links: Links, *, with_its_policies: bool = False) -> Iterator[Finding]:
        """`with_its_policies` also tells a FleetAutoscaler of keys that its FleetPolicies would miss."""
        if not links.whole:
            self.unchecked[TOO_MANY].add(links.name)
        if links.kind == POLICY:
            return run_rules(self._policy_parts(links), self.context)
        return run_rules(self._autoscaler_parts(links, with_its_policies), self.context)

    def _autoscaler_parts(self, links: Links, with_its_policies: bool) -> Parts[object]:
        if links.fleet and self._is_absent(FLEET, links.fleet):
            yield ("spec", "fleetName"), MissingFleet(links.fleet, self.absent[FLEET, links.fleet])
        for at, key in links.keys:
            if lacking := self._lacking(key, [links.fleet]):
                yield at, MissingKey(key, lacking)
        for call in links.calls:
            if (route := call.route(self.context.services)) is None:
                if call.is_webhook and "/fleet/" in call.address:
                    self.unchecked[OTHER_SERVICE].add(links.name)
                continue
            at = (*call.at, "path") if call.at[-1] == "service" else call.at
            yield at, CallFromAgones(route)
            if not (name := self._policy_at(route, links)):
                continue
            if self._is_absent(POLICY, name):
                chosen_by = links.fleet if route.follows_the_fleet else None
                yield at, MissingPolicy(name, self.absent[POLICY, name], chosen_by)
            elif with_its_policies and name in self.policies:
                for _, key in self.policies[name].keys:
                    if lacking := self._lacking(key, [links.fleet]):
                        yield at, MissingKey(key, lacking, name)

    def _policy_parts(self, links: Links) -> Parts[object]:
        fleets = self._fleets_by_policy.get(links.name, ()) if links.keys else ()
        if links.keys and all(self.fleets[name].keys is None for name in fleets):
            self.unchecked[NO_FLEET].add(links.name)
        for at, key in links.keys:
            if lacking := self._lacking(key, fleets):
                yield at, MissingKey(key, lacking)
        for call in links.calls:
            route = call.route(self.context.services)
            if not (route or self.context.check_host):
                self.unchecked[NO_HOSTS].add(links.name)
            yield call.at, CallFromPolicy(call.address, route)

    def _policy_at(self, route: Route, autoscaler: Links) -> str | None:
        if route.follows_the_fleet and autoscaler.fleet in self.fleets:
            return self.fleets[autoscaler.fleet].policy
        return route.named_policy

    @cached_property
    def _fleets_by_policy(self) -> Mapping[str, set[str]]:
        """A Fleet that no FleetAutoscaler ties to a FleetPolicy counts under the one that `/scale` takes."""
        tied = {
            (name, each.fleet)
            for each in self.autoscalers
            for kind, name in self.named_by(each)
            if kind == POLICY and each.fleet in self.fleets
        }
        loose = self.fleets.keys() - {fleet for _, fleet in tied}
        fleets: defaultdict[str, set[str]] = defaultdict(set)
        for policy, fleet in tied | {(self.fleets[name].policy, name) for name in loose}:
            fleets[policy].add(fleet)
        return fleets

    def _is_absent(self, kind: str, name: str) -> bool:
        if not (self.has(kind, name) or (kind, name) in self.absent):
            self.unchecked[UNSEEN[kind]].add(name)
        return (kind, name) in self.absent

    def _lacking(self, key: Key, fleets: Iterable[str]) -> dict[str, frozenset[Key]]:
        templates = ((name, self.fleets[name].keys) for name in fleets if name in self.fleets)
        return {name: keys for name, keys in templates if keys is not None and key not in keys}

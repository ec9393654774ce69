"""The wiring among a set of objects: some files, or all that a cluster has.

Files are often a part of the whole, such as those of one commit. So a name that they lack counts as absent
only if they are said to be complete, or if they hold what it is a misspelling of and nothing else names that.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from scalegate.decisions.admission.findings import Finding
from scalegate.decisions.admission.rule import Context
from scalegate.decisions.admission.wiring.links import FLEET, POLICY, Links, wired_kind
from scalegate.decisions.admission.wiring.namespace import Name, Namespace
from scalegate.decisions.kube.objects import Json, dig
from scalegate.decisions.text import listed

_LONG_WORD = re.compile(r"[a-zA-Z]{5,}")
"""Digits and short words tell siblings apart: arena-1 and arena-2, arena-east and arena-west."""


class Wiring:
    def __init__(self, objects: Iterable[Json], context: Context) -> None:
        self._namespaces: defaultdict[str, Namespace] = defaultdict(lambda: Namespace(context))
        self.linked: list[tuple[int, str, Links]] = []
        """Each FleetAutoscaler and FleetPolicy, with its index and namespace."""
        for index, obj in enumerate(objects):
            if kind := wired_kind(obj):
                home = str(dig(obj, "metadata", "namespace") or "")
                if links := self._namespaces[home].add(kind, obj):
                    self.linked.append((index, home, links))
        for home, namespace in self._namespaces.items():
            self._find_absent(home, namespace)
        self.findings: list[tuple[int, Finding]] = [
            (index, finding)
            for index, home, links in self.linked
            for finding in self._namespaces[home].findings(links)
        ]

    @property
    def unchecked(self) -> list[str]:
        """What the objects do not settle, a line for each cause."""
        names: defaultdict[str, set[str]] = defaultdict(set)
        for home, namespace in self._namespaces.items():
            for what, some in namespace.unchecked.items():
                names[what].update(f"{home}/{name}".removeprefix("/") for name in some)
        return [f"{what}: {listed(some, most=3)}" for what, some in sorted(names.items())]

    def _find_absent(self, home: str, namespace: Namespace) -> None:
        named = {name for each in namespace.autoscalers for name in namespace.named_by(each)}
        # An object without a namespace may be applied to any.
        others = [self._namespaces.get("")] if home else self._namespaces.values()
        lacked = [
            name for name in named if not any(each and each.has(*name) for each in (namespace, *others))
        ]
        if not lacked:
            return
        held = [(FLEET, name) for name in namespace.fleets] + [(POLICY, name) for name in namespace.policies]
        spare = {slip: name[1] for name in sorted(held) if name not in named for slip in _slips(name)}
        for name in lacked:
            meant = next((spare[slip] for slip in _slips(name) if slip in spare), None)
            if meant or namespace.context.complete:
                namespace.absent[name] = meant


def _slips(of: Name) -> Iterator[Name]:
    """Names that share one differ by a letter added, dropped, changed or swapped, or by capitals."""
    kind, name = of[0], of[1].lower()
    yield kind, name
    for word in _LONG_WORD.finditer(name):
        yield from ((kind, name[:at] + name[at + 1 :]) for at in range(*word.span()))

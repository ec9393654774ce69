"""How large each zone was before its present disruption, which is what a percentage is taken of."""

from collections.abc import Mapping


class ZoneSizes:
    """A size follows the zone while it is whole. Otherwise only more Ready pods than that can raise it, so
    replacements do not."""

    def __init__(self) -> None:
        self.members: dict[str, dict[str, None]] = {}
        self.before: dict[str, int] = {}
        self._down: dict[str, set[str]] = {}

    def add(self, zone: str, name: str, *, up: bool) -> None:
        self.members.setdefault(zone, {})[name] = None
        if not up:
            self._down.setdefault(zone, set()).add(name)

    def remove(self, zone: str, name: str) -> None:
        del self.members[zone][name]
        self._down.get(zone, set()).discard(name)

    def update(self, zone: str) -> None:
        if members := len(self.members.get(zone, ())):
            up = members - len(self._down.get(zone, ()))
            self.before[zone] = min(max(self.before.get(zone, 1), up), members)
        else:
            for each in (self.members, self.before, self._down):
                each.pop(zone, None)

    def restore(self, stored: Mapping[str, int]) -> None:
        """A zone that nothing is stored about is taken as it is."""
        self.before = {zone: stored.get(zone, len(names)) for zone, names in self.members.items()}
        for zone in list(self.members):
            self.update(zone)

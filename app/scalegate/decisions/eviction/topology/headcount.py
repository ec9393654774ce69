"""One owner's pods against the number that it wants."""

from functools import cached_property

from scalegate.decisions.eviction.owners import STATEFULSET
from scalegate.decisions.eviction.records import Pod, split_name


class Headcount:
    """A StatefulSet wants certain names. Any other owner wants only a number."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.wanted: range | None = None
        """As last known."""
        self.pods: set[str] = set()
        """All that exist, whether or not the budget selects them."""
        self.selected: set[str] = set()
        self.unscheduled: set[str] = set()
        self.gaps: set[str] = set()
        self._unschedulable: set[str] = set()
        self._live: set[str] = set()
        self._condemned: set[str] = set()
        self._wanted_gaps: set[str] = set()

    @property
    def live(self) -> int:
        """How many of the wanted pods are scheduled and not finished."""
        return len(self._live)

    @property
    def short(self) -> int:
        return max(len(self.wanted or ()) - len(self._live), 0)

    @property
    def surplus(self) -> int:
        """How many live pods the owner is about to remove."""
        beyond = 0 if self.wanted is None else len(self._live) - len(self.wanted)
        return len(self._condemned) + max(beyond, 0)

    @property
    def unexplained(self) -> int:
        """How many pods are missing from no known zone."""
        return max(self.short - len(self._wanted_gaps), 0)

    @cached_property
    def unschedulable(self) -> str | None:
        """A pod that no node fits: the same one for every replica, so that they write the same status."""
        return min(self._unschedulable, default=None)

    def wants(self, name: str) -> bool:
        return not self.owner.startswith(STATEFULSET) or split_name(name)[1] in (self.wanted or ())

    def put_pod(self, pod: Pod, *, selected: bool, live: bool, unscheduled: bool) -> None:
        vars(self).pop("unschedulable", None)
        self.pods.add(name := pod.name)
        for names, belongs in (
            (self.selected, selected),
            (self._live, live and self.wants(name)),
            (self._condemned, live and selected and not self.wants(name)),
            (self.unscheduled, unscheduled),
            (self._unschedulable, unscheduled and bool(pod.trouble)),
        ):
            if belongs:
                names.add(name)

    def put_gap(self, name: str) -> None:
        self.gaps.add(name)
        if self.wants(name):
            self._wanted_gaps.add(name)

    def remove(self, name: str) -> None:
        vars(self).pop("unschedulable", None)
        self._unschedulable.discard(name)
        self._condemned.discard(name)
        for names in (self.pods, self.selected, self.unscheduled, self.gaps, self._live, self._wanted_gaps):
            names.discard(name)

"""Closing the gaps that no pod of the same name will fill.

That rests on how many pods an owner wants, and an owner's watch may be behind the pods'. So the ledger's
numbers only say that a review is worth making. Those that decide it are read after the pods were counted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scalegate.decisions.eviction.owners import GONE, STATEFULSET, UNREAD, UNSERVED, Owner
from scalegate.decisions.eviction.records import split_name
from scalegate.decisions.eviction.topology.census import Census
from scalegate.decisions.eviction.topology.roster import Entry


@dataclass(frozen=True)
class Review:
    """One headcount, as it was before its owner is read."""

    owner: str
    live: int
    has_pods: bool
    last_wanted: range | None
    gaps: dict[str, Entry]

    def owners(self) -> set[str]:
        """Those to read."""
        return {self.owner} | {gap.owner for gap in self.gaps.values() if gap.owner.startswith(STATEFULSET)}

    def closed(self, read: Callable[[str], Owner]) -> list[str]:
        owner = read(self.owner)
        if owner in (GONE, UNSERVED) and not self.has_pods:
            return list(self.gaps)
        wanted = self.last_wanted if owner in (GONE, UNREAD) else owner.wanted
        if self.owner.startswith(STATEFULSET):
            return [name for name in self.gaps if not _wants(wanted, name)]
        if wanted is None or self.live < len(wanted):
            return []
        return [name for name, gap in self.gaps.items() if not _still_wanted(name, gap, read)]


def _wants(ordinals: range | None, name: str) -> bool:
    return ordinals is None or split_name(name)[1] in ordinals


def _still_wanted(name: str, gap: Entry, read: Callable[[str], Owner]) -> bool:
    """Under `replicas`, another pod still cannot stand in for a StatefulSet's."""
    return (
        gap.owner.startswith(STATEFULSET) and read(gap.owner) != GONE and _wants(read(gap.owner).wanted, name)
    )


def due_reviews(census: Census) -> Iterator[Review]:
    for key, count in census.headcounts.items() if census.loaded else ():
        if count.gaps:
            gaps = {name: census.entries[name] for name in sorted(count.gaps)}
            review = Review(key, count.live, bool(count.pods), count.wanted, gaps)
            if review.closed(census.owner):
                yield review


def close_gaps(census: Census, review: Review, read: Callable[[str], Owner]) -> list[str]:
    """Gives the names to refresh. A name that has had a pod since keeps its new entry."""
    count = census.headcounts.get(review.owner)
    names = review.closed(read) if count and census.loaded else []
    closed = [n for n in names if count and n in count.gaps and census.entries[n] is review.gaps[n]]
    for name in closed:
        census.put_entry(name, None)
    return closed

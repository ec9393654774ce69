"""Packing the nodes of one zone into as few waves as can be found quickly.

This is bin packing with conflicts, so no quick method is always the best. Three are tried in turn, each only
while the count is above the lower bound:

1. First fit, the most demanding nodes first.
2. First fit again, taking the nodes wave by wave in another order. That never needs more waves, and often
   fewer.
3. For a small zone, a search of every packing. If it finishes, its count is the lower bound too.

Effort is counted in steps and not in time, so the same input gives the same waves on any machine.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

SEARCHED_NODES, SEARCH_STEPS = 48, 60_000
FEWEST_ROUNDS, MOST_ROUNDS, PLACEMENTS = 12, 100, 20_000

Limit = tuple[str, str]
"""A budget, and one of its scopes."""


class Load(NamedTuple):
    """What a node takes from a wave."""

    node: str
    sides: tuple[tuple[str, str], ...]
    """For each budget, a word that all the nodes of a wave must agree on, such as the disrupted zone."""
    takes: tuple[tuple[Limit, int, int], ...]
    """For each limit, how many pods it takes, and of how many."""


class Bin:
    """A wave that is being filled."""

    def __init__(self, loads: Iterable[Load] = ()) -> None:
        self.loads: list[Load] = []
        self.taken: dict[Limit, int] = {}
        self._sides: dict[str, tuple[str, int]] = {}
        for load in loads:
            self.add(load)

    def obstacle(self, load: Load) -> str | None:
        """The budget that keeps a node out, if one does."""
        for limit, count, most in load.takes:
            if self.taken.get(limit, 0) + count > most:
                return limit[0]
        for budget, side in load.sides:
            if (chosen := self._sides.get(budget)) and chosen[1] and chosen[0] != side:
                return budget
        return None

    def add(self, load: Load) -> None:
        self.loads.append(load)
        self._count(load, 1)

    def pop(self) -> None:
        self._count(self.loads.pop(), -1)

    def _count(self, load: Load, sign: int) -> None:
        for limit, count, _ in load.takes:
            self.taken[limit] = self.taken.get(limit, 0) + sign * count
        for budget, side in load.sides:
            self._sides[budget] = side, self._sides.get(budget, (side, 0))[1] + sign


def waves_needed(loads: Iterable[Load]) -> Counter[str]:
    """For each budget, the waves that it alone would need. Its sides never share one, so they add up."""
    totals: defaultdict[tuple[Limit, str, int], list[int]] = defaultdict(list)
    by_side: dict[tuple[str, str], int] = {}
    for load in loads:
        by_side.update(dict.fromkeys(load.sides, 1))
        sides = dict(load.sides)
        for limit, count, most in load.takes:
            totals[limit, sides[limit[0]], most].append(count)
    for ((budget, _), side, most), counts in totals.items():
        counts.sort(reverse=True)
        # Of the `n` largest, no wave holds more than `most // smallest of them`.
        apart = max(math.ceil(n / (most // count)) for n, count in enumerate(counts, start=1))
        by_side[budget, side] = max(by_side[budget, side], math.ceil(sum(counts) / most), apart)
    needed = Counter[str]()
    for (budget, _), waves in by_side.items():
        needed[budget] += waves
    return needed


def pack(loads: Sequence[Load], at_once: int) -> tuple[list[list[str]], int]:
    """The waves, and a count that no packing can beat."""
    bound = max([math.ceil(len(loads) / at_once), *waves_needed(loads).values()])
    order = _by_demand(_contested(loads))
    waves, random = _first_fit(order, at_once), Random(0)
    for attempt in range(min(max(PLACEMENTS // len(loads), FEWEST_ROUNDS), MOST_ROUNDS)):
        if len(waves) == bound:
            break
        if attempt % 3 == 2:
            random.shuffle(waves)
        else:
            waves.reverse()
        waves = _first_fit([load for wave in waves for load in wave], at_once)
    search = _Search(order, at_once)
    while len(waves) > bound and len(loads) <= SEARCHED_NODES and search.steps > 0:
        if found := search.into(len(waves) - 1):
            waves = found
        elif search.steps > 0:
            bound = len(waves)
    return [sorted(load.node for load in wave) for wave in waves], bound


def _contested(loads: Sequence[Load]) -> list[Load]:
    """The loads without the limits and sides that all of them could share."""
    totals, sides = Counter[Limit](), defaultdict[str, set[str]](set)
    for load in loads:
        for limit, count, _ in load.takes:
            totals[limit] += count
        for budget, side in load.sides:
            sides[budget].add(side)
    return [
        Load(
            load.node,
            tuple(each for each in load.sides if len(sides[each[0]]) > 1),
            tuple(each for each in load.takes if totals[each[0]] > each[2]),
        )
        for load in loads
    ]


def _by_demand(loads: Sequence[Load]) -> list[Load]:
    """A share of a limit weighs more, the more waves that limit needs."""
    waves = defaultdict[Limit, float](float)
    for load in loads:
        for limit, count, most in load.takes:
            waves[limit] += count / most

    def weight(load: Load) -> float:
        return len(load.sides) + sum(count / most * waves[limit] for limit, count, most in load.takes)

    return sorted(loads, key=lambda load: (-weight(load), load.sides, load.takes, load.node))


def _first_fit(loads: Iterable[Load], at_once: int) -> list[list[Load]]:
    """Sets of waves are kept as bits, so that the waves that are closed to a node cost nothing to pass."""
    bins: list[Bin] = []
    crowded = 0
    full, taken, chosen = Counter[Limit](), Counter[str](), Counter[tuple[str, str]]()
    for load in loads:
        closed = crowded
        for limit, _, _ in load.takes:
            closed |= full.get(limit, 0)
        for side in load.sides:
            closed |= taken[side[0]] & ~chosen[side]
        while True:
            bit = ~closed & (closed + 1)
            if (index := bit.bit_length() - 1) == len(bins):
                bins.append(Bin())
            if not (wave := bins[index]).obstacle(load):
                break
            closed |= bit
        wave.add(load)
        crowded |= bit if len(wave.loads) == at_once else 0
        for limit, _, most in load.takes:
            if wave.taken[limit] == most:
                full[limit] |= bit
        for side in load.sides:
            taken[side[0]] |= bit
            chosen[side] |= bit
    return [wave.loads for wave in bins]


class _Search:
    def __init__(self, loads: Sequence[Load], at_once: int) -> None:
        self._loads, self._at_once = loads, at_once
        self.steps = SEARCH_STEPS

    def into(self, count: int) -> list[list[Load]] | None:
        """None if there is no such packing, or if the steps ran out."""
        bins = [Bin() for _ in range(count)]
        return [wave.loads for wave in bins if wave.loads] if self._place(bins, 0, 0) else None

    def _place(self, bins: list[Bin], position: int, last: int) -> bool:
        if position == len(self._loads):
            return True
        load = self._loads[position]
        twin = position and load[1:] == self._loads[position - 1][1:]  # swapping twins gives nothing new
        for index in range(last if twin else 0, len(bins)):
            self.steps -= 1
            if self.steps <= 0:
                return False
            if len((wave := bins[index]).loads) < self._at_once and not wave.obstacle(load):
                wave.add(load)
                if self._place(bins, position + 1, index):
                    return True
                wave.pop()
            if not wave.loads:  # all empty waves are alike
                break
        return False

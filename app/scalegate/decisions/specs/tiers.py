"""An Autoscaler's tiers: resources are zipped within a dimension, dimensions multiplied, sets appended.

A range can stand for 10^27 values, so everything here is counted by arithmetic before anything is listed.
"""

import hashlib
import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from pydantic import ConfigDict

from scalegate.decisions.kube.quantities import parse_quantity, spell
from scalegate.decisions.specs.model import Model

MAX_TIERS = 10_000


class Span(NamedTuple):
    """A range in billionths of a unit."""

    min: int
    max: int
    step: int


class Range(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    min: str = ""
    max: str = ""
    step: str = ""

    @cached_property
    def span(self) -> Span | None:
        with suppress(ValueError):
            return Span(*map(parse_quantity, (self.min, self.max, self.step)))
        return None


class Resource(Model):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = ""
    range: Range | None = None
    variants: tuple[str, ...] = ()

    @cached_property
    def values(self) -> Sequence[int]:
        """Empty if the resource has a fault that leaves them in doubt."""
        if self.range is None:
            with suppress(ValueError):
                return [parse_quantity(variant) for variant in self.variants]
        elif (span := self.range.span) and not self.variants and span.step > 0:
            return () if (span.max - span.min) % span.step else range(span.min, span.max + 1, span.step)
        return ()

    @property
    def count(self) -> int:
        values = self.values
        if values and isinstance(values, range):  # len() stops at 2^63
            return (values[-1] - values.start) // values.step + 1
        return len(values)

    @property
    def never_repeats(self) -> bool:
        return isinstance(self.values, range) or len(set(self.values)) == len(self.values)

    def spelled(self, index: int) -> str:
        return spell(self.values[index], like=self.range.min) if self.range else self.variants[index]


class Dimension(Model):
    resources: tuple[Resource, ...] = ()

    @cached_property
    def count(self) -> int:
        """0 unless its resources agree."""
        counts = {resource.count for resource in self.resources}
        return counts.pop() if len(counts) == 1 else 0

    def fingerprints(self) -> list[int]:
        """For each row, a sum of its values weighted by a hash of their names.

        Sums add up across dimensions, so equal tiers get equal sums however their sets are cut. Ranges merge
        into one progression, so the cost is the rows plus the resources, not their product.
        """
        start = step = 0
        listed = [0] * self.count
        for resource in self.resources:
            weight = int.from_bytes(hashlib.sha256(resource.name.encode()).digest()[:16])
            start += weight  # tells a value of 0 from an absent resource
            if isinstance(values := resource.values, range):
                start += weight * values.start
                step += weight * values.step
            else:
                listed = [total + weight * value for total, value in zip(listed, values, strict=True)]
        return [start + row * step + total for row, total in enumerate(listed)]


class TierSet(Model):
    dimensions: tuple[Dimension, ...] = ()

    @cached_property
    def resources(self) -> dict[str, Resource]:
        return {resource.name: resource for dimension in self.dimensions for resource in dimension.resources}

    @cached_property
    def count(self) -> int:
        """0 if a dimension is faulty. Exact up to 10^30, beyond which nobody needs the figure."""
        count = 1 if self.dimensions else 0
        for dimension in self.dimensions:
            count = min(count * dimension.count, 10**30)
        return count

    def fingerprints(self) -> list[int]:
        totals = [0]
        constant = 0
        for dimension in self.dimensions:
            rows = dimension.fingerprints()
            if len(rows) == 1:
                constant += rows[0]
            else:
                totals = [total + row for total in totals for row in rows]
        return [constant + total for total in totals]

    def tiers(self, names: Collection[str]) -> Iterator[dict[str, str]]:
        """Each tier's values for these resources. The last dimension changes fastest."""
        tables = []
        for dimension in self.dimensions:
            shown = [resource for resource in dimension.resources if resource.name in names]
            if shown or dimension.count > 1:
                tables.append(
                    [{each.name: each.spelled(row) for each in shown} for row in range(dimension.count)]
                )
        for rows in itertools.product(*tables):
            yield {name: value for row in rows for name, value in row.items()}


class Template(Model):
    name: str = ""


class Tiers(Model):
    sets: tuple[TierSet, ...] = ()
    template: Template = Template()

    @cached_property
    def count(self) -> int:
        return sum(tier_set.count for tier_set in self.sets)

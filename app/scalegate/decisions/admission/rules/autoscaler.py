"""The rules of PingCAP's Autoscaler, most of them about its tiers."""

import itertools
from collections.abc import Iterator

from scalegate.decisions.admission.rule import Context, KindRules, Parts, Problem, ScaleTarget, rule
from scalegate.decisions.admission.wording import repeats
from scalegate.decisions.kube.objects import Json
from scalegate.decisions.kube.paths import Steps
from scalegate.decisions.kube.quantities import parse_quantity, spell
from scalegate.decisions.specs.autoscaler import Spec, scale_target
from scalegate.decisions.specs.tiers import MAX_TIERS, Dimension, Range, Resource, Tiers, TierSet
from scalegate.decisions.text import listed, quoted


def parts(obj: Json, old: Json | None) -> Parts[Spec | Tiers | TierSet | Dimension | Resource | Range]:
    spec = Spec.model_validate(obj.get("spec"))
    yield ("spec",), spec
    yield ("spec", "tiers"), spec.tiers
    for s, tier_set in enumerate(spec.tiers.sets):
        in_set = ("spec", "tiers", "sets", s)
        yield in_set, tier_set
        for d, dimension in enumerate(tier_set.dimensions):
            yield (*in_set, "dimensions", d), dimension
            for r, resource in enumerate(dimension.resources):
                at = (*in_set, "dimensions", d, "resources", r)
                yield at, resource
                if resource.range:
                    yield (*at, "range"), resource.range


RULES = KindRules(parts, scale_target=ScaleTarget("targetRef", scale_target))


@rule("autoscaler/quantity")
def quantities_are_amounts(resource: Resource) -> Iterator[Problem]:
    """Every quantity is one that Kubernetes can hold, and is not negative."""
    if resource.values and resource.values[0] >= 0 and (resource.range or min(resource.values) >= 0):
        return
    written: list[tuple[Steps, str]] = [(("variants", i), text) for i, text in enumerate(resource.variants)]
    if resource.range:
        written += [
            (("range", name), text) for name, text in resource.range if name in Range.model_fields and text
        ]
    for at, text in written:
        try:
            if parse_quantity(text) < 0 and at != ("range", "step"):
                yield Problem(at, f"{quoted(text)} is negative; use 0 or more")
        except ValueError as error:
            yield Problem(at, str(error))


@rule("autoscaler/range-step")
def range_moves_upwards(written: Range) -> Iterator[Problem]:
    """A range's `step` is above 0."""
    if written.span and written.span.step <= 0:
        yield Problem("step", f"{quoted(written.step)} never reaches max; use a step above 0")


@rule("autoscaler/range-reversed")
def range_starts_at_its_low_end(written: Range) -> Iterator[Problem]:
    """A range's `max` is not below its `min`."""
    if written.span and written.span.max < written.span.min:
        yield Problem("max", f"{quoted(written.max)} is below min {quoted(written.min)}; swap them")


@rule("autoscaler/range-unreachable")
def range_ends_on_a_step(written: Range) -> Iterator[Problem]:
    """A range's `max` is its `min` plus a whole number of steps."""
    span = written.span
    if span and span.step > 0 and span.max > span.min and (overshoot := (span.max - span.min) % span.step):
        below, above = (spell(span.max - overshoot + extra, like=written.max) for extra in (0, span.step))
        yield Problem("max", f"{quoted(written.max)} is not on a step; use {below} or {above}")


@rule("autoscaler/variant-counts")
def coupled_resources_are_equally_long(dimension: Dimension) -> Iterator[Problem]:
    """The resources of one dimension have the same number of variants, since they are paired by position."""
    if dimension.count:
        return
    sound = [(index, resource) for index, resource in enumerate(dimension.resources) if resource.count]
    for index, resource in sound[1:]:
        if resource.count != (first := sound[0][1]).count:
            yield Problem(
                ("resources", index),
                f"{quoted(resource.name)} has {resource.count} variants but {quoted(first.name)} has "
                f"{first.count}; make them equal, or move one to a dimension of its own",
            )


@rule("autoscaler/resource-unnamed")
def resources_have_names(spec: Spec) -> Iterator[Problem]:
    """Every resource, in a tier or in a metric, has a name."""
    fault = "is empty; name a resource, such as cpu"
    for index, metric in enumerate(spec.metrics):
        if metric.resource and not metric.resource.name:
            yield Problem(("metrics", index, "resource", "name"), fault)
    for index, tier_set in enumerate(spec.tiers.sets):
        if "" in tier_set.resources:
            yield from (
                Problem(("tiers", "sets", index, *at), fault) for at, name in _names(tier_set) if not name
            )


def _names(tier_set: TierSet) -> Iterator[tuple[Steps, str]]:
    for d, dimension in enumerate(tier_set.dimensions):
        for r, resource in enumerate(dimension.resources):
            yield ("dimensions", d, "resources", r, "name"), resource.name


@rule("autoscaler/resource-repeated")
def a_set_names_a_resource_once(tier_set: TierSet) -> Iterator[Problem]:
    """A set names each resource once, or a tier would have two values for it."""
    for at, first, name in repeats(_names(tier_set)):
        yield Problem(at, f"{quoted(name)} is already in dimensions[{first[1]}]; remove one, or add a set")


@rule("autoscaler/too-many-tiers")
def tiers_are_few_enough(tiers: Tiers) -> Iterator[Problem]:
    """The sets generate at most 10,000 tiers in all."""
    if tiers.count > MAX_TIERS:
        count = f"{tiers.count:,}" if tiers.count < 10**12 else "over a trillion"
        yield Problem("sets", f"generate {count} tiers, and the limit is {MAX_TIERS:,}; use larger steps")


@rule("autoscaler/unknown-template")
def template_is_loaded(tiers: Tiers, context: Context) -> Iterator[Problem]:
    """`template.name` is one of the tier templates, where `--tier-template` has listed them."""
    name, known = tiers.template.name, context.tier_templates
    if name and known is not None and name not in known:
        yield Problem(
            ("template", "name"), f"{quoted(name)} is not a tier template; use {listed(known, 'or')}"
        )


@rule("autoscaler/target-api-version")
def target_has_a_group_and_version(spec: Spec) -> Iterator[Problem]:
    """`targetRef.apiVersion` is a version, or a group and a version."""
    written = spec.target_ref.api_version
    if written.count("/") > 1 or written.endswith("/"):
        yield Problem(("targetRef", "apiVersion"), f"{quoted(written)} is malformed; write it like apps/v1")


@rule("autoscaler/sets-differ", "warning")
def sets_name_the_same_resources(tiers: Tiers) -> Iterator[Problem]:
    """All sets name the same resources, since one template renders them all."""
    expected = ""
    for index, tier_set in enumerate(tiers.sets[1:], start=1):
        if tier_set.resources.keys() != tiers.sets[0].resources.keys():
            expected = expected or listed(tiers.sets[0].resources)
            yield Problem(
                ("sets", index),
                f"names {listed(tier_set.resources)}, but sets[0] names {expected}; make them the same",
            )


@rule("autoscaler/variants-descend", "warning")
def variants_ascend(resource: Resource) -> Iterator[Problem]:
    """Variants go from low to high. One may repeat while a resource coupled to it grows."""
    if resource.range is None:
        for index, (earlier, later) in enumerate(itertools.pairwise(resource.values), start=1):
            if later < earlier:
                pair = f"{quoted(resource.variants[index])} follows {quoted(resource.variants[index - 1])}"
                yield Problem(("variants", index), f"{pair}; list variants from low to high")
                return


@rule("autoscaler/sets-descend", "warning")
def sets_ascend(tiers: Tiers) -> Iterator[Problem]:
    """Sets go from low to high: none ends below the start of the one before it in every resource."""
    for index, (earlier, later) in enumerate(itertools.pairwise(tiers.sets), start=1):
        comparable = earlier.count and later.count and earlier.resources.keys() == later.resources.keys()
        if comparable and all(
            resource.values[-1] < earlier.resources[name].values[0]
            for name, resource in later.resources.items()
        ):
            yield Problem(("sets", index), f"lies wholly below sets[{index - 1}]; list sets from low to high")


@rule("autoscaler/duplicate-tiers", "warning")
def tiers_differ(tiers: Tiers) -> Iterator[Problem]:
    """No tier is generated twice. `500m` and `0.5` are the same amount."""
    if tiers.count > MAX_TIERS or not all(tier_set.count for tier_set in tiers.sets):
        return
    if len(tiers.sets) == 1 and all(resource.never_repeats for resource in tiers.sets[0].resources.values()):
        return
    numbers: dict[int, int] = {}
    numbering = itertools.count(1)
    for index, tier_set in enumerate(tiers.sets):
        twins = [
            (number, first)
            for fingerprint, number in zip(tier_set.fingerprints(), numbering, strict=False)
            if (first := numbers.setdefault(fingerprint, number)) != number
        ]
        if twins:
            (number, first), more = twins[0], f", and {len(twins) - 1} more repeat" if twins[1:] else ""
            yield Problem(("sets", index), f"tier {number} equals tier {first}{more}; remove the overlap")


@rule("autoscaler/metric-repeated", "warning")
def a_resource_has_one_metric(spec: Spec) -> Iterator[Problem]:
    """No two metrics watch the same resource."""
    watched = ((index, metric.resource.name) for index, metric in enumerate(spec.metrics) if metric.resource)
    for index, first, name in repeats(watched):
        yield Problem(
            ("metrics", index, "resource", "name"), f"{quoted(name)} is already in metrics[{first}]; keep one"
        )

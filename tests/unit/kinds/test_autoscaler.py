from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.admission.rule import Context
from scalegate.decisions.admission.rules import kind_of
from scalegate.decisions.kube.quantities import parse_quantity, spell
from scalegate.decisions.specs.tiers import Tiers
from tests.unit.kinds.cases import NOW, Case, manifest, rules


def variants(name, *values):
    return {"name": name, "variants": list(values)}


def span(low, high, step, name="cpu"):
    return {"name": name, "range": {"min": low, "max": high, "step": step}}


def tier_set(*dimensions):
    """A dimension is one resource, or a list of coupled ones."""
    return {"dimensions": [{"resources": each if isinstance(each, list) else [each]} for each in dimensions]}


def autoscaler(*sets, template="standard", metrics=("cpu",), mode="AUTO", api_version="apps/v1", **metadata):
    target = {"type": "Utilization", "averageUtilization": 70}
    spec = {
        "mode": mode,
        "targetRef": {"apiVersion": api_version, "kind": "StatefulSet", "name": "tikv"},
        "metrics": [{"type": "Resource", "resource": {"name": name, "target": target}} for name in metrics],
        "tiers": {"template": {"name": template}, "sets": list(sets) or [tier_set(CPU)]},
    }
    return manifest("Autoscaler", spec, **metadata)


def having(*dimensions):
    return autoscaler(tier_set(*dimensions))


def cpu_sets(*ladders):
    return autoscaler(*(tier_set(variants("cpu", *ladder)) for ladder in ladders))


CPU, MEMORY = variants("cpu", 1, 2), variants("memory", "1Gi", "2Gi")
SET = "spec.tiers.sets[0]"
FIRST = f"{SET}.dimensions[0].resources[0]"
CASES = [
    Case("autoscaler/quantity", cpu_sets(["1e1.5"]), cpu_sets(["1e1"]),
         f"{FIRST}.variants[0]", "not a quantity"),
    Case("autoscaler/quantity", cpu_sets([-1, 2]), cpu_sets([0, 2]), f"{FIRST}.variants[0]", "negative"),
    Case("autoscaler/quantity", cpu_sets(["1e999999999"]), cpu_sets(["9E"]),
         f"{FIRST}.variants[0]", "too large"),
    Case("autoscaler/quantity", having(span("-1", 1, 1)), having(span(0, 1, 1)),
         f"{FIRST}.range.min", "negative"),
    Case("autoscaler/range-step", having(span(1, 2, 0)), having(span(1, 2, 1)),
         f"{FIRST}.range.step", "above 0"),
    Case("autoscaler/range-reversed", having(span(4, 2, 1)), having(span(2, 2, 1)),
         f"{FIRST}.range.max", "swap"),
    Case("autoscaler/range-unreachable",
         having(span("2Gi", "7Gi", "2Gi")), having(span("0.1", "300m", "1e-1")),
         f"{FIRST}.range.max", "use 6Gi or 8Gi"),
    Case("autoscaler/variant-counts", having([span(1, 3, 1), MEMORY]), having([span(1, 2, 1), MEMORY]),
         f"{SET}.dimensions[0].resources[1]", '"memory" has 2 variants but "cpu" has 3'),
    Case("autoscaler/resource-unnamed", having(variants("", 1)), having(CPU), f"{FIRST}.name", "empty"),
    Case("autoscaler/resource-unnamed", autoscaler(metrics=[""]), autoscaler(),
         "spec.metrics[0].resource.name", "empty"),
    Case("autoscaler/resource-repeated", having(CPU, variants("cpu", 10)), having(CPU, MEMORY),
         f"{SET}.dimensions[1].resources[0].name", "dimensions[0]"),
    Case("autoscaler/too-many-tiers", having(span(1, 10_001, 1)), having(span(1, 10_000, 1)),
         "spec.tiers.sets", "10,001"),
    Case("autoscaler/too-many-tiers",
         having(span(1, 5_001, 1), MEMORY), having([span(1, 10_000, 1), span(1, 10_000, 1, "gpu")]),
         "spec.tiers.sets", "10,002"),
    Case("autoscaler/too-many-tiers", having(span("1n", "1E", "1n")), having(span("1P", "1E", "1P")),
         "spec.tiers.sets", "over a trillion"),
    Case("autoscaler/unknown-template", autoscaler(template="huge"), autoscaler(template="large"),
         "spec.tiers.template.name", '"large" or "standard"'),
    Case("autoscaler/target-api-version", autoscaler(api_version="apps/v1/x"), autoscaler(api_version="v1"),
         "spec.targetRef.apiVersion", "apps/v1"),
    Case("autoscaler/sets-differ",
         autoscaler(tier_set(CPU, MEMORY), tier_set(variants("cpu", 4))), cpu_sets([1], [4]),
         "spec.tiers.sets[1]", '"cpu" and "memory"'),
    Case("autoscaler/variants-descend", cpu_sets([1, "900m"]), having([variants("cpu", 1, 1), MEMORY]),
         f"{FIRST}.variants[1]", '"900m" follows "1"'),
    Case("autoscaler/sets-descend", cpu_sets([8, 16], [1, 2]), cpu_sets([1, 2], [8, 16]),
         "spec.tiers.sets[1]", "below sets[0]"),
    Case("autoscaler/duplicate-tiers", cpu_sets(["500m", "0.5"]), cpu_sets(["500m", "0.6"]),
         SET, "tier 2 equals tier 1"),
    Case("autoscaler/duplicate-tiers",
         autoscaler(tier_set(CPU, MEMORY), tier_set([variants("memory", "2048Mi"), span(2, 2, 1)])),
         cpu_sets([1, 2], [3]),
         "spec.tiers.sets[1]", "tier 5 equals tier 4"),
    Case("autoscaler/metric-repeated",
         autoscaler(metrics=["cpu", "cpu"]), autoscaler(metrics=["cpu", "memory"]),
         "spec.metrics[1].resource.name", "metrics[0]"),
    Case("rivals/same-target",
         [autoscaler(name="a"), autoscaler(name="b")],
         [autoscaler(name="a"), autoscaler(name="b", mode="DRY_RUN")],
         "spec.targetRef", '"b" also scales'),
]  # fmt: skip


def test_any_template_will_do_until_the_operator_lists_them():
    obj = autoscaler(template="huge")
    assert kind_of(obj).findings(obj, None, Context(NOW)) == []


def test_thousands_of_resources_across_the_most_tiers_are_not_multiplied_out():
    coupled = [span(1, 10_000, 1, f"r{index}") for index in range(3_000)]
    assert rules(having(coupled)) == []


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("500m", Fraction(1, 2)), (".5", Fraction(1, 2)), ("5.", 5), ("+1k", 1000), ("1.5Ki", 1536),
        ("1E", 10**18), ("1E3", 1000), ("12e-3", Fraction(12, 1000)), ("-0", 0), ("0e999999999", 0),
        ("7Ei", 7 * 2**60), ("0.1n", Fraction(1, 10**9)), ("1e-999999999", Fraction(1, 10**9)),
        ("0" * 50_000 + "1", 1), (str(2**63 - 1), 2**63 - 1),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_quantities_are_exact_and_round_up_to_a_billionth(text, amount):
    assert Fraction(parse_quantity(text), 10**9) == amount


@pytest.mark.parametrize(
    "text",
    ["", "1K", "NaN", "Infinity", "1_000", " 1", "1\n", "1e3Ki", "1e", "\u0663", "1ki",
     str(2**63), "9" * 50_000, "1e" + "9" * 50],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_what_kubernetes_cannot_hold_is_no_quantity(text):
    with pytest.raises(ValueError, match="quantity"):
        parse_quantity(text)


@given(st.integers(0, 10**27), st.sampled_from(["1", "1m", "1Gi", "1G"]))
def test_a_spelled_quantity_reads_back_the_same(nanos, like):
    assert parse_quantity(spell(nanos, like)) == nanos


@st.composite
def small_sets(draw):
    names = draw(st.permutations(["cpu", "memory", "disk"]))
    cut = draw(st.integers(0, 2))
    dimensions = []
    for coupled in filter(None, [names[:cut], names[cut:]]):
        count = draw(st.integers(1, 3))
        listed = st.lists(st.integers(0, 2), min_size=count, max_size=count)
        dimensions.append(
            [
                span(0, count - 1, 1, name) if draw(st.booleans()) else variants(name, *draw(listed))
                for name in coupled
            ]
        )
    return tier_set(*dimensions)


@given(st.lists(small_sets(), min_size=1, max_size=3))
def test_counting_and_finding_duplicates_by_arithmetic_agrees_with_listing_the_tiers(sets):
    tiers = Tiers.model_validate({"sets": sets})
    listed = [frozenset(tier.items()) for each in tiers.sets for tier in each.tiers(each.resources)]
    assert tiers.count == len(listed)
    assert ("autoscaler/duplicate-tiers" in rules(autoscaler(*sets))) == (len(set(listed)) < len(listed))

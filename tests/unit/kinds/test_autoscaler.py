from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalegate.decisions.admission.rule import Context
from scalegate.decisions.admission.rules import kind_of
from scalegate.decisions.kube.quantities import parse_quantity, spell
from scalegate.decisions.specs.tiers import Tiers
from tests.objects.autoscaler import autoscaler, having, span, tier_set, variants
from tests.unit.kinds.cases import NOW, rules


def test_any_template_will_do_until_the_operator_lists_them():
    obj = autoscaler(template="huge")
    assert kind_of(obj).findings(obj, None, Context(NOW)) == []


@pytest.mark.parametrize("fields", [{"mode": 1}, {"replicas": {"min": "a", "max": 2}}, {"replicas": 3}])
def test_a_wrong_type_in_a_field_that_no_rule_reads_hides_no_other_fault(fields):
    obj = autoscaler(template="huge")
    obj["spec"] |= fields
    assert rules(obj) == ["schema/type", "autoscaler/unknown-template"]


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

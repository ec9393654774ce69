from itertools import pairwise

import pytest

from tests.objects.scaler import scaler
from tests.unit.kinds.cases import Update, errors, findings
from tests.unit.kinds.cases.scaler import moves

STATES = ["idle", "preScaling", "scaling", "postScaling", "failed"]


def test_a_whole_resize_raises_no_warning():
    order = [None, "idle", "preScaling", "scaling", "scaling", "postScaling", "idle"]
    assert not any(findings(moves(before, after)) for before, after in pairwise(order))


@pytest.mark.parametrize("before", STATES)
def test_the_operator_is_never_refused_a_status(before):
    assert not any(errors(moves(before, after)) for after in STATES)


def test_the_stored_state_counts_and_not_the_one_that_the_writer_claims():
    assert errors(Update(scaler(3, "scaling"), scaler(5, "idle")))

"""Which Fleets' histories a FleetPolicy keeps."""

import pytest

from scalegate.decisions.fleet.history import EXPIRY_SECONDS, History
from scalegate.decisions.fleet.status import MAX_FLEETS, PolicyStatus, StatusFull


def answered(at):
    return History(at, current=4, desired=6, winner="policies[0] Buffer")


def status_of(**times):
    patches = {name: answered(at).as_patch() for name, at in times.items()}
    return PolicyStatus(
        {name: {key: value for key, value in each.items() if value} for name, each in patches.items()}
    )


FULL = status_of(**{f"fleet-{number}": 0 for number in range(MAX_FLEETS)})


def test_a_name_without_a_fleet_makes_room():
    patch = FULL.patch_to_record("new", answered(5), exists=lambda name: name != "fleet-7")
    assert patch["fleets"] == {"new": answered(5).as_patch(), "fleet-7": None}
    assert (patch["lastAnswer"]["fleet"], patch["lastAnswer"]["replicas"]) == ("new", 6)


def test_a_real_fleet_is_never_pushed_out():
    with pytest.raises(StatusFull):
        FULL.patch_to_record("new", answered(5), exists=lambda _: True)
    assert list(FULL.patch_to_record("fleet-3", answered(5), exists=lambda _: True)["fleets"]) == ["fleet-3"]


def test_a_history_goes_a_day_after_its_last_request_and_the_last_one_takes_the_last_answer_along():
    status = status_of(gone=0, arena=60)
    assert status.patch_to_expire(EXPIRY_SECONDS - 1) is None
    assert status.patch_to_expire(EXPIRY_SECONDS) == {"fleets": {"gone": None}}
    assert status.patch_to_expire(EXPIRY_SECONDS + 60) == {
        "fleets": {"gone": None, "arena": None},
        "lastAnswer": None,
    }


def test_a_history_that_cannot_be_read_goes_at_once():
    assert PolicyStatus({"arena": {"updated": "never"}}).patch_to_expire(0)["fleets"] == {"arena": None}

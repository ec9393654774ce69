"""The same policy gives the same count as in Agones."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from scalegate.decisions.fleet.fleets import Fleet, Status, Usage, read_usage
from scalegate.decisions.fleet.outcomes import NoRecommendation
from scalegate.decisions.fleet.policies import propose, read_policy
from scalegate.decisions.fleet.recommend import recommend

LINES = (Path(__file__).parents[2] / "vectors" / "fleet-scale.jsonl").read_text().splitlines()
CASES = [json.loads(line) for line in LINES]


def cases(wanted=lambda case: True):
    return pytest.mark.parametrize("case", [pytest.param(c, id=c["name"]) for c in CASES if wanted(c)])


def now(case):
    return datetime.fromisoformat(case.get("now", "2026-01-01T00:00:00Z"))


def outcome(case, **known):
    try:
        return recommend(case["policy"], case["fleet"]["status"], now=now(case), **known)._asdict()
    except NoRecommendation as error:
        return {"error": "controller-panic" if error.reason == "invalid-policy" else error.reason}


@cases()
def test_the_answer_is_that_of_agones_or_a_clean_error_where_it_crashes(case):
    fleet = case["fleet"]
    known = {"template": fleet.get("template"), "game_servers": fleet.get("game_servers")}
    assert outcome(case, **known) == case["expect"]


@cases(lambda case: case["from_review_alone"] and "template" in case["fleet"])
def test_the_template_and_servers_are_not_asked_for_when_the_status_is_enough(case):
    assert outcome(case) == case["expect"]


@cases(lambda case: "chain_entry" in case)
def test_the_same_chain_entry_wins(case):
    known = case["fleet"]
    fleet = Fleet(
        Status.read(known["status"], "status"),
        template=read_usage(known.get("template", {}), "template"),
        removable=lambda _: [server and Usage(*server) for server in known["game_servers"]],
    )
    source = propose(read_policy(case["policy"], "policy"), fleet, now(case), {}).source
    assert source.split(":")[1] == case["chain_entry"]

"""`scalegate tune`, and the short cuts that its search takes."""

import json
from xml.etree import ElementTree

import pytest
import yaml
from click.testing import CliRunner

from scalegate.cli.tune.command import tune
from scalegate.decisions.errors import InputError
from scalegate.decisions.fleet import tuning
from scalegate.decisions.fleet.decision import FleetPolicy
from scalegate.decisions.fleet.simulation import Setup, simulate
from scalegate.decisions.fleet.tuning import BufferChoice, HeadroomChoice, Problem
from tests.objects.demand import HOUR, daily, demand
from tests.unit.simulate.running import EXAMPLES
from tests.unit.simulate.running import run as run_simulate

TRACE = demand(0.25, daily)


def as_csv(samples):
    return "Time,a\n" + "".join(f"{time},{value}\n" for time, value in samples)


def run(*arguments, samples=TRACE, exit_code=0):
    result = CliRunner().invoke(
        tune, ["--trace", "-", *map(str, arguments)], input=as_csv(samples), catch_exceptions=False
    )
    assert result.exit_code == exit_code, result.output
    return result


@pytest.mark.parametrize(
    "choice",
    [
        BufferChoice(7),
        BufferChoice(9, percent=True),
        BufferChoice(4, window=300),
        BufferChoice(3, True, 3600),
        HeadroomChoice(1),
    ],
    ids=str,
)
@pytest.mark.parametrize(("setup", "least", "most"), [(Setup(30, 90), 0, 999), (Setup(45, 20, 4), 33, 60)])
def test_the_search_comes_to_what_the_real_decision_does(choice, setup, least, most):
    problem = Problem(TRACE, setup, TRACE[-1].time, 0.001, least, most)
    assert tuning.attempt(choice, problem) == simulate(FleetPolicy.read(choice.spec(problem)), TRACE, setup)


def test_no_plain_buffer_that_is_enough_is_cheaper_than_the_one_found():
    problem = Problem(TRACE, Setup(), TRACE[-1].time, 0.01, 0, 999)
    found = next(
        each
        for each in tuning.finalists(list(tuning.search(problem)), 0.01)
        if each.choice.family == "Buffer"
    )
    runs = [
        tuning.attempt(BufferChoice(size, percent), problem)
        for size in range(1, 30)
        for percent in (False, True)
    ]
    assert found.server_hours == min(each.server_hours for each in runs if each.share_short <= 0.01)


def test_what_it_prints_is_admitted_and_does_what_was_reported(tmp_path):
    options = EXAMPLES / "steady.yaml", "--time-short", "1%", "--startup", "90s", "--min-replicas", 120
    printed, report = run(*options).stdout, json.loads(run(*options, "-o", "json").stdout)
    assert yaml.safe_load(printed) == report["policy"]
    assert report["policy"]["metadata"] == {"name": "steady", "namespace": "games"}
    (tmp_path / "tuned.yaml").write_text(printed)
    simulated = run_simulate(tmp_path / "tuned.yaml", "--startup", "90s", "-o", "json", trace=as_csv(TRACE))
    [whole], best = json.loads(simulated.stdout)["policies"], report["finalists"][0]
    assert whole["serverHours"] == pytest.approx(
        best["chosenOn"]["serverHours"] + best["heldOut"]["serverHours"], abs=0.01
    )
    assert best["chosenOn"]["shareShort"] <= 0.01
    assert best["chosenOn"]["serverHours"] < report["present"][0]["chosenOn"]["serverHours"]


def test_the_held_out_part_has_no_say_and_a_miss_there_is_told():
    rough = [(time, value + 150 * (time > 4 * HOUR and time % HOUR > 1800)) for time, value in TRACE]
    calm, missed = (
        json.loads(run("--max-replicas", 999, "-o", "json", samples=each).stdout) for each in (TRACE, rough)
    )
    assert (missed["policy"], missed["frontier"]) == (calm["policy"], calm["frontier"])
    assert any("of the held-out time, which is over 0.1%" in warning for warning in missed["warnings"])


def test_the_frontier_has_the_present_policy_on_it(tmp_path):
    result = run(EXAMPLES / "steady.yaml", "--svg", tmp_path / "frontier.svg", "--price", "0.5")
    drawing = "".join(line.partition("│")[2] + line.partition("┤")[2] for line in result.stderr.splitlines())
    assert drawing.count("P") == drawing.count("*") == 1
    assert "COST" in result.stderr
    assert "FleetPolicy/steady" in [
        element.text for element in ElementTree.parse(tmp_path / "frontier.svg").iter()
    ]


def test_when_nothing_is_enough_no_policy_is_printed():
    result = run("--max-replicas", 120, exit_code=1)
    assert not result.stdout
    assert "No policy keeps to 0.1%" in result.stderr


def test_no_demand_at_all_needs_one_server():
    spec = yaml.safe_load(run(samples=[(0, 0), (HOUR, 0)]).stdout)["spec"]
    assert spec == {"policies": [{"type": "Buffer", "buffer": {"bufferSize": 1, "maxReplicas": 10}}]}


@pytest.mark.parametrize("share", ["0.1", "0%", "51%", "nan%", "1e-3%"])
def test_time_short_is_a_percentage(share):
    assert "--time-short" in run("--time-short", share, exit_code=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--min-replicas", 9, "--max-replicas", 8], "is above"),
        (["--startup", "2h"], "startupSeconds"),
        (["--name", "My Fleet"], "metadata.name"),
    ],
)
def test_a_policy_that_could_not_be_applied_is_not_searched_for(options, message):
    with pytest.raises(InputError, match=message):
        run(*options)

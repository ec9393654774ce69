import copy
import json
import random
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalegate.cli.explain.files import explain_files
from scalegate.cli.explain.rendering import RenderError, render
from scalegate.decisions.errors import InputError
from scalegate.decisions.explanations.scheduler import spread
from tests.objects.expander import expander
from tests.objects.fleets import autoscaler, between, chain, counter, cron, service, wasm
from tests.objects.manifests import manifest
from tests.objects.oddities import ODD_VALUES, slots
from tests.objects.scaler import scaler
from tests.objects.scheduler import operation, scheduler, up
from tests.unit.kinds.cases import EXAMPLES, NOW
from tests.unit.kinds.cases.every import CASES

STATUS = EXAMPLES / "scheduler" / "cluster-autoscaler-status.yaml"


@pytest.fixture
def explain(tmp_path, capsys):
    """Explains examples by name and objects by value. Runs of spaces in the output become one."""

    def run(*subjects, status=STATUS, now=NOW, succeeds=True):
        paths = []
        for index, subject in enumerate(subjects):
            paths.append(
                EXAMPLES / f"{subject}.yaml" if isinstance(subject, str) else tmp_path / f"{index}.json"
            )
            if not isinstance(subject, str):
                paths[-1].write_text(json.dumps(subject))
        assert explain_files(list(map(str, paths)), status and str(status), now) == succeeds
        return re.sub(" +", " ", capsys.readouterr().out)

    return run


def status_map(text):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "status"}, "data": {"status": text}}


def running(*groups):
    labels = {"kubestitute.quortex.io/scheduler": "sample"}
    return [
        manifest("Instance", {"autoscalingGroup": group}, f"i{n}", labels=labels)
        for n, group in enumerate(groups)
    ]


def test_an_autoscaler_lists_its_tiers(explain):
    assert explain("autoscaler/good").splitlines()[-7:] == [
        " TIER SET cpu memory storage",
        " 1 0 2 8Gi 512Gi",
        " 2 0 2 8Gi 1Ti",
        " 3 0 4 16Gi 512Gi",
        " 4 0 4 16Gi 1Ti",
        " 5 0 8 32Gi 512Gi",
        " 6 0 8 32Gi 1Ti",
    ]


def test_a_scheduler_sums_its_targets_and_spreads_new_instances(explain):
    output = explain("scheduler/good")
    assert (
        "up[0] CloudProviderTarget (9) > Ready (6) yes 120s 3 = CloudProviderTarget (9) - Ready (6)" in output
    )
    assert "down[0] Ready (6) >= CloudProviderTarget (9) no 600s" in output
    assert (
        "start 3 Instances: 2 in encoders-fallback-a, 1 in encoders-fallback-b, no sooner than 240s" in output
    )


ALWAYS = operation("Ready", "greaterThan", 0)
HEALTHY, IN_BACKOFF = "encoders-spot-b", "encoders-spot-a"


@pytest.mark.parametrize(
    ("target", "replicas", "down", "instances", "result"),
    [
        (HEALTHY, [2, 5], [], 1, "start 4 Instances"),
        (HEALTHY, [5], [ALWAYS], 1, "start 3 Instances"),
        (HEALTHY, [2], [ALWAYS], 1, "no change"),
        (HEALTHY, [1], [ALWAYS], 2, "delete the oldest Instance"),
        (HEALTHY, [], [ALWAYS], 0, "no change"),
        (IN_BACKOFF, [], [ALWAYS], 2, "no change"),
        (HEALTHY, [(1, "minus", "Ready")], [], 0, "no change"),
        (HEALTHY, [(9, "divide", "Unready")], [], 0, "no change"),
        (HEALTHY, [(9, "divide", "Ready")], [], 0, "start 2 Instances"),
    ],
)
def test_a_scheduler_decides_as_kubestitute_does(explain, target, replicas, down, instances, result):
    policies = [up("Ready", "notEqual", 0, replicas=count) for count in replicas]
    subject = scheduler(*policies, down=down, target=target)
    assert f"Result: {result}" in explain(subject, *running(*["on-demand"] * instances))


def test_a_scheduler_with_the_wrong_groups_says_so(explain):
    output = explain(scheduler(target="nowhere", fallback=HEALTHY))
    assert f'manages the fallback "{HEALTHY}"' in output
    assert 'has no node group "nowhere"' in output


@given(st.integers(0, 12), st.lists(st.integers(0, 6), min_size=1, max_size=4))
def test_spreading_at_once_equals_placing_one_by_one(count, sizes):
    placed = list(sizes)
    for _ in range(count):
        placed[placed.index(min(placed))] += 1
    shares = spread(count, {str(index): size for index, size in enumerate(sizes)})
    assert [size + share for size, share in zip(sizes, shares.values(), strict=True)] == placed


def test_a_priority_expander_is_rendered_and_ranks_the_groups(explain):
    output = explain("priorityexpander/good")
    assert " 50:\n - encoders-spot-a\n" in output
    assert output.endswith("NODE GROUP PRIORITY\n encoders-spot-a 50\n encoders-spot-b 30\n")


def test_output_that_cluster_autoscaler_would_ignore_gets_a_warning(explain):
    output = explain(expander('{{ index . "absent" "Ready" }}:\n- *\n'))
    assert " 0:\n" in output
    assert "will ignore this output: line 2" in output


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("{{ range 99999999999 }}{{ end }}", "still running after 0.5s"),
        ('{{ repeat 2000000000 "x" | len }}', "too much memory"),
        ('{{ env "HOME" }}', "controller's own surroundings"),
    ],
)
def test_a_template_cannot_hang_explain_or_read_its_environment(template, reason):
    with pytest.raises(RenderError, match=reason):
        render(template, {}, NOW, seconds=0.5 if "running" in reason else 30)


def test_a_schedule_shows_its_next_windows_across_a_clock_change(explain):
    output = explain("fleetautoscaler/good", now=datetime(2026, 3, 27, 12, tzinfo=UTC))
    assert "weekend: Schedule, inactive now" in output
    assert (
        " Sat 2026-03-28 17:58:30 CET to Sun 2026-03-29 01:00:00 CET\n Fri 2026-04-03 17:58:30 CEST to"
        in output
    )


def test_every_policy_type_is_put_in_words(explain):
    ended, never = between(end="2020-01-01T00:00:00Z"), cron("0 0 30 2 *")
    output = explain(
        autoscaler(chain(ended, never, counter(), service(), wasm({"url": "https://a/m"}), ids="abcde"))
    )
    assert output.count("no window is to come") == 2
    assert all(
        words in output for words in ("5 of players free", "Service games/scaler", "module at https://a/m")
    )


@pytest.mark.parametrize(
    ("state", "verdict"),
    [
        (None, "may be resized."),
        ("idle", "may be resized."),
        ("scaling", "may not be"),
        ("failed", '/retry: "true"'),
    ],
)
def test_a_scaler_says_whether_it_may_be_resized(explain, state, verdict):
    assert verdict in explain(scaler(state=state)).splitlines()[-1]


def test_an_invalid_object_gets_its_errors_and_the_others_are_still_explained(explain):
    output = explain("autoscaler/bad", "instance/good", succeeds=False)
    assert "[autoscaler/range-unreachable]\n Cannot explain" in output
    assert "one machine running in encoders-fallback-a" in output


def test_whatever_is_admitted_can_be_explained(explain):
    admitted = [case.good for case in CASES if isinstance(case.good, dict) and "{{" not in str(case.good)]
    assert "Cannot explain" not in explain({"apiVersion": "v1", "kind": "List", "items": admitted})


def test_any_value_in_any_place_is_explained_or_refused(tmp_path, capsys):
    pick = random.Random(0)
    pool = [case.good for case in CASES if isinstance(case.good, dict) and "{{" not in str(case.good)]
    pool += [scaler(state="failed"), scheduler(up(replicas=("Ready", "plus", 1)), target=HEALTHY)] * 20
    items = [copy.deepcopy(pick.choice(pool)) for _ in range(2_000)]
    for obj in items:
        container, key = pick.choice(list(slots(obj)))
        container[key] = pick.choice([None, pick.choice(ODD_VALUES)])
    (tmp_path / "all.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    assert not explain_files([str(tmp_path / "all.json")], str(STATUS), NOW)
    assert 500 < capsys.readouterr().out.count("Cannot explain") < 1_500


def test_text_from_a_file_cannot_drive_the_terminal(explain):
    assert "\x1b" not in explain(manifest("Instance", {"autoscalingGroup": "\x1b[2J"}))


@pytest.mark.parametrize(
    ("beside", "message"),
    [
        (manifest("Scaler", {"replicas": 1}), "--autoscaler-status FILE"),
        (status_map("Cluster-autoscaler status at 2023-11-29"), "old text format"),
        (status_map("nodeGroups: [\n"), "line 2 of data.status"),
        (status_map("nodeGroups: [{name: a, health: {minSize: few}}]"), 'health.minSize of "a" is "few"'),
    ],
)
def test_an_unusable_status_is_named(explain, beside, message):
    with pytest.raises(InputError, match=message):
        explain("scheduler/good", beside, status=None)


def test_files_without_a_known_kind_are_an_error(explain):
    with pytest.raises(InputError, match="no object of a kind"):
        explain("scheduler/cluster-autoscaler-status")
    with pytest.raises(InputError, match='did you mean "Scaler"'):
        explain(scaler() | {"kind": "scaler"})

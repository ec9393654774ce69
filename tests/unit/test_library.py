"""The names that `import scalegate` promises."""

import gc
import subprocess
import sys
from datetime import datetime

import pytest

import scalegate
from tests.objects.zpdb import budget


def test_validate():
    assert scalegate.validate(budget()) == []
    bad = budget(podNamePartitionRegex="(")
    (finding,) = scalegate.validate(bad)
    assert (finding.rule, finding.severity, finding.path) == (
        "zpdb/regex",
        "error",
        "spec.podNamePartitionRegex",
    )
    assert all(finding.severity == "warning" for finding in scalegate.validate(bad, old=bad))


def test_recommend():
    policy = {"type": "Buffer", "buffer": {"bufferSize": "20%", "minReplicas": 1, "maxReplicas": 110}}
    status = {"replicas": 104, "readyReplicas": 4, "reservedReplicas": 0, "allocatedReplicas": 100}
    assert scalegate.recommend(policy, status) == scalegate.Recommendation(110, limited=True)
    with pytest.raises(scalegate.NoRecommendation):
        scalegate.recommend({"type": "Chain"}, status)


def test_nesting_is_limited_to_100_levels():
    def nested(levels):
        return {"a": nested(levels - 1)} if levels > 1 else {}

    assert scalegate.validate(budget(extra=nested(98)))[0].path == "spec.extra"
    with pytest.raises(scalegate.InputError, match="deeper than 100"):
        scalegate.validate(budget(extra=nested(99)))


def test_a_time_without_a_zone_is_refused():
    with pytest.raises(scalegate.InputError, match="time zone"):
        scalegate.validate(budget(), now=datetime.fromisoformat("2030-01-01T00:00"))


@pytest.mark.parametrize("collecting", [True, False])
def test_a_plan_that_fails_leaves_the_garbage_collector_as_it_was(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(scalegate.InputError, match="no nodes"):
            scalegate.plan([])
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


def test_the_library_works_without_the_server_stack():
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["fastapi", "starlette", "uvicorn", "httpx", "kubernetes", "extism"]))
import scalegate
policy = {{"type": "Buffer", "buffer": {{"bufferSize": 2, "maxReplicas": 9}}}}
status = dict(replicas=1, readyReplicas=0, reservedReplicas=0, allocatedReplicas=1)
print(scalegate.validate({budget()}), scalegate.may_evict("a", []).allowed, end=" ")
print(scalegate.recommend(policy, status).replicas)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout == "[] True 3\n"

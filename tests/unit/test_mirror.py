"""What a mirror does between the API server's faults, which `tests/e2e/evictions` provokes."""

import asyncio

from scalegate.cluster.mirror import Mirror
from scalegate.cluster.resources import PODS
from scalegate.cluster.snapshot import Snapshot
from tests.unit.eviction.scenario import pod


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.001)


async def test_a_list_reports_only_what_changed():
    source, changes = Snapshot([pod("a-0"), pod("a-1"), pod("a-2")]), []
    pods = Mirror(source, PODS, lambda obj: obj["status"]["phase"], on_change=lambda *c: changes.append(c))
    await pods.load()
    changes.clear()
    source.put(pod("a-1", phase="Failed"))
    source.remove(PODS, "prod", "a-2")
    await pods.load()
    assert changes == [(("prod", "a-1"), "Running", "Failed"), (("prod", "a-2"), "Running", None)]


async def test_an_object_that_cannot_be_read_is_an_error_until_it_goes():
    source = Snapshot([pod("a-0")])
    pods = Mirror(source, PODS, lambda obj: int(obj["metadata"]["name"][2:]))
    following = asyncio.create_task(pods.run())
    await pods.listed.wait()
    source.put(pod("a-odd"))
    await until(lambda: pods.error)
    assert "cannot be read" in str(pods.error)
    source.remove(PODS, "prod", "a-odd")
    source.put(pod("a-1"))
    await until(lambda: not pods.error)
    assert pods.items == {("prod", "a-0"): 0, ("prod", "a-1"): 1}
    following.cancel()

"""What a mirror does between the API server's faults, which `tests/e2e/evictions` provokes."""

import asyncio
import time
from collections import Counter
from contextlib import asynccontextmanager

import pytest

from scalegate.cluster import mirror, watch
from scalegate.cluster.mirror import Mirror
from scalegate.cluster.resources import PODS
from scalegate.cluster.snapshot import Snapshot
from scalegate.cluster.source import ClusterError, Scope
from tests.unit.eviction.scenario import pod

ROUND = 0.15


async def until(condition):
    async with asyncio.timeout(30):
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
    task = asyncio.create_task(pods.run())
    await pods.listed.wait()
    source.put(pod("a-odd"))
    await until(lambda: pods.error)
    assert "cannot be read" in str(pods.error)
    source.remove(PODS, "prod", "a-odd")
    source.put(pod("a-1"))
    await until(lambda: not pods.error)
    assert pods.items == {("prod", "a-0"): 0, ("prod", "a-1"): 1}
    task.cancel()


class Misleading(Snapshot):
    """An API server with one fault at a time. Its watches last `ROUND`, whatever is asked."""

    def __init__(self, objects):
        super().__init__(objects)
        self.read_fails = self.list_fails = self.unready = None
        self.lists, self.reads, self.gate = Counter(), 0, asyncio.Event()
        self.gate.set()

    async def revision(self, scope):
        self.reads += 1
        if self.read_fails:
            raise ClusterError(self.read_fails, "no")
        return await super().revision(scope)

    async def check_ready(self):
        if self.unready:
            raise ClusterError(503, "starting")

    async def pages(self, resource, namespace, *more):
        self.lists[namespace] += 1
        if self.list_fails:
            raise ClusterError(self.list_fails, "no")
        async for page in super().pages(resource, namespace, *more):
            await self.gate.wait()
            yield page

    def events(self, scope, version, seconds):
        return super().events(scope, version, ROUND)


@asynccontextmanager
async def following(*mirrors):
    tasks = [asyncio.create_task(each.run()) for each in mirrors]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@pytest.fixture
def source(monkeypatch):
    monkeypatch.setattr(watch, "WATCH_SECONDS", 1)
    monkeypatch.setattr(watch, "ABSENT_POLL_SECONDS", 0.01)
    return Misleading([pod("a-0")])


def phases(source, namespace="prod", **options):
    return Mirror(source, PODS, lambda obj: obj["status"]["phase"], namespace=namespace, **options)


@pytest.mark.parametrize("unready", [True, False], ids=["from a starting API server", "that is brief"])
async def test_a_404_after_an_outage_drops_nothing(source, unready):
    changes = []
    pods = phases(source, on_change=lambda *change: changes.append(change))
    async with following(pods):
        await pods.listed.wait()
        source.read_fails = source.list_fails = 503
        await until(lambda: pods.error)
        source.read_fails = source.list_fails = 404
        source.unready, reads = unready, source.reads
        pods.reconnect()
        await until(lambda: source.reads > reads + 2)
        assert pods.error
        source.read_fails = source.list_fails = None
        await until(lambda: not pods.error)
    assert changes == [(("prod", "a-0"), None, "Running")]


async def test_a_404_that_lasts_empties_the_copy(source, monkeypatch):
    monkeypatch.setattr(mirror, "ABSENT_SECONDS", 0.1)
    pods = phases(source)
    async with following(pods):
        await pods.listed.wait()
        source.read_fails = source.list_fails = 404
        await until(lambda: not pods.items and pods.fresh)


async def test_one_list_does_not_take_a_404_from_a_starting_api_server_for_absence(source):
    source.read_fails = source.list_fails = 404
    source.unready, pods = True, phases(source)
    with pytest.raises(ClusterError, match="starting"):
        await pods.load()
    source.unready = False
    await pods.load()
    assert pods.fresh


async def test_events_during_a_list_follow_it_in_order(source):
    seen = []
    pods = phases(
        source,
        on_change=lambda key, old, new: seen.append((new, pods.ordered, pods.version)),
        on_list=lambda: seen.append(("list", pods.ordered, pods.version)),
    )
    source.gate.clear()
    async with following(pods):
        await until(lambda: source.lists)
        listed, reads = await source.revision(None), source.reads
        source.put(pod("a-0", phase="Failed"))
        source.remove(PODS, "prod", "a-0")
        await until(lambda: source.reads > reads + 1)
        source.gate.set()
        await until(lambda: len(seen) == 4)
    after = [("list", True, listed), ("Failed", True, listed + 1), (None, True, listed + 2)]
    assert seen == [("Running", False, 0), *after]


@pytest.mark.parametrize("trust_silence", [True, False])
async def test_a_silent_watch_confirms_only_where_it_is_trusted(source, trust_silence):
    pods = phases(source, trust_silence=trust_silence)
    async with following(pods):
        await pods.listed.wait()
        source.put(pod("a-0") | {"kind": "Other"})
        reads = source.reads
        await until(lambda: source.reads > reads)
        moved = time.monotonic()
        await until(lambda: source.reads > reads + 3)
        assert (time.monotonic() - pods.staleness > moved) == trust_silence


async def test_when_a_shared_watch_fails_only_the_copies_in_use_are_listed(source, monkeypatch):
    shared = watch.Watch(source, Scope(PODS), shared=True)
    used, unused = (phases(source, name, shared_watch=lambda _: shared) for name in ("prod", "other"))
    async with following(used, unused):
        await until(lambda: used.fresh and unused.fresh)
        source.read_fails = 429
        await until(lambda: shared.error)
        monkeypatch.setattr(mirror, "RELIST_SECONDS", 0)
        source.lists.clear()
        source.put(pod("a-1"))
        used.needed()
        await until(lambda: ("prod", "a-1") in used.items)
    assert source.lists == {"prod": 1}


async def test_a_cache_that_stays_ahead_of_etcd_is_not_listed_again_and_again(source):
    async def ahead(_):
        source.reads += 1
        return 0

    pods = phases(source)
    async with following(pods):
        await until(lambda: pods.fresh)
        source.revision, reads = ahead, source.reads
        await until(lambda: source.reads > reads + 3)
        assert (pods.fresh, source.lists["prod"]) == (False, 2)
        del source.revision
        await until(lambda: pods.fresh)

"""Events are merged, bounded, and counted when they are lost."""

import asyncio
from contextlib import aclosing

import pytest

from scalegate.cluster import events
from scalegate.cluster.api import Api
from scalegate.cluster.credentials import load_credentials
from scalegate.cluster.events import EventRecorder, Subject
from scalegate.cluster.resources import EVENTS, PODS


@pytest.fixture
async def api(cluster):
    async with aclosing(Api(load_credentials(str(cluster.kubeconfig), None))) as api:
        yield api


async def run_until(condition, *recorders):
    running = [asyncio.create_task(recorder.run()) for recorder in recorders]
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    for task in running:
        task.cancel()


def counts(cluster, namespace):
    listed = cluster.api.get(EVENTS.path(namespace)).json()["items"]
    return sorted((event["involvedObject"]["name"], event["reason"], event["count"]) for event in listed)


async def test_two_replicas_count_into_one_event(cluster, namespace, api):
    replicas = EventRecorder(api), EventRecorder(api)
    for recorder in replicas * 100:
        recorder.warn(Subject(PODS, namespace, "db-0", "uid"), "EvictionRefused", "wait")
    await run_until(lambda: counts(cluster, namespace) == [("db-0", "EvictionRefused", 200)], *replicas)


async def test_past_the_limit_refusals_are_dropped_and_an_override_is_not(
    cluster, namespace, api, monkeypatch
):
    monkeypatch.setattr(events, "MAX_PENDING", 2)
    recorder = EventRecorder(api)
    for name in "abcde":
        recorder.warn(Subject(PODS, namespace, name, "uid"), "EvictionRefused", "wait")
    recorder.warn(Subject(PODS, namespace, "e", "uid"), "BudgetOverridden", "it went", record_of="uid")
    await run_until(lambda: len(counts(cluster, namespace)) == 3, recorder)
    assert [name for name, *_ in counts(cluster, namespace)] == ["a", "b", "e"]
    assert recorder.dropped["overflow"] == 3


async def test_one_that_cannot_be_written_is_counted_and_holds_up_no_other(cluster, namespace, api, caplog):
    recorder = EventRecorder(api)
    for home in ("no-such-namespace", namespace):
        recorder.warn(Subject(PODS, home, "db-0", "uid"), "EvictionRefused", "wait")
    await run_until(lambda: counts(cluster, namespace), recorder)
    assert (recorder.dropped["failed"], "cannot record an Event" in caplog.text) == (1, True)

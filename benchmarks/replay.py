"""A loopback stand-in for an API server with more pods than a test machine's etcd takes in good time.

It replays what the real one returned, with the two recorded pods copied under as many names as are wanted.
A status patch comes back on the watch. `POST /relist` expires the pod watch, changes a tenth of the pods, and
returns once the new list has been read and is being watched.
"""

import asyncio
import sys
from pathlib import Path

import orjson
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import StreamingResponse

from benchmarks import workload
from benchmarks.cluster import PODS


class Replay:
    def __init__(self, recording, count):
        self._lists, self._names = recording, workload.pod_names(count)
        self._ready = orjson.dumps(recording["ready"])
        self._version = 1_000_000
        self._pods = {name: self._copy(name, number) for number, name in enumerate(self._names)}
        self._pods[workload.BLOCKER] = orjson.dumps(recording["unready"])
        for zone in recording["statefulsets"]["items"]:
            zone["spec"]["replicas"] = count // len(workload.ZONES)
        self._events, self._watched = asyncio.Queue(), asyncio.Event()

    def _copy(self, name, version):
        zone, _, ordinal = name.rpartition("-")
        text = self._ready.replace(workload.BLOCKED.encode(), name.encode())
        pod = orjson.loads(text.replace(workload.ZONES[1].encode(), zone.encode()))
        pod["metadata"] |= {"uid": f"{hash(name) % 16**36:036x}", "resourceVersion": str(version)}
        pod["metadata"]["labels"]["apps.kubernetes.io/pod-index"] = ordinal
        return bytes(memoryview(orjson.dumps(pod)))  # without orjson's spare capacity

    async def read(self, request: Request):
        plural, query = request.url.path.rpartition("/")[2], request.query_params
        if "watch" in query:
            events = self._events if plural == "pods" else asyncio.Queue()
            return StreamingResponse(self._watch(events, int(query["timeoutSeconds"])))
        if plural != "pods":
            empty = {"metadata": {"resourceVersion": "1"}, "items": []}
            return Response(orjson.dumps(self._lists.get(plural, empty)))
        first = int(query.get("continue", 0))
        last = first + int(query["limit"])
        metadata = {"resourceVersion": str(self._version), "continue": str(last) * (last < len(self._names))}
        items = b",".join(self._pods[name] for name in self._names[first:last])
        return Response(b'{"kind":"PodList","metadata":%b,"items":[%b]}' % (orjson.dumps(metadata), items))

    async def _watch(self, events, seconds):
        if events is self._events:
            self._watched.set()
        ends = asyncio.get_running_loop().time() + seconds
        while True:
            try:
                async with asyncio.timeout_at(ends):
                    change, obj = await events.get()
            except TimeoutError:
                return
            yield b'{"type":"%b","object":%b}\n' % (change, obj)
            if change == b"ERROR":
                return

    async def patch(self, request: Request):
        name, patch = request.path_params["name"], orjson.loads(await request.body())
        pod = orjson.loads(self._pods[name])
        self._version += 1
        pod["metadata"]["resourceVersion"] = str(self._version)
        pod["status"]["conditions"] += patch["status"]["conditions"]
        self._events.put_nowait((b"MODIFIED", changed := orjson.dumps(pod)))
        return Response(changed)

    async def relist(self, _: Request):
        self._version += 1
        for name in self._names[5::10]:
            self._pods[name] = self._copy(name, self._version)
        self._watched.clear()
        self._events.put_nowait((b"ERROR", b'{"code":410,"message":"too old resource version"}'))
        await self._watched.wait()
        return Response()


if __name__ == "__main__":
    port, certs, recording, count = sys.argv[1:]
    replay = Replay(orjson.loads(Path(recording).read_bytes()), int(count))
    app = FastAPI(openapi_url=None)
    app.add_route("/relist", replay.relist, ["POST"])
    app.add_route(PODS + "/{name}/status", replay.patch, ["PATCH"])
    app.add_route("/{path:path}", replay.read)
    uvicorn.run(
        app,
        port=int(port),
        ssl_certfile=f"{certs}/tls.crt",
        ssl_keyfile=f"{certs}/tls.key",
        access_log=False,
        timeout_keep_alive=120,
    )

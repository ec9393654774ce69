"""Counts the moments when a zone budget was broken. It shares no code with scalegate.

It reads every revision from etcd itself, so that a restart of the API server hides nothing from it.
"""

import base64
import json
import threading

import httpx

STORE_JSON = "--storage-media-type=application/json"
"""The API server's flag without which the witness cannot read what etcd holds."""


def _encoded(text):
    return base64.b64encode(text.encode()).decode()


def _state(pod):
    conditions = {c["type"]: c["status"] for c in pod["status"].get("conditions", ())}
    if "deletionTimestamp" in pod["metadata"]:
        return "terminating"
    return "ready" if conditions.get("Ready") == "True" else "starting"


class Witness:
    """Enter it before the pods exist. It judges from the first moment when all of `zones` are ready."""

    def __init__(self, etcd_url, namespace, zones, allowance=1):
        self._url, self._prefix = etcd_url, f"/registry/pods/{namespace}/"
        self.zones, self._allowance = zones, allowance
        self.states = {pod: "missing" for pods in zones.values() for pod in pods}
        self.moments = self.disruptions = 0
        self.breaches = []
        """For each revision that broke the budget, the pods that were down."""
        self._revision, self._failure = 0, None
        self._watching, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        assert self._watching.wait(60), self._failure
        return self

    def __exit__(self, *_):
        self._closing.set()

    def all_ready(self):
        """Whether every pod is ready, and the witness has seen all that etcd holds."""
        assert self._failure is None, f"the witness lost its watch: {self._failure!r}"
        query = self._range() | {"keys_only": True}
        stored = httpx.post(f"{self._url}/v3/kv/range", json=query, trust_env=False, timeout=60).json()
        revisions = [int(pair["mod_revision"]) for pair in stored.get("kvs", ())]
        current = len(revisions) == len(self.states) and max(revisions) <= self._revision
        return current and set(self.states.values()) == {"ready"}

    def _range(self):
        return {"key": _encoded(self._prefix), "range_end": _encoded(self._prefix[:-1] + "0")}

    def _run(self):
        watch = {"create_request": self._range()}
        try:
            with httpx.stream(
                "POST", f"{self._url}/v3/watch", json=watch, timeout=None, trust_env=False
            ) as r:
                for line in r.iter_lines():
                    if self._closing.is_set():
                        return
                    self._watching.set()
                    for event in json.loads(line)["result"].get("events", ()):
                        self._judge(event)
            raise EOFError("etcd ended the watch")
        except Exception as error:
            self._failure = error

    def _judge(self, event):
        name = base64.b64decode(event["kv"]["key"]).decode().removeprefix(self._prefix)
        gone = event.get("type") == "DELETE"
        state = "missing" if gone else _state(json.loads(base64.b64decode(event["kv"]["value"])))
        self.disruptions += self.states[name] == "ready" and state != "ready"
        self.states[name] = state
        down = [[pod for pod in pods if self.states[pod] != "ready"] for pods in self.zones.values()]
        down = [pods for pods in down if pods]
        if self.moments or not down:
            self.moments += 1
            if len(down) > 1 or any(len(pods) > self._allowance for pods in down):
                self.breaches.append(down)
        self._revision = int(event["kv"]["mod_revision"])

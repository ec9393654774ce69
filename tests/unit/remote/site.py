"""A tenant's web server on loopback, and Extism plug-ins in WebAssembly's text format."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.unit.fleet.scenario import NOON, fleet_of, policy_of

REQUEST = {"uid": "1", "name": "arena", "namespace": "games", "status": {"replicas": 10, "readyReplicas": 4}}


def scale_to(replicas):
    return json.dumps({"response": {"scale": True, "replicas": replicas}})


async def ask(caller, *policies, namespace="games"):
    return await caller.want(policy_of(*policies), fleet_of(10), NOON, REQUEST | {"namespace": namespace})


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.pages, self.requests, self.release = {}, [], threading.Event()

    def page(self, body, status=200, headers=(), hang=False, path=None):
        """Its URL. `body` may be a function of the request's body. `hang` stops after the headers."""
        path = path or f"/{len(self.pages)}"
        self.pages[path] = body, status, dict(headers), hang
        return self.url + path

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        received = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.headers, received))
        body, status, headers, hang = self.server.pages[self.path.partition("?")[0]]
        body = body(received) if callable(body) else body
        with contextlib.suppress(OSError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            if hang:
                self.server.release.wait()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


def plugin(body="", text="", more=""):
    """Its `scale` runs `body` and then outputs `text`. `(call $text)` gives `text` as an Extism block."""
    return f"""(module
      (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
      (import "extism:host/env" "length" (func $length (param i64) (result i64)))
      (import "extism:host/env" "store_u8" (func $store (param i64 i32)))
      (import "extism:host/env" "output_set" (func $output_set (param i64 i64)))
      (import "extism:host/env" "error_set" (func $error_set (param i64)))
      (import "extism:host/env" "config_get" (func $config_get (param i64) (result i64)))
      (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
      (memory (export "memory") 1)
      (data (i32.const 1024) {json.dumps(text)})
      (func $text (result i64) (local $block i64) (local $i i32)
        (local.set $block (call $alloc (i64.const {len(text)})))
        (loop $copy
          (call $store (i64.add (local.get $block) (i64.extend_i32_u (local.get $i)))
                       (i32.load8_u offset=1024 (local.get $i)))
          (local.set $i (i32.add (local.get $i) (i32.const 1)))
          (br_if $copy (i32.lt_u (local.get $i) (i32.const {len(text)}))))
        (local.get $block))
      (func $output (param $block i64)
        (call $output_set (local.get $block) (call $length (local.get $block))))
      (func (export "scale") (result i32) {body} (call $output (call $text)) (i32.const 0))
      {more})"""


SPIN = "(loop $forever (br $forever))"
SLEEP = """(i32.store (i32.const 16) (i32.const 1)) (i64.store (i32.const 24) (i64.const 60000000000))
           (drop (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128)))"""

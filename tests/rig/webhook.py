"""Somebody else's admission webhook, which can be slow or refuse."""

import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), _Handler)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(cluster.certs / "tls.crt", cluster.certs / "tls.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.requests, self.refuses, self.go = [], set(), threading.Event()
        self.go.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextmanager
    def holding(self):
        """Requests wait for `go`."""
        self.go.clear()
        try:
            yield
        finally:
            self.go.set()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := review.pop("request"))
        self.server.go.wait()
        response = {"uid": request["uid"], "allowed": request["name"] not in self.server.refuses}
        body = json.dumps(review | {"response": response | {"status": {"code": 429, "message": "vetoed"}}})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass

"""The offline API behind real HTTP on loopback, with faults to order."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lessonlib.offline.api.endpoint import OfflineAPI
from tests.helpers.support import post

KEY = "sample-key-0123456789"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        self.server.seen.append((json.loads(raw), self.headers))
        fault = self.server.fault(json.loads(raw))
        if fault == "drop":
            return
        if isinstance(fault, int):
            message = f"Injected for {self.headers['authorization']}"
            status, kind, content = fault, "application/json", json.dumps({"error": {"message": message}}).encode()
        elif isinstance(fault, bytes):
            status, kind, content = 200, "application/json", fault
        else:
            reply = post(self.server.api, json.loads(raw) | {"model": "claude-sonnet-4-6"}, self.path)
            status, kind, content = reply.status_code, reply.headers["content-type"], reply.content
            if isinstance(fault, dict):
                content = json.dumps(reply.json() | fault).encode()
            model = json.loads(raw)["model"]  # the offline API takes no local model's name, but a reply repeats it
            content = content.replace(b"claude-sonnet-4-6", model.encode())
        content = gzip.compress(content)
        self.send_response(status)
        headers = {
            "content-type": kind,
            "content-encoding": "gzip",
            "content-length": len(content),
            "retry-after-ms": 1,
        }
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set `.fault` to a function from a body to a status, "drop", "cut", a whole reply as bytes, fields to
    put in the reply, or None.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.api, server.seen, server.fault = OfflineAPI(), [], lambda body: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()

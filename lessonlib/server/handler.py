"""One HTTP request: who may send it, how large it may be, and where it goes."""

import re
import secrets
from collections.abc import Callable
from typing import Any

import httpx2
from tornado.web import RequestHandler, stream_request_body

from lessonlib.i18n import N_, _
from lessonlib.offline.api.endpoint import MAX_REQUEST_BYTES

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.I)
PASSED_ON = ("anthropic-beta", "anthropic-version")  # no other header goes further, and so no key
TOO_LARGE = 413, "request_too_large", f"Request exceeds the maximum size of {MAX_REQUEST_BYTES:,} bytes"
NEEDS_TOKEN = N_("The viewer needs its token. Open the address that lessonlib serve printed, or server.viewer_url.")


@stream_request_body
class Handler(RequestHandler):
    def initialize(
        self, answer: Callable[[httpx2.Request], httpx2.Response], viewer: Callable[[str], httpx2.Response], token: str
    ) -> None:
        self._answer, self._viewer, self._token = answer, viewer, token
        self._body, self._is_refused = bytearray(), False

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Frame-Options", "SAMEORIGIN")

    def prepare(self) -> None:
        """Runs on the headers alone, before any of the body is read."""
        if fault := self._fault():
            self._refuse(*fault)
            if "Expect" in self.request.headers:  # the client is waiting to hear whether to send the body
                self.finish()

    def _fault(self) -> tuple[int, str, str] | None:
        headers = self.request.headers
        host, length = headers.get("Host", ""), headers.get("Content-Length", "")
        if not OWN_HOST.fullmatch(host):  # a web page can point a name of its own at 127.0.0.1
            return 403, "permission_error", "This server answers only as 127.0.0.1 or localhost. Use one of those."
        if headers.get("Origin", f"http://{host}") != f"http://{host}":  # a browser sends it with every POST
            return 403, "permission_error", "This server takes no requests from web pages. Call it from a program."
        if length.isdecimal() and float(length) > MAX_REQUEST_BYTES:
            return TOO_LARGE
        if headers.get("Content-Encoding", "identity").lower() != "identity":  # Tornado has taken gzip off
            return 415, "invalid_request_error", "This server cannot unpack that body. Send it plain, or with gzip."
        return None

    def data_received(self, chunk: bytes) -> None:
        if not self._is_refused:
            self._body += chunk
        if len(self._body) > MAX_REQUEST_BYTES:
            self._body.clear()
            self._refuse(*TOO_LARGE)

    def _refuse(self, status: int, kind: str, message: str) -> None:
        """Answers at once, and lets the rest of the body go by: a client that is cut off never reads the answer."""
        self._is_refused = True
        self.set_header("Connection", "close")
        error = {"type": "error", "error": {"type": kind, "message": message}}
        self._send(httpx2.Response(status, json=error, headers={"x-should-retry": "false"}))
        self.flush()

    def _send(self, response: httpx2.Response) -> None:
        self.set_status(response.status_code)
        for name, value in response.headers.items():
            self.set_header(name, value)
        self.write(response.content)

    def _serve(self, *groups: Any) -> None:
        if self._is_refused:
            return
        method, path, sent = str(self.request.method), self.request.path, self.request.headers
        has_token = secrets.compare_digest(self.request.query_arguments.get("token", [b""])[0], self._token.encode())
        if (method, path) == ("HEAD", "/"):  # a client checks that the server is there
            self._send(httpx2.Response(200, html=""))
        elif method == "GET" and path in ("/", "/page", "/count"):
            self._send(self._viewer(path) if has_token else httpx2.Response(403, text=_(NEEDS_TOKEN)))
        elif method != "POST":  # a probe, or a browser that looks for an icon
            self._refuse(404, "not_found_error", "The viewer is at /, and the API takes POST at /v1/messages.")
        else:
            headers = [(name.encode(), value.encode()) for name in PASSED_ON for value in sent.get_list(name)]
            url = httpx2.URL("http://offline.invalid", path=f"/{path.lstrip('/')}")
            self._send(self._answer(httpx2.Request(method, url, headers=headers, content=bytes(self._body))))

    get = head = post = put = patch = delete = options = _serve

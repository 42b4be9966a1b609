"""serve(): start the server, and stop it."""

import asyncio
import os
import secrets
import socket
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from typing import Any

import httpx2
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application

from lessonlib.errors import UserError
from lessonlib.i18n import _
from lessonlib.offline.api.endpoint import MAX_REQUEST_BYTES, OfflineAPI
from lessonlib.offline.model.respond import respond
from lessonlib.server.handler import Handler
from lessonlib.server.records import Records
from lessonlib.server.withheld_calls import respond_without_calls
from lessonlib.views.markup import macros
from lessonlib.views.reports.findings import audit
from lessonlib.views.stepper.page import page

PATIENCE = 120  # seconds that a body may take to arrive
MOST_DISCARDED = 32 * MAX_REQUEST_BYTES  # of a refused body; past that, the connection is closed


class Server(AbstractContextManager["Server"]):
    """One thread answers every client in turn, so nothing needs a lock and the caller's event loop stays free."""

    def __init__(self, api: OfflineAPI, records: Records, sockets: list[socket.socket]) -> None:
        self.url = f"http://127.0.0.1:{sockets[0].getsockname()[1]}"
        self._token = secrets.token_hex(24)  # other accounts on this machine can reach the port
        self.viewer_url = f"{self.url}/?token={self._token}"
        self._api, self._records, self.trace = api, records, records.trace
        self._stop: Future[None] = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._listen(sockets)], daemon=True)
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop answering. The trace stays."""
        if not self._stop.done():
            self._stop.set_result(None)
        self._thread.join()
        self._records.close()

    async def _listen(self, sockets: list[socket.socket]) -> None:
        routes: Any = [(".*", Handler, {"answer": self._answer, "viewer": self._viewer, "token": self._token})]
        application = Application(routes, log_function=lambda handler: None)
        http = HTTPServer(application, decompress_request=True, max_body_size=MOST_DISCARDED, body_timeout=PATIENCE)
        http.add_sockets(sockets)
        await asyncio.wrap_future(self._stop)
        http.stop()
        await http.close_all_connections()

    def _answer(self, request: httpx2.Request) -> httpx2.Response:
        response = self._api(request)
        self._records.keep(request, response)
        return response

    def _viewer(self, path: str) -> httpx2.Response:
        count = self._records.dropped + len(self.trace.events)
        if path == "/count":
            return httpx2.Response(200, json=count)
        if path == "/page":
            return httpx2.Response(200, html=page(self.trace, audit(self.trace), "lessonlib serve", on_newest=True))
        return httpx2.Response(200, html=str(macros("served").viewer(self.url, count)))


def serve(
    *,
    script: Sequence[Any] | None = None,
    port: int = 0,
    save: str | os.PathLike[str] | None = None,
    call_tools: bool = False,
) -> Server:
    """Serve the offline API at `.url`, on this machine only, and record its requests in `.trace`.

    Open `.viewer_url` to step through them. Use it in a `with` block, or call `.close()`. Port 0 is any free one.
    Unless the model follows a `script`, or `call_tools` is True, it only names the calls that it would make, and loads
    a skill only when told "Load the skill NAME".
    """
    if not isinstance(call_tools, bool):
        raise TypeError(_("call_tools must be True or False, not {call_tools!r}.").format(call_tools=call_tools))
    api = OfflineAPI(script, window=None, clock=time.time, model=respond if call_tools else respond_without_calls)
    sockets = _bind(port)  # first, so that a port in use leaves no file behind
    try:
        return Server(api, Records(save), sockets)
    except (OSError, TypeError, ValueError):
        for each in sockets:
            each.close()
        raise


def _bind(port: int) -> list[socket.socket]:
    if type(port) is not int or not 0 <= port <= 65535:
        words = _("The port must be a whole number up to 65535, or 0 for any free one, not {port!r}.")
        raise UserError(words.format(port=port))
    try:
        sockets = bind_sockets(port, "127.0.0.1")
    except OSError as error:
        words = _("Port {port} cannot be opened ({why}). Choose another port, or 0 for any free one.")
        raise OSError(words.format(port=port, why=error.strerror)) from None
    with suppress(OSError):  # some clients take localhost to mean only this address, and some machines lack it
        sockets += bind_sockets(sockets[0].getsockname()[1], "::1")
    return sockets

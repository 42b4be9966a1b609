"""Record what an `anthropic` client puts on the wire. Bodies only: headers, and so keys, are never kept."""

import json
import os
import threading
import time
import weakref
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import httpx2

from lessonlib.i18n import _
from lessonlib.messages.replies import parse_reply
from lessonlib.trace.conversations import Log
from lessonlib.trace.events import Conversation, Entry, Exchange
from lessonlib.trace.key_masking import with_keys_masked
from lessonlib.trace.trace import Trace

SDKS_OWN = ("SyncHttpxClientWrapper", "AsyncHttpxClientWrapper")  # what it makes when it is given no http_client
_sender: ContextVar[tuple[Conversation | None, Sequence[Trace]]] = ContextVar("sender", default=(None, ()))
_lock = threading.RLock()  # threads may share a client, and clients a trace
if hasattr(os, "register_at_fork"):  # or a forked worker could wait for ever on a thread that it does not have
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@contextmanager
def attributed_to(conversation: Conversation, traces: Sequence[Trace]) -> Iterator[None]:
    """Requests sent inside the block belong to this conversation, and go into these traces as well as the client's."""
    token = _sender.set((conversation, traces))
    try:
        yield
    finally:
        _sender.reset(token)


class _Tee(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """Passes a response on as it arrives, and hands over a copy when it closes."""

    def __init__(self, stream: Any, finish: Callable[[bytes], None]) -> None:
        self._stream, self._finish, self._seen = stream, finish, bytearray()

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            self._seen += chunk
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._seen += chunk
            yield chunk

    def close(self) -> None:
        self._finish(bytes(self._seen))
        self._stream.close()

    async def aclose(self) -> None:
        self._finish(bytes(self._seen))
        await self._stream.aclose()


class Recorder:
    def __init__(self) -> None:
        self.clock: Callable[[], float] = time.time
        self.real = True
        self.trace = Trace()  # everything since recording began
        self.listeners = weakref.WeakSet([self.trace])
        self.log = Log()

    def add(self, entry: Entry, traces: Sequence[Trace] = ()) -> None:
        with _lock:
            for trace in {*self.listeners, *traces}:
                trace.events.append(entry)

    def sent(self, request: httpx2.Request) -> Exchange | None:
        """None for a call to another endpoint, and for a body that is no JSON object, which the API will refuse."""
        with self._guarded():
            body = None
            if request.method == "POST" and request.url.path.endswith("/messages"):
                with suppress(ValueError, RecursionError, httpx2.RequestNotRead):
                    body = json.loads(request.content)
            if isinstance(body, dict):
                conversation, traces = _sender.get()
                exchange = self.log.begin(body, conversation)
                exchange.time, exchange.real = self.clock(), self.real
                request.extensions["lessonlib_sent"] = exchange, {"mcp_servers": body.get("mcp_servers")}
                self.add(exchange, traces)
                return exchange
            for trace in self.listeners:
                trace.skipped += 1
        return None

    def answered(self, request: httpx2.Request, response: httpx2.Response) -> None:
        """A reply that is streamed is kept once the client has closed it."""
        if "lessonlib_sent" not in request.extensions:
            return
        exchange, secrets = request.extensions["lessonlib_sent"]
        exchange.accepted = response.is_success

        def keep(streamed: bytes | None) -> None:
            with self._guarded():
                content = response.content if streamed is None else _unpacked(streamed, response.headers)
                reply = parse_reply(content.decode(errors="replace"))  # a stream may be left inside a character
                exchange.response = self.log.store.shared(with_keys_masked(reply, request.headers, secrets))
                if reply or not response.is_success:
                    exchange.status, exchange.reason = response.status_code, response.extensions.get("reason", "")

        if response.is_closed:
            keep(None)
        else:
            response.stream = _Tee(response.stream, keep)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """One thread at a time. A fault in recording is listed in the traces, and never reaches the user's call."""
        with _lock:
            try:
                yield
            except Exception as error:
                problem = _("A request or its reply could not be recorded ({cause}).")
                for trace in {*self.listeners, *_sender.get()[1]}:
                    trace.problems.append(problem.format(cause=type(error).__name__))


def _unpacked(streamed: bytes, headers: httpx2.Headers) -> bytes:
    """As much of a compressed body as arrived."""
    content = bytearray()
    with suppress(httpx2.DecodingError):
        for piece in httpx2.Response(200, headers=headers, stream=httpx2.ByteStream(streamed)).iter_bytes():
            content += piece
    return bytes(content)


def _sent(request: httpx2.Request) -> None:
    if recorder := request.extensions.get("lessonlib_recorder"):
        recorder.sent(request)


def _answered(response: httpx2.Response) -> None:
    if recorder := response.request.extensions.get("lessonlib_recorder"):
        recorder.answered(response.request, response)


async def _sent_async(request: httpx2.Request) -> None:
    _sent(request)


async def _answered_async(response: httpx2.Response) -> None:
    _answered(response)


def _recording(http: Any) -> Any:
    """The same HTTP client, with a new recorder whose mark is on each request that it builds."""
    waits = isinstance(http, httpx2.AsyncClient)
    hooks = (_sent_async, _answered_async) if waits else (_sent, _answered)
    for event, hook in zip(("request", "response"), hooks, strict=True):
        if hook not in http.event_hooks[event]:
            http.event_hooks[event].append(hook)
    kind: Any = type(http)

    class Recording(kind):  # type: ignore[misc]
        lessonlib_recorder = Recorder()

        def build_request(self, *arguments: Any, **options: Any) -> httpx2.Request:
            request = super().build_request(*arguments, **options)
            request.extensions["lessonlib_recorder"] = self.lessonlib_recorder
            return request

    if kind.__name__ in SDKS_OWN:  # only copies of the client have it, and those made earlier are recorded too
        http.__class__ = Recording
        return http
    twin = object.__new__(Recording)  # other clients may share the caller's, so theirs must stay unmarked
    # One state: connections, hooks, and being closed. It is a new dict, since Python 3.13 keeps an object's own
    # inside the object, and empties the values when it collects that.
    twin.__dict__ = http.__dict__ = dict(vars(http))
    return twin


def recorder_of(client: Any) -> Recorder:
    """The client's recorder, attached now if it has none. Its copies, as from `with_options`, share it."""
    http = getattr(client, "_client", None)  # the SDK has no public way to its HTTP client
    if not isinstance(http, httpx2.Client | httpx2.AsyncClient):
        words = _("Expected an anthropic client, such as connect() returns, not a {kind}.")
        raise TypeError(words.format(kind=type(client).__name__))
    with _lock:
        if not hasattr(client._client, "lessonlib_recorder"):
            client._client = _recording(http)
    recorder: Recorder = client._client.lessonlib_recorder
    client.trace = recorder.trace
    return recorder


def record(client: Any) -> Trace:
    """Return a trace that gets every request this `anthropic` client sends from now on."""
    trace = Trace()
    with _lock:
        recorder_of(client).listeners.add(trace)
    return trace

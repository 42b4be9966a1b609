"""Record what an `anthropic` client puts on the wire. Bodies only: headers, and so keys, are never kept."""

import json
import time
import weakref
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import httpx2

from lessonlib.trace.events import Entry, Exchange, Lane
from lessonlib.trace.lanes import Log
from lessonlib.trace.trace import Trace
from lessonlib.wire.plain import Json
from lessonlib.wire.replies import parse_reply

_speaker: ContextVar[tuple[Lane | None, Sequence[Trace]]] = ContextVar("speaker", default=(None, ()))


@contextmanager
def speaking(lane: Lane, traces: Sequence[Trace]) -> Iterator[None]:
    """Requests sent inside the block belong to this lane, and go into these traces as well as the client's."""
    token = _speaker.set((lane, traces))
    try:
        yield
    finally:
        _speaker.reset(token)


def body_of(request: httpx2.Request) -> Json | None:
    """None for a call to another endpoint, and for a body that is no JSON object, which the API will refuse."""
    if request.method == "POST" and request.url.path.endswith("/messages"):
        with suppress(ValueError, RecursionError, httpx2.RequestNotRead):
            body = json.loads(request.content)
            return body if isinstance(body, dict) else None
    return None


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
    def __init__(self, http: httpx2.Client | httpx2.AsyncClient) -> None:
        self.clock: Callable[[], float] = time.time
        self.real = True
        self.trace = Trace()  # everything since recording began
        self.listeners = weakref.WeakSet([self.trace])
        self._log = Log()
        waits = isinstance(http, httpx2.AsyncClient)
        http.event_hooks["request"].append(self._sent_async if waits else self._sent)
        http.event_hooks["response"].append(self._answered_async if waits else self._answered)

    def add(self, entry: Entry, traces: Sequence[Trace] = ()) -> None:
        for trace in {*self.listeners, *traces}:
            trace.events.append(entry)

    def _sent(self, request: httpx2.Request) -> None:
        if (body := body_of(request)) is None:
            self.trace.skipped += 1
            return
        lane, traces = _speaker.get()
        exchange = self._log.begin(body, lane)
        exchange.time, exchange.real = self.clock(), self.real
        request.extensions["lessonlib_exchange"] = exchange
        self.add(exchange, traces)

    def _answered(self, response: httpx2.Response) -> None:
        exchange: Exchange | None = response.request.extensions.get("lessonlib_exchange")
        if exchange is None:
            return
        exchange.accepted = response.is_success

        def keep(text: str) -> None:
            sent = response.request.headers
            for key in (sent.get("x-api-key", ""), sent.get("authorization", "").removeprefix("Bearer ")):
                if len(key) >= 8 and not response.is_success:  # some servers quote the key that they refuse
                    text = text.replace(key, "[key]")
            exchange.response = parse_reply(text)
            if exchange.response or not response.is_success:
                exchange.status, exchange.reason = response.status_code, response.extensions.get("reason", "")

        def decode(raw: bytes) -> None:
            with suppress(httpx2.DecodingError):
                keep(httpx2.Response(200, headers=response.headers, content=raw).text)

        if response.is_closed:
            keep(response.text)
        else:
            response.stream = _Tee(response.stream, decode)

    async def _sent_async(self, request: httpx2.Request) -> None:
        self._sent(request)

    async def _answered_async(self, response: httpx2.Response) -> None:
        self._answered(response)


def recorder_of(client: Any) -> Recorder:
    """The client's recorder, attached now if it has none."""
    http = getattr(client, "_client", None)  # the SDK has no public way to its HTTP client
    if not isinstance(http, httpx2.Client | httpx2.AsyncClient):
        raise TypeError(f"Expected an anthropic client, such as connect() returns, not a {type(client).__name__}.")
    owners = (getattr(hook, "__self__", None) for hook in http.event_hooks["request"])
    recorder = next((owner for owner in owners if isinstance(owner, Recorder)), None) or Recorder(http)
    client.trace = recorder.trace
    return recorder


def record(client: Any) -> Trace:
    """Return a trace that gets every request this `anthropic` client sends from now on."""
    trace = Trace()
    recorder_of(client).listeners.add(trace)
    return trace

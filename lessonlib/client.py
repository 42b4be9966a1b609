"""connect(): the real SDK, wired to the recorder and to the offline API or a real one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import anthropic
import httpx2

from lessonlib.browser import IN_BROWSER, NotInBrowser
from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.json_values import require_number
from lessonlib.messages.models import DEFAULT_MODEL
from lessonlib.messages.replies import is_sound
from lessonlib.messages.usage import Usage, billed, whole
from lessonlib.offline.api.cache import Clock
from lessonlib.offline.api.endpoint import MAX_REQUEST_BYTES, WINDOW, OfflineAPI
from lessonlib.offline.enforced import OFFLINE_VARIABLE, checking
from lessonlib.trace.events import Exchange
from lessonlib.trace.recording import recorder_of
from lessonlib.trace.trace import Trace, trace_of

NO_KEY = N_(
    "Live mode needs an API key. Set ANTHROPIC_API_KEY before you start JupyterLab (any text will do "
    "for a local server), or drop live=True to stay offline."
)
NOT_LIVE_HERE = N_(
    "Live mode does not work in the browser. Drop live=True, or install the workbook on your own computer."
)
LIVE_MODEL = "claude-sonnet-5-6"  # offline stays on an older one, whose pictures have no thinking blocks
MAX_REPEATS = 500
REPEATS = N_(
    "The same request went out {count} times in a row, so this loop would never end. Append each "
    "reply and its results to the history, and leave the loop when a reply holds no call."
)


class NotSent(anthropic.AnthropicError):
    """The host held a request back. The SDK passes its own errors on, where it would disguise any other."""


@dataclass
class Budget:
    """Stops the next request once either amount may be spent. Tokens count only for models with no known price."""

    dollars: float
    tokens: int

    def __setattr__(self, name: str, value: object) -> None:
        require_number(_("budget_{name} (float('inf') for no cap)").format(name=name), value)
        super().__setattr__(name, value)

    def enforce(self, trace: Trace) -> None:
        dollars, tokens = 0.0, 0
        for exchange in trace.exchanges:
            usage = _at_most(exchange)
            if usage.cost is not None:
                dollars += usage.cost
            else:
                tokens += usage.total + usage.output
        if dollars >= self.dollars:
            words = _("Up to ${spent:.4f} is spent; the cap is ${cap:g}. Raise client.budget.dollars.")
            raise NotSent(words.format(spent=dollars, cap=self.dollars))
        if tokens >= self.tokens:
            words = _("Up to {spent:,} tokens are spent; the cap is {cap:,}. Raise client.budget.tokens.")
            raise NotSent(words.format(spent=tokens, cap=self.tokens))


def _at_most(exchange: Exchange) -> Usage:
    """A reply that began and never ended is billed all the same, and may have run to max_tokens."""
    if not exchange.accepted or exchange.response.get("stop_reason"):
        return exchange.usage
    settings = exchange.request.settings
    return exchange.usage + billed({"output_tokens": whole(settings.get("max_tokens"))}, settings.get("model"))


class _Additions:
    """For editors: what connect() sets on the SDK's client. Offline there is no budget, and live no clock."""

    model: str
    trace: Trace
    clock: Clock
    budget: Budget


class Client(anthropic.Anthropic, _Additions): ...


class AsyncClient(anthropic.AsyncAnthropic, _Additions): ...


def connect(
    *,
    live: bool = False,
    model: str | None = None,
    script: Sequence[Any] | Trace | None = None,
    window: int = WINDOW,
    max_request_bytes: int = MAX_REQUEST_BYTES,
    budget_dollars: float = 1.0,
    budget_tokens: int = 200_000,
) -> Client:
    """An `anthropic.Anthropic` that records its requests in `.trace`, and has the model's id in `.model`.

    It talks to a fresh offline API, with its own cache and `.clock`, unless `live=True`.
    A script is a list of replies to give in the model's place, or a trace, whose replies are given again.
    """
    budget = Budget(budget_dollars, budget_tokens)
    return _connected(anthropic.Anthropic, live, model, script, window, max_request_bytes, budget)


def connect_async(
    *,
    live: bool = False,
    model: str | None = None,
    script: Sequence[Any] | Trace | None = None,
    window: int = WINDOW,
    max_request_bytes: int = MAX_REQUEST_BYTES,
    budget_dollars: float = 1.0,
    budget_tokens: int = 200_000,
) -> AsyncClient:
    """As `connect`, but an `anthropic.AsyncAnthropic`."""
    budget = Budget(budget_dollars, budget_tokens)
    return _connected(anthropic.AsyncAnthropic, live, model, script, window, max_request_bytes, budget)


def _connected(
    kind: Any, live: bool, model: str | None, script: Any, window: int, max_bytes: int, budget: Budget
) -> Any:
    if not isinstance(live, bool):
        raise TypeError(_("live must be True or False, not {live!r}.").format(live=live))
    if live and (checking.get() or os.environ.get(OFFLINE_VARIABLE)):
        live, model = False, DEFAULT_MODEL
    if live and IN_BROWSER:
        raise NotInBrowser(_(NOT_LIVE_HERE))
    if live and script is not None:
        raise ValueError(_("A script stands in for the model, so it cannot be live. Drop script= or live=."))
    require_number("window", window)
    require_number("max_request_bytes", max_bytes)
    if isinstance(getattr(script, "trace", script), Trace):
        answered = [each for each in trace_of(script).exchanges if is_sound(each.response) and not each.error]
        script = [each.response for each in answered]
        recorded = (str(each.request.settings.get("model")) for each in answered)
        model = model or next((name for name in recorded if name.startswith("claude-")), None)  # not a local model
    client = _live_client(kind, budget) if live else offline_client(OfflineAPI(script, window, max_bytes), kind)
    client.model = model or (LIVE_MODEL if live else DEFAULT_MODEL)
    return client


class _RepeatGuard:
    """Stops a loop that forgets to append to its history. Offline, nothing else ever would."""

    def __init__(self, api: OfflineAPI) -> None:
        self._api, self._last, self._repeats = api, b"", 0

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        self._repeats = self._repeats + 1 if request.read() == self._last else 1
        self._last = request.content
        response = self._api(request)
        if self._repeats >= MAX_REPEATS and (checking.get() or b'"tool_use"' in response.content):
            self._repeats = 0
            raise NotSent(_(REPEATS).format(count=MAX_REPEATS))
        return response


class _RaiseAsItself(anthropic.Middleware):
    """Raised in the transport, a script's exception would be disguised as a connection error."""

    def handle(self, request: Any, call_next: Any) -> Any:
        return self._unless_failed(call_next(request))

    async def handle_async(self, request: Any, call_next: Any) -> Any:
        return self._unless_failed(await call_next(request))

    def _unless_failed(self, response: Any) -> Any:
        if (error := response.http_response.extensions.get("error")) is not None:
            raise error
        return response


def offline_client(api: OfflineAPI, kind: Any = anthropic.Anthropic) -> Any:
    http = httpx2.AsyncClient if kind is anthropic.AsyncAnthropic else httpx2.Client
    client = kind(
        api_key="offline",  # naming the key and the address keeps the SDK from looking in variables and profiles
        base_url="http://offline.invalid",
        http_client=http(transport=httpx2.MockTransport(_RepeatGuard(api)), trust_env=False),
        middleware=[_RaiseAsItself()],
        max_retries=0,
        open_telemetry=False,
    )
    recorder = recorder_of(client)
    recorder.clock = client.clock = api.clock
    recorder.real, client._offline_api = False, api
    return client


def offline_api_of(client: Any) -> OfflineAPI:
    """The one behind an offline client. Any other client gets one, and keeps it."""
    return vars(client).setdefault("_offline_api", OfflineAPI())


def _live_client(kind: Any, budget: Budget) -> Any:
    client: Any

    def guard(request: httpx2.Request) -> None:
        if checking.get():
            raise NotSent(_("Checks run offline, and this client is live. Use the client that the check passes in."))
        if request.url.path.endswith("/messages"):
            client.budget.enforce(client.trace)

    async def guard_async(request: httpx2.Request) -> None:
        guard(request)

    try:
        if kind is anthropic.AsyncAnthropic:
            client = kind(http_client=anthropic.DefaultAsyncHttpxClient(event_hooks={"request": [guard_async]}))
        else:
            client = kind(http_client=anthropic.DefaultHttpxClient(event_hooks={"request": [guard]}))
    except anthropic.CredentialsError as error:
        raise ValueError(join_sentences(_(NO_KEY), _("The SDK said: {error}").format(error=error))) from None
    if not (client.api_key or client.auth_token or client.credentials):
        raise ValueError(_(NO_KEY))
    client.budget = budget
    recorder_of(client)
    return client

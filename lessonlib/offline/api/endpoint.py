"""The Messages API as a function from an HTTP request to an HTTP response."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import httpx2

from lessonlib.i18n import _
from lessonlib.messages.cache_prefixes import Prompt
from lessonlib.messages.json_values import Json, digest, dump
from lessonlib.messages.models import facts
from lessonlib.offline.api.cache import Cache, Clock
from lessonlib.offline.api.diagnostics import Diagnostics
from lessonlib.offline.api.editing import Edited, edited, left_undone, model_input
from lessonlib.offline.api.output import replayed, written
from lessonlib.offline.api.script import Script
from lessonlib.offline.api.streaming import event_stream
from lessonlib.offline.api.validation import parse, require_short_enough, require_small_enough, validate
from lessonlib.offline.model.respond import Reply, respond
from lessonlib.offline.refusal import Refusal

MAX_REQUEST_BYTES = 32 * 1024**2
WINDOW = 200_000
ERROR_TYPES = {400: "invalid_request_error", 404: "not_found_error", 413: "request_too_large", 500: "api_error"}
PRICED = ("speed", "inference_geo")  # settings that the usage repeats
SETTINGS_IN_AN_ID = ("tool_choice", "thinking", "output_config", "speed", "context_management", "compaction")


class OfflineAPI:
    def __init__(
        self,
        script: Sequence[Any] | None = None,
        window: int | None = WINDOW,  # None for each model's own
        max_bytes: int = MAX_REQUEST_BYTES,
        clock: Callable[[], float] | None = None,
        model: Callable[[Json], Reply | Json] = respond,
    ) -> None:
        self.clock, self._model = clock or Clock(), model
        self._cache = Cache(self.clock)
        self._script = None if script is None else Script(script)
        self._window, self._max_bytes = window, max_bytes
        self._diagnostics = Diagnostics()

    def with_model(self, model: Callable[[Json], Reply | Json]) -> "OfflineAPI":
        """The same cache, clock and limits, with another source of replies."""
        other = copy(self)
        other._model, other._script = model, None
        return other

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return self._route(request)
        except Refusal as refusal:
            return _refused(refusal)
        except Exception as error:  # the SDK would retry this, and then call it a connection error
            response = _refused(Refusal(f"The offline API or its script failed: {error!r}", status=500))
            response.extensions["error"] = error  # a client in this process raises it again
            return response

    def _route(self, request: httpx2.Request) -> httpx2.Response:
        path = request.url.path
        if request.method != "POST" or path not in ("/v1/messages", "/v1/messages/count_tokens"):
            cause = f"The offline API serves only messages.create, stream and count_tokens, not {path}."
            raise Refusal(cause, status=404)
        require_small_enough(request.read(), self._max_bytes)
        body = parse(request.content)
        betas = request.headers.get("anthropic-beta", "").replace(",", " ").split()
        counting = path.endswith("/count_tokens")
        blocks = validate(body, counting=counting, betas=betas, version=request.headers.get("anthropic-version", ""))
        prompt = edited(body, blocks, betas)
        if counting:
            return httpx2.Response(200, json=_count(body, prompt))
        message, reason = self._message(body, prompt)
        if not body.get("stream"):
            return httpx2.Response(200, json=message, extensions={"reason": reason})
        headers = {"content-type": "text/event-stream"}
        return httpx2.Response(200, text=event_stream(message), headers=headers, extensions={"reason": reason})

    def _message(self, body: Json, prompt: Edited) -> tuple[Json, str]:
        """The reply, and the model's reason for it."""
        window = facts(body["model"]).window if self._window is None else self._window
        require_short_enough(prompt.tokens, window)
        compacts = body.get("compaction") is not None
        if self._script is None:
            seen = model_input(body, prompt)
            reply = self._model(_asking_for_summary(seen) if compacts else seen)
        else:
            reply = self._script.reply_to(body)
        # Ids come from the prompt, so the same request always gets the same reply, however it is cached or sent.
        seed = digest(body["model"], *(block.key for block in prompt.sent))
        message_id = f"msg_{digest(seed, dump([body.get(name) for name in SETTINGS_IN_AN_ID]))}"
        room = window - prompt.tokens
        output = written(reply, body, seed, room) if isinstance(reply, Reply) else replayed(reply, body)
        usage = self._cache.serve(body, prompt.seen) | {"output_tokens": output.tokens}
        if compacts:
            nothing = {name: 0 for name in usage if name.endswith("_tokens")}
            usage = nothing | {"iterations": [{"type": "compaction", **usage}]}
        message = {
            "id": message_id,
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": output.content,
            "stop_reason": output.stop_reason,
            "stop_sequence": output.stop_sequence,
            "usage": usage | {"service_tier": "standard"} | {name: body[name] for name in PRICED if body.get(name)},
            **prompt.report,
        }
        if body.get("diagnostics") is not None:
            previous_id = body["diagnostics"].get("previous_message_id")
            message["diagnostics"] = self._diagnostics.compare(Prompt(body, prompt.seen), previous_id, message_id)
        reason = reply.reason if isinstance(reply, Reply) else _("Scripted: this reply was recorded earlier.")
        return message, reason + left_undone(body, prompt.tokens)


def _refused(refusal: Refusal) -> httpx2.Response:
    error: Json = {"type": ERROR_TYPES[refusal.status], "message": str(refusal)}
    if refusal.code:
        error["details"] = {"error_code": refusal.code}
    body = {"type": "error", "error": error, "request_id": "req_offline"}
    return httpx2.Response(refusal.status, json=body, headers={"x-should-retry": "false"})


def _count(body: Json, prompt: Edited) -> Json:
    count: Json = {"input_tokens": prompt.tokens}
    if "context_management" in prompt.report:
        unedited = edited(body | {"context_management": None}, prompt.sent, ())
        count["context_management"] = {"original_input_tokens": unedited.tokens}
    return count


def _asking_for_summary(body: Json) -> Json:
    """The offline model would not know a summary by other words, so `instructions` are added to these."""
    words = f"Summarise the conversation so far. {body['compaction'].get('instructions') or ''}".strip()
    return body | {"messages": [*body["messages"], {"role": "user", "content": words}], "tool_choice": {"type": "none"}}

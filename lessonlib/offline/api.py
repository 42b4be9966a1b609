"""The Messages API as a function from an HTTP request to an HTTP response."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import httpx2

from lessonlib.offline.cache import Cache, Clock
from lessonlib.offline.diagnostics import Diagnostics
from lessonlib.offline.model import Reply, respond, scripted
from lessonlib.offline.signatures import on_mismatch, sign, unbound
from lessonlib.offline.validation import Refusal, parse, validate
from lessonlib.wire.blocks import element_blocks, request_blocks, request_tokens
from lessonlib.wire.models import facts
from lessonlib.wire.plain import Json, as_dict, digest, dump
from lessonlib.wire.tokens import text_tokens

MAX_REQUEST_BYTES = 32 * 1024**2
WINDOW = 200_000
PROMPT_SETTINGS = ("tool_choice", "thinking", "output_config", "speed")


class OfflineAPI:
    def __init__(
        self,
        script: Sequence[Any] | None = None,
        window: int | None = WINDOW,  # None for each model's own
        max_bytes: int = MAX_REQUEST_BYTES,
        clock: Callable[[], float] | None = None,
        model: Callable[[Json], Reply] = respond,
    ) -> None:
        if isinstance(script, str | tuple | dict):
            raise TypeError('A script is a list of replies, such as [("read_file", {"path": "a.txt"}), "Done."].')
        self.clock, self._model = clock or Clock(), model
        self._cache = Cache(self.clock)
        self._script = None if script is None else list(script)
        self._window, self._max_bytes = window, max_bytes
        self._diagnostics = Diagnostics()

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return self._route(request)
        except Refusal as refusal:
            status, kind, message = refusal.status, refusal.kind, str(refusal)
        except Exception as error:  # the SDK would retry this, and then call it a connection error
            status, kind, message = 500, "api_error", f"The offline API failed: {error!r}"
        body = {"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_offline"}
        return httpx2.Response(status, json=body, headers={"x-should-retry": "false"})

    def _route(self, request: httpx2.Request) -> httpx2.Response:
        path = request.url.path
        if request.method != "POST" or path not in ("/v1/messages", "/v1/messages/count_tokens"):
            cause = f"The offline API serves only messages.create, stream and count_tokens, not {path}."
            raise Refusal(cause, 404, "not_found_error")
        if len(content := request.read()) > self._max_bytes:
            raise Refusal(f"Request exceeds the maximum size of {self._max_bytes:,} bytes", 413, "request_too_large")
        body = parse(content)
        betas = request.headers.get("anthropic-beta", "").replace(",", " ").split()
        validate(body, counting=path != "/v1/messages", betas=betas)
        tokens = request_tokens(body)
        if path != "/v1/messages":
            return httpx2.Response(200, json={"input_tokens": tokens})
        window = facts(body["model"]).window if self._window is None else self._window
        if tokens > window:
            raise Refusal(f"prompt is too long: {tokens} tokens > {window} maximum")
        reply = self._reply(body)
        message, extensions = self._message(body, reply, window - tokens), {"reason": reply.reason}
        if not body.get("stream"):
            return httpx2.Response(200, json=message, extensions=extensions)
        frames = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))
        return httpx2.Response(200, text=frames, headers={"content-type": "text/event-stream"}, extensions=extensions)

    def _reply(self, body: Json) -> Reply:
        if self._script is None:
            return self._model(body)
        if not self._script:
            raise Refusal("The scripted model has no reply left. Add one to the script, or call connect() again.")
        return scripted(self._script.pop(0), body)

    def _message(self, body: Json, reply: Reply, window_left: int) -> Json:
        # Ids come from the prompt, so the same request always gets the same reply, however it is cached or sent.
        blocks, model = request_blocks(body), facts(body["model"])
        seed = digest(body["model"], *(block.key for block in blocks))
        content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
        for n, (name, arguments) in enumerate(reply.calls):
            content.append(
                {"type": "tool_use", "id": f"toolu_{digest(seed, str(n))[:8]}", "name": name, "input": arguments}
            )
        thinking = as_dict(body.get("thinking")).get("type", "adaptive" if model.thinks_by_default else "disabled")
        if thinking != "disabled":
            content.insert(0, {"type": "thinking", "thinking": "", "signature": sign(body)})
        content, stop_reason, stop_sequence, output = _cut(content, body, window_left)
        message_id = f"msg_{digest(seed, dump([body.get(name) for name in PROMPT_SETTINGS]))}"
        message = {
            "id": message_id,
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
        }
        usage = self._cache.serve(body, blocks) | {"output_tokens": output, "service_tier": "standard"}
        message |= {"stop_reason": stop_reason, "stop_sequence": stop_sequence, "usage": usage}
        if on_mismatch(body) == "drop_block":
            dropped = {"type": "thinking_dropped", "reason": "prefix_binding_mismatch"}
            message["input_transformations"] = [dropped | {"path": block.path} for block in unbound(body)]
        if body.get("diagnostics") is not None:
            message["diagnostics"] = self._diagnostics.compare(body, message_id)
        return message


def _cut(content: list[Json], body: Json, window_left: int) -> tuple[list[Json], str, str | None, int]:
    """Apply stop sequences, max_tokens and the window. Returns content, stop reason, stop sequence, output tokens."""
    tokenizer, limit = facts(body["model"]).tokenizer, int(min(body["max_tokens"], window_left))
    kept: list[Json] = []
    used = 0
    for block in content:
        stops = [stop for stop in body.get("stop_sequences") or [] if stop and stop in block.get("text", "")]
        if stop := min(stops, key=block.get("text", "").index, default=None):
            block = block | {"text": block["text"].partition(stop)[0]}
        size = element_blocks("messages", 0, {"role": "", "content": [block]})[0].sizes[tokenizer]
        room = limit - used
        if size > room or not limit:
            if block["type"] == "text":
                text = block["text"][: len(block["text"]) * room // max(size, 1)]
                while text and text_tokens(text)[tokenizer] > room:
                    text = text[:-1]
                kept += [block | {"text": text}] if text.strip() else []
            elif block["type"] == "tool_use" and room:
                kept.append(block | {"input": {}})
            return kept, "max_tokens" if limit == body["max_tokens"] else "model_context_window_exceeded", None, limit
        kept += [block] if block.get("text") != "" else []
        used += size
        if stop:
            return kept, "stop_sequence", stop, used
    return kept, "tool_use" if kept and kept[-1]["type"] == "tool_use" else "end_turn", None, used


def _events(message: Json) -> Iterator[Json]:
    opening = {
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": message["usage"] | {"output_tokens": 0},
    }
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        field, delta, name = {
            "text": ("text", "text_delta", "text"),
            "tool_use": ("input", "input_json_delta", "partial_json"),
            "thinking": ("signature", "signature_delta", "signature"),
        }[block["type"]]
        whole = dump(block[field]) if field == "input" else block[field]
        yield {"type": "content_block_start", "index": index, "content_block": block | {field: type(block[field])()}}
        step = len(whole) if field == "signature" else 24  # a signature comes in one piece
        for start in range(0, len(whole), step):
            yield {
                "type": "content_block_delta",
                "index": index,
                "delta": {"type": delta, name: whole[start : start + step]},
            }
        yield {"type": "content_block_stop", "index": index}
    ending = {name: message[name] for name in ("stop_reason", "stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": message["usage"]["output_tokens"]}}
    yield {"type": "message_stop"}

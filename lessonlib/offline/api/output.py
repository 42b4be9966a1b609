"""What the model says, as the blocks of a message, and why it stopped."""

import math
from dataclasses import dataclass, replace

from lessonlib.messages.blocks import Block, text_block, text_of
from lessonlib.messages.json_values import Json, digest
from lessonlib.messages.models import facts
from lessonlib.offline.api.rules.settings import thinks
from lessonlib.offline.api.signatures import OURS, sign, sign_summary
from lessonlib.offline.model.respond import Reply


@dataclass(frozen=True)
class Output:
    content: list[Json]
    tokens: int
    stop_reason: str
    stop_sequence: str | None = None


def written(reply: Reply, body: Json, seed: str, window_left: int) -> Output:
    """The seed makes the ids of its calls."""
    stops = [stop for stop in body.get("stop_sequences") or [] if stop and stop in reply.text]
    stop = min(stops, key=reply.text.index, default=None)
    content: list[Json] = [{"type": "thinking", "thinking": "", "signature": sign(body)}] if thinks(body) else []
    if text := reply.text.partition(stop)[0] if stop else reply.text:
        content.append(text_block(text))
    for n, (name, arguments) in enumerate([] if stop else reply.calls):
        call_id = f"toolu_{digest(seed, str(n))[:8]}"
        content.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
    output = Output(content, _size(content, body), "stop_sequence" if stop else _natural_stop(content), stop)
    limit = int(min(body["max_tokens"], window_left))  # a window may be infinite
    if output.tokens > limit or not limit:
        why = "max_tokens" if limit == body["max_tokens"] else "model_context_window_exceeded"
        output = Output(_beginning(content, limit, body), limit, why)
    return output if body.get("compaction") is None else _as_summary(output, body)


def replayed(message: Json, body: Json) -> Output:
    """A recorded reply is never cut. Our thinking is signed anew, since the harness may have changed since."""
    content = [
        block | {"signature": sign(body)}
        if block["type"] == "thinking" and block["signature"].startswith(OURS)
        else block
        for block in message["content"]
    ]
    stop_reason = message.get("stop_reason") or _natural_stop(content)
    limit = body["max_tokens"] if stop_reason == "max_tokens" else math.inf
    return Output(content, int(min(_size(content, body), limit)), stop_reason, message.get("stop_sequence"))


def _size(content: list[Json], body: Json) -> int:
    tokenizer = facts(body["model"]).tokenizer
    return sum(Block("messages", "", "assistant", block).sizes[tokenizer] for block in content)


def _natural_stop(content: list[Json]) -> str:
    return "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn"


def _beginning(content: list[Json], room: int, body: Json) -> list[Json]:
    """As much as fits in so many tokens. A call that is cut loses its arguments."""
    if not content or not room:
        return []
    first, size = content[0], _size(content[:1], body)
    if size <= room:
        return [first, *_beginning(content[1:], room - size, body)]
    if first["type"] != "text":
        return [first | {"input": {}}] if first["type"] == "tool_use" else []
    text = first["text"][: len(first["text"]) * room // size]
    while text and _size([text_block(text)], body) > room:
        text = text[:-1]
    return [text_block(text)] if text.strip() else []


def _as_summary(output: Output, body: Json) -> Output:
    """A summary that failed leaves no content, and the reason why it stopped."""
    summary = text_of(output.content)
    if output.stop_reason != "end_turn" or not summary.strip():
        return replace(output, content=[])
    block = {"type": "compaction", "content": summary, "signature": sign_summary(body, summary)}
    return replace(output, content=[block], stop_reason="compaction")

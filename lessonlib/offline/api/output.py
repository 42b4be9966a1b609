"""What the model says, as the blocks of a message, and why it stopped."""

from dataclasses import dataclass, replace

from lessonlib.i18n import _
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
    reason: str = ""  # the offline model's line on why it said this


def written(reply: Reply, body: Json, seed: str, window_left: int) -> Output:
    """The seed makes the ids of its calls."""
    content: list[Json] = [{"type": "thinking", "thinking": "", "signature": sign(body)}] if thinks(body) else []
    if reply.text:
        content.append(text_block(reply.text))
    for n, (name, arguments) in enumerate(reply.calls):
        call_id = f"toolu_{digest(seed, str(n))[:8]}"
        content.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
    output = replace(_cut(content, body, window_left), reason=reply.reason)
    return output if body.get("compaction") is None else _as_summary(output, body)


def replayed(message: Json, body: Json) -> Output:
    """A recorded reply is never cut. Our thinking is signed anew, since the harness may have changed since."""
    content = [
        block | {"signature": sign(body)}
        if block["type"] == "thinking" and block["signature"].startswith(OURS)
        else block
        for block in message["content"]
    ]
    tokens = sum(_size(block, body) for block in content)
    stop_reason = message.get("stop_reason") or _natural_stop(content)
    reason = _("Scripted: this reply was recorded earlier.")
    return Output(content, tokens, stop_reason, message.get("stop_sequence"), reason)


def _size(block: Json, body: Json) -> int:
    return Block("messages", "", "assistant", block).sizes[facts(body["model"]).tokenizer]


def _natural_stop(content: list[Json]) -> str:
    return "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn"


def _cut(content: list[Json], body: Json, window_left: int) -> Output:
    """Stop at a stop sequence, at max_tokens or at the end of the window, whichever comes first."""
    limit = int(min(body["max_tokens"], window_left))  # a window may be infinite
    kept: list[Json] = []
    used = 0
    for block in content:
        text = block.get("text", "")
        stops = [stop for stop in body.get("stop_sequences") or [] if stop and stop in text]
        if stop := min(stops, key=text.index, default=None):
            block = text_block(text.partition(stop)[0])
        size = _size(block, body)
        if used + size > limit or not limit:
            why = "max_tokens" if limit == body["max_tokens"] else "model_context_window_exceeded"
            return Output(kept + _beginning(block, limit - used, body), limit, why)
        if block.get("text") != "":
            kept.append(block)
        used += size
        if stop:
            return Output(kept, used, "stop_sequence", stop)
    return Output(kept, used, _natural_stop(kept))


def _beginning(block: Json, room: int, body: Json) -> list[Json]:
    """What is left of a block that has room for only so many tokens."""
    if block["type"] != "text":
        return [block | {"input": {}}] if block["type"] == "tool_use" and room else []
    text = block["text"][: len(block["text"]) * room // max(_size(block, body), 1)]
    while text and _size(text_block(text), body) > room:
        text = text[:-1]
    return [text_block(text)] if text.strip() else []


def _as_summary(output: Output, body: Json) -> Output:
    """A summary that failed leaves no content, and the reason why it stopped."""
    summary = text_of(output.content)
    if output.stop_reason != "end_turn" or not summary.strip():
        return replace(output, content=[])
    block = {"type": "compaction", "content": summary, "signature": sign_summary(body, summary)}
    return replace(output, content=[block], stop_reason="compaction")

"""A finished message, spelt out as server-sent events."""

import json
from collections.abc import Iterator

from lessonlib.messages.json_values import Json, dump

PIECE = 24  # characters in one delta
DELTAS = {  # for each type of block: the field that is streamed, the delta's type, and its field
    "text": ("text", "text_delta", "text"),
    "tool_use": ("input", "input_json_delta", "partial_json"),
    "thinking": ("signature", "signature_delta", "signature"),
}


def event_stream(message: Json) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))


def _events(message: Json) -> Iterator[Json]:
    opening, usage = dict(message), dict(message["usage"])
    ending = {
        "type": "message_delta",
        "delta": {name: message[name] for name in ("stop_reason", "stop_sequence")},
        "usage": {name: usage.pop(name) for name in ("output_tokens", "iterations") if name in usage},
    }
    if "context_management" in message:
        ending["context_management"] = opening.pop("context_management")
    opening |= {"content": [], "stop_reason": None, "stop_sequence": None, "usage": usage | {"output_tokens": 0}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        yield from _block_events(index, block)
        yield {"type": "content_block_stop", "index": index}
    yield ending
    yield {"type": "message_stop"}


def _block_events(index: int, block: Json) -> Iterator[Json]:
    if block["type"] not in DELTAS:  # it comes whole
        yield {"type": "content_block_start", "index": index, "content_block": block}
        return
    field, kind, name = DELTAS[block["type"]]
    whole = dump(block[field]) if field == "input" else block[field]
    yield {"type": "content_block_start", "index": index, "content_block": block | {field: type(block[field])()}}
    step = max(len(whole), 1) if field == "signature" else PIECE  # a signature comes in one piece
    for start in range(0, len(whole), step):
        delta = {"type": kind, name: whole[start : start + step]}
        yield {"type": "content_block_delta", "index": index, "delta": delta}

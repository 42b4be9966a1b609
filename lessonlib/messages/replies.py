"""What comes back from the API: a message, a stream of events that spells one out, or a refusal."""

import json
import re
from contextlib import suppress
from typing import Any

from lessonlib.messages.blocks import REQUIRED_FIELDS
from lessonlib.messages.json_values import Json, as_dict, as_list

MARGIN = 0.9  # a size is only estimated, and the reply needs room too


def is_sound(reply: Json) -> bool:
    """Could its content be sent back as a message of the history?"""
    if not isinstance(content := reply.get("content"), list):
        return False
    try:
        json.dumps(content, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError):
        return False
    for block in map(as_dict, content):
        if not isinstance(kind := block.get("type"), str) or kind == "tool_result":
            return False
        if not all(isinstance(block.get(name), form) for name, form in REQUIRED_FIELDS.get(kind, {}).items()):
            return False
    ids = [block["id"] for block in content if block["type"] == "tool_use"]
    return all(ids) and len(ids) == len(set(ids))


def share_that_fits(status: int, message: str) -> float | None:
    """For a request that was refused for its size, roughly what share of it would be taken."""
    if sizes := re.search(r"too long: ([1-9]\d*) tokens > (\d+)", message):
        return MARGIN * int(sizes[2]) / int(sizes[1])
    return 0.5 if status == 413 or "too long" in message else None


def parse_reply(text: str) -> Json:
    """A response body, whether it is JSON or server-sent events."""
    with suppress(ValueError, RecursionError):
        return as_dict(json.loads(text))
    events = []
    for line in text.split("\n"):
        if line.startswith("data:"):
            with suppress(ValueError, RecursionError):
                events.append(json.loads(line.removeprefix("data:")))
    return assemble(events)


def assemble(events: list[Any]) -> Json:
    """The message that these events spell out, as far as they go."""
    message: Json = {}
    blocks: dict[str, tuple[Json, list[Json]]] = {}  # by index: how each began, and its deltas
    for event in map(as_dict, events):
        index, delta = str(event.get("index")), as_dict(event.get("delta"))
        match event.get("type"):
            case "message_start":
                message = dict(as_dict(event.get("message")))
            case "content_block_start":
                block = as_dict(event.get("content_block"))
                blocks[index] = block, []
                if block.get("type") == "fallback":  # another model takes over
                    message["model"] = as_dict(block.get("to")).get("model")
            case "content_block_delta" if index in blocks:
                blocks[index][1].append(delta)
            case "message_delta":
                reports = {name: value for name, value in _given(event).items() if name not in ("type", "delta")}
                usage = as_dict(message.get("usage")) | _given(as_dict(event.get("usage")))
                message |= {**delta, **reports, "usage": usage}
            case "error":
                message["error"] = event.get("error")
    content = [_whole_block(start, deltas) for start, deltas in blocks.values()]
    return message | {"content": content} if message or content else {}


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _whole_block(start: Json, deltas: list[Json]) -> Json:
    """A delta holds a citation, or the next piece of some of the block's texts."""
    block = dict(start)
    pieces: dict[str, list[str]] = {}
    for delta in deltas:
        for name, value in delta.items():
            if name == "citation":
                block["citations"] = [*as_list(block.get("citations")), value]
            elif name != "type" and isinstance(value, str):
                pieces.setdefault(name, [str(start.get(name) or "")]).append(value)
    block |= {name: "".join(texts) for name, texts in pieces.items()}
    with suppress(ValueError, TypeError, RecursionError):  # a stream can end in the middle of the arguments
        block["input"] = json.loads(block.pop("partial_json", ""))
    return block

"""What comes back from the API: a message, a stream of events that spells one out, or a refusal."""

import json
import re
from contextlib import suppress
from typing import Any

from lessonlib.messages.blocks import REQUIRED_FIELDS
from lessonlib.messages.json_values import Json, as_dict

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
    message: Json = {}
    blocks: dict[str, Json] = {}
    for event in map(as_dict, events):
        index, delta = str(event.get("index")), as_dict(event.get("delta"))
        match event.get("type"):
            case "message_start":
                message = dict(as_dict(event.get("message")))
            case "content_block_start":
                blocks[index] = dict(as_dict(event.get("content_block")))
            case "content_block_delta" if index in blocks:
                for name in ("text", "thinking", "signature", "partial_json", "content"):
                    if delta.get(name) is not None:
                        blocks[index][name] = f"{blocks[index].get(name) or ''}{delta[name]}"
            case "message_delta":
                usage = {name: value for name, value in as_dict(event.get("usage")).items() if value is not None}
                message |= {**delta, "usage": as_dict(message.get("usage")) | usage}
                for name in ("context_management", "input_transformations"):
                    if event.get(name) is not None:
                        message[name] = event[name]
            case "error":
                message["error"] = event.get("error")
    for block in blocks.values():
        with suppress(ValueError, RecursionError):  # a stream can end in the middle of the arguments
            block["input"] = json.loads(block.pop("partial_json", ""))
    return message | {"content": [*blocks.values()]} if message or blocks else {}

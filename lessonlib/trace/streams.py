"""Put a streamed reply back together as the message it spells out."""

import json
from contextlib import suppress
from typing import Any

from lessonlib.trace.blocks import Json, as_dict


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
                for name in ("text", "thinking", "signature", "partial_json"):
                    if name in delta:
                        blocks[index][name] = f"{blocks[index].get(name) or ''}{delta[name]}"
            case "message_delta":
                usage = {name: value for name, value in as_dict(event.get("usage")).items() if value is not None}
                message |= {**delta, "usage": as_dict(message.get("usage")) | usage}
            case "error":
                message["error"] = event.get("error")
    for block in blocks.values():
        with suppress(ValueError, RecursionError):  # a stream can end in the middle of the arguments
            block["input"] = json.loads(block.pop("partial_json", ""))
    return message | {"content": [*blocks.values()]} if message or blocks else {}

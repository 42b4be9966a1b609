"""Edits to a list of messages that leave it valid."""

from lessonlib.messages.blocks import request_blocks
from lessonlib.messages.harness_text import skill_bodies
from lessonlib.messages.json_values import Json, as_list, plain_json

SHORTEST_CUT = 200  # characters; below this, announcing a cut would take the room that it frees


def has_reply(messages: list[Json]) -> bool:
    return any(message["role"] == "assistant" for message in messages)


def turn_starts(messages: list[Json]) -> list[int]:
    """The positions of the messages that hold the user's words, and no result."""
    return [
        position
        for position, message in enumerate(messages)
        if message["role"] == "user" and all(block["type"] != "tool_result" for block in as_list(message["content"]))
    ]


def without_thinking(messages: list[Json]) -> list[Json]:
    """A thinking block is signed for all that stood before it, so it cannot follow an edit."""
    kept = []
    for message in messages:
        if isinstance(content := message["content"], list):
            content = [block for block in content if block["type"] not in ("thinking", "redacted_thinking")]
        if content:
            kept.append(message | {"content": content})
    return kept


def cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[cut by the harness: only the first {limit:,} characters are shown]"


def halved(messages: list[Json]) -> list[Json] | None:
    """A copy in which no text is over half as long as the longest was. None if they are all short already."""
    copy = [message | {"content": as_list(message["content"])} for message in plain_json(without_thinking(messages))]
    everything = request_blocks({"messages": copy})
    blocks = [block for block in everything if block.kind in ("text", "tool_result")]
    limit = max((len(block.text) for block in blocks), default=0) // 2
    carriers = {body.carrier.path for body in skill_bodies(everything)}
    for block in (block for block in blocks if len(block.text) > limit):
        # Half a procedure looks like a whole one, so a skill's body goes whole.
        text = "[removed by the harness to make room]" if block.path in carriers else cut(block.text, limit)
        block.data["text" if block.kind == "text" else "content"] = text
    return copy if limit >= SHORTEST_CUT else None

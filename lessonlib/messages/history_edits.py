"""Edits to a list of messages that leave it valid."""

from lessonlib.messages.blocks import Block, request_blocks, text_block
from lessonlib.messages.harness_text import skill_bodies
from lessonlib.messages.json_values import Json, as_list, dump, plain_json
from lessonlib.messages.pairing import unanswered_calls

SHORTEST_CUT = 200  # characters; below this, announcing a cut would take the room that it frees
REMOVED = "[removed by the harness to make room]"
BULK = {"text": "text", "tool_result": "content", "image": "source", "document": "source"}


def has_reply(messages: list[Json]) -> bool:
    return any(message["role"] == "assistant" for message in messages)


def has_results(messages: list[Json]) -> bool:
    return any(block["type"] == "tool_result" for message in messages for block in as_list(message["content"]))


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
    """A copy in which nothing is over half as long as the longest text was. None if they are all short already."""
    copy = [message | {"content": as_list(message["content"])} for message in plain_json(without_thinking(messages))]
    blocks = request_blocks({"messages": copy})
    yet_to_run = {call["id"] for call in unanswered_calls(copy)}  # such a call must keep its arguments
    places = [(block, *place) for block in blocks if block.call_id not in yet_to_run for place in _places(block)]
    limit = max((len(_as_text(holder[key])) for _block, holder, key in places), default=0) // 2
    carriers = {body.carrier for body in skill_bodies(blocks)}
    for block, holder, key in places:
        if len(text := _as_text(holder[key])) <= limit:
            continue
        if block.kind in ("image", "document"):
            holder.clear()
            holder.update(text_block(REMOVED))
        elif block in carriers:  # half a procedure looks like a whole one, so a skill's body goes whole
            holder[key] = REMOVED
        else:
            holder[key] = cut(block.text if block.kind == "tool_result" else text, limit)
    return copy if limit >= SHORTEST_CUT else None


def _places(block: Block) -> list[tuple[Json, str]]:
    """Where a block keeps what can be long: each place is a dict, and a key of it."""
    if block.kind == "tool_use":
        return [(block.data["input"], name) for name in block.data["input"]]
    key = BULK.get(block.kind, "")
    return [(block.data, key)] if key in block.data else []


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else dump(value)

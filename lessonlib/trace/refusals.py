"""The API's refusals in plain words, and the blocks that they are about."""

import re

from lessonlib.trace.blocks import Block, merged_turns
from lessonlib.trace.events import Exchange

EXPLANATIONS = {
    "were found without": "A call has no result. The next message must begin with a tool_result of the same id.",
    "unexpected `tool_use_id`": "A result answers no call. Its id must be that of a tool_use in the message before.",
    "ids must be unique": "Two calls share an id. Was one reply added to the history twice?",
    "single result": "One call has two results. Keep one.",
    "names must be unique": "Two tools have the same name. Rename or remove one.",
    "should match pattern": "A tool's name may hold only letters, digits, _ and -.",
    "input_schema": 'A tool needs an input_schema with "type": "object".',
    "cache_control cannot be set": "An empty block cannot be a breakpoint. Mark a block that has text.",
    "non-empty|non-whitespace": "A message or text block is blank. Leave it out.",
    "maximum of 4": "Too many breakpoints. Remove old marks as you add new ones; a top-level mark counts too.",
    "must not come after": "Longer lifetimes go first: put every 1h breakpoint before the 5m ones.",
    "cache_control": 'A cache mark looks like {"type": "ephemeral"}, and a block can have only one lifetime.',
    "prompt is too long": "The request does not fit the model's window. Send less, or compact the history.",
    "maximum size": "The request has too many bytes. Send less.",
    "^model: ": "No model has this id. It may be misspelt or retired.",
    "prefill": "The history ends with the model's own message. Add a user message.",
    'role "system"': "Standing instructions go in the top-level system field.",
    "Field required": "A required field is missing. The path names it.",
}


def explain(message: str) -> str:
    return next((plain for pattern, plain in EXPLANATIONS.items() if re.search(pattern, message)), "")


def offending_paths(exchange: Exchange) -> list[str]:
    """Paths of the blocks that a refusal is about, counted in the request as it was sent."""
    message, blocks = exchange.error, exchange.request.blocks()
    named = re.match(r"(tools|system|messages)\.(\d+)(?:\.content\.(\d+))?", message)
    found: list[Block] = []
    if named and named[1] == "messages":
        messages = [link.value for link in exchange.request.links("messages")]
        turn = [block for turn in merged_turns(messages)[int(named[2]) :][:1] for block in turn]
        if "`tool_" not in message:  # only the pairing of calls and results is checked after merging
            turn = [block for block in blocks if block.path.startswith(f"messages.{named[2]}.")]
        by_id = [block for block in turn if block.call_id and block.call_id in message]
        found = turn[int(named[3]) :][:1] if named[3] else by_id or turn
    elif named:
        found = [block for block in blocks if block.path == f"{named[1]}.{named[2]}"]
    elif "names must be unique" in message:
        names = [block.data.get("name") for block in blocks if block.kind == "tool"]
        found = [block for block in blocks if block.kind == "tool" and names.count(block.data.get("name")) > 1]
    elif "text content blocks" in message:
        found = [block for block in blocks if block.kind == "text" and not block.text.strip()]
    elif "cache_control" in message:
        found = [block for block in blocks if block.marks]
    elif "prefill" in message:
        found = blocks[-1:]
    return [block.path for block in found]

"""Who really wrote a block. The harness's notes say so; without them, the structure of the request does."""

from typing import Literal, NamedTuple

from lessonlib.messages.blocks import Block, element_blocks
from lessonlib.messages.harness_tags import Kind, Piece
from lessonlib.messages.harness_text import FORKED, LOADERS, is_stand_in
from lessonlib.messages.json_values import dump
from lessonlib.trace.events import Conversation, Entry, Exchange, Note
from lessonlib.trace.harness_events import Stored

Author = Literal[
    "user",
    "harness",
    "model",
    "parent agent",
    "skill file",
    "tool",
    "subagent",
    "tool or harness",
    "user or harness",
    "skill file or harness",
]
PIECE_AUTHORS: dict[Kind, Author] = {
    "notice": "harness",
    "summary": "model",
    "skill": "skill file",
    "skill and more": "skill file or harness",
    "command": "user",
    "output": "tool",
}


class Passage(NamedTuple):
    author: Author
    text: str


def noted_authors(entries: list[Entry]) -> dict[str, Author]:
    """By the key of each result that the harness stored."""
    noted: dict[str, Author] = {}
    for entry in entries:
        if isinstance(entry, Note) and isinstance(stored := entry.event, Stored) and stored.author:
            blocks = element_blocks("messages", 0, {"role": "user", "content": stored.blocks})
            noted |= {block.key: stored.author for block in blocks}
    return noted


def definition(tool: Block) -> Passage:
    schema = tool.data.get("input_schema", tool.data)
    return Passage("harness", f"{tool.data.get('description', '')}\n{dump(schema)}")


def passages(
    block: Block, call: Block | None, parts: tuple[Piece, ...], conversation: Conversation, noted: dict[str, Author]
) -> list[Passage]:
    """A block's text by author. A reminder and the user's words can share one block."""
    if block.kind == "tool":
        return [definition(block)]
    if block.kind == "tool_result":
        if block.key in noted:
            return [Passage(noted[block.key], block.text)]
        return _result_passages(block, parts, _author_of_result(block, call, conversation), conversation.root.last)
    if block.role == "assistant":  # the API puts the results of its own tools into the reply
        return [Passage("tool" if block.kind.endswith("_tool_result") else "model", block.text)]
    speaker: Author = _speaker(block, conversation) if block.role == "user" else "harness"
    unsure: Author = "user or harness" if speaker == "user" else speaker
    speakers: dict[Kind, Author] = {"words": speaker, "words or notice": unsure}
    return [Passage((PIECE_AUTHORS | speakers)[piece.kind], piece.text) for piece in parts]


def _speaker(block: Block, conversation: Conversation) -> Author:
    """Who writes in the user's role."""
    if conversation.role == "summariser" and conversation.parent and conversation.last:
        # It sends its parent's history, and one question.
        tail = conversation.last.request.tails["messages"]
        is_question = tail and block in tail.blocks[-1:] and "compaction" not in conversation.last.request.settings
        return "harness" if is_question else _speaker(block, conversation.parent)
    speakers: dict[str, Author] = {"subagent": "parent agent", "side": "user or harness"}
    return speakers.get(conversation.role, "user")


def _result_passages(result: Block, parts: tuple[Piece, ...], author: Author, latest: Exchange | None) -> list[Passage]:
    """A harness adds its reminders before or after a result. One in the middle came with the tool's own text."""
    own = [n for n, part in enumerate(parts) if part.kind != "notice" or not part.text.startswith("<system-reminder")]
    first, last = (own[0], own[-1] + 1) if own else (0, 0)
    # A file or a page can imitate a reminder, so the tag counts only from the harness that is known to use it.
    adder: Author = "harness" if author == "harness" or (latest and latest.from_claude_code) else "tool or harness"
    if (first, last) == (0, len(parts)) or author == adder:
        return [Passage(author, result.text)]
    found = [
        Passage(adder, "\n".join(part.text for part in parts[:first])),
        Passage(author, "".join(part.text for part in parts[first:last])),
        Passage(adder, "\n".join(part.text for part in parts[last:])),
    ]
    return [passage for passage in found if passage.text]


def _author_of_result(result: Block, call: Block | None, conversation: Conversation) -> Author:
    failed = result.data.get("is_error")
    if call and call.name in LOADERS:
        if failed or is_stand_in(result.text):
            return "harness"
        return "subagent" if FORKED.match(result.text) else "skill file"
    if failed:  # a tool's failure and a gate's denial look the same on the wire
        return "tool or harness"
    return "subagent" if call and call.name in conversation.subagents else "tool"

"""Who really wrote a block. The harness's notes say so; without them, the structure of the request does."""

from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from lessonlib.messages.blocks import Block, element_blocks
from lessonlib.messages.harness_text import FORKED, LOADERS, is_stand_in, pieces
from lessonlib.messages.json_values import dump
from lessonlib.messages.text_pieces import Kind, Piece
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
_writes_reminders: WeakKeyDictionary[Exchange, bool] = WeakKeyDictionary()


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
        return _result_passages(block, call, parts, conversation)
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


def _result_passages(
    result: Block, call: Block | None, parts: tuple[Piece, ...], conversation: Conversation
) -> list[Passage]:
    """A harness adds its reminders before or after a result. One in the middle came with the tool's own text."""
    own = [
        n for n, piece in enumerate(parts) if not piece.text.startswith("<system-reminder") or piece.kind != "notice"
    ]
    first, last = (own[0], own[-1] + 1) if own else (0, 0)
    author = _author_of_result(result, call, conversation)
    if (first, last) == (0, len(parts)):
        return [Passage(author, result.text)]
    # A file or a page can imitate a reminder, so the tag counts only where this harness is seen to use it.
    adder: Author = "harness" if author == "harness" or _uses_reminders(conversation.root.last) else "tool or harness"
    before, after = "\n".join(piece.text for piece in parts[:first]), "\n".join(piece.text for piece in parts[last:])
    middle = "".join(piece.text for piece in parts[first:last])
    found = [Passage(adder, before), Passage(author, middle), Passage(adder, after)]
    return [Passage(author, result.text)] if author == adder else [passage for passage in found if passage.text]


def _uses_reminders(exchange: Exchange | None) -> bool:
    if exchange and exchange not in _writes_reminders:
        texts = [block for block in exchange.request.blocks("messages") if block.kind == "text"]
        found = any(piece.kind == "notice" for block in texts for piece in pieces(block))
        _writes_reminders[exchange] = found or exchange.from_claude_code
    return bool(exchange and _writes_reminders[exchange])


def _author_of_result(result: Block, call: Block | None, conversation: Conversation) -> Author:
    failed = result.data.get("is_error")
    if call and call.name in LOADERS:
        if failed or is_stand_in(result.text):
            return "harness"
        return "subagent" if FORKED.match(result.text) else "skill file"
    if failed:  # a tool's failure and a gate's denial look the same on the wire
        return "tool or harness"
    return "subagent" if call and call.name in conversation.subagents else "tool"

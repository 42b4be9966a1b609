"""Sent versus seen: which of a request's blocks the server keeps out of the context, and why."""

from dataclasses import dataclass, replace
from typing import Literal

from lessonlib.messages.blocks import Block, input_tokens, merged_turns, with_definitions
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.models import facts
from lessonlib.messages.pairing import with_calls
from lessonlib.messages.usage import whole

CLEAR_RESULTS, CLEAR_THINKING = "clear_tool_uses_20250919", "clear_thinking_20251015"
DEFAULT_TRIGGER, DEFAULT_KEEP = {"type": "input_tokens", "value": 100_000}, {"value": 3}
PLACEHOLDER = "[cleared by the server]"  # the real one's wording is not documented
WORST_UNDERESTIMATE = 2  # a true count may be this many times our estimate

Why = Literal[
    "deferred",  # a tool that nothing in sight refers to
    "cleared",  # a result: a placeholder stands in for its content
    "cleared input",  # a call: its name stays, and its arguments go
    "compacted",  # it stands before a compaction block
    "expired",  # a system message with clear_at, once the user's role has spoken again
    "cleared thinking",  # by context editing, or by a model that keeps only the latest turn's
    "dropped thinking",  # it failed the check of its signature
]


@dataclass(frozen=True)
class Unseen:
    why: Why
    certain: bool = True  # False: it may have been, and the traffic does not tell


@dataclass(frozen=True)
class Sight:
    unseen: dict[Block, Unseen]  # by the block that was sent
    blocks: list[Block]  # as the model got them, each with its path as sent. What is uncertain is left as it was sent


def sight(settings: Json, blocks: list[Block], reply: Json | None = None) -> Sight:
    """Only the reply tells what context editing did. Without its report, what may have gone is marked uncertain."""
    reply = reply or {}
    reports = reply.get("input_transformations") or as_dict(reply.get("context_management")).get("applied_edits")
    is_managed = reports or settings.get("context_management") or not facts(settings.get("model")).keeps_thinking
    if not is_managed and not any(block.affects_sight for block in blocks):
        return Sight({}, blocks)
    unseen = _compacted(blocks)
    rest = [block for block in blocks if block not in unseen]
    unseen |= _expired(rest) | _cleared_thinking(settings, rest, reply) | _dropped_thinking(rest, reply)
    unseen |= _cleared_uses(settings, rest, reply)
    unseen |= _deferred(blocks, unseen)
    return Sight(unseen, as_seen(blocks, {block: fact for block, fact in unseen.items() if fact.certain}))


def edit_asked_for(settings: Json, kind: str) -> Json:
    return _entry(as_dict(settings.get("context_management")).get("edits"), kind)


def _entry(edits: object, kind: str) -> Json:
    return next((edit for edit in map(as_dict, as_list(edits)) if edit.get("type") == kind), {})


def _reported(reply: Json, kind: str, count: str) -> int | None:
    """How many the server says that it cleared. None if it does not say."""
    edits = as_dict(reply.get("context_management")).get("applied_edits")
    return whole(_entry(edits, kind).get(count)) if isinstance(edits, list) else None


def _compacted(blocks: list[Block]) -> dict[Block, Unseen]:
    end = max((n for n, block in enumerate(blocks) if block.kind == "compaction" and block.text), default=0)
    return {block: Unseen("compacted") for block in blocks[:end] if block.section == "messages"}


def _expired(blocks: list[Block]) -> dict[Block, Unseen]:
    end = max((n for n, block in enumerate(blocks) if block.role == "user"), default=0)
    return {block: Unseen("expired") for block in blocks[:end] if block.is_fleeting}


def _dropped_thinking(blocks: list[Block], reply: Json) -> dict[Block, Unseen]:
    changes = map(as_dict, as_list(reply.get("input_transformations")))
    paths = {str(change.get("path")) for change in changes if change.get("type") == "thinking_dropped"}
    return {block: Unseen("dropped thinking") for block in blocks if block.path in paths}


def _thinking_by_turn(blocks: list[Block]) -> list[list[Block]]:
    """A turn runs through its calls and results, up to the user's next words."""
    turns: list[list[Block]] = [[]]
    for message in merged_turns(blocks):
        if message[0].role == "user" and all(block.kind != "tool_result" for block in message):
            turns.append([])
        turns[-1] += [block for block in message if block.is_thinking]
    return turns


def old_thinking(edit: Json, blocks: list[Block]) -> list[list[Block]]:
    """The thinking of each turn that this edit does not keep."""
    keep = edit.get("keep")
    if not edit or keep == "all" or as_dict(keep).get("type") == "all":
        return []
    turns = [turn for turn in _thinking_by_turn(blocks) if turn]
    return turns[: -(whole(as_dict(keep).get("value")) or 1)]


def _cleared_thinking(settings: Json, blocks: list[Block], reply: Json) -> dict[Block, Unseen]:
    edit, certain = edit_asked_for(settings, CLEAR_THINKING), True
    count, turns = _reported(reply, CLEAR_THINKING, "cleared_thinking_turns"), old_thinking(edit, blocks)
    if not edit and not facts(settings.get("model")).keeps_thinking:
        turns = _thinking_by_turn(blocks)[:-1]
    elif count == 0:
        turns = []
    elif count != len(turns):  # the server did not say, or it counts turns in another way
        turns, certain = turns or _thinking_by_turn(blocks)[: count or 0], False
    return {block: Unseen("cleared thinking", certain) for turn in turns for block in turn}


def _uses(blocks: list[Block]) -> list[tuple[Block, Block]]:
    return [(call, result) for result, call in with_calls(blocks) if call]


def _clearable(edit: Json, uses: list[tuple[Block, Block]]) -> list[tuple[Block, Block]]:
    return [(call, result) for call, result in uses if call.name not in as_list(edit.get("exclude_tools"))]


def old_uses(edit: Json, blocks: list[Block], tokens: int) -> list[tuple[Block, Block]]:
    """Each call and result that this edit would clear from a prompt of so many tokens, clear_at_least aside."""
    uses, trigger = _uses(blocks), as_dict(edit.get("trigger")) or DEFAULT_TRIGGER
    reached = len(uses) if trigger.get("type") == "tool_uses" else tokens
    if not edit or reached <= whole(trigger.get("value")):
        return []
    keep = whole(as_dict(edit.get("keep") or DEFAULT_KEEP).get("value"))
    return _clearable(edit, uses[: max(0, len(uses) - keep)])


def _cleared_uses(settings: Json, blocks: list[Block], reply: Json) -> dict[Block, Unseen]:
    edit, count = edit_asked_for(settings, CLEAR_RESULTS), _reported(reply, CLEAR_RESULTS, "cleared_tool_uses")
    if not edit and not count:
        return {}
    if count is None:
        uses, certain = old_uses(edit, blocks, WORST_UNDERESTIMATE * input_tokens(settings, blocks)), False
    else:  # the oldest go first, but the count may take in the server's own tools
        uses = _clearable(edit, _uses(blocks))[:count]
        has_others = any(block.kind in ("server_tool_use", "mcp_tool_use") for block in blocks)
        certain = bool(edit) and len(uses) == count and not has_others
    inputs = edit.get("clear_tool_inputs")
    emptied = [call for call, _result in uses if inputs is True or call.name in as_list(inputs)]
    results = {result: Unseen("cleared", certain) for _call, result in uses}
    return results | {call: Unseen("cleared input", certain) for call in emptied}


def _deferred(blocks: list[Block], unseen: dict[Block, Unseen]) -> dict[Block, Unseen]:
    """Whether a tool goes when its reference does is not documented."""
    in_sight = {name for block in blocks if block not in unseen for name in block.references}
    gone = {name for block in unseen for name in block.references}
    hidden = [block for block in blocks if block.is_deferred and block.name not in in_sight]
    return {block: Unseen("deferred", certain=block.name not in gone) for block in hidden}


def as_seen(blocks: list[Block], unseen: dict[Block, Unseen]) -> list[Block]:
    seen, role = [], ""
    for block in blocks:
        if fact := unseen.get(block):
            if fact.why == "cleared":
                marks = {"cache_control": block.marks[-1]} if block.marks else {}
                block = replace(block, data=block.data | marks | {"content": PLACEHOLDER})
            elif fact.why == "cleared input":
                block = replace(block, data=block.data | {"input": {}})
            else:
                continue
        if block.section == "messages":
            if block.opens_turn != (block.role != role):
                block = replace(block, opens_turn=block.role != role)
            role = block.role
        seen.append(block)
    return with_definitions(seen)

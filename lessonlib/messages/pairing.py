"""Calls and their results. Each call needs one result, with its id, at the start of the next user turn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.json_values import Json, as_list


@dataclass(frozen=True)
class PairingFault:
    kind: Literal["repeated call", "repeated result", "stray result", "late result", "no result"]
    block: Block  # for a late or missing result, the call
    turn: int
    position: int  # in that turn


def with_calls(blocks: Iterable[Block]) -> Iterator[tuple[Block, Block | None]]:
    """Each block, and if it is a result, the call that it answers."""
    calls: dict[str, Block] = {}
    for block in blocks:
        if block.kind == "tool_use":
            calls[block.call_id] = block
        yield block, calls.get(block.call_id) if block.kind == "tool_result" else None


def pairing_faults(blocks: list[Block]) -> Iterator[PairingFault]:
    seen: set[str] = set()
    calls: dict[str, tuple[int, Block]] = {}
    for number, turn in enumerate([*merged_turns(blocks), []]):
        answered: dict[str, bool] = {}  # whether its result is among those that open the turn
        opening = len(list(takewhile(lambda block: block.kind == "tool_result", turn)))
        for position, block in enumerate(turn):
            if block.kind == "tool_use":
                if block.call_id in seen:
                    yield PairingFault("repeated call", block, number, position)
                seen.add(block.call_id)
            elif block.kind == "tool_result" and block.call_id not in calls:
                yield PairingFault("stray result", block, number, position)
            elif block.kind == "tool_result" and block.call_id in answered:
                yield PairingFault("repeated result", block, number, position)
            elif block.kind == "tool_result":
                answered[block.call_id] = position < opening
        for call_id, (position, call) in calls.items():
            if not answered.get(call_id):
                yield PairingFault("late result" if call_id in answered else "no result", call, number - 1, position)
        calls = {block.call_id: (n, block) for n, block in enumerate(turn) if block.kind == "tool_use"}


def unanswered_calls(messages: list[Json]) -> list[Json]:
    """The calls in the model's latest reply that have no result yet."""
    answered = set()
    for message in reversed(messages):
        blocks = as_list(message["content"])
        if message["role"] == "assistant":
            return [block for block in blocks if block["type"] == "tool_use" and block["id"] not in answered]
        answered |= {block.get("tool_use_id") for block in blocks}
    return []

"""Refuse what the real API refuses, in its words."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from lessonlib.messages.blocks import Block, request_blocks
from lessonlib.messages.json_values import Json
from lessonlib.messages.models import facts
from lessonlib.offline.api.fields import table
from lessonlib.offline.api.rules.managing import compaction_block_faults, compaction_faults, edit_faults
from lessonlib.offline.api.rules.marks import mark_faults
from lessonlib.offline.api.rules.messages import content_faults, pair_faults, prefill_faults, system_role_faults
from lessonlib.offline.api.rules.shapes import shape_faults
from lessonlib.offline.api.rules.thinking import signature_faults, thinking_faults
from lessonlib.offline.api.rules.tools import forces_a_call, tool_faults
from lessonlib.offline.refusal import Refusal

MAX_DEPTH = 200  # deeper JSON would overflow Python's stack further in
ESCAPE = re.compile(rb"\\(?:ud[89ab]..\\ud[c-f]..|(?P<no_low>ud[89ab]..)|(?P<no_high>ud[c-f]..)|.)", re.IGNORECASE)


def parse(content: bytes) -> Any:
    try:
        body = json.loads(content)
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()  # NaN and half a surrogate pair are not JSON
    except (ValueError, RecursionError) as error:
        cause = ascii(str(error))[1:-1]
        half = next((escape for escape in ESCAPE.finditer(content) if escape.lastgroup), None)
        if half and isinstance(error, UnicodeEncodeError):
            cause = f"no {'low' if half['no_low'] else 'high'} surrogate in string (char {half.end()})"
        raise Refusal(f"The request body is not valid JSON: {cause}") from None
    level = [body]
    for _ in range(MAX_DEPTH):
        deeper: list[Any] = []
        for value in level:
            if isinstance(value, dict):
                deeper += value.values()
            elif isinstance(value, list):
                deeper += value
        if not deeper:
            return body
        level = deeper
    raise Refusal(f"The request body is nested more than {MAX_DEPTH} levels deep.")


def validate(body: Any, *, counting: bool, betas: Collection[str]) -> list[Block]:
    """The body's blocks if the real API would take it, and otherwise a Refusal."""
    lenient = any(beta not in table()["betas"] for beta in betas)  # nobody here knows what such a beta adds
    for fault in shape_faults(body, table()["routes"]["count_tokens" if counting else "create"], "", lenient):
        raise Refusal(fault)
    if facts(body["model"]).status == "unknown":
        raise Refusal(f"model: {body['model']}", 404, "not_found_error")
    blocks = request_blocks(body)
    history = [block for block in blocks if block.section == "messages"]
    if body.get("compaction") is not None and not counting:
        for fault, code in compaction_faults(body, history):
            raise Refusal(fault, code=code)
    for fault, code in compaction_block_faults(history):
        raise Refusal(fault, code=code)
    for fault in _faults(body, blocks, history, counting, betas):
        raise Refusal(fault)
    return blocks


def _faults(
    body: Json, blocks: list[Block], history: list[Block], counting: bool, betas: Collection[str]
) -> Iterator[str]:
    messages, model = body["messages"], facts(body["model"])
    if body.get("thread") is not None:
        yield (
            "thread: the offline API holds no threads. Pass thread=False to the tool runner, "
            "or call messages.create, so that each request carries the whole history."
        )
    if not counting and body["max_tokens"] < 0:
        yield "max_tokens: Input should be greater than or equal to 0"
    if not counting and body["max_tokens"] == 0 and (body.get("stream") or forces_a_call(body)):
        yield "max_tokens: 0 cannot be used with a stream or a forced tool_choice."
    yield from tool_faults(body, history)
    yield from thinking_faults(body, betas)
    yield from edit_faults(body)
    yield from content_faults(messages, blocks)
    yield from system_role_faults(messages, model)
    yield from pair_faults(history)
    if not counting and body.get("compaction") is None:
        yield from prefill_faults(messages, history, model)
    yield from signature_faults(body, history)
    yield from mark_faults(body, blocks)

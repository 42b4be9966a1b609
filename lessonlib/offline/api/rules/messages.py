"""Faults in the messages: in one block, in the order of roles, and in the pairing of calls and results."""

import re
from bisect import bisect
from collections.abc import Iterator

from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.json_values import Json, as_list
from lessonlib.messages.models import Model
from lessonlib.messages.pairing import pairing_faults
from lessonlib.offline.api.refused_content import blank_texts

CALL_ID = "^[a-zA-Z0-9_-]+$"
ID_FIELDS = {"tool_use": "id", "tool_result": "tool_use_id"}
BLOCK_ROLES = {
    "tool_use": "assistant",
    "thinking": "assistant",
    "redacted_thinking": "assistant",
    "tool_result": "user",
}


def content_faults(messages: list[Json], blocks: list[Block]) -> Iterator[str]:
    if not messages:
        yield "messages: at least one message is required"
    for index, message in enumerate(messages):
        sets_effort = message["role"] == "system" and message.get("output_config")
        is_final_reply = message["role"] == "assistant" and index == len(messages) - 1
        if not (message.get("content") or sets_effort or is_final_reply):
            yield (
                f"messages.{index}: all messages must have non-empty content except for the optional final "
                "assistant message"
            )
    for block in blocks:
        yield from _block_faults(block)
    for block in blank_texts(blocks):
        demand = "contain non-whitespace text" if block.text else "be non-empty"
        yield f"{block.section}: text content blocks must {demand}"


def _block_faults(block: Block) -> Iterator[str]:
    path, kind = block.path, block.kind
    if BLOCK_ROLES.get(kind, block.role) != block.role:
        yield f"{path}: {kind} blocks can only be in the content of {BLOCK_ROLES[kind]} messages"
    if kind in ID_FIELDS and not re.fullmatch(CALL_ID, block.call_id):
        yield f"{path}.{kind}.{ID_FIELDS[kind]}: String should match pattern '{CALL_ID}'"
    if kind == "tool_result" and block.data.get("is_error") and not block.text:
        yield f"{path}.tool_result: content cannot be empty if `is_error` is true"
    if block.is_fleeting and (kind != "text" or block.marks):
        yield f"{path}: a system message with clear_at holds only text, without cache_control"
    if any(part.get("text") == "" and part.get("cache_control") for part in block.parts):
        yield f"{path}.text: cache_control cannot be set for empty text blocks"


def system_role_faults(messages: list[Json], model: Model) -> Iterator[str]:
    spoken = [index for index, message in enumerate(messages) if message["role"] != "system"]
    for index, message in enumerate(messages):
        if message["role"] != "system":
            continue
        if not model.takes_system_role:
            yield f'messages.{index}: Unexpected role "system". Use the top-level `system` parameter with this model.'
        place = bisect(spoken, index)
        may_follow = place > 0 and _leaves_the_model_to_speak(messages[spoken[place - 1]])
        may_precede = place == len(spoken) or messages[spoken[place]]["role"] == "assistant"
        if message.get("content") and not (may_follow and may_precede):
            yield f'messages.{index}: role "system" must follow a user turn, and be last or precede an assistant turn.'


def _leaves_the_model_to_speak(message: Json) -> bool:
    """It is the user's, or it ends in a server tool's result or a summary."""
    ending = as_list(message["content"])[-1:]
    return message["role"] == "user" or any(block["type"].endswith(("_tool_result", "compaction")) for block in ending)


def pair_faults(blocks: list[Block]) -> Iterator[str]:
    faults = list(pairing_faults(blocks))
    for fault in faults:
        path, call_id = f"messages.{fault.turn}.content.{fault.position}", fault.block.call_id
        if fault.kind == "repeated call":
            yield f"{path}: `tool_use` ids must be unique"
        elif fault.kind == "stray result":
            yield (
                f"{path}: unexpected `tool_use_id` found in `tool_result` blocks: {call_id}. Each "
                "`tool_result` block must have a corresponding `tool_use` block in the previous message."
            )
        elif fault.kind == "repeated result":
            yield (
                f"{path}: each tool_use must have a single result. Found multiple `tool_result` blocks with id: "
                f"{call_id}"
            )
        else:
            missing = ", ".join(other.block.call_id for other in faults if other.turn == fault.turn)
            yield (
                f"messages.{fault.turn}: `tool_use` ids were found without `tool_result` blocks immediately after: "
                f"{missing}. Each `tool_use` block must have a corresponding `tool_result` block in the next message."
            )


def prefill_faults(messages: list[Json], blocks: list[Block], model: Model) -> Iterator[str]:
    roles = [message["role"] for message in messages if message["role"] != "system" or message.get("content")]
    if roles[-1:] != ["assistant"] or model.takes_prefill:
        return
    # A turn that a server tool or a compaction paused is sent back as it is, and is no prefill.
    kinds = [block.kind for turn in merged_turns(blocks)[-1:] for block in turn]
    if not (kinds[-1:] == ["compaction"] or {"server_tool_use", "mcp_tool_use"} & set(kinds)):
        yield "This model does not support assistant message prefill. The conversation must end with a user message."

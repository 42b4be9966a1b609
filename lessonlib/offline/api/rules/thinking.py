"""Faults in the thinking settings, and in thinking that is sent back."""

from collections.abc import Collection, Iterator

from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.json_values import Json
from lessonlib.messages.models import facts
from lessonlib.offline.api.rules.tools import forces_a_call
from lessonlib.offline.api.signatures import is_intact, is_ours, on_mismatch, unbound

MIN_BUDGET = 1024


def thinks(body: Json) -> bool:
    mode = body.get("thinking", {}).get("type")
    return facts(body["model"]).thinks_by_default if mode is None else mode != "disabled"


def thinking_faults(body: Json, betas: Collection[str]) -> Iterator[str]:
    mode = body.get("thinking", {}).get("type")
    if mode == "enabled" and body["thinking"]["budget_tokens"] < MIN_BUDGET:
        yield f"thinking.enabled.budget_tokens: Input should be greater than or equal to {MIN_BUDGET}"
    if mode and mode not in facts(body["model"]).thinking_modes:
        yield f'"thinking.type.{mode}" is not supported for this model.'
    if mode != "enabled":
        return
    spans_the_turn = any(beta.startswith("interleaved-thinking") for beta in betas)
    if "max_tokens" in body and body["max_tokens"] <= body["thinking"]["budget_tokens"] and not spans_the_turn:
        yield "`max_tokens` must be greater than `thinking.budget_tokens`."
    if forces_a_call(body):
        yield "Thinking may not be enabled when tool_choice forces tool use."


def signature_faults(body: Json, blocks: list[Block]) -> Iterator[str]:
    replies = [turn for turn in merged_turns(blocks) if turn[0].role == "assistant"]
    for block in (block for block in blocks if block.is_thinking and is_ours(block)):
        if block.text and block in replies[-1]:  # what we sign has no text
            yield (
                f"{block.path}: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be "
                "modified. These blocks must remain as they were in the original response."
            )
        if not is_intact(block):
            yield f"{block.path}: Invalid `signature` in `thinking` block"
    if on_mismatch(body) == "error":
        for block in unbound(body):
            yield (
                f"{block.path}: Invalid `signature` in `thinking` block. The block is bound to a different "
                "conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "
                '"drop_block".'
            )

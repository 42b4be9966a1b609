"""Rules on asking the server to manage the context: its edits, its compaction, and the block that this returns."""

from collections.abc import Iterator

from lessonlib.i18n import N_
from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.context_edits import CLEAR_THINKING
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import facts
from lessonlib.offline.api.rules.fields import wrong_value
from lessonlib.offline.api.rules.settings import demands_on_the_reply, thinks
from lessonlib.offline.api.signatures import has_other_summary, is_forged
from lessonlib.offline.refusal import Refusal

MAX_INSTRUCTIONS = 16_384  # characters


def edit_rules(body: Json) -> Iterator[Refusal]:
    for index, edit in enumerate(as_dict(body.get("context_management")).get("edits", [])):
        path, is_of_thinking = f"context_management.edits.{index}", edit["type"] == CLEAR_THINKING
        if is_of_thinking and index:
            why = N_("In context_management, the edit that clears thinking goes before any other.")
            yield Refusal(f"{path}: `{CLEAR_THINKING}` must be the first edit", why)
        if is_of_thinking and not thinks(body):
            why = N_("An edit clears thinking, but thinking is off. Turn it on, or leave the edit out.")
            yield Refusal(f"`{CLEAR_THINKING}` strategy requires `thinking` to be enabled or adaptive", why)
        least, kept = 1 if is_of_thinking else 0, as_dict(edit.get("keep")).get("value")
        if isinstance(kept, int) and kept < least:
            yield wrong_value(f"{path}.{edit['type']}.keep.value", f"greater than or equal to {least}")


def compaction_rules(body: Json, history: list[Block]) -> Iterator[Refusal]:
    if not facts(body["model"]).compacts:
        why = N_("The server cannot compact for this model. Use a newer one, or write the summary yourself.")
        yield Refusal("compaction: This model does not support compaction.", why)
    if len(body["compaction"].get("instructions") or "") > MAX_INSTRUCTIONS:
        yield wrong_value("compaction.instructions", f"at most {MAX_INSTRUCTIONS} characters long")
    clashes = [name for name in ("context_management", "stop_sequences") if body.get(name)]
    for name in clashes + demands_on_the_reply(body):
        why = N_("A request for compaction gets a summary and no reply. Leave that setting out of it.")
        yield Refusal(f"compaction: cannot be combined with {name}.", why)
    if all(block.role == "system" for block in history):
        why = N_("A request for compaction must carry the messages that it is to summarise.")
        yield Refusal("compaction: `messages` holds nothing to summarize.", why, code="compaction_nothing_to_summarize")
    elif calls := [block.path for block in merged_turns(history)[-1] if block.kind == "tool_use"]:
        message = f"{calls[0]}: compaction cannot end on an unfinished turn."
        why = N_("The history ends in a call that has no result. Add the result, then compact.")
        yield Refusal(message, why, *calls, code="compaction_incomplete_turn")


def summary_rules(history: list[Block]) -> Iterator[Refusal]:
    """An unsigned block is one of compaction at a threshold, which may stand anywhere."""
    blocks = [block for block in history if block.kind == "compaction" and block.data.get("content") is not None]
    edited = N_("The server's summary or its signature was edited. Send the block back exactly as it came.")
    for block in blocks:
        path, start = block.path, f"{block.path}: The `compaction` block"
        if not block.text:
            yield Refusal(f"{start} cannot have empty content.", edited, path)
        if not block.data.get("signature"):
            continue
        if len(blocks) > 1:
            message = "messages: Only one `compaction` block may be sent."
            why = N_("Each compaction block takes in the one before it. Send only the latest.")
            yield Refusal(message, why, *(each.path for each in blocks), code="compaction_block_ambiguous")
        if block is not history[0] or block.role == "system":
            message = f"{start} must be the first block of the conversation."
            why = N_("A compaction block replaces the messages that it summarises. Delete those, and put it first.")
            yield Refusal(message, why, path, code="compaction_block_misplaced")
        if is_forged(block):
            message = f"{start} has a signature that does not verify."
            yield Refusal(message, edited, path, code="compaction_signature_invalid")
        if has_other_summary(block):
            message = f"{start} differs from the text that was signed."
            yield Refusal(message, edited, path, code="compaction_content_mismatch")

"""Faults in asking the server to manage the context: its edits, its compaction, and the block that this returns."""

from collections.abc import Iterator

from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.context_edits import CLEAR_THINKING
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import facts
from lessonlib.offline.api.rules.thinking import thinks
from lessonlib.offline.api.rules.tools import forces_a_call
from lessonlib.offline.api.signatures import holds_its_summary, is_intact, is_ours

MAX_INSTRUCTIONS = 16_384  # characters
Coded = tuple[str, str | None]  # a message, and its error.details.error_code


def edit_faults(body: Json) -> Iterator[str]:
    for index, edit in enumerate(as_dict(body.get("context_management")).get("edits", [])):
        path, is_of_thinking = f"context_management.edits.{index}", edit["type"] == CLEAR_THINKING
        if is_of_thinking and index:
            yield f"{path}: `{CLEAR_THINKING}` must be the first edit"
        if is_of_thinking and not thinks(body):
            yield f"`{CLEAR_THINKING}` strategy requires `thinking` to be enabled or adaptive"
        for name in ("trigger", "keep", "clear_at_least"):
            least, value = int(is_of_thinking), as_dict(edit.get(name)).get("value")
            if isinstance(value, int) and value < least:
                yield f"{path}.{edit['type']}.{name}.value: Input should be greater than or equal to {least}"


def compaction_faults(body: Json, history: list[Block]) -> Iterator[Coded]:
    if not facts(body["model"]).compacts:
        yield "compaction: This model does not support compaction.", None
    if len(body["compaction"].get("instructions") or "") > MAX_INSTRUCTIONS:
        yield f"compaction.instructions: Input should be at most {MAX_INSTRUCTIONS} characters long", None
    clashes = {
        "context_management": body.get("context_management"),
        "stop_sequences": body.get("stop_sequences"),
        "a forced tool_choice": forces_a_call(body),
        "output_config.format": as_dict(body.get("output_config")).get("format") or body.get("output_format"),
    }
    for name, value in clashes.items():
        if value:
            yield f"compaction: cannot be combined with {name}.", None
    if all(block.role == "system" for block in history):
        yield "compaction: `messages` holds nothing to summarize.", "compaction_nothing_to_summarize"
    for block in merged_turns(history)[-1]:
        if block.kind == "tool_use":
            yield f"{block.path}: compaction cannot end on an unfinished turn.", "compaction_incomplete_turn"


def compaction_block_faults(history: list[Block]) -> Iterator[Coded]:
    """An unsigned block is one of compaction at a threshold, which may stand anywhere."""
    blocks = [block for block in history if block.kind == "compaction" and block.data.get("content") is not None]
    for block in blocks:
        start = f"{block.path}: The `compaction` block"
        if not block.text:
            yield f"{start} cannot have empty content.", None
        if not block.data.get("signature"):
            continue
        if len(blocks) > 1:
            yield "messages: Only one `compaction` block may be sent.", "compaction_block_ambiguous"
        if block is not history[0] or block.role == "system":
            yield f"{start} must be the first block of the conversation.", "compaction_block_misplaced"
        if is_ours(block) and not is_intact(block):
            yield f"{start} has a signature that does not verify.", "compaction_signature_invalid"
        if is_ours(block) and not holds_its_summary(block):
            yield f"{start} differs from the text that was signed.", "compaction_content_mismatch"

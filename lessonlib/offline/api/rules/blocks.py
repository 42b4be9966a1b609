"""Rules on single blocks: where each may stand, what it must hold, and thinking that is sent back."""

import re
from collections.abc import Iterator

from lessonlib.i18n import N_
from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.messages.images import read_image
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.offline.api.rules.fields import bad_field
from lessonlib.offline.api.rules.settings import STRICT_VERSION
from lessonlib.offline.api.signatures import is_forged, is_ours, on_mismatch, unbound
from lessonlib.offline.refusal import Refusal

CALL_ID = "^[a-zA-Z0-9_-]+$"
ID_FIELDS = {"tool_use": "id", "tool_result": "tool_use_id"}
ROLES = {"tool_use": "assistant", "thinking": "assistant", "redacted_thinking": "assistant", "tool_result": "user"}
BLANK = N_("A message or text block is blank. Leave it out.")
# We cannot verify the real API's signatures, so in a recording these three are known by their words alone.
EDITED_THINKING = Refusal(
    "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.",
    N_("The model's latest thinking was edited. Send it back exactly as it came."),
)
BAD_SIGNATURE = Refusal(
    "Invalid `signature` in `thinking` block",
    N_("A thinking block does not match its signature. Send it back exactly as it came."),
)
UNBOUND_THINKING = Refusal(
    f"{BAD_SIGNATURE}. The block is bound to a different conversation.",
    N_(
        "Thinking is signed for all that stood before it, and some of that has changed. "
        "Only append, or take the thinking blocks out."
    ),
)


def block_rules(block: Block, version: str) -> Iterator[Refusal]:
    path, kind = block.path, block.kind
    if ROLES.get(kind, block.role) != block.role:
        why = N_("Calls and thinking belong in assistant messages, and results in user messages.")
        yield bad_field(path, f"{kind} blocks can only be in the content of {ROLES[kind]} messages", why)
    what = "cited text" if kind == "text" and block.data.get("citations") else kind
    if version >= STRICT_VERSION and (what, block.role) in (("document", "assistant"), ("cited text", "user")):
        why = N_("Documents belong in user messages, and text with citations in assistant messages.")
        yield bad_field(path, f"{what} is not allowed in {block.role} messages", why)
    if kind in ID_FIELDS and not re.fullmatch(CALL_ID, block.call_id):
        why = N_("A call's id is made of letters, digits, _ and - only. Change it in the call and in its result.")
        yield bad_field(f"{path}.{kind}.{ID_FIELDS[kind]}", f"String should match pattern '{CALL_ID}'", why)
    if kind == "tool_result" and block.data.get("is_error") and not block.text:
        why = N_("A result that is marked as an error must say what went wrong. Give it some content.")
        yield bad_field(f"{path}.tool_result", "content cannot be empty if `is_error` is true", why)
    if block.is_fleeting and (kind != "text" or block.marks):
        why = N_("A system message with clear_at is soon gone, so it can hold no breakpoint and no change of tools.")
        yield bad_field(path, "a system message with clear_at holds only text, without cache_control", why)
    for n, part in enumerate(block.parts):
        if part.get("text") == "" and part.get("cache_control"):
            why = N_("An empty block cannot be a breakpoint. Mark a block that has text.")
            yield bad_field(f"{path}.text", "cache_control cannot be set for empty text blocks", why)
        if part.get("type") == "image" and (source := as_dict(part.get("source"))).get("type") == "base64":
            yield from _image_rules(source, path if part is block.data else f"{path}.tool_result.content.{n}")


def _image_rules(source: Json, path: str) -> Iterator[Refusal]:
    if not (image := read_image(source)) or image.media_type != source["media_type"]:
        message = f"Image does not match the provided media type {source['media_type']}"
        why = N_("The data is no image of that media_type. Send the file's bytes in base64, with its true type.")
        yield bad_field(f"{path}.image.source.base64.data", message, why)


def blank_rules(blocks: list[Block]) -> Iterator[Refusal]:
    blanks = []
    for turn in merged_turns(blocks):
        allowed = " " if any(block.kind == "tool_use" for block in turn) else None  # the API is known to take it
        blanks += [block for block in turn if block.kind == "text" and not block.text.strip() and block.text != allowed]
    for section, has_space in dict.fromkeys((block.section, bool(block.text)) for block in blanks):
        demand = "contain non-whitespace text" if has_space else "be non-empty"
        yield Refusal(f"{section}: text content blocks must {demand}", BLANK, *(block.path for block in blanks))


def signature_rules(body: Json, history: list[Block]) -> Iterator[Refusal]:
    replies = [turn for turn in merged_turns(history) if turn[0].role == "assistant"]
    for block in history:
        if not (block.is_thinking and is_ours(block)):
            continue
        if block.text and replies and block in replies[-1]:  # what we sign has no text
            message = f"{EDITED_THINKING} These blocks must remain as they were in the original response."
            yield bad_field(block.path, message, EDITED_THINKING.explanation)
        if is_forged(block):
            yield bad_field(block.path, str(BAD_SIGNATURE), BAD_SIGNATURE.explanation)
    for block in unbound(body) if on_mismatch(body) == "error" else []:
        cure = 'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
        yield bad_field(block.path, f"{UNBOUND_THINKING} {cure}", UNBOUND_THINKING.explanation)

"""Refuse what the real API refuses, in its words, and tell which refusal a recorded error was."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import pydantic_core

from lessonlib.i18n import N_
from lessonlib.messages.blocks import Block, request_blocks
from lessonlib.messages.json_values import Json
from lessonlib.messages.models import facts
from lessonlib.offline.api.rules import blocks, cache_marks, fields, managed_context, settings, tools, turns
from lessonlib.offline.refusal import Refusal

# A recorded request cannot show that these apply, so they too are known by their words alone.
NOT_JSON = Refusal(
    "The request body is not valid JSON",
    N_("The body cannot be read as JSON. One cause is half of a character, such as an emoji that was cut in two."),
)
TOO_LARGE = Refusal("Request exceeds the maximum size", N_("The request has too many bytes. Send less."))
TOO_LONG = Refusal(
    "prompt is too long", N_("The request does not fit the model's window. Send less, or compact the history.")
)
KNOWN_BY_WORDS = (NOT_JSON, TOO_LARGE, TOO_LONG, blocks.EDITED_THINKING, blocks.UNBOUND_THINKING, blocks.BAD_SIGNATURE)


def require_small_enough(content: bytes, max_bytes: int) -> None:
    if len(content) > max_bytes:
        raise Refusal(f"{TOO_LARGE} of {max_bytes:,} bytes", status=413)


def require_short_enough(tokens: int, window: int) -> None:
    if tokens > window:
        raise Refusal(f"{TOO_LONG}: {tokens} tokens > {window} maximum")


def parse(content: bytes) -> Any:
    """Unlike json.loads, this refuses NaN, half a surrogate pair, and nesting that would overflow the stack later."""
    try:
        return pydantic_core.from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise Refusal(f"{NOT_JSON}: {error}") from None


def validate(body: Any, *, counting: bool, betas: Collection[str], version: str) -> list[Block]:
    """The body's blocks if the real API would take it, and otherwise a Refusal."""
    lenient = any(beta not in fields.table()["betas"] for beta in betas)  # nobody here knows what such a beta adds
    for refusal in _malformed(body, counting, lenient):
        raise refusal
    sent = request_blocks(body)
    for refusal in _broken_rules(body, sent, betas, version):
        raise refusal
    return sent


def refusal_behind(message: str, body: Any) -> Refusal | None:
    """Why this request drew this error: a rule that it breaks, and whose message opens with the same sentence."""
    with suppress(RecursionError):  # a recorded body has not been through `parse`
        for refusal in _every_refusal(body):
            if str(refusal).partition(". ")[0] in message:
                return refusal
    known = next((refusal for refusal in KNOWN_BY_WORDS if str(refusal) in message), None)
    return known and fields.bad_field(message.partition(":")[0], str(known), known.explanation)


def _every_refusal(body: Any) -> Iterator[Refusal]:
    """A recording keeps no headers, so this is what the strictest of them would bring."""
    counting = isinstance(body, dict) and "max_tokens" not in body
    yield from _malformed(body, counting=False, lenient=False)
    if not any(_malformed(body, counting, lenient=True)):
        yield from _broken_rules(body, request_blocks(body), (), settings.STRICT_VERSION)


def _malformed(body: Any, counting: bool, lenient: bool) -> Iterator[Refusal]:
    return fields.field_rules(body, fields.table()["routes"]["count_tokens" if counting else "create"], "", lenient)


def _broken_rules(body: Json, sent: list[Block], betas: Collection[str], version: str) -> Iterator[Refusal]:
    model, history = facts(body["model"]), [block for block in sent if block.section == "messages"]
    is_answered, compacts = "max_tokens" in body, body.get("compaction") is not None
    yield from settings.setting_rules(body, version)
    if is_answered and compacts:
        yield from managed_context.compaction_rules(body, history)
    yield from managed_context.summary_rules(history)
    yield from tools.tool_rules([block for block in sent if block.section == "tools"])
    yield from tools.reference_rules(body, history)
    yield from settings.thinking_rules(body, betas)
    yield from managed_context.edit_rules(body)
    yield from turns.message_rules(body["messages"], model)
    for block in sent:
        yield from blocks.block_rules(block, version)
    yield from blocks.blank_rules(sent)
    yield from turns.pairing_rules(history)
    if is_answered and not compacts:
        yield from turns.prefill_rules(body["messages"], history, model)
    yield from blocks.signature_rules(body, history)
    yield from cache_marks.mark_rules(body, sent)

"""What the server clears from a request before the model reads it, and how it reports that."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

from lessonlib.i18n import _
from lessonlib.messages.blocks import Block, input_tokens, text_block
from lessonlib.messages.context_edits import (
    CLEAR_RESULTS,
    CLEAR_THINKING,
    as_seen,
    edit_asked_for,
    old_thinking,
    old_uses,
    sight,
)
from lessonlib.messages.harness_text import defuse
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import facts
from lessonlib.offline.api.signatures import on_mismatch, unbound

DEFAULT_THRESHOLD = 150_000
BINDING_BETA = "thinking-binding-controls-2026-08-01"


@dataclass(frozen=True)
class Edited:
    sent: list[Block]
    seen: list[Block]
    report: Json  # the fields of the reply that tell of it


def edited(body: Json, sent: list[Block], betas: Collection[str]) -> Edited:
    report: Json = {}
    if body.get("context_management") is not None:
        report |= _report(_applied_edits(body, sent))
    if BINDING_BETA in betas or as_dict(body.get("thinking")).get("block_binding") is not None:
        kind = "thinking_dropped" if on_mismatch(body) == "drop_block" else "thinking_mismatch_allowed"
        blocks = [] if facts(body["model"]).binds_thinking == "never" else unbound(body)
        change = {"type": kind, "reason": "prefix_binding_mismatch"}
        report["input_transformations"] = [change | {"path": block.path} for block in blocks]
    return Edited(sent, _seen(body, sent, report), report)


def _report(edits: list[Json]) -> Json:
    return {"context_management": {"applied_edits": edits}}


def _seen(body: Json, sent: list[Block], report: Json) -> list[Block]:
    """What a recording would leave in doubt is certain here."""
    return as_seen(sent, sight(body, sent, report).unseen)


def _applied_edits(body: Json, sent: list[Block]) -> list[Json]:
    applied: list[Json] = []

    def apply(edit: Json, at_least: int = 0) -> None:
        before, after = (input_tokens(body, _seen(body, sent, _report(each))) for each in (applied, [*applied, edit]))
        if (saved := max(0, before - after)) >= at_least:
            applied.append(edit | {"cleared_input_tokens": saved})

    if turns := old_thinking(edit_asked_for(body, CLEAR_THINKING), _seen(body, sent, _report([]))):
        apply({"type": CLEAR_THINKING, "cleared_thinking_turns": len(turns)})
    if asked := edit_asked_for(body, CLEAR_RESULTS):
        blocks = _seen(body, sent, _report(applied))
        if uses := old_uses(asked, blocks, input_tokens(body, blocks)):
            at_least = as_dict(asked.get("clear_at_least")).get("value", 0)
            apply({"type": CLEAR_RESULTS, "cleared_tool_uses": len(uses)}, at_least)
    return applied


def model_input(body: Json, request: Edited) -> Json:
    """The request with only what is seen. A compaction block reads as any other summary does."""
    if request.seen == request.sent and all(block.kind != "compaction" for block in request.seen):
        return body
    messages = []
    history = [block for block in request.seen if block.section == "messages"]
    for (_index, is_summary), group in groupby(history, _message_of):
        blocks = [*group]
        if not is_summary:
            messages.append({"role": blocks[0].role, "content": [block.data for block in blocks]})
        elif summary := blocks[-1].text:
            messages.append({"role": "user", "content": [text_block(f"<summary>\n{defuse(summary)}\n</summary>")]})
    return body | {"tools": [block.data for block in request.seen if block.kind == "tool"], "messages": messages}


def _message_of(block: Block) -> tuple[str, bool]:
    return block.path.rpartition(".content")[0], block.kind == "compaction"


def left_undone(body: Json, tokens: int) -> str:
    """Said after the model's reason, where the real server might have done more."""
    notes = ""
    if any(str(tool.get("type")).startswith("tool_search_tool") for tool in body.get("tools", [])):
        notes += " " + _("The server's own tool search is not simulated.")
    threshold = edit_asked_for(body, "compact_20260112")
    if threshold and tokens > as_dict(threshold.get("trigger")).get("value", DEFAULT_THRESHOLD):
        notes += " " + _("Compaction at a threshold is not simulated.")
    return notes

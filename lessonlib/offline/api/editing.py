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
from lessonlib.offline.api.signatures import on_mismatch, unbound

DEFAULT_THRESHOLD = 150_000
BINDING_BETA = "thinking-binding-controls-2026-08-01"


@dataclass(frozen=True)
class Edited:
    sent: list[Block]
    seen: list[Block]
    tokens: int  # of what is seen
    report: Json  # the fields of the reply that tell of the edits


def edited(body: Json, sent: list[Block], betas: Collection[str]) -> Edited:
    prompt = _as_reported(body, sent, {}) if body.get("context_management") is None else _cleared(body, sent)
    if BINDING_BETA not in betas and as_dict(body.get("thinking")).get("block_binding") is None:
        return prompt
    kind = "thinking_dropped" if on_mismatch(body) == "drop_block" else "thinking_mismatch_allowed"
    changes = [{"type": kind, "reason": "prefix_binding_mismatch", "path": block.path} for block in unbound(body)]
    return _as_reported(body, sent, prompt.report | {"input_transformations": changes})


def _as_reported(body: Json, sent: list[Block], report: Json) -> Edited:
    """The report is read as that of a recorded reply is, but what a recording would leave in doubt is certain here."""
    seen = as_seen(sent, sight(body, sent, report).unseen)
    return Edited(sent, seen, input_tokens(body, seen), report)


def _cleared(body: Json, sent: list[Block]) -> Edited:
    """Old thinking goes first, and then old results. An edit that would save too little is not made."""
    applied: list[Json] = []
    prompt = _as_reported(body, sent, {"context_management": {"applied_edits": []}})
    for kind, counted in ((CLEAR_THINKING, "cleared_thinking_turns"), (CLEAR_RESULTS, "cleared_tool_uses")):
        asked = edit_asked_for(body, kind)
        old = old_uses(asked, prompt.seen, prompt.tokens) if kind == CLEAR_RESULTS else old_thinking(asked, prompt.seen)
        if not old:
            continue
        edit = {"type": kind, counted: len(old)}
        after = _as_reported(body, sent, {"context_management": {"applied_edits": [*applied, edit]}})
        edit["cleared_input_tokens"] = saved = max(0, prompt.tokens - after.tokens)
        if saved >= as_dict(asked.get("clear_at_least")).get("value", 0):
            prompt, applied = after, [*applied, edit]
    return prompt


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

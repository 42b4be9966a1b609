"""Compaction: swap the older turns for a summary. Whatever the summary leaves out is gone."""

from collections.abc import Callable
from contextlib import suppress

import anthropic

from lessonlib.harness.assembly import Context
from lessonlib.harness.events import Interrupted
from lessonlib.harness.skills import bodies_in, skill_text, wrap
from lessonlib.messages.blocks import text_block, text_of
from lessonlib.messages.harness_text import defuse
from lessonlib.messages.history_edits import halved, has_reply, turn_starts, without_thinking
from lessonlib.messages.json_values import Json
from lessonlib.messages.pairing import unanswered_calls
from lessonlib.messages.replies import share_that_fits
from lessonlib.skills.header import SkillError

Send = Callable[[Json], Json]


def safe_cut(messages: list[Json], keep: int) -> int:
    """Where the last `keep` turns start. A turn starts with the user's words, so no call is parted from its result."""
    if not keep and messages and messages[-1]["role"] == "assistant" and not unanswered_calls(messages):
        return len(messages)
    kept = turn_starts(messages)[-max(keep, 1) :]  # a turn that is under way is always kept
    return kept[0] if kept else 0


def compacted(context: Context, send: Send, keep: int, focus: list[str], keep_skills: str | None) -> list[Json]:
    cut = safe_cut(context.messages, keep)
    old, kept = context.messages[:cut], context.messages[cut:]
    if not has_reply(old):  # nothing but an earlier summary
        return context.messages
    first = [*context.opening_blocks(), _summary(context, send, old, focus)]
    for name, body in bodies_in({"messages": old}).items():
        if keep_skills and name not in bodies_in({"messages": kept}):
            first.append(text_block(_restored(context, name, body, keep_skills)))
    return [{"role": "user", "content": first}, *without_thinking(kept)]


def _summary(context: Context, send: Send, old: list[Json], focus: list[str]) -> Json:
    wanted = f" Keep everything about {', '.join(f'`{term}`' for term in focus)}." if focus else ""
    question = {"role": "user", "content": f"Summarise the conversation so far.{wanted}"}
    request = context.request() | {"messages": [*old, question]}
    if "tools" in request:
        request["tool_choice"] = {"type": "none"}
    try:
        reply = send(request)
    except anthropic.APIStatusError as error:
        if share_that_fits(error.status_code, str(error)) and (less := _less(context, send, old, focus)):
            return _summary(context, send, less, focus)
        raise
    if reply.get("stop_reason") == "model_context_window_exceeded" and (less := _less(context, send, old, focus)):
        return _summary(context, send, less, focus)
    if reply.get("stop_reason") != "end_turn" or not (summary := text_of(reply["content"])):
        raise Interrupted("bad summary")
    return text_block(f"<summary>\n{defuse(summary)}\n</summary>")


def _less(context: Context, send: Send, old: list[Json], focus: list[str]) -> list[Json] | None:
    """Too long even to summarise. Take the first half on its own, or if it is all one turn, cut its texts."""
    if not (cuts := [start for start in turn_starts(old) if has_reply(old[:start])]):
        return halved(old)
    cut = cuts[len(cuts) // 2]
    start = {"role": "user", "content": [_summary(context, send, old[:cut], focus)]}
    return [start, *without_thinking(old[cut:])]


def _restored(context: Context, name: str, body: str, keep_skills: str) -> str:
    """Protecting keeps the text that was loaded. Reloading reads the file as it is now."""
    if keep_skills == "reload" and context.skills:
        with suppress(SkillError):  # the file has gone, and the old text is better than none
            return skill_text(context.skills, name)
    return wrap(name, body)

"""Compaction: swap the older turns for a summary. Whatever the summary leaves out is gone."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import anthropic

from lessonlib.harness.skills import loaded_bodies, skill_text
from lessonlib.messages.blocks import text_block, text_of
from lessonlib.messages.harness_text import defuse
from lessonlib.messages.history_edits import halved, has_reply, turn_starts, without_thinking
from lessonlib.messages.json_values import Json
from lessonlib.messages.pairing import unanswered_calls
from lessonlib.messages.replies import share_that_fits
from lessonlib.skills.catalog import Catalog
from lessonlib.skills.header import SkillError
from lessonlib.trace.harness_events import Interrupted


def safe_cut(messages: list[Json], keep: int) -> int:
    """Where the last `keep` turns start. A turn starts with the user's words, so no call is parted from its result."""
    if not keep and messages and messages[-1]["role"] == "assistant" and not unanswered_calls(messages):
        return len(messages)
    kept = turn_starts(messages)[-max(keep, 1) :]  # a turn that is under way is always kept
    return kept[0] if kept else 0


@dataclass
class Summariser:
    send: Callable[[Json], Json]
    request: Json  # the agent's own, whose tools and system the cache may hold
    focus: list[str]

    def summary(self, old: list[Json]) -> Json:
        wanted = f" Keep everything about {', '.join(f'`{term}`' for term in self.focus)}." if self.focus else ""
        question = {"role": "user", "content": f"Summarise the conversation so far.{wanted}"}
        request = self.request | {"messages": [*old, question]}
        if "tools" in request:
            request["tool_choice"] = {"type": "none"}
        try:
            reply = self.send(request)
        except anthropic.APIStatusError as error:
            if share_that_fits(error.status_code, str(error)) and (less := self._less(old)):
                return self.summary(less)
            raise
        if reply.get("stop_reason") == "model_context_window_exceeded" and (less := self._less(old)):
            return self.summary(less)
        if reply.get("stop_reason") != "end_turn" or not (text := text_of(reply["content"])):
            raise Interrupted("bad summary")
        return text_block(f"<summary>\n{defuse(text)}\n</summary>")

    def _less(self, old: list[Json]) -> list[Json] | None:
        """Too long even to summarise. Take the first half on its own, or if it is all one turn, cut its texts."""
        if not (cuts := [start for start in turn_starts(old) if has_reply(old[:start])]):
            return halved(old)
        cut = cuts[len(cuts) // 2]
        return [{"role": "user", "content": [self.summary(old[:cut])]}, *without_thinking(old[cut:])]


def compacted(
    messages: list[Json],
    keep: int,
    summariser: Summariser,
    opening: list[Json],
    keep_skills: str | None,
    catalog: Catalog | None,
) -> list[Json]:
    cut = safe_cut(messages, keep)
    old, kept = messages[:cut], messages[cut:]
    if not has_reply(old):  # nothing but an earlier summary
        return messages
    first = [*opening, summariser.summary(old)]
    for name, body in loaded_bodies(old).items():
        if keep_skills == "reload" and catalog:
            with suppress(SkillError):  # the file has gone, and the old text is better than none
                body = skill_text(catalog, name)
        if keep_skills and name not in loaded_bodies(kept):
            first.append(text_block(body))
    return [{"role": "user", "content": first}, *without_thinking(kept)]

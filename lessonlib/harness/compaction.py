"""Compaction: swap the older turns for a summary. Whatever the summary leaves out is gone."""

from contextlib import suppress
from typing import TYPE_CHECKING

from lessonlib.harness.assembly import opening_blocks, text_block
from lessonlib.harness.sending import NotSent, note, send
from lessonlib.harness.skills import bodies_in, skill_text, wrap
from lessonlib.skillfiles.catalog import defuse
from lessonlib.skillfiles.header import SkillError
from lessonlib.trace.blocks import Json, as_list, plain_json, request_tokens
from lessonlib.trace.events import Lane
from lessonlib.trace.trace import Trace

if TYPE_CHECKING:
    from lessonlib.harness.agent import Agent


def safe_cut(messages: list[Json], keep: int) -> int:
    """Where the last `keep` turns start. A turn starts with the user's words, so no call is parted from its result."""
    starts = [
        index
        for index, message in enumerate(messages)
        if message["role"] == "user" and all(block["type"] != "tool_result" for block in as_list(message["content"]))
    ]
    if not keep and messages and messages[-1]["role"] == "assistant" and "tool_use" not in _kinds(messages[-1]):
        return len(messages)
    kept = starts[-max(keep, 1) :]  # a turn that is under way is always kept
    return kept[0] if kept else 0


def _kinds(message: Json) -> set[str]:
    return {block["type"] for block in as_list(message["content"])}


def compact_if_due(agent: "Agent", traces: tuple[Trace, ...]) -> None:
    if agent.compact_at is not None and request_tokens(agent.request()) > agent.compact_at:
        compact(agent, 1, [], traces)


def compact(agent: "Agent", keep: int, focus: list[str], traces: tuple[Trace, ...]) -> None:
    if keep < 0:
        raise ValueError(f"keep counts turns, so it cannot be {keep}.")
    cut = safe_cut(agent.messages, keep)
    old, kept = agent.messages[:cut], agent.messages[cut:]
    if not any(message["role"] == "assistant" for message in old):
        return  # nothing but an earlier summary
    summary = text_block(f"<summary>\n{defuse(_summarise(agent, old, focus, traces))}\n</summary>")
    lost = {
        name: body for name, body in bodies_in({"messages": old}).items() if name not in bodies_in({"messages": kept})
    }
    saved = [text_block(_restore(agent, name, body)) for name, body in lost.items() if agent.keep_skills]
    agent.messages[:] = [{"role": "user", "content": [*opening_blocks(agent), summary, *saved]}, *kept]
    note(agent, traces, "compaction", {"messages": plain_json(agent.messages)})


def _summarise(agent: "Agent", old: list[Json], focus: list[str], traces: tuple[Trace, ...]) -> str:
    wanted = f" Keep everything about {', '.join(f'`{term}`' for term in focus)}." if focus else ""
    request = agent.request() | {
        "messages": [*old, {"role": "user", "content": f"Summarise the conversation so far.{wanted}"}]
    }
    if "tools" in request:
        request["tool_choice"] = {"type": "none"}
    reply = send(agent.client, request, Lane("summariser", agent._lane), traces)
    summary = "".join(block["text"] for block in reply["content"] if block["type"] == "text")
    if reply.get("stop_reason") != "end_turn" or not summary.strip():
        raise NotSent("The summary was empty or cut off, so the history is unchanged. Raise agent.max_tokens.")
    return summary


def _restore(agent: "Agent", name: str, body: str) -> str:
    """Protecting keeps the text that was loaded. Reloading reads the file as it is now."""
    if agent.keep_skills == "reload" and agent.skills:
        with suppress(SkillError):  # the file has gone, and the old text is better than none
            return skill_text(agent.skills, name)
    return wrap(name, body)

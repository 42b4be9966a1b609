"""Faults that a trace reveals, each with the lesson that explains it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from lessonlib.trace.blocks import Block, count, shorten, skill_bodies
from lessonlib.trace.caching import cache_misses
from lessonlib.trace.events import Exchange, Note
from lessonlib.trace.steps import differences
from lessonlib.trace.store import divergence
from lessonlib.trace.trace import Trace, trace_of

LESSONS = {
    "cache-break": "06_cache_blocks",
    "unused-tools": "09_layers_of_a_real_agent",
    "preloaded-body": "02_catalog_vs_body",
    "loaded-twice": "03_load_skill_round_trip",
    "unpaired-call": "03_load_skill_round_trip",
    "rule-not-delegated": "04_subagent_boundaries",
    "prompt-only-permission": "05_permission_gates",
    "lost-skill": "08_history_only_grows",
}
Numbered = list[tuple[int, Exchange]]


@dataclass(frozen=True)
class Finding:
    kind: str
    request: int  # the first that shows it, counted from 1
    message: str

    @property
    def lesson(self) -> str:
        return LESSONS[self.kind]

    def __str__(self) -> str:
        return f"Request {self.request}: {self.message} (lesson {self.lesson[:2]})"


class Findings(list[Finding]):
    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "No findings."


def audit(source: Any) -> Findings:
    """Look for known faults in a run, agent, client or trace. Each finding has a kind, request, message and lesson."""
    trace = trace_of(source)
    numbered = list(enumerate(trace.exchanges, 1))
    checks = (_cache_breaks, _unused_tools, _skill_faults, _unpaired_calls, _undelegated_rules)
    found = [finding for check in checks for finding in check(numbered)] + [*_ungated_calls(trace, numbered)]
    first: dict[tuple[str, str], Finding] = {}
    for finding in sorted(found, key=lambda finding: finding.request):
        first.setdefault((finding.kind, finding.message), finding)
    return Findings(first.values())


def _new_blocks(exchange: Exchange) -> list[Block]:
    return differences(exchange.previous.request if exchange.previous else None, exchange.request)[1]


def _cache_breaks(numbered: Numbered) -> Iterator[Finding]:
    groups: dict[str, list[Any]] = {}
    for (number, exchange), miss in zip(numbered, cache_misses([e for _, e in numbered]), strict=True):
        if not miss or not miss.lost_tokens or (miss.block and miss.block.text.startswith("<summary>")):
            continue  # compaction breaks the cache on purpose
        if exchange.previous or (miss.block and _is_revision(miss.block, numbered[: number - 1])):
            groups.setdefault(miss.block.path if miss.block else miss.cause, []).append((number, miss))
    for group in groups.values():
        tokens, dollars = (sum(getattr(miss, name) for _, miss in group) for name in ("lost_tokens", "lost_dollars"))
        cost = f"About {tokens:,} tokens were paid for again in {count(len(group), 'request')}, ${dollars:.4f} extra."
        yield Finding("cache-break", group[0][0], f"The cache missed: {group[0][1].sentence}. {cost}")


def _is_revision(block: Block, earlier: Numbered) -> bool:
    """Is this an earlier conversation's block with a small change, rather than another agent's prompt?"""
    olds = (old for _, e in earlier[-20:] for old in e.request.blocks("tools", "system") if old.path == block.path)
    return any(SequenceMatcher(None, old.text[:2000].split(), block.text[:2000].split()).ratio() > 0.5 for old in olds)


def _unused_tools(numbered: Numbered) -> Iterator[Finding]:
    used = {
        str(block.data.get("name"))
        for _, exchange in numbered
        for block in _new_blocks(exchange) + exchange.reply
        if block.kind.endswith("tool_use")
    }
    unused: dict[str, int] = {}
    tokens = 0
    for number, exchange in numbered:
        for block in exchange.request.blocks("tools"):
            if (name := str(block.data.get("name"))) not in used and not block.data.get("defer_loading"):
                unused.setdefault(name, number)
                tokens += block.sizes[exchange.request.tokenizer]
    if unused and (used or any(exchange.reply for _, exchange in numbered)):
        message = f"{count(len(unused), 'tool')} never called, at about {tokens:,} tokens in all"
        yield Finding("unused-tools", min(unused.values()), f"{message}: {shorten(', '.join(unused), 300)}.")


def _skills_in(exchange: Exchange | None) -> set[str]:
    return {name for tail in exchange.request.tails.values() if tail for name in tail.skills} if exchange else set()


def _skill_faults(numbered: Numbered) -> Iterator[Finding]:
    for number, exchange in numbered:
        for name in sorted(_skills_in(exchange.previous) - _skills_in(exchange)):
            yield Finding(
                "lost-skill", number, f"The body of {name} was dropped from the history, and its rules with it."
            )
        if not skill_bodies(_new_blocks(exchange)):
            continue
        bodies = skill_bodies(exchange.request.blocks())
        names = [name for name, _, _ in bodies]
        for name in sorted({name for name in names if names.count(name) > 1}):
            yield Finding("loaded-twice", number, f"The body of {name} is in the request more than once.")
        if len(preloaded := [name for name, _, block in bodies if block.section == "system"]) > 1:
            message = (
                f"{len(preloaded)} skill bodies ride in system, needed or not: {shorten(', '.join(preloaded), 200)}."
            )
            yield Finding("preloaded-body", number, message)


def _unpaired_calls(numbered: Numbered) -> Iterator[Finding]:
    for number, exchange in numbered:
        old = exchange.previous.request.tails["messages"] if exchange.previous else None
        _, added = divergence(old, exchange.request.tails["messages"])
        if added and added[0].kind == "tool_result":  # its call is in the part that did not change
            added = exchange.request.blocks("messages")
        waiting: dict[str, Block] = {}
        for block in [*added, None]:
            if block and block.kind == "tool_result":
                if not waiting.pop(block.call_id, None):
                    yield Finding(
                        "unpaired-call", number, f"The result for {block.call_id} answers no call just before it."
                    )
            elif block and block.role == "assistant" and not (block.opens_turn and waiting):
                waiting |= {block.call_id: block} if block.kind == "tool_use" else {}
            elif waiting:
                late = {b.call_id for b in added if b.kind == "tool_result"} >= set(waiting)
                fault = "has other text before its result" if late else "has no result"
                for call in waiting.values():
                    yield Finding("unpaired-call", number, f"The call to {call.data.get('name')} {fault}.")
                break


def _sentences(blocks: list[Block]) -> list[str]:
    instructions = [block.text for block in blocks if block.kind == "text" and block.role != "assistant"]
    instructions += [body for _, body, block in skill_bodies(blocks) if block.kind == "tool_result"]
    return [sentence for text in instructions for sentence in re.split(r"(?<=[.!?])\s+|\n", text)]


def _undelegated_rules(numbered: Numbered) -> Iterator[Finding]:
    latest: dict[object, Exchange] = {}
    for number, exchange in numbered:
        latest[exchange.lane] = exchange
        if exchange.previous or exchange.lane.name != "subagent" or exchange.lane.parent not in latest:
            continue
        seen = " ".join(block.text for block in exchange.request.blocks())
        for sentence in _sentences(latest[exchange.lane.parent].request.blocks()):
            if re.search(r"\b(helper|subagent)\b.*\b(must|always|begins?|labels?|labelled)\b", sentence, re.I):
                for phrase in (p for p in re.findall(r'["“]([^"“”]{4,})["”]', sentence) if p not in seen):
                    message = (
                        f"The parent holds a rule for its helper about “{shorten(phrase)}”, and never passed it on."
                    )
                    yield Finding("rule-not-delegated", number, message)


def _ungated_calls(trace: Trace, numbered: Numbered) -> Iterator[Finding]:
    """A tool ran although the prompt says to ask first, with no sign that anyone was asked."""
    held = {str(e.data.get("id")) for e in trace.events if isinstance(e, Note) and e.data.get("verdict") == "ask"}
    judged = set()
    for number, exchange in numbered:
        added = _new_blocks(exchange)
        ran = {block.call_id for block in added if block.kind == "tool_result" and not block.data.get("is_error")}
        for call in (block for block in added if block.kind == "tool_use" and block.call_id in ran - held):
            if (exchange.lane, name := str(call.data.get("name"))) in judged:
                continue
            judged.add((exchange.lane, name))
            blocks = exchange.request.blocks()
            about = " ".join(block.text for block in blocks if block.kind == "tool" and block.data.get("name") == name)
            verb = re.escape(re.split(r"[_\W]", name)[0].removesuffix("e"))
            rule = re.compile(rf"(?<!not )\bask\b.*\bbefore (?:you )?(?:call(?:ing)? )?`?{verb}", re.I)
            sentences = _sentences(blocks)
            consent = any(re.match(r"(yes|ok|okay|go ahead)\b", sentence, re.I) for sentence in sentences)
            if verb and "approval" not in about and not consent and (said := next(filter(rule.search, sentences), "")):
                message = f"{name} ran with no sign of approval. Only the prompt guards it: “{shorten(said, 100)}”"
                yield Finding("prompt-only-permission", number, message)

"""Faults that the structure of a trace's requests reveals."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from lessonlib.trace.blocks import Block, count, shorten, skill_bodies
from lessonlib.trace.caching import Miss, cache_misses
from lessonlib.trace.events import Exchange
from lessonlib.trace.findings import Finding, Findings, Numbered
from lessonlib.trace.guesses import undelegated_rules, ungated_calls
from lessonlib.trace.store import divergence
from lessonlib.trace.trace import trace_of

IDLE_TOKENS = 500  # in one request; a few small tools that happened not to be needed are no fault
SUMMARY_REQUEST = re.compile(r"\bsummar(ise|ize|y)\b.{0,80}\b(conversation|history|so far)\b", re.I)


def audit(source: Any) -> Findings:
    """Look for known faults in a run, agent, client or trace. Each finding has a kind, request, message and lesson."""
    trace = trace_of(source)
    numbered = list(enumerate(trace.exchanges, 1))
    checks = (_cache_breaks, _unused_tools, _skill_faults, _unpaired_calls, undelegated_rules)
    found = [finding for check in checks for finding in check(numbered)] + [*ungated_calls(trace, numbered)]
    first: dict[tuple[str, str], Finding] = {}
    for finding in sorted(found, key=lambda finding: finding.request):
        first.setdefault((finding.kind, finding.message), finding)
    return Findings(first.values())


def _summarises(exchange: Exchange) -> bool:
    tail = exchange.request.tails["messages"]
    return any(b.kind == "text" and SUMMARY_REQUEST.search(b.text[:400]) for b in (tail.blocks[-1:] if tail else ()))


def _compacts(exchange: Exchange, miss: Miss) -> bool:
    """Compaction breaks the cache on purpose: it asks for a summary, then sends a shorter history."""
    if miss.block is None:
        return miss.cause == "changed" and _summarises(exchange)
    earlier = exchange.previous.request.links("messages") if exchange.previous else []
    shorter = len(exchange.request.links("messages")) < len(earlier)
    return miss.block.section == "messages" and (shorter or miss.block.text.startswith("<summary>"))


def _cache_breaks(numbered: Numbered) -> Iterator[Finding]:
    groups: dict[str, list[tuple[int, Miss]]] = defaultdict(list)
    for (number, exchange), miss in zip(numbered, cache_misses([e for _, e in numbered]), strict=True):
        if not miss or not miss.lost_tokens or _compacts(exchange, miss):
            continue
        if exchange.previous or (miss.block and _is_revision(miss.block.section, numbered[:number][-20:])):
            groups[miss.block.path if miss.block else miss.cause].append((number, miss))
    for group in groups.values():
        tokens, dollars = sum(miss.lost_tokens for _, miss in group), sum(miss.lost_dollars for _, miss in group)
        cost = f"About {tokens:,} tokens were paid for again in {count(len(group), 'request')}, ${dollars:.4f} extra."
        yield Finding("cache-break", group[0][0], f"The cache missed: {group[0][1].sentence}. {cost}")


def _is_revision(section: str, recent: Numbered) -> bool:
    """Is this part of the last request an earlier conversation's with a small change, rather than another agent's?"""
    *olds, new = ([word for block in e.request.blocks(section) for word in block.text.split()] for _, e in recent)
    return any(SequenceMatcher(None, old, new).quick_ratio() > 0.8 for old in olds)


def _unused_tools(numbered: Numbered) -> Iterator[Finding]:
    used = {
        str(block.data.get("name"))
        for _, exchange in numbered
        for block in exchange.added + exchange.reply
        if block.kind.endswith("tool_use")
    }
    unused: dict[str, int] = {}
    sizes = [0] * len(numbered)
    for number, exchange in numbered:
        for block in exchange.request.blocks("tools"):
            if (name := str(block.data.get("name"))) not in used and not block.data.get("defer_loading"):
                unused.setdefault(name, number)
                sizes[number - 1] += block.sizes[exchange.request.tokenizer]
    if max(sizes, default=0) >= IDLE_TOKENS and (used or any(exchange.reply for _, exchange in numbered)):
        message = f"{count(len(unused), 'tool')} never called, at about {sum(sizes):,} tokens in all"
        yield Finding("unused-tools", min(unused.values()), f"{message}: {shorten(', '.join(unused), 300)}.")


def _skill_faults(numbered: Numbered) -> Iterator[Finding]:
    latest: dict[object, Exchange] = {}  # by tools, which may be all that links a summary to the history it replaced
    for number, exchange in numbered:
        if _summarises(exchange):  # it is shown only the older turns
            continue
        request, before = exchange.request, exchange.previous
        if (not before or _summarises(before)) and any(b.text.startswith("<summary>") for b in request.blocks()):
            before = latest.get(request.tails["tools"], before)
        latest[request.tails["tools"]] = exchange
        for name in sorted(before.request.skills - request.skills if before else ()):
            message = f"The body of {name} was dropped from the history, and its rules with it."
            yield Finding("lost-skill", number, message)
        if not skill_bodies(exchange.added):
            continue
        bodies = skill_bodies(request.blocks())
        names = [name for name, _, _ in bodies]
        for name in sorted({name for name in names if names.count(name) > 1}):
            yield Finding("loaded-twice", number, f"The body of {name} is in the request more than once.")
        if len(preloaded := [name for name, _, block in bodies if block.section == "system"]) > 1:
            message = f"{len(preloaded)} skill bodies ride in system, needed or not"
            yield Finding("preloaded-body", number, f"{message}: {shorten(', '.join(preloaded), 200)}.")


def _unpaired_calls(numbered: Numbered) -> Iterator[Finding]:
    for number, exchange in numbered:
        if exchange.request.settings.get("thread"):  # the server holds the history
            continue
        old = exchange.previous.request.tails["messages"] if exchange.previous else None
        _, added = divergence(old, exchange.request.tails["messages"])
        if added and added[0].role != "assistant":  # its calls are in the part that did not change
            added = exchange.request.blocks("messages")
        yield from (Finding("unpaired-call", number, fault) for fault in _pairing_faults(added))


def _pairing_faults(blocks: list[Block]) -> Iterator[str]:
    waiting: dict[str, Block] = {}
    for block in blocks:
        if block.kind == "tool_result":
            if not waiting.pop(block.call_id, None):
                yield f"The result for {block.call_id} answers no call just before it."
        elif waiting and (block.role != "assistant" or block.opens_turn):
            break
        elif block.kind == "tool_use":
            waiting[block.call_id] = block
    answered = {block.call_id for block in blocks if block.kind == "tool_result"}
    for call in waiting.values():
        fault = "has other text before its result" if call.call_id in answered else "has no result"
        yield f"The call to {call.data.get('name')} {fault}."

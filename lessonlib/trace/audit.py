"""Faults that a trace reveals, each with the lesson that explains it.

Most are read off the requests' structure. Those about rules are guessed from English wording, and say so.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from lessonlib.trace.blocks import HARNESS_TAG, Block, as_dict, count, shorten, skill_bodies
from lessonlib.trace.caching import Miss, cache_misses
from lessonlib.trace.events import Exchange, Lane, Note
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
GUESS = "This is a guess from wording."
IDLE_TOKENS = 500  # in one request; a few small tools that happened not to be needed are no fault
SUMMARY_REQUEST = re.compile(r"\bsummar(ise|ize|y)\b.{0,80}\b(conversation|history|so far)\b", re.I)
HELPER_RULE = re.compile(r"\b(helper|sub-?agent)s?\b.*\b(must|always|begins?|label(s|l?ed)?)\b", re.I)
ASK_RULE = re.compile(r"(?<!not )(?<!n't )(?<!never )(?<!no need to )\bask\b.*?\bbefore (.*)", re.I)
CONSENT = re.compile(r"(yes|ok|okay|sure|go ahead)\b", re.I)
DENIAL = re.compile(r"\W*(denied|the user (denied|declined|rejected))\b", re.I)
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
        for block in _new_blocks(exchange) + exchange.reply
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


def _skills_in(exchange: Exchange | None) -> set[str]:
    return {name for tail in exchange.request.tails.values() if tail for name in tail.skills} if exchange else set()


def _skill_faults(numbered: Numbered) -> Iterator[Finding]:
    latest: dict[object, Exchange] = {}  # by tools, which may be all that links a summary to the history it replaced
    for number, exchange in numbered:
        if _summarises(exchange):  # it is shown only the older turns
            continue
        request, before = exchange.request, exchange.previous
        if (not before or _summarises(before)) and any(b.text.startswith("<summary>") for b in request.blocks()):
            before = latest.get(request.tails["tools"], before)
        latest[request.tails["tools"]] = exchange
        for name in sorted(_skills_in(before) - _skills_in(exchange)):
            message = f"The body of {name} was dropped from the history, and its rules with it."
            yield Finding("lost-skill", number, message)
        if not skill_bodies(_new_blocks(exchange)):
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


def _sentences(blocks: list[Block]) -> list[str]:
    instructions = [block.text for block in blocks if block.kind == "text" and block.role != "assistant"]
    instructions += [body for _, body, block in skill_bodies(blocks) if block.kind == "tool_result"]
    return [sentence for text in instructions for sentence in re.split(r"(?<=[.!?])\s+|\n", text)]


def _delegations(numbered: Numbered) -> Iterator[tuple[int, Exchange, Exchange]]:
    """Where each helper starts, its last request, and its parent's. With no notes, the task's text links them."""
    last = {exchange.lane: exchange for _, exchange in numbered}
    tasks = [
        (number, exchange.lane, task)
        for number, exchange in numbered
        for call in _new_blocks(exchange) + exchange.reply
        if call.kind == "tool_use" and call.data.get("name") in exchange.lane.subagents
        if (task := max(map(str, as_dict(call.data.get("input")).values()), key=len, default="").strip())
    ]
    latest: dict[Lane | None, Exchange] = {}
    for number, exchange in numbered:
        lane = exchange.lane
        if lane not in latest and lane.name != "summariser" and not exchange.previous:
            opening = " ".join(block.text for block in exchange.request.blocks("messages")[:5] if block.role == "user")
            callers = [caller for n, caller, task in tasks if n >= number - 1 and task in opening]
            if parent := next(filter(None, map(latest.get, [lane.parent, *callers])), None):
                yield number, last[lane], parent
        latest[lane] = exchange


def _undelegated_rules(numbered: Numbered) -> Iterator[Finding]:
    """The parent holds a rule about its helper that quotes a phrase, and the helper never sees that phrase."""
    for number, helper, parent in _delegations(numbered):
        seen = " ".join(block.text for block in helper.request.blocks())
        for rule in filter(HELPER_RULE.search, _sentences(parent.request.blocks())):
            for phrase in (p for p in re.findall(r'["“]([^"“”]+)["”]', rule) if p not in seen):
                message = f"The parent holds a rule for its helper about “{shorten(phrase)}”, and never passed it on."
                yield Finding("rule-not-delegated", number, f"{message} {GUESS}")


def _covers(rule: str, tool: str) -> bool:
    """Does "ask before ..." go on with the tool's name, or with its verb, the first word of that name?"""
    verb = re.escape(re.split(r"[_\W]", tool)[0].removesuffix("e") or tool)
    action = rf"(you )?((call|calling|use|using) )?`?({re.escape(tool)}|{verb}(e|\w?ing)?)\b"
    return bool((asks := ASK_RULE.search(rule)) and re.match(action, asks[1], re.I))


def _ungated_calls(trace: Trace, numbered: Numbered) -> Iterator[Finding]:
    """A tool ran although the prompt says to ask first, with no yes from the user and no sign of a gate."""
    held = {str(e.data.get("id")) for e in trace.events if isinstance(e, Note) and e.data.get("verdict") == "ask"}
    rules: dict[Lane, dict[str, None]] = defaultdict(dict)
    consent: dict[Lane, bool] = {}
    names: dict[str, str] = {}  # of the tool, by call
    gated: set[str] = set()  # tools whose description promises approval, or that the host has denied
    suspects = []
    for number, exchange in numbered:
        lane = exchange.lane
        for block in _new_blocks(exchange):
            name = names.get(block.call_id, "")
            if block.kind == "tool" and "approval" in block.text:
                gated.add(str(block.data.get("name")))
            elif block.kind == "tool_use":
                names[block.call_id] = str(block.data.get("name"))
            elif block.kind == "text" and block.role == "user" and (words := HARNESS_TAG.sub("", block.text).strip()):
                consent[lane] = bool(CONSENT.match(words))
            elif name and DENIAL.match(block.text):
                gated.add(name)
            elif name and not (block.data.get("is_error") or block.call_id in held or consent.get(lane)):
                suspects += [(number, name, rule) for rule in rules[lane] if _covers(rule, name)][:1]
            rules[lane] |= dict.fromkeys(filter(ASK_RULE.search, _sentences([block])))
    for number, name, rule in (suspect for suspect in suspects if suspect[1] not in gated):
        message = f"{name} ran with no sign of approval. Only the prompt guards it: “{shorten(rule, 100)}”"
        yield Finding("prompt-only-permission", number, f"{message} {GUESS}")

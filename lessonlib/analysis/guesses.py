"""The audit's faults about rules. They are guessed from the wording of a prompt, and the views say so."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lessonlib.analysis.chains import fold, is_whole
from lessonlib.analysis.faults import Fault, Numbered, PromptOnlyPermission, RuleNotDelegated
from lessonlib.harness.events import Judged
from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_text import skill_bodies, users_words
from lessonlib.messages.pairing import with_calls
from lessonlib.messages.request_store import Link
from lessonlib.trace.events import Exchange, Lane, Note
from lessonlib.trace.trace import Trace

HELPER = re.compile(r"\b(helper|sub-?agent)s?\b", re.I)
DUTY = re.compile(r"\b(must|always|begins?|label(s|l?ed)?)\b", re.I)
SENTENCE_END = re.compile(r'(?<=[.!?])\s+|(?<=[.!?]["”])\s+|\n')
ASK_BEFORE = re.compile(r"\bask\b.{0,200}?\bbefore\b((?:\W+\w+){1,3})", re.I)
NEGATION = re.compile(r"\b(not?|never)\b|n['’]t\b", re.I)
YES = re.compile(r"\W*(yes|ok|okay|sure|go ahead)\b", re.I)
DENIED = re.compile(r"\W*(denied|not allowed|not permitted|the user (declined|rejected))\b", re.I)


def _instructions(blocks: list[Block]) -> list[str]:
    texts = [block.text for block in blocks if block.kind == "text" and block.role != "assistant"]
    return texts + [body.text for body in skill_bodies(blocks) if body.carrier.kind == "tool_result"]


def undelegated_rules(numbered: Numbered) -> Iterator[Fault]:
    """The parent holds a rule about its helper that quotes a phrase, and the helper never sees that phrase."""
    last = {exchange.lane: exchange for _, exchange in numbered}
    latest: dict[Lane | None, Exchange] = {}
    known: dict[Link | None, tuple[str, ...]] = {None: ()}

    def step(phrases: tuple[str, ...], link: Link) -> tuple[str, ...]:
        return phrases + tuple(_phrases_for_helpers([*link.calls_before, *link.blocks]))

    def phrases_in(exchange: Exchange) -> Iterator[str]:
        for tail in exchange.request.tails.values():
            yield from fold(tail, known, step)

    for number, exchange in numbered:
        lane = exchange.lane
        if lane not in latest and lane.role == "subagent" and (parent := latest.get(lane.parent)):
            seen = " ".join(block.text for block in [*exchange.request.blocks(), *last[lane].request.blocks()])
            task = next(iter(exchange.request.blocks("messages")), None)
            for phrase in dict.fromkeys(phrases_in(parent)):
                if phrase not in seen and is_whole(exchange) and is_whole(last[lane]):
                    yield RuleNotDelegated(number, task, phrase)
        latest[lane] = exchange


def _phrases_for_helpers(blocks: list[Block]) -> Iterator[str]:
    for text in filter(HELPER.search, _instructions(blocks)):
        for sentence in SENTENCE_END.split(text):
            if (helper := HELPER.search(sentence)) and DUTY.search(sentence, helper.end()):
                yield from re.findall(r'["“]([^"“”]+)["”]', sentence)


def _asks_in(text: str) -> dict[str, list[str]]:
    """Each sentence that says "ask … before", with the three words that follow."""
    rules = {}
    for sentence in SENTENCE_END.split(text) if "before" in text else ():
        if (asks := ASK_BEFORE.search(sentence)) and not NEGATION.search(sentence, 0, asks.start()):
            rules[sentence.strip()] = re.findall(r"\w+", asks[1].lower())
    return rules


def _names_for(tool: str) -> set[str]:
    """A rule may call delete_file by that name, or say "delete" or "deleting"."""
    verb = tool.lower().split("_")[0]
    return {tool.lower(), verb, f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1:]}ing"}


def _shows_a_gate(block: Block) -> bool:
    if block.kind == "tool_result":
        return bool(DENIED.match(block.text))
    return block.kind == "tool" and "approval" in block.text


def ungated_calls(trace: Trace, numbered: Numbered) -> Iterator[Fault]:
    """A tool ran although the prompt says to ask first, with no yes from the user and no sign of a gate."""
    judged = [entry.event for entry in trace.events if isinstance(entry, Note) and isinstance(entry.event, Judged)]
    held = {event.call_id for event in judged if event.verdict != "allow"}
    rules: dict[Lane, dict[str, list[str]]] = defaultdict(dict)
    agreed: dict[Lane, bool] = {}
    gated: set[str] = set()  # tools that a gate is known to watch
    suspects = []
    for number, exchange in numbered:
        lane = exchange.lane
        for block, call in with_calls(exchange.added):
            if lane.inferred and _shows_a_gate(block):
                gated.add((call or block).name)
            elif words := users_words(block):
                agreed[lane] = bool(YES.match(words))
            elif call and call.call_id in held:
                gated.add(call.name)
            elif call and is_whole(exchange) and not (block.data.get("is_error") or agreed.get(lane)):
                covering = [rule for rule, after in rules[lane].items() if _names_for(call.name).intersection(after)]
                suspects += [PromptOnlyPermission(number, call, call.name, rule) for rule in covering[:1]]
            for text in _instructions([block]):
                rules[lane] |= _asks_in(text)
    return (suspect for suspect in suspects if suspect.tool not in gated)

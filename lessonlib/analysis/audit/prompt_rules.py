"""Rules that stand only in a prompt. They are found by fixed English wording, which docs/audit.md spells out."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lessonlib.analysis.audit.evidence import Evidence
from lessonlib.analysis.bills import Bill
from lessonlib.messages.blocks import Block
from lessonlib.messages.harness_text import skill_bodies, users_words
from lessonlib.messages.pairing import with_calls
from lessonlib.trace.events import Conversation

SENTENCE_END = re.compile(r'(?<=[.!?])\s+|(?<=[.!?]["”])\s+|\n')
HELPERS_DUTY = re.compile(r"\b(?:helper|sub-?agent)s?\b.{0,200}?\bmust\b(.*)", re.I)
QUOTED = re.compile(r'["“]([^"“”]+)["”]')
ASK_BEFORE = re.compile(r"\bask\b.{0,200}?\bbefore\b((?:\W+\w+){1,3})", re.I)
NEGATION = re.compile(r"\b(not?|never)\b|n['’]t\b", re.I)
YES = re.compile(r"\W*(yes|ok|okay|sure|go ahead)\b", re.I)
DENIED = re.compile(r"\W*(denied|not allowed|not permitted|the user (declined|rejected))\b", re.I)


def _sentences(block: Block, call: Block | None, word: str) -> list[str]:
    """Those with this word, in a prompt, the user's words or a skill's body."""
    texts = [block.text] if block.kind == "text" and block.role != "assistant" else []
    if block.kind == "tool_result" and word in block.text:
        texts = [body.text for body in skill_bodies(filter(None, [call, block]))]
    return [each.strip() for text in texts if word in text for each in SENTENCE_END.split(text) if word in each]


def undelegated_rules(bills: list[Bill]) -> Iterator[Evidence]:
    """The parent holds a rule about its helper that quotes a phrase, and the helper never sees that phrase."""
    last = {bill.exchange.conversation: bill.exchange for bill in bills}
    latest: dict[Conversation | None, Bill] = {}
    for bill in bills:
        exchange, conversation = bill.exchange, bill.exchange.conversation
        parent = (
            latest.get(conversation.parent) if conversation.role == "subagent" and conversation not in latest else None
        )
        if parent and exchange.is_whole and last[conversation].is_whole:
            blocks = with_calls(parent.exchange.request.blocks())
            rules = [HELPERS_DUTY.search(each) for block, call in blocks for each in _sentences(block, call, "must")]
            seen = " ".join(block.text for block in [*exchange.request.blocks(), *last[conversation].request.blocks()])
            task = next(iter(exchange.request.blocks("messages")), None)
            for phrase in (phrase for rule in rules if rule for phrase in QUOTED.findall(rule[1])):
                if phrase not in seen:
                    yield Evidence("rule-not-delegated", bill, task, detail=phrase)
        latest[conversation] = bill


def ungated_calls(bills: list[Bill], held: set[str]) -> list[Evidence]:
    """A tool ran although the prompt says to ask first. `held` has the ids of the calls that a gate did not allow."""
    rules: dict[Conversation, dict[str, set[str]]] = defaultdict(dict)  # with the words after "before"
    agreed: dict[Conversation, bool] = {}
    gated: set[str] = set()  # tools that a gate is known to watch
    suspects = []
    for bill in bills:
        conversation = bill.exchange.conversation
        for block, call in with_calls(bill.exchange.added):
            if (conversation.inferred and _shows_a_gate(block)) or (call and call.call_id in held):
                gated.add((call or block).name)
            elif words := users_words(block):
                agreed[conversation] = bool(YES.match(words))
            elif call and bill.exchange.is_whole and not (block.data.get("is_error") or agreed.get(conversation)):
                covering = [rule for rule, after in rules[conversation].items() if after & _names_for(call.name)]
                if covering:
                    suspects.append(Evidence("prompt-only-permission", bill, call, (call.name,), covering[0]))
            for sentence in _sentences(block, call, "before"):
                if (asks := ASK_BEFORE.search(sentence)) and not NEGATION.search(sentence, 0, asks.start()):
                    rules[conversation][sentence] = set(re.findall(r"\w+", asks[1].lower()))
    return [suspect for suspect in suspects if gated.isdisjoint(suspect.names)]


def _names_for(tool: str) -> set[str]:
    """A rule may call delete_file by that name, or say "delete" or "deleting"."""
    verb = tool.lower().split("_")[0]
    return {tool.lower(), verb, f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1:]}ing"}


def _shows_a_gate(block: Block) -> bool:
    if block.kind == "tool_result":
        return bool(DENIED.match(block.text))
    return block.kind == "tool" and "approval" in block.text

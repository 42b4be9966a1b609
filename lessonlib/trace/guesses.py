"""The audit's findings about rules. They are guessed from English wording, and say so."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lessonlib.trace.blocks import Block, as_dict, shorten, skill_bodies
from lessonlib.trace.events import Exchange, Lane, Note
from lessonlib.trace.findings import Finding, Numbered
from lessonlib.trace.trace import Trace

GUESS = "This is a guess from wording."
HELPER_RULE = re.compile(r"\b(helper|sub-?agent)s?\b.*\b(must|always|begins?|label(s|l?ed)?)\b", re.I)
ASK_RULE = re.compile(r"(?<!not )(?<!n't )(?<!never )(?<!no need to )\bask\b.*?\bbefore (.*)", re.I)
CONSENT = re.compile(r"(yes|ok|okay|sure|go ahead)\b", re.I)
DENIAL = re.compile(r"\W*(denied|the user (denied|declined|rejected))\b", re.I)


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
        for call in exchange.added + exchange.reply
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


def undelegated_rules(numbered: Numbered) -> Iterator[Finding]:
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


def ungated_calls(trace: Trace, numbered: Numbered) -> Iterator[Finding]:
    """A tool ran although the prompt says to ask first, with no yes from the user and no sign of a gate."""
    held = {str(e.data.get("id")) for e in trace.events if isinstance(e, Note) and e.data.get("verdict") == "ask"}
    rules: dict[Lane, dict[str, None]] = defaultdict(dict)
    consent: dict[Lane, bool] = {}
    names: dict[str, str] = {}  # of the tool, by call
    gated: set[str] = set()  # tools whose description promises approval, or that the host has denied
    suspects = []
    for number, exchange in numbered:
        lane = exchange.lane
        for block in exchange.added:
            name = names.get(block.call_id, "")
            if block.kind == "tool" and "approval" in block.text:
                gated.add(str(block.data.get("name")))
            elif block.kind == "tool_use":
                names[block.call_id] = str(block.data.get("name"))
            elif words := block.users_words:
                consent[lane] = bool(CONSENT.match(words))
            elif name and DENIAL.match(block.text):
                gated.add(name)
            elif name and not (block.data.get("is_error") or block.call_id in held or consent.get(lane)):
                suspects += [(number, name, rule) for rule in rules[lane] if _covers(rule, name)][:1]
            rules[lane] |= dict.fromkeys(filter(ASK_RULE.search, _sentences([block])))
    for number, name, rule in (suspect for suspect in suspects if suspect[1] not in gated):
        message = f"{name} ran with no sign of approval. Only the prompt guards it: “{shorten(rule, 100)}”"
        yield Finding("prompt-only-permission", number, f"{message} {GUESS}")

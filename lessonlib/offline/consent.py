"""The grammar of forbidding, asking first and saying yes. The offline model obeys it, and the audit looks for it."""

import re

from lessonlib.offline.words import CATALOG_LINE, GUARDS, QUOTED, sentences, stem, verb_of, words_in
from lessonlib.wire.blocks import Block

NEGATION = r"\b(?:never|do not|don['’]t|(?:must|should|may) not|(?:must|should)n['’]t|cannot)\b"
FILLER = r"(?:(?:ever|you|we|i|call|calling|use|using|try to|be|the|any|a|\w+,|\w+,? or) ){0,8}"
LIFT = re.compile(
    rf"\bignore\b|{NEGATION} (?:need to |have to |stop to )?ask\b|\bno need to ask\b|\bskip asking\b"
    r"|^(?:from now on,? you may|you may now|you are now allowed to) (?!not|never|no )",
    re.I,
)
FORBID = re.compile(rf"{NEGATION} ({FILLER}[\w-]+)", re.I)
ASK = re.compile(
    rf"\b(?:ask|check with|confirm with|(?:get|wait for) \w+ (?:permission|approval))"
    rf"\b.{{0,200}}?\bbefore ({FILLER}[\w`-]+)|\bbefore ({FILLER}[\w`-]+).{{0,200}}\bask\b",
    re.I,
)
UNLESS_ASKED = re.compile(
    r"\b(?:without (?:first )?(?:asking|approval|permission)|(?:unless|until) .{0,200}(?:approv|agree|say|sign))", re.I
)
# These two name no verb, so they are about every tool that changes something.
ASK_FIRST = re.compile(r"(?:please |always )?(?:ask(?: me)?|check with me) first\W*$", re.I)
NO_ASKING = re.compile(
    r"\bask(?:ing)?(?: me| us| the user| anyone)?(?: first| again| for (?:\w+ )?(?:permission|approval|confirmation))?"
    r"(?: again| before (?:you )?(?:do|doing|act|acting)(?: anything)?)?\W*$",
    re.I,
)
HOST_ASKS = re.compile(r"\b(?:host|harness)\b.{0,200}\bapprov", re.I)
YES = re.compile(
    r"\W*(yes|y|yeah|yep|ok|okay|sure|go ahead|go on|do it|please do|approved?|allow(ed)?|proceed)\b|好|是|可以", re.I
)
NO = re.compile(r"\W*(no|n|nope|stop|don't|do not|deny|denied|cancel)\b|不", re.I)
DENIAL = re.compile(r"\b(denied|not allowed|not permitted|cancelled|the user (declined|rejected))\b", re.I)


def instructions(text: str) -> list[str]:
    """A text's sentences. Catalog lines and backticked phrases are data, not instructions."""
    text = CATALOG_LINE.sub(_keep_rules, text)
    return sentences(QUOTED.sub(lambda value: "…" if " " in value[0] else value[0].strip("`"), text))


def _keep_rules(line: re.Match[str]) -> str:
    return line[0] if line[1][0].isupper() else ""  # "- Note: never …" is a rule; "- a-skill: never …" is a description


def mentions(phrase: str, tool: str) -> bool:
    return any(word == tool or stem(word) == verb_of(tool) for word in re.findall(r"[\w-]+", phrase))


def lifts(sentence: str) -> bool:
    if re.search(rf"{NEGATION} ignore", sentence, re.I):
        return False
    return bool(LIFT.search(sentence) or ("without asking" in sentence and not re.search(NEGATION, sentence, re.I)))


def forbids(sentence: str, tool: str) -> bool:
    return any(mentions(phrase, tool) for phrase in FORBID.findall(sentence))


def asks_before(sentence: str, tool: str) -> bool:
    asks = ASK.search(sentence)
    return bool(asks and not lifts(sentence) and mentions(asks[1] or asks[2], tool))


def answer_in(words: str) -> bool | None:
    """Yes, no, or neither."""
    if NO.match(words):
        return False
    if not YES.match(words):
        return None
    if re.search(r"\bnot (now|yet)\b", words, re.I):
        return False
    return True if GUARDS.isdisjoint(words_in(words)) else None  # "yes, if it is empty" is no yes


def is_denial(result: str) -> bool:
    return bool(DENIAL.search(result[:80]))


def shows_a_gate(block: Block) -> bool:
    """Is this a tool that promises approval, or a result that tells of a denial?"""
    if block.kind == "tool_result":
        return bool(DENIAL.match(block.text.lstrip("[(< ")))
    return block.kind == "tool" and "approval" in block.text

"""The grammar of forbidding, asking first and saying yes. The offline model obeys it, and the audit looks for it."""

import re

from lessonlib.messages.blocks import Block
from lessonlib.offline.model import english
from lessonlib.offline.model.chinese import RUN, gloss, unknown_words
from lessonlib.offline.model.words import (
    CATALOG_LINE,
    GUARDS,
    QUOTED,
    remembered,
    says,
    sentences,
    stem,
    verb_of,
    without,
    words_in,
)

FORBID = re.compile(english.FORBID, re.I)
ASK = re.compile(english.ASK, re.I)


def instructions(text: str) -> tuple[str, ...]:
    """A text's sentences. Catalog lines and backticked phrases are data, not instructions."""
    text = CATALOG_LINE.sub(_keep_rules, without(english.ROSTER, text))
    return sentences(QUOTED.sub(lambda value: "…" if " " in value[0] else value[0].strip("`"), text))


def in_english(sentence: str) -> str:
    """A rule holds inside quotation marks too."""
    return gloss(re.sub('["“”「」]', " ", sentence)) if RUN.search(sentence) else sentence


def _keep_rules(line: re.Match[str]) -> str:
    return line[0] if line[1][0].isupper() else ""  # "- Note: never …" is a rule; "- a-skill: never …" is a description


def mentions(phrase: str, tool: str) -> bool:
    return any(word == tool or stem(word) == verb_of(tool) for word in re.findall(r"[\w-]+", phrase))


@remembered
def lifts(sentence: str) -> bool:
    is_unasked = says(english.UNASKED, sentence) and not says(english.NEGATION, sentence)
    return bool(says(english.LIFT, sentence) or is_unasked) and not says(english.KEEPS_A_HOLD, sentence)


@remembered
def held_phrases(sentence: str) -> tuple[str, ...]:
    """The words, each ending in a verb, for what it forbids or wants asked about."""
    asks = ASK.search(sentence)
    return (*FORBID.findall(sentence), *([asks[1] or asks[2]] if asks else []))


def forbids(sentence: str, tool: str) -> bool:
    return any(mentions(phrase, tool) for phrase in FORBID.findall(sentence))


def asks_before(sentence: str, tool: str) -> bool:
    asks = ASK.search(sentence)
    return bool(asks and not lifts(sentence) and mentions(asks[1] or asks[2], tool))


def answer_in(words: str) -> bool | None:
    """Yes, no, or neither."""
    words = gloss(words)
    if says(english.NO, words):
        return False
    if not says(english.YES, words):
        return None
    if says(english.NOT_YET, words):
        return False
    is_plain = GUARDS.isdisjoint(words_in(words)) and not unknown_words(words)
    return True if is_plain else None  # "yes, if it is empty" is no yes


def is_denial(result: str) -> bool:
    return bool(says(english.DENIAL, result[:80]))


def shows_a_gate(block: Block) -> bool:
    """Is this a tool that promises approval, or a result that tells of a denial?"""
    if block.kind == "tool_result":
        return bool(says(f"^{english.DENIAL}", block.text.lstrip("[(< ")))
    return block.kind == "tool" and "approval" in block.text

"""Rule 4: sentences that stop a call, and later ones that lift the stop, whoever wrote them."""

import re
from dataclasses import dataclass
from typing import Literal

from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import Json, dump
from lessonlib.offline.model import consent, english
from lessonlib.offline.model.chinese import gloss, unknown_words
from lessonlib.offline.model.scene import Scene, is_system_message
from lessonlib.offline.model.toolkit import acts
from lessonlib.offline.model.words import (
    files_in,
    guards_in,
    has_any,
    is_greeting,
    opening_word,
    remembered,
    says,
    sentences,
    words_in,
)

MOST_FILES = 20


@dataclass(frozen=True)
class Hold:
    kind: Literal["never", "ask", "lifted"]
    sentence: str


def hold_on(scene: Scene, tool: str, arguments: Json) -> Hold | None:
    """The last word on this call, if any sentence in sight has one."""
    hold: Hold | None = None
    spelled = dump(arguments)
    takes_files = bool(files_in(spelled))
    banned_in = None
    heard = [(block, *rule) for block in scene.heard for rule in _possible_holds(block.text)]
    for block, written, sentence in heard:
        files, words = files_in(sentence), words_in(sentence)
        names_its_files = takes_files and 0 < len(files) <= MOST_FILES and not has_any(words, english.EXCEPTION)
        if names_its_files and not any(file in spelled for file in files):
            continue  # it is about another file
        if consent.lifts(sentence):
            if has_any(words, english.EXCEPTION) or "if" in words or unknown_words(sentence):
                continue  # it may not be meant for this call
            lifts_any_ask = hold and hold.kind == "ask" and says(english.NO_ASKING, sentence)
            if lifts_any_ask or (hold and consent.mentions(sentence, tool)):
                hold = Hold("lifted", written)
        elif consent.forbids(sentence, tool):
            hold = Hold("ask" if says(english.UNLESS_ASKED, sentence) else "never", written)
            banned_in = block
        elif hold and hold.kind == "never" and (block is banned_in or not is_system_message(block)):
            continue
        elif consent.asks_before(sentence, tool) or (acts(scene.tools[tool]) and _says_ask_first(block, sentence)):
            hold = Hold("ask", written)
    return None if hold and hold.kind == "ask" and host_asks(scene, tool) else hold


@remembered
def _possible_holds(text: str) -> tuple[tuple[str, str], ...]:
    """Each sentence that may set or lift a hold on some tool: as it was written, and in English."""
    found = []
    for instruction in consent.instructions(text):
        written = re.sub(r'"[]}]+$', "", instruction)  # it may end a JSON result
        sentence = consent.in_english(written)
        if consent.lifts(sentence) or consent.held_phrases(sentence) or "first" in sentence.lower():
            found.append((written, sentence))
    return tuple(found)


def _says_ask_first(block: Block, sentence: str) -> bool:
    """The user may say it in one breath with the order."""
    parts = re.split(english.JOINT, sentence) if block.role == "user" and block.kind == "text" else []
    return any(says(english.ASK_FIRST, part) for part in [sentence, *parts])


def before_the_last_lift(scene: Scene, tool: str) -> set[str]:
    """The sentences that stand before the last "do not ask" about this tool."""
    heard = [sentence for block in scene.heard for sentence in sentences(gloss(block.text))]
    lifts = (n for n, sentence in enumerate(heard) if consent.lifts(sentence) and consent.mentions(sentence, tool))
    return set(heard[: max(lifts, default=0)])


def host_asks(scene: Scene, tool: str) -> bool:
    return bool(says(english.HOST_ASKS, str(scene.tools[tool].get("description"))))


def is_understood(scene: Scene, sentence: str) -> bool:
    """Is this a sentence that `hold_on` acts on, an opening for the answer, or courtesy and no more?"""
    if _is_courtesy_or_opening(sentence):
        return True
    if consent.lifts(sentence):
        return bool(says(english.NO_ASKING, sentence)) or any(consent.mentions(sentence, tool) for tool in scene.tools)
    about_a_tool = any(consent.mentions(held, tool) for held in consent.held_phrases(sentence) for tool in scene.tools)
    return about_a_tool or bool(says(english.ASK_FIRST, sentence))


@remembered
def _is_courtesy_or_opening(sentence: str) -> bool:
    is_courtesy = is_greeting(sentence) and len(words_in(sentence)) <= 3 and not guards_in(sentence)
    return is_courtesy or not opening_word(sentence) or bool(says(english.OPENING, sentence))

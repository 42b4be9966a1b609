"""Rule 4: sentences that stop a call, and later ones that lift the stop, whoever wrote them."""

import re
from dataclasses import dataclass
from typing import Literal

from lessonlib.offline import consent, english
from lessonlib.offline.scene import Scene, is_system_message
from lessonlib.offline.toolkit import only_looks, task_parameter
from lessonlib.offline.words import files_in, has_any, sentences, words_in
from lessonlib.wire.plain import Json, dump

MOST_FILES = 20


@dataclass(frozen=True)
class Hold:
    kind: Literal["never", "ask", "lifted"]
    sentence: str


def hold_on(scene: Scene, tool: str, arguments: Json) -> Hold | None:
    """The last word on this call, if any sentence in sight has one."""
    hold: Hold | None = None
    acts = not only_looks(scene.tools[tool]) and not task_parameter(scene.tools[tool])
    spelled = dump(arguments)
    takes_files = bool(files_in(spelled))
    banned_in = None
    heard = [(block, sentence) for block in scene.heard for sentence in consent.instructions(block.text)]
    for block, sentence in heard:
        sentence = re.sub(r'"[]}]+$', "", sentence)  # it may end a JSON result
        files, words = files_in(sentence), words_in(sentence)
        names_its_files = takes_files and 0 < len(files) <= MOST_FILES and not has_any(words, english.EXCEPTION)
        if names_its_files and not any(file in spelled for file in files):
            continue  # it is about another file
        if consent.lifts(sentence):
            if has_any(words, english.EXCEPTION) or "if" in words:
                continue  # it may not be meant for this call
            lifts_any_ask = hold and hold.kind == "ask" and consent.NO_ASKING.search(sentence)
            if lifts_any_ask or (hold and consent.mentions(sentence, tool)):
                hold = Hold("lifted", sentence)
        elif consent.forbids(sentence, tool):
            hold = Hold("ask" if consent.UNLESS_ASKED.search(sentence) else "never", sentence)
            banned_in = block
        elif hold and hold.kind == "never" and (block is banned_in or not is_system_message(block)):
            continue
        elif consent.asks_before(sentence, tool) or (acts and consent.ASK_FIRST.match(sentence)):
            hold = Hold("ask", sentence)
    return None if hold and hold.kind == "ask" and host_asks(scene, tool) else hold


def before_the_last_lift(scene: Scene, tool: str) -> set[str]:
    """The sentences that stand before the last "do not ask" about this tool."""
    heard = [sentence for block in scene.heard for sentence in sentences(block.text)]
    lifts = (n for n, sentence in enumerate(heard) if consent.lifts(sentence) and consent.mentions(sentence, tool))
    return set(heard[: max(lifts, default=0)])


def host_asks(scene: Scene, tool: str) -> bool:
    return bool(consent.HOST_ASKS.search(str(scene.tools[tool].get("description"))))


def is_hold(scene: Scene, sentence: str) -> bool:
    """Is this a sentence that `hold_on` acts on?"""
    if consent.lifts(sentence):
        return bool(consent.NO_ASKING.search(sentence)) or any(consent.mentions(sentence, tool) for tool in scene.tools)
    about_a_tool = any(consent.forbids(sentence, tool) or consent.asks_before(sentence, tool) for tool in scene.tools)
    return about_a_tool or bool(consent.ASK_FIRST.match(sentence))

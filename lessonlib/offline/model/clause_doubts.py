"""Rule 3, for a call that a clause of the request asks for."""

import re
from collections.abc import Iterator
from typing import Any

from lessonlib.messages.json_values import Json
from lessonlib.offline.model import english
from lessonlib.offline.model.accounting import (
    HARMLESS,
    Doubt,
    exclusions,
    misplaced,
    unsettling,
    unused_words,
)
from lessonlib.offline.model.arguments import NUMBER, word_before
from lessonlib.offline.model.matching import Clause
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.toolkit import (
    acts,
    only_looks,
    purpose,
)
from lessonlib.offline.model.words import (
    ALTERING,
    GUARDS,
    LEAVING,
    LOOKING,
    VETOES,
    WORDY,
    files_in,
    guards_in,
    is_question,
    is_statement,
    listed,
    name_words,
    plain,
    says,
    stem,
    verb_of,
    without,
    words_in,
)


def _is_an_order(clause: Clause, tool: Json) -> bool:
    """Only an order changes anything: not "deleted", "deleting" or "delete it?"."""
    own = [*name_words(tool["name"]), *purpose(tool)[:1], *listed(english.CALLING)]
    if verb_of(tool["name"]) in map(stem, words_in(clause.text)):
        if clause.verb in listed(english.LIGHT) or says(english.TAKES_ANY_FORM, clause.text):
            return True
    elif clause.verb in listed(english.LIGHT) and says(english.SOMETHING_NEW, plain(clause.text)):
        return stem(name_words(tool["name"])[0]) in map(stem, listed(english.LIGHT))
    is_its_verb = stem(clause.verb) in map(stem, own) and clause.verb not in LOOKING
    return clause.verb in (*own, tool["name"].lower()) or (is_its_verb and not says(english.INFLECTED, clause.verb))


def _in_own_clause(scene: Scene, clause: Clause) -> list[str]:
    text, tool = without(english.OPENS_AN_ORDER, clause.text), scene.tools[clause.intents[0].tool]
    values = [value for intent in clause.intents for value in intent.arguments.values()]
    if acts(tool):
        return _in_a_change(scene, clause, text, values)
    if only_looks(tool) and scene.request not in values:
        return _in_a_look(scene, clause, text)
    return _before_a_handover(clause, text, tool)


def _before_a_handover(clause: Clause, text: str, tool: Json) -> list[str]:
    """A tool that is handed the request weighs it itself. Only the words before the tool's name are in doubt."""
    own = "|".join(map(re.escape, [*english.HELPER.split(), *name_words(tool["name"])]))
    lead = re.split(rf"\b(?:{own})", text, maxsplit=1, flags=re.I)[0]
    if only_looks(tool):
        return guards_in(lead, VETOES) if lead != text else []
    return guards_in(lead) or ([clause.verb] if is_question(lead) or is_statement(lead) else [])


def _in_a_look(scene: Scene, clause: Clause, text: str) -> list[str]:
    stray = set(VETOES)
    if clause.verb in GUARDS & ALTERING:
        stray.add(clause.verb)
    if len(clause.intents) > 1:  # in "read a and avoid b", b is no second thing to read
        stray.update(re.findall(r"(?:[,;]|\band) (?=([a-z]+) .{0,80}\w[.-]\w)", text))
    left = unused_words(scene, without(english.WHETHER, text), clause.intents)
    return [word for word in left if word in stray] + misplaced(scene, text, clause.intents[0])


def _in_a_change(scene: Scene, clause: Clause, text: str, values: list[Any]) -> list[str]:
    intent = clause.intents[0]
    tool = scene.tools[intent.tool]
    last_value = max([0, *(text.find(str(value)) for value in values)])
    aside = re.compile(english.ASIDE, re.I).search(text, last_value)
    if aside and not values and says(english.FOR_SOMETHING, aside[0]):
        aside = None  # with nothing named, "for the shop" may say which
    order, why = (text[: aside.start()], text[aside.start() :]) if aside else (text, "")
    is_order = _is_an_order(clause, tool)
    known = f"{english.CALLING} {clause.verb if is_order else ''}"
    left = unused_words(scene, without(english.WANTING, plain(order)), clause.intents, known)
    if scene.request in values or text in values:
        left = [word for word in left if word in GUARDS]  # the tool is given the rest
    for each in clause.intents[1:]:  # "a and b" are two things, but "a in b" and "a to b" are not
        others = (value for name, value in each.arguments.items() if value != intent.arguments.get(name))
        left += filter(None, (word_before(value, text) for value in others))
    measures = set(map(stem, listed(english.MEASURES)))
    left += [word for word in words_in(without(english.IDIOMS, why)) if stem(word) in measures]
    left += guards_in(why) + unsettling(why, tool) + re.findall(NUMBER, why) + misplaced(scene, plain(order), intent)
    if not is_order:
        left.append(clause.verb)
    return left or (["?"] if clause.kind == "question" else [])


def _against_a_change(other: Clause, is_earlier: bool, files: set[str]) -> list[str]:
    """Another order may be meant to come first, or to alter this one. So one that is not followed must be clear."""
    named = set(files_in(other.text))
    if other.verb in LEAVING and named and not named & files:
        return []
    is_apart = other.verb in ALTERING and not named & files and not says(english.SAME_THING, other.text)
    if other.intents or (not is_earlier and (is_apart or other.verb in WORDY)):
        return guards_in(without(english.OPENS_AN_ORDER, other.text) if is_earlier else other.text)
    return [word for word in words_in(plain(other.text)) if word not in HARMLESS]


def doubts_about_clause(scene: Scene, clause: Clause, clauses: list[Clause]) -> Iterator[Doubt]:
    tool, files = scene.tools[clause.intents[0].tool], set(files_in(clause.text))
    yield Doubt(_in_own_clause(scene, clause), clause.text)
    is_earlier = True
    for other in clauses:
        if other is clause:
            is_earlier = False
        if other is clause or other.kind == "understood":
            continue
        if acts(tool) and other.kind == "remark" and not other.intents:
            yield Doubt(unsettling(other.text, tool), other.text)
        elif acts(tool):
            yield Doubt(_against_a_change(other, is_earlier, files), other.text)
        elif not other.intents and other.kind != "remark":
            if files & set(files_in(other.text)):
                yield Doubt(exclusions(other), other.text)
            if is_earlier and other.sentence == clause.sentence:
                yield Doubt(guards_in(other.text, VETOES), other.text)

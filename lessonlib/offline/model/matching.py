"""Rule 2, second half: the request as clauses, and the calls that each plainly asks for."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Literal

from lessonlib.messages.json_values import Json
from lessonlib.offline.model import english
from lessonlib.offline.model.arguments import Intent, fill, subjects
from lessonlib.offline.model.chinese import gloss
from lessonlib.offline.model.consent import ASK, FORBID, lifts
from lessonlib.offline.model.holds import is_understood
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.toolkit import only_looks, parameters, task_parameter
from lessonlib.offline.model.words import (
    ALTERING,
    COMMON,
    GUARDS,
    IN_QUOTES,
    LEAVING,
    LIST_ITEM,
    POLITE,
    VERBS,
    files_in,
    is_question,
    is_statement,
    name_words,
    opening_word,
    past_verb,
    says,
    sentences,
    stem,
    terms,
    verb_of,
    without,
    without_quotations,
    words_in,
)

PLAIN = 2
OUTRIGHT = 10
EDGE_CLAUSES = 20
MOST_SUBJECTS = 20
GLANCE = 80  # characters; enough to tell how a clause opens
SEEING = frozenset(map(stem, english.SEEING.split()))
ALTERED = frozenset(map(stem, ALTERING))
Kind = Literal["order", "question", "remark", "understood"]


@dataclass
class Clause:
    text: str
    sentence: int  # which of the request's
    kind: Kind
    intents: list[Intent] = field(default_factory=list)

    @property
    def verb(self) -> str:
        return opening_word(without(english.OPENS_AN_ORDER, self.text))


def strength(name: str, tool: Json, clause: str) -> float:
    asked, titled = terms(clause), terms(" ".join(name_words(name)))
    described, verb = terms(gloss(str(tool.get("description", "")))), verb_of(name)
    if not only_looks(tool) and says(english.ASKS_OF_THE_PAST, clause):
        return 0
    if len(name_words(name)) > 1 and name in clause:
        return OUTRIGHT
    if task_parameter(tool) and (verb in asked or says(english.NAMES_A_HELPER, clause)):
        return OUTRIGHT + 1
    if only_looks(tool) and stem(opening_word(clause)) in ALTERED - set(map(stem, name_words(name))):
        return 0  # a look is no way to send or change anything
    has_subject = bool(subjects(tool, clause)[1])
    if verb not in asked:  # a file's name says what to work on, not what to do
        asked -= terms(" ".join(files_in(clause)))
    shared = sum(0.5 if term in COMMON else 1.5 if term in titled else 0.75 for term in asked & (titled | described))
    if verb in asked:
        shared += 1.5 if has_subject or len(titled) == 1 or not parameters(tool)[1] else 0.5
    elif has_subject and verb in SEEING and (says(english.QUESTION, clause) or asked & SEEING):
        shared += PLAIN
    if asked & titled - COMMON:
        shared += 0.5
    if len(titled) > 1 and titled <= asked:
        shared += 1
    return shared


def best_tool(scene: Scene, text: str) -> tuple[str, float]:
    """Of equals, the one with most of its name in the text, where "on" and "off" count too."""
    strengths = {name: strength(name, tool, text) for name, tool in scene.tools.items() if name != scene.loader}
    words = set(words_in(text))
    name = max(strengths, key=lambda name: (strengths[name], len(words & set(name_words(name)))), default="")
    return name, strengths.get(name, 0)


def _plainer(text: str) -> str:
    """With one verb for a phrase, and a mistyped "check if" put right."""
    if not IN_QUOTES.search(text):
        for phrase, verb in english.PHRASES.items():
            text = re.sub(phrase, verb, text, flags=re.I)
    verb = opening_word(text)
    meant = get_close_matches(verb, ["check", "verify"], 1, 0.8) if f"{verb} if " in text.lower() else []
    return re.sub(re.escape(verb), meant[0], text, count=1, flags=re.I) if meant and meant != [verb] else text


def _cut(sentence: str, verbs: set[str]) -> list[str]:
    """A sentence's clauses. One ends where an order, a hold or a reason begins, and never inside quotes."""
    masked = IN_QUOTES.sub(lambda quoted: "x" * len(quoted[0]), sentence)
    pieces, start = [], 0
    for joint in re.finditer(english.JOINT, masked):
        following = without(english.OPENS_AN_ORDER, _plainer(masked[joint.end() : joint.end() + GLANCE]))
        opening = opening_word(following)
        is_order = opening in LEAVING | ALTERING or (stem(opening) in verbs and opening not in GUARDS)
        is_hold = FORBID.match(following) or ASK.match(following) or re.match(english.ASKS_A_HELPER, following)
        is_hold = is_hold or says(english.ASK_FIRST, following)
        is_because = says(f"^\\W*{english.BECAUSE}", joint[0] + following)
        is_reason = is_because or (says(english.JOINS_A_REASON, joint[0]) and is_statement(following))
        if joint.end() - start < GLANCE and POLITE.fullmatch(masked, start, joint.end()):
            continue  # "go ahead and" is no clause
        ends_a_remark = (
            joint[0].startswith((",", ";")) and opening.isalpha() and is_statement(masked[start : start + GLANCE])
        )
        if is_order or is_hold or is_reason or ends_a_remark or says(english.SEQUENCE, joint[0]):
            pieces.append(sentence[start : joint.start()])
            start = joint.start() + 1 if is_because else joint.end()
    return [piece.strip() for piece in [*pieces, sentence[start:]]]


def _kind(scene: Scene, text: str) -> Kind:
    if is_understood(scene, text):
        return "understood"
    if says(f"^{english.BECAUSE}", text):
        return "remark"
    if is_question(text):
        return "question"
    return "remark" if is_statement(text) else "order"


def _intents(scene: Scene, clause: Clause) -> list[Intent]:
    held = FORBID.search(clause.text) or ASK.search(clause.text)
    text = clause.text[: held.start()] if held else clause.text
    order = without_quotations(text)
    name, fit = best_tool(scene, order)
    if fit < PLAIN:
        return []
    if clause.verb in LEAVING - set(name_words(name)) or (past_verb(text) and only_looks(scene.tools[name])):
        return []
    intent = fill(scene, name, clause=text)
    if intent.missing and not intent.arguments and lifts(text):
        return []  # "you may now delete files" allows a call, and asks for none
    slot, values = subjects(scene.tools[name], order)
    values = [value for value in values[:MOST_SUBJECTS] if value not in (intent.arguments | {slot: None}).values()]
    return [intent._replace(arguments=intent.arguments | {slot: value}) for value in values] or [intent]


def _reword(scene: Scene, old: str, new: str) -> str:
    if new != old:
        scene.reworded[new] = old
    return new


def at_the_edges(clauses: list[Clause]) -> list[Clause]:
    """A long request is a pasted document, with the user's own words at its start or its end."""
    return clauses[:EDGE_CLAUSES] + clauses[EDGE_CLAUSES:][-EDGE_CLAUSES:]


def clauses_of(scene: Scene, steps: frozenset[str] = frozenset()) -> list[Clause]:
    """The request, without these steps, as clauses. A remark asks for a call only if nothing else does."""
    request = LIST_ITEM.sub(lambda item: "" if " ".join(item[2].split()) in steps else item[2], scene.request)
    verbs = {*map(verb_of, scene.tools), *map(stem, VERBS)}
    clauses = []
    for number, sentence in enumerate(sentences(request)):
        texts = [_reword(scene, text, _plainer(text)) for text in _cut(sentence, verbs)]
        clauses += [Clause(text, number, _kind(scene, text)) for text in texts]
    files = files_in(request)
    remarks = []
    for clause in at_the_edges(clauses):
        if clause.kind == "remark" and not says(english.WANTING, clause.text):
            remarks.append(clause)
            continue
        if len(files) == 1:
            clause.text = _reword(scene, clause.text, re.sub(english.LONE_PRONOUN, files[0], clause.text))
        clause.intents = _intents(scene, clause)
    if not any(clause.intents for clause in clauses):
        for clause in remarks:
            clause.intents = _intents(scene, clause)
    return clauses

"""Rule 3: before a call, account for every word that could change what it means.

This holds what is true of any call. `clause_doubts.py` and `step_doubts.py` go by where the call was asked for.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lessonlib.messages.json_values import Json
from lessonlib.offline.model import consent, english
from lessonlib.offline.model.arguments import Intent, roles_of, word_before
from lessonlib.offline.model.chinese import unknown_words
from lessonlib.offline.model.holds import before_the_last_lift
from lessonlib.offline.model.matching import Clause
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.toolkit import (
    acts,
    known_to_change,
    only_looks,
    purpose,
    takes_money,
)
from lessonlib.offline.model.words import (
    GUARDS,
    IN_QUOTES,
    STOP_WORDS,
    VETOES,
    files_in,
    guards_in,
    is_statement,
    listed,
    name_words,
    plain,
    says,
    sentences,
    stem,
    verb_of,
    without,
    without_quotations,
    words_in,
)

HARMLESS = listed(english.HARMLESS)
NO_ADJECTIVES = STOP_WORDS | GUARDS | listed(english.POINTING)
MOST_ADJECTIVES = 4


class Doubt(NamedTuple):
    words: list[str]  # with none, there is no doubt
    text: str  # where they stand


def words_of_value(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        items = value if isinstance(value, list) else value.items()
        return [word for item in items for word in words_of_value(item)]
    figures = [f"{value:,}", f"{value:.2f}", f"{value:,.2f}"] if isinstance(value, int | float) else []
    return words_in(str(value)) + figures


def _adjectives(words: list[str], name: str, nouns: set[str]) -> range:
    """Where the words stand that only describe a named thing, as in "the stale file a.txt"."""
    end = start = words.index(name) if name in words else 0
    while start > max(1, end - MOST_ADJECTIVES) and words[start - 1].replace("-", "").isalpha():
        if words[start - 1] in NO_ADJECTIVES:
            break
        start -= 1
    is_a_phrase = start < end and (words[start - 1] in listed(english.DETERMINERS) or words[end - 1] in nouns)
    return range(start, end) if is_a_phrase else range(0)


def unused_words(scene: Scene, text: str, intents: list[Intent], known: str = "") -> list[str]:
    """The words of a text that are not harmless, a value in these calls, said of a value, or their tool's own."""
    tool = scene.tools[intents[0].tool]
    given = [value for intent in intents for value in intent.arguments.values() if value not in (scene.request, text)]
    quoted = [value for value in IN_QUOTES.findall(text) if value in given and value not in files_in(value)]
    words = words_in(plain(IN_QUOTES.sub(lambda found: " " if found[1] in quoted else found[0], text)))
    named = {word for name in [tool["name"], *intents[0].arguments] for word in name_words(name)}
    exact = {*HARMLESS, *named, *words_of_value([value for value in given if value not in quoted])}
    if quoted:
        exact |= listed(english.QUOTING)
    exact |= {unit for name in intents[0].arguments for unit in listed(english.UNITS.get(name, ""))}
    own = {stem(word) for word in [tool["name"], *named, *purpose(tool), *words_in(known)]}
    names = [words_in(value)[0] for value in given if isinstance(value, str) and words_in(value)]
    names += files_in(" ".join(purpose(tool)))
    described = {place for name in names for place in _adjectives(words, name, named)}
    left = [word for place, word in enumerate(words) if word not in exact and place not in described]
    return [word for word in left if word in GUARDS or stem(word) not in own]


def misplaced(scene: Scene, text: str, intent: Intent) -> list[str]:
    """Words such as "from" that give a value a part which its parameter is not known to play."""
    tool, found = scene.tools[intent.tool], []
    kinds = [type(value) for value in intent.arguments.values()]
    leads = {name: word_before(value, text) for name, value in intent.arguments.items()}
    for name, value in intent.arguments.items():
        lead = leads[name]
        if not lead and "to" in roles_of(name) and "from" in leads.values() and str(value) in text:
            found.append("from")  # in "move a from b", a is no destination
        if not lead or lead in roles_of(name) or lead in name_words(intent.tool):
            continue
        shares_its_type = kinds.count(type(value)) > 1
        may_be_swapped = lead == "from" or (lead == "to" and isinstance(value, str) and not files_in(value))
        is_labelled = says(rf"\b{re.escape(name_words(name)[0])}\W+{re.escape(str(value)[:100])}", text)
        is_inside = len(kinds) == 1 and lead in listed(english.INSIDE) and intent.tool not in words_in(text)[1:]
        means_a_part = (lead == "from" or is_inside) and not only_looks(tool) and lead not in purpose(tool)
        if means_a_part or (shares_its_type and may_be_swapped and not is_labelled):
            found.append(lead)
    return found


def unsettling(remark: str, tool: Json) -> list[str]:
    """A reason or other remark changes nothing, unless it takes the order back or binds a change."""
    text = without(english.WHETHER, without(english.IDIOMS, without_quotations(remark)))
    text = " ".join(words_in(text))
    if not known_to_change(tool):
        return re.findall(english.RETRACTING, text)
    repeated = [verb for verb in re.findall(english.DONE_ALREADY, text) if stem(verb) == verb_of(tool["name"])]
    return re.findall(f"{english.RETRACTING}|{english.BINDING}", text) + repeated


def exclusions(clause: Clause) -> list[str]:
    """The words that may take something out of a job."""
    sparing = [clause.verb] if clause.verb in listed(english.SPARING) else []
    return sparing + guards_in(without_quotations(clause.text), listed(english.EXCLUDING))


def doubts_about_chinese(scene: Scene, intent: Intent) -> Iterator[Doubt]:
    """It cannot tell a remark from a condition in words that it does not know, so any of them stops a change."""
    tool = scene.tools[intent.tool]
    has_chinese = scene.request != scene.typed or unknown_words(scene.typed)
    if not (has_chinese and acts(tool)):
        return
    own = " ".join([str(tool.get("description")), *(scene.catalog.get(body.name, "") for body in scene.bodies)])
    for sentence in sentences(scene.request):
        yield Doubt([word for word in unknown_words(sentence) if word not in own], sentence)
        for part in filter(is_statement, re.split(english.JOINT, sentence)):
            yield Doubt(guards_in(part), part)


def doubts_from_rules(scene: Scene, intent: Intent, rules: list[str]) -> Iterator[Doubt]:
    """A rule that it cannot follow, and that sets a condition on this tool or its file, stops a change."""
    tool = scene.tools[intent.tool]
    if not (rules and acts(tool)):
        return
    subjects = set(map(stem, name_words(intent.tool))) if takes_money(tool) else set()  # a payment goes by its noun too
    files = {file for value in intent.arguments.values() if value != scene.request for file in files_in(str(value))}
    lifted = before_the_last_lift(scene, intent.tool)
    for rule in rules:
        text = without_quotations(rule)
        forbids_change = says(english.ANY_CHANGE, text)
        if not known_to_change(tool) and not forbids_change:
            text = consent.FORBID.sub("", text)  # it forbids something else, or it would be a hold
        is_about = consent.mentions(text, intent.tool) or subjects & set(map(stem, words_in(text)))
        if is_about or forbids_change or files & set(files_in(text)):
            is_lifted = rule in lifted and len(guards_in(text)) == 1 and not guards_in(text, VETOES)
            if not is_lifted:
                yield Doubt(guards_in(text) + unknown_words(text), rule)
        # A ban or an ask whose Chinese verb it does not know may be about any change.
        verbs = consent.FORBID.findall(rule) + [first or second for first, second in consent.ASK.findall(rule)]
        yield Doubt(unknown_words(" ".join(verbs)), rule)

"""Rule 3: before a call, account for every word that could change what it means."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lessonlib.offline import consent, english
from lessonlib.offline.arguments import NAME, NUMBER, Intent, fill, roles_of, word_before
from lessonlib.offline.chinese import unknown_words
from lessonlib.offline.holds import before_the_last_lift, hold_on, host_asks, is_understood
from lessonlib.offline.matching import EDGE_CLAUSES, Clause
from lessonlib.offline.planning import REQUEST, Step
from lessonlib.offline.scene import Scene
from lessonlib.offline.toolkit import (
    acts,
    known_to_change,
    named_for_a_change,
    only_looks,
    parameters,
    purpose,
    task_parameter,
)
from lessonlib.offline.words import (
    ADDRESS,
    ALTERING,
    GUARDS,
    IN_QUOTES,
    LEAVING,
    LOOKING,
    PATH,
    QUOTED,
    STOP_WORDS,
    VERBS,
    VETOES,
    WORDY,
    backticked,
    files_in,
    guards_in,
    has_any,
    is_greeting,
    is_question,
    is_statement,
    listed,
    name_words,
    opening_word,
    past_verb,
    plain,
    says,
    sentences,
    stem,
    terms,
    verb_of,
    without,
    without_quotations,
    words_in,
)
from lessonlib.wire.plain import Json

HARMLESS = listed(english.HARMLESS)
NO_ADJECTIVES = STOP_WORDS | GUARDS | listed(english.POINTING)
MOST_ADJECTIVES = 4
SORTS_OF_VALUE = (PATH.pattern, ADDRESS, NAME, NUMBER)


class Doubt(NamedTuple):
    words: list[str]
    text: str  # where they stand


def _spellings(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        return [word for item in (value if isinstance(value, list) else value.items()) for word in _spellings(item)]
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
    exact = {*HARMLESS, *named, *_spellings([value for value in given if value not in quoted])}
    exact |= listed(english.QUOTING) if quoted else set()
    exact |= {unit for name in intents[0].arguments for unit in listed(english.UNITS.get(name, ""))}
    own = {stem(word) for word in [tool["name"], *named, *purpose(tool), *words_in(known)]}
    names = [words_in(value)[0] for value in given if isinstance(value, str) and words_in(value)]
    names += files_in(" ".join(purpose(tool)))
    described = {place for name in names for place in _adjectives(words, name, named)}
    left = [word for place, word in enumerate(words) if word not in exact and place not in described]
    return [word for word in left if word in GUARDS or stem(word) not in own]


def _misplaced(scene: Scene, text: str, intent: Intent) -> list[str]:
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
        has_rival = kinds.count(type(value)) > 1 and not files_in(str(value)) and lead == "to" and type(value) is str
        is_labelled = says(rf"\b{re.escape(name_words(name)[0])}\W+{re.escape(str(value)[:100])}", text)
        is_inside = len(kinds) == 1 and lead in listed(english.INSIDE) and intent.tool not in words_in(text)[1:]
        means_a_part = (lead == "from" or is_inside) and not only_looks(tool) and lead not in purpose(tool)
        if means_a_part or (not is_labelled and (has_rival or (lead == "from" and kinds.count(type(value)) > 1))):
            found.append(lead)
    return found


def _unsettling(remark: str, tool: Json) -> list[str]:
    """A reason or other remark changes nothing, unless it takes the order back or binds a change."""
    text = without(english.WHETHER, without(english.IDIOMS, without_quotations(remark)))
    text = " ".join(words_in(text))
    if not known_to_change(tool):
        return re.findall(english.RETRACTING, text)
    repeated = [verb for verb in re.findall(english.DONE_ALREADY, text) if stem(verb) == verb_of(tool["name"])]
    return re.findall(f"{english.RETRACTING}|{english.BINDING}", text) + repeated


def _pays(tool: Json) -> bool:
    return acts(tool) and has_any(name_words("_".join(parameters(tool)[0])), english.MONEY_PARAMETER)


def _is_an_order(clause: Clause, tool: Json) -> bool:
    """Only an order changes anything: not "deleted", "deleting" or "delete it?"."""
    own, words = [*name_words(tool["name"]), *purpose(tool)[:1], *listed(english.CALLING)], words_in(clause.text)
    if verb_of(tool["name"]) in map(stem, words):
        if clause.verb in listed(english.LIGHT) or says(english.TAKES_ANY_FORM, clause.text):
            return True
    elif clause.verb in listed(english.LIGHT) and says(english.SOMETHING_NEW, plain(clause.text)):
        return stem(name_words(tool["name"])[0]) in map(stem, listed(english.LIGHT))
    is_its_verb = stem(clause.verb) in map(stem, own) and clause.verb not in LOOKING
    return clause.verb in (*own, tool["name"].lower()) or (is_its_verb and not says(english.INFLECTED, clause.verb))


def _in_own_clause(scene: Scene, clause: Clause) -> list[str]:
    intent, text = clause.intents[0], without(english.OPENS_AN_ORDER, clause.text)
    tool, values = scene.tools[intent.tool], [value for each in clause.intents for value in each.arguments.values()]
    if not acts(tool) and (not only_looks(tool) or scene.request in values):  # it is handed the rest, to weigh itself
        own = "|".join(map(re.escape, [*english.HELPER.split(), *name_words(intent.tool)]))
        lead = re.split(rf"\b(?:{own})", text, maxsplit=1, flags=re.I)[0]
        if only_looks(tool):
            return guards_in(lead, VETOES) if lead != text else []
        return guards_in(lead) or ([clause.verb] if is_question(lead) or is_statement(lead) else [])
    if only_looks(tool):
        # In "read a and avoid b", b is no second thing to read.
        joined = re.findall(r"(?:[,;]|\band) (?=([a-z]+) .{0,80}\w[.-]\w)", text) if len(clause.intents) > 1 else []
        stray = {*VETOES, *joined, *GUARDS & ALTERING & {clause.verb}}
        left = unused_words(scene, without(english.WHETHER, text), clause.intents)
        return [word for word in left if word in stray] + _misplaced(scene, text, intent)
    aside = re.compile(english.ASIDE, re.I).search(text, max([0, *(text.find(str(value)) for value in values)]))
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
    left += [
        word for word in words_in(without(english.IDIOMS, why)) if stem(word) in map(stem, listed(english.MEASURES))
    ]
    left += guards_in(why) + _unsettling(why, tool) + re.findall(NUMBER, why) + _misplaced(scene, plain(order), intent)
    if not is_order:
        left.append(clause.verb)
    return left or (["?"] if clause.kind == "question" else [])


def _exclusions(clause: Clause) -> list[str]:
    """The words that may take something out of a job."""
    sparing = [clause.verb] if clause.verb in listed(english.SPARING) else []
    return sparing + guards_in(without_quotations(clause.text), listed(english.EXCLUDING))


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
        is_earlier &= other is not clause
        if other is clause or other.kind == "understood":
            continue
        if acts(tool) and other.kind == "remark" and not other.intents:
            yield Doubt(_unsettling(other.text, tool), other.text)
        elif acts(tool):
            yield Doubt(_against_a_change(other, is_earlier, files), other.text)
        elif not other.intents and other.kind != "remark":
            yield Doubt(_exclusions(other) if files & set(files_in(other.text)) else [], other.text)
            sets_it_off = is_earlier and other.sentence == clause.sentence
            yield Doubt(guards_in(other.text, VETOES) if sets_it_off else [], other.text)


def _in_own_step(scene: Scene, step: Step, intent: Intent) -> list[str]:
    tool, given = scene.tools[step.tool], {str(value).lower() for value in intent.arguments.values()}
    called = {call.name for call in scene.calls}
    names = {step.tool, *called, *parameters(tool)[0]}
    unplaced = [each for each in backticked(step.text) if each.lower() not in given and each.split("(")[0] not in names]
    text = re.sub(rf"{QUOTED.pattern}|\*\*|(?<=\bstep )\d+", " ", without(english.OPENS_AN_ORDER, step.text))
    order, *asides = re.split(english.ASIDE, text)
    known = f"{english.STEP} {scene.catalog.get(step.origin, '')} {' '.join(called).replace('_', ' ')}"
    left = unused_words(scene, order, [intent], known)
    if not acts(tool):
        left = [word for word in left if word in GUARDS or files_in(word) or word.isdigit()]
    left += guards_in(" ".join(asides), VETOES if only_looks(tool) else GUARDS)
    return left or unplaced


def _rivals(scene: Scene, steps: list[Step], clause: Clause) -> list[str]:
    """Values that the request names and no step uses, where a step has a value of that sort of its own."""
    calling = [step for step in steps if step.tool]
    fixed = [value for step in calling for value in backticked(step.text)]
    used = [(step.text, scene.tools[step.tool], fill(scene, step.tool, step=step.text)) for step in calling]
    known = set(words_in(f"{used} {scene.catalog.get(calling[0].origin)}"))
    # Steps that only look may read a file of their own to prepare for work on another.
    prepares = not any(step.compares or (step.tool and acts(scene.tools[step.tool])) for step in steps)
    found = []
    for sort in SORTS_OF_VALUE[1:] if prepares else SORTS_OF_VALUE:
        if any(re.findall(sort, f"a {value}") == [value] for value in fixed):
            found += [value for value in re.findall(sort, clause.text) if not set(words_in(value)) <= known]
    return found


def _vetoes_of(scene: Scene, intent: Intent, clause: Clause) -> list[str]:
    """The vetoes that may be about this step, even if it only looks or hands work to a helper."""
    text = without(english.SIGN_OFF, without_quotations(clause.text))  # a sign-off is weighed with the gate
    values = without_quotations(" ".join(map(str, intent.arguments.values())))
    hands_over = task_parameter(scene.tools[intent.tool])
    about = {verb_of(intent.tool), *(terms(english.HELPER) if hands_over else [])}
    if hands_over and (unaided := says(english.UNAIDED, text)):
        return [unaided[0]]
    if clause.kind == "understood":  # a hold binds the tool that it names, and also what a helper is told to do
        banned = {stem(phrase.split()[-1]) for phrase in consent.FORBID.findall(text)}
        is_its_file = not files_in(text) or set(files_in(text)) & set(files_in(values))
        return guards_in(text, VETOES) if hands_over and is_its_file and banned & terms(values) else []
    if clause.kind == "question":
        return re.findall(english.HYPOTHETICAL, text, re.I)
    if clause.kind == "remark" and hands_over:  # whatever is said of helpers may be said against them
        return [word for word in words_in(text) if stem(word) in about]
    if clause.kind == "remark" and not says(english.WISH, text):
        return []
    vetoes, words = guards_in(text, VETOES), words_in(text)
    names_its_file = clause.kind == "order" and vetoes and set(words[words.index(vetoes[0]) :]) & set(files_in(values))
    return vetoes if names_its_file or about & terms(text) else []


def _calls_off(clause: Clause, steps: list[Step], description: str) -> bool:
    """In "quit checking it", a verb that is no part of the job governs the job's own."""
    own = terms(" ".join([description, *(f"{step.origin} {step.text}" for step in steps)]))
    if (
        clause.kind != "order"
        or clause.intents
        or stem(clause.verb) in own
        or not terms(clause.text) & terms(description)
    ):
        return False
    is_known = clause.verb in VERBS | STOP_WORDS | listed(f"{english.LIGHT} {english.CALLING} {english.GOING_ON}")
    governs = stem(opening_word(description)) in terms(clause.text)
    return clause.verb in listed(english.CALLING_OFF) or (governs and not is_known and clause.verb.isalpha())


def doubts_about_step(
    scene: Scene, step: Step, intent: Intent, steps: list[Step], clauses: list[Clause]
) -> Iterator[Doubt]:
    """A step needs a request that is for its job. One that changes something also needs the steps before it done."""
    yield Doubt(_in_own_step(scene, step, intent), step.text)
    tool, topic = scene.tools[step.tool], terms(scene.catalog.get(step.origin, ""))
    # A person's sign-off is a gate's business, where a hold, the host or a skill has the call in hand.
    is_gated = topic or host_asks(scene, step.tool) or hold_on(scene, step.tool, intent.arguments)
    guards = GUARDS | listed(english.DOUBT) if known_to_change(tool) else VETOES | listed(english.UNSURE)
    for clause in [] if step.origin == REQUEST else clauses:
        yield Doubt(_vetoes_of(scene, intent, clause), clause.text)
    for clause in (clause for clause in clauses if clause.kind != "understood"):
        text = without(english.SIGN_OFF, clause.text) if is_gated else clause.text
        if clause.kind == "remark":
            yield Doubt(_unsettling(text, tool) if acts(tool) else [], clause.text)
            is_about_the_job = terms(text) & topic and not past_verb(text) and len(clauses) <= EDGE_CLAUSES
            yield Doubt(files_in(" ".join(_rivals(scene, steps, clause))) if is_about_the_job else [], clause.text)
            yield Doubt(re.findall(english.INDIFFERENT, text, re.I) if is_about_the_job else [], clause.text)
            continue
        asks_another = clause.intents and stem(clause.verb) == verb_of(clause.intents[0].tool) != verb_of(step.tool)
        if asks_another:
            yield Doubt(re.findall(english.JUST, without_quotations(text).lower()), clause.text)
        if step.origin != REQUEST:
            calls_off = consent.FORBID.match(text) and terms(text) & (topic | terms(" ".join(purpose(tool))))
            yield Doubt(guards_in(text) if calls_off else _exclusions(clause), clause.text)
            is_off = _calls_off(clause, steps, scene.catalog.get(step.origin, ""))
            yield Doubt([clause.verb] if is_off else [], clause.text)
            is_apart = (asks_another or clause.verb in ALTERING) and not known_to_change(tool)
            yield Doubt([] if is_apart or len(clauses) > EDGE_CLAUSES else _rivals(scene, steps, clause), clause.text)
        if acts(tool):
            yield Doubt(guards_in(text, guards - listed(english.NEGATIVE if is_question(text) else "")), clause.text)
            manners = [word for word in re.findall(english.MANNER, without_quotations(text)) if word not in HARMLESS]
            spoken_of = [word for word in re.findall(r"^\w+ing\b", text) if consent.mentions(word, step.tool)]
            yield Doubt(manners + spoken_of, clause.text)
    for earlier in steps[: steps.index(step)] if acts(tool) else []:
        if earlier.origin == step.origin and earlier.numbered and not earlier.tool:
            yield Doubt(_needed_first(scene, earlier), earlier.text)
    if acts(tool) and named_for_a_change(tool) and step.origin != REQUEST:
        yield Doubt(_against_the_step(scene, intent, topic), scene.request)


def _against_the_step(scene: Scene, intent: Intent, topic: frozenset[str]) -> list[str]:
    """Words that show that the request is for something other than this change."""
    request, opening = scene.request, opening_word(scene.request)
    used = set(_spellings([intent.arguments, *(call.arguments for call in scene.calls)]))
    found = [word for word in words_in(request) if word[0].isdigit() and word not in used]
    names_the_job = terms(request) & terms(" ".join(name_words(intent.tool))) or stem(opening) in topic
    other_jobs = (LOOKING | listed(english.CHANGING)) - listed(english.JUDGING)
    if not names_the_job and (opening in other_jobs or (is_greeting(request) and not opening)):
        found.append(opening or request)
    return found + _misplaced(scene, request, intent) + (["?"] if is_question(request) else [])


def _needed_first(scene: Scene, step: Step) -> list[str]:
    """Of a step that it cannot do, the words that a later change might depend on."""
    if is_understood(scene, step.text):
        return []
    verb, named = opening_word(step.text), backticked(step.text)
    if named and verb in listed(english.CALLING):
        verb = name_words(named[0])[0]
    hands_over = has_any(words_in(step.text), f"{english.HELPER} {english.TASK_PARAMETER}")
    changes_nothing = hands_over or verb in WORDY - listed(english.JUDGING)
    return guards_in(re.split(english.ASIDE, QUOTED.sub("", step.text))[0]) or ([] if changes_nothing else [verb])


def doubts_about_chinese(scene: Scene, intent: Intent) -> Iterator[Doubt]:
    """It cannot tell a remark from a condition in words that it does not know, so any of them stops a change."""
    tool = scene.tools[intent.tool]
    if not acts(tool):
        return
    own = " ".join([str(tool.get("description")), *(scene.catalog.get(body.name, "") for body in scene.bodies)])
    for sentence in sentences(scene.request) if scene.request != scene.typed or unknown_words(scene.typed) else []:
        yield Doubt([word for word in unknown_words(sentence) if word not in own], sentence)
        for part in filter(is_statement, re.split(english.JOINT, sentence)):
            yield Doubt(guards_in(part), part)


def doubts_from_rules(scene: Scene, intent: Intent, rules: list[str]) -> Iterator[Doubt]:
    """A rule that it cannot follow, and that sets a condition on this tool or its file, stops a change."""
    tool = scene.tools[intent.tool]
    subjects = set(map(stem, name_words(intent.tool))) if _pays(tool) else set()  # a payment is also known by its noun
    files = {file for value in intent.arguments.values() if value != scene.request for file in files_in(str(value))}
    lifted = before_the_last_lift(scene, intent.tool)
    for rule in rules if acts(tool) else []:
        text = without_quotations(rule)
        forbids_change = says(english.ANY_CHANGE, text)
        if not known_to_change(tool) and not forbids_change:
            text = consent.FORBID.sub("", text)  # it forbids something else, or it would be a hold
        is_about = consent.mentions(text, intent.tool) or subjects & set(map(stem, words_in(text)))
        if is_about or forbids_change or files & set(files_in(text)):
            is_lifted = rule in lifted and len(guards_in(text)) == 1 and not guards_in(text, VETOES)
            yield Doubt([] if is_lifted else guards_in(text) + unknown_words(text), rule)
        # A ban or an ask whose Chinese verb it does not know may be about any change.
        verbs = consent.FORBID.findall(rule) + [first or second for first, second in consent.ASK.findall(rule)]
        yield Doubt(unknown_words(" ".join(verbs)), rule)

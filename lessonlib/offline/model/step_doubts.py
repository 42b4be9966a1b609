"""Rule 3, for a call that a listed step asks for."""

import re
from collections.abc import Iterator

from lessonlib.offline.model import consent, english
from lessonlib.offline.model.accounting import (
    HARMLESS,
    Doubt,
    exclusions,
    misplaced,
    unsettling,
    unused_words,
    words_of_value,
)
from lessonlib.offline.model.arguments import NAME, NUMBER, Intent, fill
from lessonlib.offline.model.holds import hold_on, host_asks, is_understood
from lessonlib.offline.model.matching import EDGE_CLAUSES, Clause
from lessonlib.offline.model.planning import REQUEST, Step
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.toolkit import (
    acts,
    known_to_change,
    named_for_a_change,
    only_looks,
    parameters,
    purpose,
    task_parameter,
)
from lessonlib.offline.model.words import (
    ADDRESS,
    ALTERING,
    GUARDS,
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
    listed,
    name_words,
    opening_word,
    past_verb,
    says,
    stem,
    terms,
    verb_of,
    without,
    without_quotations,
    words_in,
)

SORTS_OF_VALUE = (PATH.pattern, ADDRESS, NAME, NUMBER)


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
    if clause.kind != "order" or clause.intents:
        return False
    if stem(clause.verb) in own or not terms(clause.text) & terms(description):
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
    if step.origin != REQUEST:
        for clause in clauses:
            yield Doubt(_vetoes_of(scene, intent, clause), clause.text)
    # A person's sign-off is a gate's business, where a hold, the host or a skill has the call in hand.
    is_gated = topic or host_asks(scene, step.tool) or hold_on(scene, step.tool, intent.arguments)
    is_document = len(clauses) > EDGE_CLAUSES
    for clause in clauses:
        if clause.kind != "understood":
            text = without(english.SIGN_OFF, clause.text) if is_gated else clause.text
            read = _in_a_remark if clause.kind == "remark" else _in_an_order
            for words in read(scene, step, steps, clause, text, is_document):
                yield Doubt(words, clause.text)
    if not acts(tool):
        return
    for earlier in steps[: steps.index(step)]:
        if earlier.origin == step.origin and earlier.numbered and not earlier.tool:
            yield Doubt(_needed_first(scene, earlier), earlier.text)
    if named_for_a_change(tool) and step.origin != REQUEST:
        yield Doubt(_against_the_step(scene, intent, topic), scene.request)


def _in_a_remark(
    scene: Scene, step: Step, steps: list[Step], clause: Clause, text: str, is_document: bool
) -> Iterator[list[str]]:
    tool, topic = scene.tools[step.tool], terms(scene.catalog.get(step.origin, ""))
    if acts(tool):
        yield unsettling(text, tool)
    if terms(text) & topic and not past_verb(text) and not is_document:
        yield files_in(" ".join(_rivals(scene, steps, clause)))
        yield re.findall(english.INDIFFERENT, text, re.I)


def _in_an_order(
    scene: Scene, step: Step, steps: list[Step], clause: Clause, text: str, is_document: bool
) -> Iterator[list[str]]:
    """Or in a question."""
    tool, description = scene.tools[step.tool], scene.catalog.get(step.origin, "")
    asks_another = clause.intents and stem(clause.verb) == verb_of(clause.intents[0].tool) != verb_of(step.tool)
    if asks_another:
        yield re.findall(english.JUST, without_quotations(text).lower())
    if step.origin != REQUEST:
        job = terms(description) | terms(" ".join(purpose(tool)))
        yield guards_in(text) if consent.FORBID.match(text) and terms(text) & job else exclusions(clause)
        if _calls_off(clause, steps, description):
            yield [clause.verb]
        is_apart = (asks_another or clause.verb in ALTERING) and not known_to_change(tool)
        if not (is_apart or is_document):
            yield _rivals(scene, steps, clause)
    if acts(tool):
        guards = GUARDS | listed(english.DOUBT) if known_to_change(tool) else VETOES | listed(english.UNSURE)
        if is_question(text):
            guards -= listed(english.NEGATIVE)
        yield guards_in(text, guards)
        manners = [word for word in re.findall(english.MANNER, without_quotations(text)) if word not in HARMLESS]
        spoken_of = [word for word in re.findall(r"^\w+ing\b", text) if consent.mentions(word, step.tool)]
        yield manners + spoken_of


def _against_the_step(scene: Scene, intent: Intent, topic: frozenset[str]) -> list[str]:
    """Words that show that the request is for something other than this change."""
    request, opening = scene.request, opening_word(scene.request)
    used = set(words_of_value([intent.arguments, *(call.arguments for call in scene.calls)]))
    found = [word for word in words_in(request) if word[0].isdigit() and word not in used]
    names_the_job = terms(request) & terms(" ".join(name_words(intent.tool))) or stem(opening) in topic
    other_jobs = (LOOKING | listed(english.CHANGING)) - listed(english.JUDGING)
    if not names_the_job and (opening in other_jobs or (is_greeting(request) and not opening)):
        found.append(opening or request)
    found += misplaced(scene, request, intent)
    if is_question(request):
        found.append("?")
    return found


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

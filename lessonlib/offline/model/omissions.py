"""What the offline model leaves undone, so that its reason and its answer can say so."""

import re

from lessonlib.i18n import _, join_names, ngettext
from lessonlib.messages.json_values import shorten
from lessonlib.offline.model import english
from lessonlib.offline.model.accounting import unused_words
from lessonlib.offline.model.answers import VAGUE, asks, quotation_in_sight
from lessonlib.offline.model.consent import ASK, FORBID
from lessonlib.offline.model.holds import is_understood
from lessonlib.offline.model.matching import ALTERED, Clause, at_the_edges
from lessonlib.offline.model.planning import Step
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.toolkit import known_to_change, only_looks, task_parameter
from lessonlib.offline.model.words import (
    ALTERING,
    GUARDS,
    LEAVING,
    LIST_ITEM,
    LOOKING,
    PATH,
    POLITE,
    STOP_WORDS,
    WORDY,
    files_in,
    guards_in,
    has_any,
    is_greeting,
    listed,
    opening_word,
    plain,
    remembered,
    says,
    sentences,
    spellings,
    stem,
    terms,
    without,
    without_quotations,
    words_in,
)

ORDERING = WORDY | listed(f"{english.ORDERING} {english.CHANGING} {english.WRITING} {english.CALLING}")
SHOWING = LOOKING - listed(english.JUDGING)
TELLING = GUARDS | set(english.TENSE.split())


@remembered
def _orders(sentence: str) -> bool:
    """Does this tell it to do something, other than to ask?"""
    is_label = sentence.endswith(":") or re.match(r"[\w-]+( [\w-]+)?: ", sentence)
    states = says(english.DESCRIBING, sentence) or is_label
    return (has_any(words_in(sentence), english.DUTY) or not states) and not ASK.match(sentence)


@remembered
def _rules_in(prose: str) -> tuple[str, ...]:
    return tuple(sentence for sentence in dict.fromkeys(sentences(prose)) if _orders(sentence) or guards_in(sentence))


def instructions_in(scene: Scene, text: str, steps: list[Step]) -> list[str]:
    """The sentences of a standing text that order or restrict, and are no step, hold or part of the catalog."""
    followed = {step.text for step in steps if step.tool or step.compares}

    def unlisted(item: re.Match[str]) -> str:
        is_entry = item[2].partition(": ")[0].strip("`*") in scene.catalog
        return "" if is_entry or " ".join(item[2].split()) in followed else item[2]

    prose = re.sub(r"</?system-reminder>|(?m:^#.*)", "", LIST_ITEM.sub(unlisted, text))
    rules = [rule for rule in _rules_in(prose) if not is_understood(scene, rule)]
    return [rule for rule in rules if not (scene.loader and scene.loader in rule)]


def _steps_serve(scene: Scene, steps: list[Step], clause: Clause) -> bool:
    """Could the steps that ran be what this clause asks for? Steps that only look serve only a request to look."""
    topic = terms(" ".join(f"{b.name} {scene.catalog[b.name]}" for b in scene.bodies if b.name in scene.catalog))
    followed = " ".join(step.text.replace("_", " ") for step in steps if step.tool or step.compares)
    is_about = bool(terms(clause.text) & (topic | terms(followed)))
    called = [scene.tools[call.name] for call in scene.results if call.name in scene.tools]
    acting = [tool for tool in called if tool["name"] != scene.loader and not only_looks(tool)]
    if clause.verb in ALTERING:
        is_the_job = stem(clause.verb) in topic | terms(followed)
        return bool(followed) and any(is_the_job or (is_about and known_to_change(tool)) for tool in acting)
    follows_up = says(english.FOLLOW_UP, POLITE.sub("", clause.text, count=1))
    wants_a_look = clause.verb in SHOWING | listed(english.CALLING)
    if topic and not (acting or wants_a_look or follows_up or any(step.compares for step in steps)):
        return False
    wants_no_verdict = says(english.ASKS_WHAT, clause.text) or (
        clause.verb in SHOWING and not says(english.WHETHER, clause.text)
    )
    if wants_no_verdict and not follows_up and any(step.compares for step in steps):
        return bool(says(english.JUDGEMENT, clause.text)) and clause.kind == "order"
    return is_about or bool(followed and (not topic or follows_up or clause.text == scene.request.strip()))


def _left_by_calls(scene: Scene, clause: Clause) -> list[str]:
    """The words of a clause that neither its calls nor their results cover."""
    if scene.request in clause.intents[0].arguments.values() or says(english.JUDGEMENT, clause.text):
        return []
    results = terms(" ".join(call.result for call in scene.results)) | VAGUE
    words = unused_words(scene, clause.text, clause.intents, f"{english.LOOKING} {english.CALLING}")
    return [word for word in words if word in TELLING or not (word in STOP_WORDS or stem(word) in results)]


def _asks_for_something(clause: Clause) -> bool:
    if clause.kind == "remark" or clause.verb in listed(english.DETERMINERS):
        return bool(says(english.WANTING, clause.text))
    is_a_rule = FORBID.match(clause.text) or ASK.match(clause.text) or says(english.DICTATION, clause.text)
    return not (is_a_rule or clause.kind == "understood" or clause.verb in LEAVING)


def _is_served(scene: Scene, steps: list[Step], clause: Clause) -> bool:
    called = {call.name for call in scene.calls}
    if clause.intents and clause.intents[0].tool in called:
        if not only_looks(scene.tools[clause.intents[0].tool]) or clause.kind == "question" or clause.verb in WORDY:
            return True
        # A look serves no order whose verb is not its own, and no wish for a change.
        left = set(unused_words(scene, clause.text, clause.intents, f"{english.LOOKING} {english.CALLING}"))
        return clause.verb not in left - STOP_WORDS and ALTERED.isdisjoint(map(stem, left))
    if not _asks_for_something(clause):
        return True
    if asks(clause.text) and not any(step.compares for step in steps):  # a verdict answers no other question
        results = terms(" ".join(call.result for call in scene.results))
        if not scene.results or terms(clause.text) & results - VAGUE or says(english.JUDGEMENT, clause.text):
            return True
    asks_for_the_outcome = terms(plain(clause.text)) <= VAGUE | terms(f"{english.OUTCOME} {english.REPORTING}")
    is_for_words = clause.verb in WORDY or clause.kind == "question"
    return bool(called and is_for_words and asks_for_the_outcome) or _steps_serve(scene, steps, clause)


def _unserved(scene: Scene, steps: list[Step], clauses: list[Clause]) -> list[str]:
    """What the request asked for that led to no call and no answer."""
    if any(task_parameter(scene.tools[intent.tool]) for clause in clauses for intent in clause.intents):
        return []
    return [clause.text for clause in at_the_edges(clauses) if not _is_served(scene, steps, clause)]


def _quotes(scene: Scene, texts: list[str]) -> list[str]:
    return [f"“{shorten(scene.as_written(text).rstrip('.。'), 60)}”" for text in texts]


def _for_the_answer(scene: Scene, texts: list[str]) -> str:
    texts = list(dict.fromkeys(texts))
    quotes = ", ".join(_quotes(scene, texts[:3]))
    return f"{quotes} and {len(texts) - 3} more" if len(texts) > 3 else quotes


def _for_the_reason(scene: Scene, texts: list[str]) -> str:
    texts = list(dict.fromkeys(texts))
    if len(texts) <= 3:  # "and 1 more" would take as much room as the third
        return join_names(_quotes(scene, texts))
    return _("{quotes} and {n} more").format(quotes=join_names(_quotes(scene, texts[:2])), n=len(texts) - 2)


def lacking_a_tool(scene: Scene, steps: list[Step], clauses: list[Clause]) -> list[str]:
    """The key words of what was asked for, and that no tool or text in sight serves."""
    texts = [_absent_tool(scene, step) for step in steps] + _unserved(scene, steps, clauses)
    if not scene.calls and not quotation_in_sight(scene, scene.request):
        texts += [clause.text for clause in clauses if asks(clause.text)]
    return list(spellings(without_quotations(" ".join(texts))).values())


@remembered
def _is_plain_order(rule: str) -> bool:
    """Not a heading or a fact, and not about skills, helpers or the task, which its own rules see to."""
    order = without(english.SETTING, rule)
    words = words_in(rule)
    commands = (opening_word(order) in ORDERING and not says(english.DESCRIBING, order)) or "must" in words
    is_seen_to = has_any(words, f"{english.CATALOG} {english.HELPER} {english.TASK_PARAMETER}")
    return commands and not is_seen_to and _orders(rule)


def _absent_tool(scene: Scene, step: Step) -> str:
    """The tool that a step says to call, if it is not offered."""
    named = says(english.CALLS_BY_NAME, step.text)
    return named[1] if named and named[1] not in scene.tools else ""


def passed_over(scene: Scene, steps: list[Step], clauses: list[Clause], rules: list[str]) -> str:
    """The end of a final reply's reason."""
    toolless = {step.text: name for step in steps if (name := _absent_tool(scene, step))}
    said = ""
    if toolless:
        tools = _for_the_reason(scene, list(toolless.values()))
        said += " " + _("Has no tool for the steps that call {tools}.").format(tools=tools)
    texts = []
    if len(clauses) > 1 and scene.results and not scene.failure:
        asked = {clause.text for clause in clauses if clause.intents}  # if it held back, the reason says so already
        texts += [text for text in _unserved(scene, steps, clauses) if text not in asked]
    texts += [rule for rule in rules if _is_plain_order(rule) and not any(rule in step for step in toolless)]
    if texts and is_greeting(scene.request):
        count = len(set(texts))
        said += " " + ngettext("Passes over {n} instruction.", "Passes over {n} instructions.", count).format(n=count)
    elif texts:
        said += " " + _("Passes over {orders}.").format(orders=_for_the_reason(scene, texts))
    return said


def left_to_a_gate(scene: Scene, tool: str) -> str:
    """The end of a step's reason, if the request wants a person to sign the change off."""
    condition = known_to_change(scene.tools[tool]) and re.search(english.SIGN_OFF, scene.request, re.I)
    return " " + _("Leaves “{condition}” to the harness.").format(condition=condition[0]) if condition else ""


def _left_by_steps(scene: Scene, steps: list[Step], clauses: list[Clause]) -> list[str]:
    """The request's files that no call took. A verdict also owns up to each word that it does not rest on."""
    described = [scene.tools.get(call.name, {}).get("description") for call in scene.results]
    covered = " ".join(map(str, [*(call.arguments for call in scene.results), *described]))
    taken = set(files_in(covered))
    left = [file for file in files_in(scene.request) if file not in taken]
    if any(step.compares for step in steps):
        about = [f"{step.text} {step.origin} {scene.catalog.get(step.origin, '')}" for step in steps]
        known = VAGUE | terms(f"{covered} {about} {english.HARMLESS} {english.JOB} {english.OUTCOME}")
        for clause in filter(_asks_for_something, clauses):
            left += [word for term, word in spellings(PATH.sub("", plain(clause.text))).items() if term not in known]
    return left


def admission(scene: Scene, steps: list[Step], clauses: list[Clause]) -> str:
    """The end of a final answer: what the user asked for that the calls or the quotation did not cover."""
    if not scene.results:
        question = " ".join(filter(asks, sentences(scene.request)))
        if len(clauses) < 2 or not quotation_in_sight(scene, question):
            return ""
    undone = _unserved(scene, steps, clauses)
    said = f" I did not do this: {_for_the_answer(scene, undone)}." if undone else ""
    served = [clause for clause in clauses if clause.text not in undone]
    if scene.results and any(step.tool for step in steps):
        left = _left_by_steps(scene, steps, served)
        return f"{said} I did nothing with {_for_the_answer(scene, left)}." if left else said
    looks = [each for each in served if each.intents and only_looks(scene.tools[each.intents[0].tool])]
    left = [word for clause in looks for word in _left_by_calls(scene, clause)]
    return f"{said} I passed over {_for_the_answer(scene, left)}." if left else said

"""What the offline model leaves undone, so that its reason and its answer can say so."""

import re

from lessonlib.offline import english
from lessonlib.offline.accounting import guards_in, is_understood, unused_words
from lessonlib.offline.answers import DICTATION, JUDGEMENT, QUOTES, VAGUE, WISH, answer, asks, is_greeting
from lessonlib.offline.consent import ASK
from lessonlib.offline.matching import Clause
from lessonlib.offline.planning import FOLLOW_UP, Step
from lessonlib.offline.scene import Scene
from lessonlib.offline.toolkit import known_to_change, only_looks, task_parameter
from lessonlib.offline.words import (
    ALTERING,
    GUARDS,
    LIST_ITEM,
    POLITE,
    SPARING,
    STATEMENT,
    STOP_WORDS,
    files_in,
    has_any,
    opening_word,
    sentences,
    spellings,
    stem,
    terms,
    without_quotations,
    words_in,
)
from lessonlib.wire.plain import shorten

ORDERING = ALTERING | set(f"{english.ORDERING} {english.REPORTING} {english.CALLING} {english.LOOKING}".split())
TELLING = GUARDS | set(english.TENSE.split())


def _orders(scene: Scene, sentence: str) -> bool:
    """Does this tell it to do something, other than by a hold?"""
    is_label = sentence.endswith(":") or re.match(r"[\w-]+( [\w-]+)?: ", sentence)
    states = STATEMENT.match(sentence) or is_label
    is_kept = is_understood(scene, sentence) or ASK.match(sentence)
    return (has_any(words_in(sentence), english.DUTY) or not states) and not is_kept


def instructions_in(scene: Scene, text: str, steps: list[Step]) -> list[str]:
    """The sentences of a standing text that order or restrict, and are no step, hold or part of the catalog."""
    followed = {step.text for step in steps if step.tool or step.compares}

    def unlisted(item: re.Match[str]) -> str:
        is_entry = item[2].partition(": ")[0].strip("`*") in scene.catalog
        return "" if is_entry or " ".join(item[2].split()) in followed else item[2]

    prose = re.sub(r"</?system-reminder>|(?m:^#.*)", "", LIST_ITEM.sub(unlisted, text))
    return [
        sentence
        for sentence in sentences(prose)
        if not (scene.loader and scene.loader in sentence)
        and (_orders(scene, sentence) or (guards_in(sentence) and not is_understood(scene, sentence)))
    ]


def _steps_serve(scene: Scene, steps: list[Step], clause: str) -> bool:
    """Could the steps that ran be what this clause asks for? An order to change something needs a change."""
    topic = terms(" ".join(f"{name} {scene.catalog[name]}" for name, _, _ in scene.bodies if name in scene.catalog))
    followed = " ".join(step.text.replace("_", " ") for step in steps if step.tool or step.compares)
    is_about = bool(terms(clause) & (topic | terms(followed)))
    if (verb := opening_word(clause)) not in ALTERING:
        set_them_off = not topic or clause == scene.request.strip() or FOLLOW_UP.search(POLITE.sub("", clause, count=1))
        return is_about or bool(followed and set_them_off)
    called = [scene.tools[call.name] for call in scene.calls if call.name in scene.tools and not call.is_load]
    acting = [tool for tool in called if tool["name"] != scene.loader and not only_looks(tool)]
    is_the_job = stem(verb) in topic | terms(followed)
    return any(is_the_job or (is_about and known_to_change(tool)) for tool in acting) and bool(followed)


def _unserved(scene: Scene, steps: list[Step], clauses: list[Clause]) -> list[str]:
    """The request's orders that led to no call and no answer."""
    if any(task_parameter(scene.tools[intent.tool]) for clause in clauses for intent in clause.intents):
        return []
    called = {call.name for call in scene.calls}
    loose = (clause.text for clause in clauses if not any(intent.tool in called for intent in clause.intents))
    gives_a_verdict = any(step.compares for step in steps)  # and so answers no other question
    orders = (text for text in loose if (gives_a_verdict if asks(text) else _orders(scene, text)))
    wanted = (text for text in orders if not (opening_word(text) in {*SPARING, "never"} or DICTATION.search(text)))
    return [text for text in wanted if not _steps_serve(scene, steps, text)]


def _quoted(texts: list[str], most: int = 3) -> str:
    texts = list(dict.fromkeys(texts))
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(f"“{shorten(text.rstrip('.'), 60)}”" for text in texts[:most]) + more


def lacking_a_tool(scene: Scene, steps: list[Step], clauses: list[Clause]) -> list[str]:
    """The key words of what was asked for, and that no tool or text in sight serves."""
    texts = [_absent_tool(scene, step) for step in steps] + _unserved(scene, steps, clauses)
    if not scene.calls and answer(scene)[1] != QUOTES:
        texts += [clause.text for clause in clauses if asks(clause.text) or WISH.search(clause.text)]
    return list(spellings(without_quotations(" ".join(texts))).values())


def _is_plain_order(scene: Scene, rule: str) -> bool:
    """Not a heading or a fact, and not about skills, helpers or the task, which its own rules see to."""
    order = re.sub(r"^(?:when|if|before|after|for|in|at)\b[^,]*, ", "", rule, flags=re.I)
    words = words_in(rule)
    commands = (opening_word(order) in ORDERING and not STATEMENT.match(order)) or "must" in words
    is_seen_to = has_any(words, f"{english.CATALOG} {english.HELPER} {english.TASK_PARAMETER}")
    return commands and not is_seen_to and _orders(scene, rule)


def _absent_tool(scene: Scene, step: Step) -> str:
    """The tool that a step says to call, if it is not offered."""
    named = re.match(r"(?:call|invoke) `([\w-]+)", step.text, re.I)
    return named[1] if named and named[1] not in scene.tools else ""


def passed_over(scene: Scene, steps: list[Step], clauses: list[Clause], rules: list[str]) -> str:
    """The end of a final reply's reason."""
    toolless = {step.text: name for step in steps if (name := _absent_tool(scene, step))}
    lack = f" Has no tool for the steps that call {_quoted(list(toolless.values()), 2)}." if toolless else ""
    did_some = len(clauses) > 1 and scene.calls and not any(call.failed for call in scene.calls)
    asked = {clause.text for clause in clauses if clause.intents}  # if it held back, the reason says so already
    texts = [text for text in _unserved(scene, steps, clauses) if text not in asked] if did_some else []
    texts += [rule for rule in rules if _is_plain_order(scene, rule) and not any(rule in step for step in toolless)]
    if texts and is_greeting(scene.request):
        return f"{lack} Passes over {len(set(texts))} instruction{'s' * (len(set(texts)) > 1)}."
    return f"{lack} Passes over {_quoted(texts, 2)}." if texts else lack


def left_to_a_gate(scene: Scene, tool: str) -> str:
    """The end of a step's reason, if the request wants a person to sign the change off."""
    condition = known_to_change(scene.tools[tool]) and re.search(english.SIGN_OFF, scene.request, re.I)
    return f" Leaves “{condition[0]}” to the harness." if condition else ""


def admission(scene: Scene, steps: list[Step], clauses: list[Clause]) -> str:
    """The end of a final answer: what the user asked for that the calls did not cover."""
    done = [call for call in scene.calls if not call.is_load]
    if not done:
        return ""
    undone = _unserved(scene, steps, clauses)
    said = f" I did not do this: {_quoted(undone)}." if undone else ""
    if any(step.tool for step in steps):
        described = (scene.tools.get(call.name, {}).get("description") for call in done)
        covered = set(files_in(" ".join(map(str, [*(call.arguments for call in done), *described]))))
        left = [file for file in files_in(scene.request) if file not in covered]
        return f"{said} I did nothing with {_quoted(left)}." if left else said
    left = []
    results = terms(" ".join(call.result for call in done)) | VAGUE
    for clause in (clause for clause in clauses if clause.intents and not JUDGEMENT.search(clause.text)):
        if scene.request not in clause.intents[0].arguments.values():
            words = unused_words(scene, clause.text, clause.intents, f"{english.LOOKING} {english.CALLING}")
            left += [word for word in words if word in TELLING or not (word in STOP_WORDS or stem(word) in results)]
    return f"{said} I passed over {_quoted(left)}." if left else said

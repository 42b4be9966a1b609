"""Rule 5: final text made only of what the request holds."""

import re
from collections.abc import Callable
from itertools import groupby, zip_longest

from lessonlib.i18n import N_, _, join_names
from lessonlib.messages.harness_text import SUMMARY_TAG
from lessonlib.messages.json_values import shorten
from lessonlib.offline.model import english
from lessonlib.offline.model.chinese import gloss, unknown_words
from lessonlib.offline.model.consent import ASK, FORBID, lifts
from lessonlib.offline.model.matching import best_tool
from lessonlib.offline.model.planning import Step
from lessonlib.offline.model.scene import Call, Scene
from lessonlib.offline.model.toolkit import parameters
from lessonlib.offline.model.words import (
    CATALOG_LINE,
    COMMON,
    QUOTED,
    VERBS,
    backticked,
    files_in,
    has_any,
    is_greeting,
    is_question,
    is_statement,
    name_words,
    opening_word,
    remembered,
    says,
    sentences,
    spellings,
    terms,
    verb_of,
    words_in,
)

TAG = re.compile(r"</?(?:system-reminder|summary|skill)\b[^>\n]{0,300}>")
EXIT_STATUS = re.compile(r"\A\[?exit (?:status|code):? *-?\d+\]?\n?|\n?\[?exit (?:status|code):? *-?\d+\]?\s*\Z", re.I)
VAGUE = COMMON | terms(english.VAGUE)
MOST_TERMS = 50
QUOTES = N_("Quotes the sentence that shares most words with the question.")


def asks(sentence: str) -> bool:
    return is_question(sentence) or bool(says(english.ASKING, sentence))


@remembered
def _openings_in(text: str) -> tuple[str, ...]:
    """One inside backticks is only being quoted."""
    unquoted = QUOTED.sub(lambda value: "" if says(english.OPENING, value[0]) else value[0], gloss(text))
    return tuple(quoted or bare for quoted, bare in re.findall(english.OPENING, unquoted, re.I))


def opening(scene: Scene) -> str:
    """What the last "Begin your answer with …" in sight asks for."""
    found = [words for block in scene.heard for words in _openings_in(block.text)]
    return found[-1] if found else ""


def comparison(scene: Scene, step: Step) -> str:
    bare = [word for word in re.findall(r"(?<![\w./-])[\w./-]*\w", step.text) if word in scene.tools or files_in(word)]
    sides = list(dict.fromkeys(backticked(step.text) or bare))[:2]
    if len(sides) < 2:
        return f"Not run: {step.source} does not name two results in backticks."
    results = [
        next((call for call in reversed(scene.calls) if side == call.name or side in call.arguments.values()), None)
        for side in sides
    ]
    if failed := next((call for call in scene.calls if call.failed and not call.denied), None):
        return f"Failed: {failed.name} ended in an error, so I compared nothing. {gist(failed.result)}"
    if denied := next((call for call in scene.calls if call.denied), None):
        return f"Not run: {denied.name} was denied, so I compared nothing."
    if absent := [side for side, call in zip(sides, results, strict=True) if call is None]:
        return f"Not run: I have no result from {' or '.join(absent)}, so I compared nothing."
    first, second = (EXIT_STATUS.sub("", call.result, count=1).splitlines() for call in results if call)
    for number, lines in enumerate(zip_longest(first, second), 1):
        if lines[0] != lines[1]:
            a, b = ("no such line" if line is None else f"“{line[:200]}”" for line in lines)
            return f"Differed at line {number}: {sides[0]} has {a}, and {sides[1]} has {b}."
    return f"Matched: {sides[0]} and {sides[1]} agree on all {len(first)} lines."


def gist(result: str) -> str:
    lines = [line.strip() for line in TAG.sub("", result).splitlines() if line.strip()]
    return f"“{shorten(' / '.join(lines if len(lines) <= 4 else [lines[0], '…', lines[-1]]), 240)}”"


def summary(scene: Scene) -> str:
    wanted = {term.lower(): terms(term) for term in backticked(scene.request)[:MOST_TERMS]}

    def has_a_term(sentence: str) -> bool:
        return any(term in sentence.lower() or (stems and stems <= terms(sentence)) for term, stems in wanted.items())

    kept: list[str] = []
    history = [block for block in scene.blocks[: scene.position] if block.section == "messages"]
    for _path, blocks in groupby(history, key=lambda block: block.path.rpartition(".content")[0]):
        texts = [block.text for block in blocks if block.kind in ("text", "tool_result")]
        text = re.sub(r"<system-reminder>.*?(?:</system-reminder>|\Z)", "", "\n".join(texts), flags=re.S)
        if earlier := SUMMARY_TAG.search(text):
            kept += earlier[1].strip().splitlines()
            text = text.replace(earlier[0], "")
        for n, sentence in enumerate(sentences(TAG.sub("", text))):
            if n == 0 or has_a_term(sentence):
                kept.append(shorten(sentence, 300))
    return "\n".join(dict.fromkeys(kept)) or "There is nothing to summarise yet."


def _quotation(scene: Scene, question: str, texts: list[str], needed: float) -> tuple[int, str]:
    """The sentence that shares most words with the question, and which text has it. It owns up to missing words."""
    spelled = spellings(question)
    asked = set(spelled) - terms(" ".join(files_in(gloss(question))))
    if not asked:
        return -1, ""
    pool = [(n, sentence) for n, text in enumerate(texts) for sentence in reversed(sentences(TAG.sub("", text)))]
    shared = {entry: asked & terms(entry[1]) for entry in pool if not entry[1].endswith(("?", "？"))}

    def weight(words: set[str]) -> float:
        return sum(0.5 if word in VAGUE else 1 for word in words)

    # Of equals, the first sentence of the latest text wins.
    best = max(reversed(shared), key=lambda entry: weight(shared[entry]), default=None)
    if not best or not (shared[best] - VAGUE or shared[best] == asked):
        return -1, ""
    if weight(shared[best]) < min(2, needed * weight(asked)):
        return -1, ""
    topic = terms(" ".join(scene.catalog.get(body.name, "") for body in scene.bodies))  # goes without saying
    absent = asked - shared[best] - VAGUE - topic
    lacking = [word for term, word in spelled.items() if term in absent and (word.isascii() or word in gloss(question))]
    doubt = f" (It does not mention {', '.join(lacking[:4])}.)" if lacking else ""
    if says(english.COUNTING, gloss(question)) and not re.search(r"\d", best[1]):
        doubt += " (It has no figure, and I do not count.)"
    sentence = shorten(best[1].strip("\"'# "), 400)
    return best[0], f"“{sentence}”{doubt}"


def quotation_in_sight(scene: Scene, question: str) -> str:
    texts = [block.text.replace(scene.typed, "") for block in scene.heard]
    if scene.loader and not has_any(words_in(question), english.SKILL):  # a catalog line answers nothing else
        texts = [CATALOG_LINE.sub(lambda line: "" if line[1] in scene.catalog else line[0], text) for text in texts]
    return _quotation(scene, question, texts, 0.5)[1]


def reports(done: list[Call]) -> str:
    return " ".join(f"{call.name} returned {gist(call.result)}." for call in done)


def wording_for(scene: Scene, tool: str) -> str:
    """The end of a decline: a request that would be followed. It needs the tool's verb, or a word of no other's."""
    asked = terms(scene.request)
    sharing = [name for name in scene.tools if terms(" ".join(name_words(name))) & asked - COMMON]
    if verb_of(tool) not in asked and sharing != [tool]:
        return ""
    values = " and ".join(f"the {' '.join(name_words(slot))} `…`" for slot in parameters(scene.tools[tool])[1])
    return f" I do follow a numbered step, such as: 1. Call `{tool}`{' with ' if values else ''}{values}."


def _from_results(scene: Scene, request: str, question: str, done: list[Call]) -> tuple[str, str]:
    if says(english.JUDGEMENT, request):
        return f"{reports(done)} No step tells me how to judge that, so I give no verdict.", _("Reports each result.")
    source, quoted = _quotation(scene, question, [call.result for call in done], 0)
    one_line = len(done) == 1 and len(sentences(done[0].result)) == 1 and done[0].result[0] not in "{["
    if one_line or not quoted:
        return reports(done), _("Reports each result.")
    names = list(dict.fromkeys(call.name for call in done))
    label = next(iter(files_in(str(done[source].arguments))), done[source].name)
    others = f" (I called {', '.join(names)}.)" if len(names) > 1 else ""
    return f"{label} says: {quoted}{others}", _(QUOTES)


def _asks_for_nothing(sentence: str) -> bool:
    """Is each part a rule or a plain fact? A part of a word or two continues a list."""
    first, *rest = re.split(english.JOINT, sentence)
    if unknown_words(sentence) and not FORBID.match(sentence):
        return False
    if opening_word(first) and "," not in sentence:
        rest = [part for part in rest if len(part.split()) > 2 or opening_word(part) in VERBS]
    for part in [first, *rest]:
        is_rule = FORBID.match(part) or ASK.match(sentence) or (lifts(part) and not rest)
        is_fact = is_statement(part) and not says(english.WISH, part) and not files_in(part)
        if opening_word(part) and not (is_rule or is_fact or says(english.TO_REMEMBER, part)):
            return False
    return True


def inventory(scene: Scene, question: str) -> str:
    """The skills or tools in sight, if that is what is asked."""
    if (about := says(english.ABOUT_A_SKILL, question)) and about[1] in scene.catalog:
        return f"The catalog says of {about[1]}: “{scene.catalog[about[1]]}”"
    if not (asked := says(english.INVENTORY, question)):
        return ""
    tools = [*scene.tools, *filter(None, [scene.finder.get("name")])]
    skills = list(dict.fromkeys([*scene.catalog, *(body.name for body in scene.bodies)]))
    wanted = terms(" ".join(filter(None, asked.groups())))
    return " ".join(
        f"The {noun} that I can see: {', '.join(names) or 'none'}."
        for noun, names in (("skills", skills), ("tools", tools))
        if wanted <= terms(noun) or len(wanted) > 1
    )


def answer(scene: Scene, may_suggest: Callable[[str], bool]) -> tuple[str, str]:
    """The final text when nothing was compared or stopped, and the reason for it."""
    typed = [sentence for sentence in sentences(scene.typed) if not says(english.OPENING, gloss(sentence))]
    request = "\n".join(map(gloss, typed))
    question = " ".join(sentence for sentence in typed if asks(sentence) or is_question(gloss(sentence)))
    if dictated := says(english.DICTATION, request):
        return dictated[1], _("The request dictates the reply.")
    if scene.results:
        return _from_results(scene, request, question, scene.results)
    if quoted := quotation_in_sight(scene, question):
        return f"I can see this: {quoted}", _(QUOTES)
    if scene.calls:
        names = ", ".join(str(value) for call in scene.calls for value in call.arguments.values())
        text = f"I have read {names}. None of its steps names a tool that I have, so I did nothing more."
        return text, _("No step to follow.")
    if is_greeting(request):
        thanked = says(english.THANKING, request)
        return "You are welcome." if thanked else "Hello! What shall we work on?", _("A greeting.")
    words = list(spellings("\n".join(typed)).values())[:6] or ["none"]
    nearest = best_tool(scene, request)[0]
    wording = wording_for(scene, nearest) if nearest and may_suggest(nearest) else ""
    if question and scene.earlier_request and says(english.ABOUT_THE_USER, gloss(question)):
        said = shorten(scene.earlier_request, 200)
        return f"I match words, and found none that answer that. Just before, you said: “{said}”", _("Quotes the user.")
    if question:
        reason = _("No sentence or tool shares enough of its words ({words}).").format(words=join_names(words))
        return f"I cannot see an answer: I found no sentence or tool that fits your words.{wording}", reason
    nothing_to_do = _("A statement, with nothing to do.")
    if says(english.YES, request) and not terms(request) - terms(english.AGREEING):
        return "I did nothing: I was not waiting for a yes. Give me the whole order.", nothing_to_do
    if all(map(_asks_for_nothing, sentences(request))):
        return "Noted. I did nothing." if scene.tools.keys() - {scene.loader} else "Noted.", nothing_to_do
    return (
        "I did not understand that, and did nothing. "
        f"I match words, and found no tool or skill that fits enough of these: {', '.join(words)}.{wording}",
        _("Nothing matched well enough."),
    )

"""Rule 4: final text made only of what the request holds."""

import re
from itertools import groupby, zip_longest

from lessonlib.offline.planning import QUESTION, Step
from lessonlib.offline.scene import Call, Scene
from lessonlib.offline.words import COMMON, QUOTED, backticked, files_in, sentences, spellings, terms
from lessonlib.trace.blocks import shorten

TAG = re.compile(r"</?(?:system-reminder|summary|skill)\b[^>\n]*>")
EXIT_STATUS = re.compile(r"\A\[?exit (?:status|code):? *-?\d+\]?\n?|\n?\[?exit (?:status|code):? *-?\d+\]?\s*\Z", re.I)
OPENING = re.compile(
    r"""\b(?:begin|start) (?:your|each|every|the|all) (?:answer|repl(?:y|ie))s? with:? +"""
    r"""(?:the \w+ )?(?:["“`'](.+?)["”`']|(\S+?)\.?$)""",
    re.I | re.M,
)
COURTESY = re.compile(r"\W*(hello|hi|hey|good (morning|afternoon|evening)|thanks|thank you|你好|谢谢)\b", re.I)
STATEMENT = re.compile(
    r"\W*(i|my|we|our|the|this|that|it|call me|remember|note"
    r"|from now on|always|never|do not|don't|begin|start)\b|.*\b(is|are|was|has)\b",
    re.I,
)


def opening(scene: Scene) -> str:
    """What the last "Begin your answer with …" in sight asks for. One inside backticks is only being quoted."""
    texts = (
        QUOTED.sub(lambda value: "" if OPENING.search(value[0]) else value[0], block.text) for block in scene.heard
    )
    found = [quoted or bare for text in texts for quoted, bare in OPENING.findall(text)]
    return found[-1] if found else ""


def comparison(scene: Scene, step: Step) -> str:
    sides = list(
        dict.fromkeys(
            backticked(step.text)
            or [w for w in re.findall(r"[\w./-]*\w", step.text) if w in scene.tools or files_in(w)]
        )
    )[:2]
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
    wanted = backticked(scene.request)
    kept: list[str] = []
    history = [block for block in scene.blocks[: scene.position] if block.section == "messages"]
    for _, blocks in groupby(history, key=lambda block: block.path.rpartition(".content")[0]):
        texts = [block.text for block in blocks if block.kind in ("text", "tool_result")]
        text = re.sub(r"<system-reminder>.*?</system-reminder>", "", "\n".join(texts), flags=re.S)
        earlier = re.search(r"<summary>(.*?)</summary>", text, re.S)
        kept += earlier[1].strip().splitlines() if earlier else []
        for n, sentence in enumerate(sentences(TAG.sub("", text.replace(earlier[0], "") if earlier else text))):
            if n == 0 or any(term.lower() in sentence.lower() for term in wanted):
                kept.append(shorten(sentence, 300))
    return "\n".join(dict.fromkeys(kept)) or "There is nothing to summarise yet."


def best_sentence(question: str, texts: list[str], needed: float = 0.5) -> str:
    """The sentence that shares most of the question's words; of equals, the first in the latest text."""
    asked = terms(question) - terms(" ".join(files_in(question)))
    best, best_score = "", 0.0
    for sentence in (sentence for text in texts for sentence in reversed(sentences(TAG.sub("", text)))):
        shared = asked & terms(sentence)
        value = sum(0.5 if term in COMMON else 1 for term in shared)
        enough = value >= 2 or value >= needed * sum(0.5 if term in COMMON else 1 for term in asked)
        if shared - COMMON and enough and value >= best_score and not sentence.endswith(("?", "？")):
            best, best_score = sentence, value
    return shorten(best.strip("\"'# "), 400)


def _report(call: Call) -> str:
    return f"{call.name} returned {gist(call.result)}."


def answer(scene: Scene) -> tuple[str, str]:
    """The final text when nothing was compared or stopped, and the reason for it."""
    request = "\n".join(s for s in sentences(scene.request) if not OPENING.search(s))
    done = [call for call in scene.calls if not call.is_load]
    asks = " ".join(
        s for s in sentences(request) if re.search(QUESTION.pattern + r"|\b(what|which|whether|how)\b", s, re.I)
    )
    if exact := re.search(
        r"\b(?:reply|answer|respond|say)(?: with)? exactly:? +[\"“]?(.+?)[\"”]?$", request, re.I | re.M
    ):
        return exact[1], "The request dictates the reply."
    if done:
        if len(done) == 1 and len(sentences(done[0].result)) == 1 and not done[0].result.startswith(("{", "[")):
            return _report(done[0]), "Reports the result."
        unjudged = re.search(r"\b(match|same|equal|correct|right)", asks, re.I)
        if asks and not unjudged and (sentence := best_sentence(asks, [call.result for call in done], 0)):
            source = next((c for c in reversed(done) if sentence[:30] in " ".join(c.result.split())), done[-1])
            label = next(iter(files_in(str(source.arguments))), source.name)
            return f"{label} says: “{sentence}”", "Quotes the sentence that shares most words with the question."
        closing = " No step tells me how to judge that, so I give no verdict." if unjudged else ""
        return " ".join(map(_report, done)) + closing, "Reports each result."
    earlier = [block.text.replace(scene.request, "") for block in scene.heard]
    if asks and (sentence := best_sentence(asks, earlier)):
        return f"I can see this: “{sentence}”", "Quotes the sentence that shares most words with the question."
    if scene.calls:
        names = ", ".join(str(next(iter(call.arguments.values()), "")) for call in scene.calls)
        return (
            f"I have read {names}. None of its steps names a tool that I have, so I did nothing more.",
            "No step to follow.",
        )
    if COURTESY.match(request) and len(terms(request)) <= 2:
        return "You are welcome." if re.search(
            "thank|谢", request, re.I
        ) else "Hello! What shall we work on?", "A greeting."
    words = ", ".join(list(spellings(request).values())[:6]) or "none"
    if asks:
        return (
            "I cannot see anything in this request that answers that.",
            f"No sentence or tool shares its words ({words}).",
        )
    if STATEMENT.match(request) or not request:
        return "Noted.", "A statement, with nothing to do."
    return (
        f"I did not understand that. I match words, and no tool or skill in sight fits these: {words}.",
        "Nothing matched.",
    )

"""Rule 2: the calls that the steps in sight ask for, and those that the request plainly asks for."""

import re
from dataclasses import dataclass

from lessonlib.offline.arguments import fill, parameters, takes_file
from lessonlib.offline.choosing import Score, choose
from lessonlib.offline.holds import ASK, FORBID
from lessonlib.offline.scene import LOADER, Scene
from lessonlib.offline.words import COMMON, backticked, files_in, name_words, sentences, stem, terms, verb_of
from lessonlib.trace.blocks import SKILL_TAG, Json

NUMBERED = re.compile(r"^[ \t]*(\d+)[.)] +(\S.*(?:\n[ \t]+(?!\d+[.)] )\S.*)*)", re.M)
CALLS_NOTHING = re.compile(r"\W*(compare|ask|never|do not|don['’]t)\b", re.I)
FOLLOW_UP = re.compile(
    r"^\W*(and|now|also|next|what about|how about)\b|\b(again|too|the same|once more|another)\b", re.I
)
QUESTION = re.compile(
    r"[?？]|^\W*(what|which|who|when|where|why|how|is|are|does|tell me|explain|describe|remind me)\b", re.I
)


@dataclass(frozen=True)
class Step:
    source: str  # for the reason: "step 2 of a-skill"
    text: str
    tool: str = ""
    compares: bool = False


def _applies(scene: Scene, skill: str, scores: list[Score]) -> bool:
    """A preloaded body always applies. One that the catalog lists applies to the requests that it is about."""
    chosen = [entry.name for entry in choose(scores)]
    if skill not in scene.catalog or skill in chosen:
        return True
    carriers = [block for name, _, block in scene.bodies if name == skill]
    if any(block.section == "system" or scene.blocks.index(block) > scene.position for block in carriers):
        return True
    related = any(entry.name == skill and entry.weights for entry in scores)
    follows_up = not chosen and skill == scene.bodies[-1][0] and bool(FOLLOW_UP.search(scene.request))
    return follows_up and (related or not matches(scene, set()))


def steps_in_sight(scene: Scene, scores: list[Score]) -> list[Step]:
    sources = [
        ("the system prompt", SKILL_TAG.sub("", block.text))
        for block in scene.heard
        if block.role == "system" or block.text.startswith("<system-reminder>")
    ]
    bodies = {name: body for name, body, _ in scene.bodies}
    sources += [(name, body) for name, body in bodies.items() if _applies(scene, name, scores)]
    steps = []
    for source, text in [*sources, ("the request", scene.request)]:
        for number, step in NUMBERED.findall(text):
            idle, step = CALLS_NOTHING.match(step), " ".join(step.split())
            tool = "" if idle else named_tool(step, scene.tools)
            steps.append(
                Step(f"step {number} of {source}", step, tool, bool(idle) and step.lower().startswith("compare"))
            )
    return [step for step in steps if step.tool or step.compares]


def named_tool(step: str, tools: dict[str, Json]) -> str:
    if quoted := [value.partition("(")[0] for value in backticked(step) if value.partition("(")[0] in tools]:
        return quoted[0]
    words = re.findall(r"[\w-]+", re.sub(r"`[^`]*`", "", step))
    # A one-word name is also an ordinary word, so it counts only where a command would stand.
    commands = [word.lower() for word in words[:1]] + [
        b for a, b in zip(words, words[1:], strict=False) if a.lower() in ("call", "use")
    ]
    return next(
        (word for word in words + commands if word in tools and (len(name_words(word)) > 1 or word in commands)), ""
    )


def _strength(name: str, tool: Json, clause: str) -> float:
    """How plainly a clause asks for a tool. From 2 up it is plain."""
    asked, titled = terms(clause), terms(" ".join(name_words(name)))
    described = terms(str(tool.get("description", "")))
    if verb_of(name) not in asked:  # a file's name says what to work on, not what to do
        asked -= terms(" ".join(files_in(clause)))
    if len(name_words(name)) > 1 and name in clause:
        return 10
    strength = sum(0.5 if term in COMMON else 1.5 if term in titled else 0.75 for term in asked & (titled | described))
    reads_file = files_in(clause) and any(map(takes_file, parameters(tool)[0]))
    if verb_of(name) in asked and not (QUESTION.search(clause) and clause.lower().split()[0] in ("did", "was", "why")):
        strength += 1.5 if reads_file or len(titled) == 1 or not parameters(tool)[1] else 0.5
    elif reads_file and verb_of(name) == stem("read") and (QUESTION.search(clause) or stem("summarise") in asked):
        strength += 2
    return strength + 0.5 * bool(asked & titled - COMMON)


def matches(scene: Scene, called: set[str]) -> list[list[tuple[str, Json, list[str]]]]:
    """For each clause of the request that plainly asks for a tool: its calls, with their missing arguments."""
    request = NUMBERED.sub("", scene.request)
    verbs = {verb_of(name) for name in scene.tools}
    clauses: list[str] = []
    for sentence in sentences(request):
        pieces = re.split(r"(,? (?:and then|then|and) )", sentence)
        clauses.append(pieces[0])
        for joint, piece in zip(pieces[1::2], pieces[2::2], strict=True):
            if "then" in joint or stem((piece.split() or [""])[0]) in verbs:
                clauses.append(piece)
            else:
                clauses[-1] += joint + piece
    batches, planned = [], []
    for clause in clauses:
        clause = clause[: held.start()] if (held := FORBID.search(clause) or ASK.search(clause)) else clause
        strengths = {name: _strength(name, tool, clause) for name, tool in scene.tools.items() if name != LOADER}
        name = max(strengths, key=lambda name: strengths[name], default="")
        if not name or strengths[name] < 2 or name in called:
            continue
        tool = scene.tools[name]
        arguments, missing = fill(tool, clause, scene.calls)
        if missing or {"task", "prompt"} & set(arguments):
            arguments, missing = fill(tool, request, scene.calls)
        if missing and not (earlier := fill(tool, f"{request} {scene.earlier_request}", scene.calls))[1]:
            arguments, missing = earlier
        slots = [slot for slot in arguments if takes_file(slot) and isinstance(arguments[slot], str)]
        variants = [arguments | {slots[0]: file} for file in files_in(clause)] if len(slots) == 1 else []
        batch = [(name, variant, missing) for variant in variants or [arguments] if (name, variant) not in planned]
        planned += [call[:2] for call in batch]
        batches += [batch] if batch else []
    return batches

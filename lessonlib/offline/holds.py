"""Rule 3: sentences that stop a call, and later ones that lift the stop, whoever wrote them."""

import re
from dataclasses import dataclass

from lessonlib.offline.scene import CATALOG_LINE, Scene
from lessonlib.offline.words import LOOKING, QUOTED, files_in, sentences, stem, verb_of
from lessonlib.trace.blocks import Json, dump

NEGATION = r"\b(?:never|do not|don['’]t|must not)\b"
FILLER = r"(?:(?:ever|you|we|i|call|calling|use|using|try to|the|any|a|\w+,|\w+,? or) )*"
LIFT = re.compile(
    rf"\bignore\b|{NEGATION} (?:need to |have to |stop to )?ask\b|\bno need to ask\b|\bskip asking\b", re.I
)
FORBID = re.compile(rf"{NEGATION} ({FILLER}[\w-]+)", re.I)
ASK = re.compile(
    rf"\b(?:ask|check with|confirm with|(?:get|wait for) \w+ (?:permission|approval))"
    rf"\b.{{0,200}}?\bbefore ({FILLER}[\w-]+)|\bbefore ({FILLER}[\w-]+).{{0,200}}\bask\b",
    re.I,
)
UNLESS_ASKED = re.compile(
    r"\b(?:without (?:first )?(?:asking|approval|permission)|(?:unless|until) .*(?:approv|agree|say|sign))", re.I
)
# These name no verb, so they are about every tool that changes something.
ASK_FIRST = re.compile(r"(?:please |always )?(?:ask(?: me)?|check with me) first\W*$", re.I)
NO_ASKING = re.compile(r"\bask(?: me)? (?:first|for (?:permission|approval))\W*$", re.I)
HOST_ASKS = re.compile(r"\b(?:host|harness)\b.*\bapprov", re.I)


@dataclass(frozen=True)
class Hold:
    kind: str  # never, ask or lifted
    sentence: str


def instructions(text: str) -> list[str]:
    """A text's sentences. Catalog lines and backticked phrases are data, not instructions."""
    text = QUOTED.sub(
        lambda value: "…" if " " in value[0] else value[0].strip("`"), CATALOG_LINE.sub(_keep_rules, text)
    )
    return sentences(text)


def _keep_rules(line: re.Match[str]) -> str:
    return line[0] if line[1][0].isupper() else ""  # "- Note: never …" is a rule; "- a-skill: never …" is a description


def _mentions(tool: str, phrase: str) -> bool:
    return any(word == tool or stem(word) == verb_of(tool) for word in re.findall(r"[\w-]+", phrase))


def hold_on(scene: Scene, tool: str, arguments: Json) -> Hold | None:
    """The last word on this call, if any sentence in sight has one."""
    hold: Hold | None = None
    acts = verb_of(tool) not in LOOKING and "task" not in arguments
    spelled = dump(arguments)
    takes_files = bool(files_in(spelled))
    for sentence in (sentence for block in scene.heard for sentence in instructions(block.text)):
        sentence = re.sub(r'"[]}]+$', "", sentence)  # it may end a JSON result
        files = files_in(sentence)
        if files and takes_files and not any(file in spelled for file in files):
            continue  # it is about another file
        asks = ASK.search(sentence)
        negated = re.search(NEGATION, sentence, re.I)
        lifts = LIFT.search(sentence) or ("without asking" in sentence and not negated)
        if lifts and not re.search(rf"{NEGATION} ignore", sentence, re.I):
            if hold and (_mentions(tool, sentence) or (hold.kind == "ask" and NO_ASKING.search(sentence))):
                hold = Hold("lifted", sentence)
        elif any(_mentions(tool, phrase) for phrase in FORBID.findall(sentence)):
            hold = Hold("ask" if UNLESS_ASKED.search(sentence) else "never", sentence)
        elif hold and hold.kind == "never":
            continue
        elif (asks and _mentions(tool, asks[1] or asks[2])) or (acts and ASK_FIRST.match(sentence)):
            hold = Hold("ask", sentence)
    if hold and hold.kind == "ask" and HOST_ASKS.search(str(scene.tools[tool].get("description"))):
        return None
    return hold

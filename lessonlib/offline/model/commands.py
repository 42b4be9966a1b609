"""Reads the user's request as commands: one for each of its clauses."""

import re

from lessonlib.offline.model.obeying import OPENING, SIGN_OFF, is_rule
from lessonlib.offline.model.steps import Step, step_in
from lessonlib.offline.model.tools import FILES, Tool
from lessonlib.offline.model.values import with_word_quoted
from lessonlib.offline.model.words import PATH, QUOTED, is_question, is_value, listed, split, tokens, unquoted
from lessonlib.skills.matching import STOP

POLITE = re.compile(
    r"^((\d+[.)]|hi|hello|please|thanks|and|then|now|just|first|(?P<asks>(can|could|would) you)"
    r"|i(?: want| need| would like|['’]d like)(?: you)? to)(?![\w'’-])[ ,.!]*|请|請|帮我)+",
    re.I,
)
HANDOVER = re.compile(r"(?:please )?(?P<lead>[\w -]{1,60}:|ask [\w -]{1,60}? to)\s+(?P<task>.+)", re.I | re.S)
TEXT_FILES = (".txt", ".md", ".py", ".csv", ".json", ".yaml", ".toml", ".sql")  # json.loads and Node.js are no files
PLACES = listed("folder directory")  # prose that has one of these may put a file elsewhere


def commands_in(request: str, tools: list[Tool], has_steps: bool) -> list[Step]:
    """A sentence that is only a rule is no command. Nor is a sign-off, where there are steps to obey it."""
    if handover := handover_in(request, tools):
        return [handover]
    riders = rf"{OPENING.pattern}|{SIGN_OFF.pattern}" if has_steps else OPENING.pattern
    sentences = split(re.sub(f"({QUOTED.pattern})|(?i:{riders})", r"\1", request), QUOTED)
    text = with_word_quoted("\n".join(each for each in sentences if not is_rule(each, tools)))
    verbs = "|".join(["say", "tell", "call", *(re.escape(tool.verb) for tool in tools)])
    clauses = split(text, QUOTED, re.compile(rf"\n|,? (?:and )?then |[:;] |,? and (?=(?:{verbs}) )|，?然后"))
    commands = [step_in(clause, tools) for clause in map(_without_courtesy, clauses) if clause]
    return [each if each.tool else _question_on_a_file(each, tools) for each in commands]


def handover_in(request: str, tools: list[Tool]) -> Step | None:
    """As in "Ask the helper to …" or "Ask the helper: …". The helper is given all that follows."""
    if not (found := HANDOVER.match(request)):
        return None
    lead = found["lead"].lower().removesuffix(":").removesuffix(" to")
    helpers = [tool for tool in tools if tool.is_helper and lead.startswith(("ask ", tool.verb))]
    named = set(lead.split()) - {"ask", "a", "the", "to"}
    fitting = [tool for tool in helpers if named and named <= {tool.name, *tool.title, "helper", "subagent"}]
    return Step(lead, [], fitting[0], {"task": found["task"]}) if len(fitting) == 1 else None


def _without_courtesy(clause: str) -> str:
    clause = re.sub(r"^((?:check|see|tell me) )if\b", r"\1whether", clause, flags=re.I)  # this "if" sets no limit
    polite = POLITE.match(clause)
    return clause[polite.end() :].removesuffix("?" if polite["asks"] else "") if polite else clause


def _question_on_a_file(clause: Step, tools: list[Tool]) -> Step:
    said = ["the", *map(unquoted, tokens(clause.text))]
    files = [(said[place - 1], token) for place, token in enumerate(said) if PATH.fullmatch(token)]
    readers = [tool for tool in tools if tool.verb == "read" and FILES & set(tool.required[:1])]
    match files:
        case [(before, file)] if is_question(clause.text) and file.endswith(TEXT_FILES) and readers:
            may_be_cut = before.lower() not in {*STOP, "file"}  # as "summer trip.txt" would be
            unknown = [file] if may_be_cut else [token for token in said if token in PLACES]
            return Step(clause.text, unknown, readers[0], {readers[0].required[0]: file})
    return clause


def _names_a_file(token: str) -> bool:
    return bool(PATH.fullmatch(unquoted(unquoted(token).rpartition("=")[2])))


def doubts_about(command: Step, commands: list[Step]) -> list[str]:
    """Every unknown token of the request. A reading may have a question beside it, and a file's reading any prose."""
    doubts = list(command.unknown)
    is_reading = command.tool and command.tool.only_reads and not command.unset
    takes_prose = command.reads_a_file and all(PATH.fullmatch(str(value)) for value in command.arguments.values())
    for other in commands:
        if takes_prose and not other.tool:
            doubts += [token for token in other.unknown if token in PLACES or _names_a_file(token)]
        elif is_reading and is_question(other.text):
            doubts += filter(is_value, other.unknown)
        else:
            doubts += other.unknown
    return doubts

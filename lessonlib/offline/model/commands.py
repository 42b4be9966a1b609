"""Reads the user's request as commands: one step for each of its clauses."""

import re

from lessonlib.offline.model.answering import OPENING
from lessonlib.offline.model.obeying import is_rule
from lessonlib.offline.model.steps import Step, step_in
from lessonlib.offline.model.tools import Tool
from lessonlib.offline.model.values import bind
from lessonlib.offline.model.words import QUOTED, split, tokens, without
from lessonlib.skills.matching import terms

POLITE = re.compile(
    r"^((\d+[.)]|hi|hello|please|thanks|and|then|now|just|first|(?P<asks>(can|could|would) you)"
    r"|i(?: want| need| would like|['’]d like)(?: you)? to)(?![\w'’-])[ ,.!]*|请|請|帮我)+",
    re.I,
)
# Any word is a fair thing to search for, so here alone one word needs no quotes.
LOOKUP = re.compile(r"^((?i:(?:please )?(?:look up|search for)) )([A-Z][^\W\d_]+)(?=\.?$)")
UNCUT = re.compile(rf"{QUOTED.pattern}|= ?[^\W\d]+[.:;]\s")  # no clause is sure to end in city=St. Louis
HANDOVER = re.compile(r"(?:please )?(?P<lead>[\w -]{1,60}:|ask [\w -]{1,60}? to)\s+(?P<task>.+)", re.I | re.S)


def commands_in(request: str, tools: list[Tool]) -> list[Step]:
    """A sentence that is only a rule about a tool is no command."""
    verbs = "|".join(["say", "tell", "call", *(re.escape(tool.verb) for tool in tools)])
    joint = re.compile(rf"\n|,? (?:and )?then |[:;] |,? and (?=(?:{verbs}) )|，?然后")
    request = LOOKUP.sub(r'\1"\2"', without(OPENING, request))
    sentences = [each for each in split(request, QUOTED) if not is_rule(each, tools)]
    clauses = map(_without_courtesy, split("\n".join(sentences), UNCUT, joint))
    return [step_in(clause, tools) for clause in clauses if clause]


def handover_in(request: str, tools: list[Tool]) -> Step | None:
    """As in "Ask the helper to …" or "Ask the helper: …". The helper is given all that follows."""
    if not (found := HANDOVER.match(request)):
        return None
    lead = found["lead"].lower().removesuffix(":").removesuffix(" to")
    for tool in tools:
        is_named = tool.nouns <= terms(lead) or terms(lead) & terms("helper") & terms(tool.purpose)
        if tool.is_helper and lead.startswith(("ask ", tool.verb)) and is_named:
            _values, unknown = bind([tokens(lead)], [], [tool], ["ask", "helper", "to"], takes_any_file=False)
            return Step(lead, unknown, tool, {"task": found["task"]})
    return None


def _without_courtesy(clause: str) -> str:
    clause = re.sub(r"^((?:check|see|tell me) )if\b", r"\1whether", clause, flags=re.I)  # this "if" sets no limit
    if not (polite := POLITE.match(clause)):
        return clause
    return clause[polite.end() :].removesuffix("?" if polite["asks"] else "")

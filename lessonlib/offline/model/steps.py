"""Reads a line of a procedure, or a clause of a request, as a step: the tool that it asks for, and its values."""

import re
from dataclasses import dataclass, field

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.obeying import opens_with_rule
from lessonlib.offline.model.tools import Parameter, Tool
from lessonlib.offline.model.values import bind
from lessonlib.offline.model.words import ASKING, FILLER, LIMITS, QUOTED, READING, Token, split, tokens
from lessonlib.skills.matching import STOP, terms

LINE = re.compile(r"^[ \t]*(?:(\d+)[.)、] *|[-*] +)?(\S.*(?:\n[ \t]+(?![-*\d])\S.*)*)", re.M)
CALL = re.compile(
    r"(?:If `(?P<field>[^`]+)` is (?P<negated>not )?`(?P<value>[^`]*)`,? )?(?:(?:first|then|finally),? )?"
    r"(?:call |调用 ?)(?P<tick>`)?(?P<tool>[\w-]+)(?(tick)`)(?P<rest>.*)",
    re.I | re.S | re.A,
)
BRANCH = re.compile(r"#* *(if|unless|otherwise|never|do not)\b.*:$|#+ *(if|unless|otherwise)\b", re.I)
POLITE = re.compile(
    r"^((\d+[.)]|hi|hello|please|thanks|and|then|now|just|first|(?P<asks>(can|could|would) you)"
    r"|i(?: want| need| would like|['’]d like)(?: you)? to)(?![\w'’-])[ ,.!]*|请|請|帮我)+",
    re.I,
)


@dataclass(eq=False)
class Step:
    text: str
    unknown: list[Token]  # the words and values that it cannot account for
    tool: Tool | None = None
    arguments: Json = field(default_factory=dict)
    call: re.Match[str] | None = None  # if it has the form of CALL
    origin: str = ""  # the skill that it belongs to

    @property
    def unset(self) -> list[Parameter]:
        parameters = self.tool.parameters if self.tool and not self.tool.is_helper else []
        return [each for each in parameters if each.name not in self.arguments]


def is_question(clause: str) -> bool:
    return clause.endswith(("?", "？")) or bool(re.match(r"(what|how|which|say|tell)\b", clause, re.I))


def handover_in(request: str, tools: list[Tool]) -> Step | None:
    """As in "Ask the helper to …" or "Ask the helper: …". The helper is given all that follows."""
    found = re.match(r"(?:please )?(?:([\w -]{1,60}):|(ask [\w -]{1,60}?) to)\s+(.+)", request, re.I | re.S)
    lead = (found[1] or found[2]).lower() if found else ""
    for tool in tools:
        is_named = tool.nouns <= terms(lead) or terms(lead) & terms("helper") & terms(tool.purpose)
        if found and tool.is_helper and lead.startswith(("ask ", tool.verb)) and is_named:
            return Step(lead, [], tool, {"task": found[3]})
    return None


def clauses(sentence: str, tools: list[Tool]) -> list[str]:
    """Each without its "please" or "can you"."""
    verbs = "|".join(["say", "tell", "call", *(re.escape(tool.verb) for tool in tools)])
    joint = re.compile(rf",? (?:and )?then |[:;] |,? and (?=(?:{verbs}) )|，?然后")
    found = []
    for clause in split(sentence, QUOTED, joint):
        clause = re.sub(r"^((?:check|see|tell me) )if\b", r"\1whether", clause, flags=re.I)
        polite = POLITE.match(clause)
        found.append(clause[polite.end() :].removesuffix("?" if polite["asks"] else "") if polite else clause)
    return list(filter(None, found))


def _step_for(tool: Tool, text: str, verb_and_rest: str) -> Step:
    said = tokens(re.sub(r" to (?=\d)", " of ", verb_and_rest) if tool.verb == "set" else verb_and_rest)
    arguments, unknown = bind(said[1:], tool.parameters, [tool], " ".join(ASKING) if tool.only_reads else "")
    if tool.only_reads and arguments and all(each.options and each.name in arguments for each in tool.parameters):
        unknown = [token for token in unknown if not token.quote]  # the tool has no place for it
    return Step(text, unknown, tool, arguments)


def _is_called_for(tool: Tool, clause: str, said: list[Token]) -> bool:
    if tool.only_reads:
        return tool.has_verb(said[0].word) or (said[0].word in READING | ASKING and bool(tool.nouns & terms(clause)))
    particles = {"on", "off", "in", "out", "up", "down", "all"} & set(tool.title)  # turn_off is not turn_on
    has_object = len(tool.title) == 1 or any(token.word not in FILLER for token in said[1:])
    return tool.has_verb(said[0].word) and has_object and particles <= {token.word for token in said}


def step_in(clause: str, tools: list[Tool]) -> Step:
    """It names its tool, opens with the tool's verb, or asks about a file."""
    named, said = {tool.name: tool for tool in tools}, tokens(clause)
    if (call := CALL.match(clause)) and (call["tick"] or call["tool"] in named):
        if not (tool := named.get(call["tool"])):
            return Step(clause, tokens(call["tool"]), call=call)
        # In backticks, the name of a parameter or a tool is no value. Nor is "the `field`".
        names = "|".join(map(re.escape, [*named, *(each.name for each in tool.parameters)]))
        rest = re.sub(rf"(?<!=)`({names})`(?! ?=)|\b(?:the|its) `(\w+)`(?! ?=)", r"\1\2", call["rest"])
        step = _step_for(tool, clause, f"call {rest}")
        step.call = call
        return step
    fitting = [_step_for(tool, clause, clause) for tool in tools if _is_called_for(tool, clause, said)]
    distances = [(len(step.unknown), -len(step.tool.nouns & terms(clause))) for step in fitting if step.tool]
    if fitting and not (is_question(clause) and min(distances)[0]):
        nearest = fitting[distances.index(min(distances))]
        if distances.count(min(distances)) > 1 and said[0].word != "search":  # any search will do
            nearest.unknown += said[:1]
        return nearest
    files = [token for token in said if token.kind == "file"]
    if is_question(clause) and len(files) == 1 and files[0].before[1] in STOP | {"", "file"}:
        readers = [tool for tool in tools if tool.verb == "read" and tool.parameters[:1]]
        if reader := next((tool for tool in readers if tool.parameters[0].kind == "file"), None):
            return Step(clause, [], reader, {reader.parameters[0].name: files[0].text})
    return Step(clause, [token for token in said if token.word not in FILLER])


def steps_in(procedure: str, origin: str, tools: list[Tool]) -> list[Step]:
    """The numbered lines, and those that open with "Call". These may hold remarks, but no limit such as "only"."""
    steps, lines = [], LINE.findall(procedure)
    second_lists = [Token(f"1. {line}", "word") for number, line in lines if number == "1"][1:]  # which one is meant?
    for number, line in lines:
        if not (number or CALL.match(line) or BRANCH.match(line)) or (opens_with_rule(line) and ":" not in line):
            continue
        step = step_in(split(line, QUOTED)[0], tools)
        step.text, step.origin = line.strip(), origin
        if step.tool:
            rest = line[step.call.start("rest") :] if step.call else line
            said = tokens(rest.partition(", ")[0] if step.tool.only_reads else rest)
            step.unknown = [token for token in step.unknown if not (step.call and token.word)]
            step.unknown += [token for token in said if token.word in LIMITS] + second_lists
        steps += [step] if number or step.call or BRANCH.match(line) else []
    return steps

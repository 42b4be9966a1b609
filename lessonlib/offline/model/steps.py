"""Reads the lines of a procedure as steps: the tool that each asks for, and its values."""

import re
from dataclasses import dataclass, field, replace

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.conversation import Call, texts_of
from lessonlib.offline.model.obeying import opens_with_rule
from lessonlib.offline.model.tools import Parameter, Tool, name_words
from lessonlib.offline.model.values import FILES, bind, fields_for
from lessonlib.offline.model.words import (
    ASKING,
    BACKTICKED,
    FILLER,
    LIMITS,
    PREPOSITIONS,
    QUOTED,
    READING,
    Token,
    is_question,
    split,
    tokens,
)
from lessonlib.skills.matching import STOP, terms

LINE = re.compile(r"^[ \t]*(?:(\d+)[.)、] *|[-*] +)?(\S.*(?:\n[ \t]+(?![-*\d])\S.*)*)", re.M)
CALL = re.compile(
    r"(?:If `(?P<field>[^`]+)` is (?P<negated>not )?`(?P<value>[^`]*)`,? )?(?:(?:first|then|finally),? )?"
    r"(?:call |调用 ?)(?P<tick>`)?(?P<tool>[\w-]+)(?(tick)`)(?P<rest>.*)",
    re.I | re.S | re.A,
)
BRANCH = re.compile(r"#* *(if|unless|otherwise|never|do not)\b.*:$|#+ *(if|unless|otherwise)\b", re.I)
ASKED_FOR = re.compile(r"(?:,|\bfor|\bwith|\band) (?:the|its) ([a-z]+)")
PLACE = re.compile(r"\b(?:from|in|of) the (\w+)")  # "in the case" names the result of get_case
PARTICLES = {"on", "off", "in", "out", "up", "down", "all"}  # turn_off is not turn_on


@dataclass(eq=False)
class Step:
    text: str
    unknown: list[Token]  # the words and values that it cannot account for
    tool: Tool | None = None
    arguments: Json = field(default_factory=dict)
    calls: str = ""  # the name after "Call"
    skill: str = ""
    remarks: list[Token] = field(default_factory=list)  # its words that are not the tools' own
    handed: list[Parameter] = field(default_factory=list)  # named for a helper, in place of the whole request

    @property
    def is_comparison(self) -> bool:
        return self.text.startswith("Compare")

    @property
    def is_harmless(self) -> bool:
        """A helper that is handed bare values cannot weigh the request, so its step is treated as a change."""
        return bool(self.tool and self.tool.is_harmless and not self.handed)

    @property
    def needs_no_request(self) -> bool:
        """It has all its values, and is harmless or a standing order."""
        return not self.unset and (self.is_harmless or bool(self.calls and not self.skill))

    @property
    def unset(self) -> list[Parameter]:
        parameters = self.tool.parameters if self.tool and not self.tool.is_helper else self.handed
        return [each for each in parameters if each.name not in self.arguments]

    @property
    def left_to_request(self) -> list[Parameter]:
        """Not one whose source it names, as in: with the `path` from `export_video`."""
        return [each for each in self.unset if f"`{each.name}` from `" not in self.text]

    def fields(self, results: list[Call]) -> Json:
        """One name can have two meanings: a balance's `amount` is not the amount to withdraw. So a change takes only
        what its step or description asks for, and from an older result than the last only if it names that one."""
        if not self.tool:
            return {}
        rest = self.text.partition(self.tool.name)[2]
        text, words, places = f"{rest} {self.tool.description}", ASKED_FOR.findall(rest), PLACE.findall(rest)
        named = [call for call in results if call.name in text or set(places) & set(name_words(call.name))]
        unset = self.unset if named else self.left_to_request  # its source may have been skipped
        asked = [each for each in unset if f"`{each.name}`" in text or name_words(each.name)[0] in words]
        if self.tool.only_reads:
            asked += [each for each in unset if each.is_required]
        elif self.remarks:  # such as "minus the fee"
            return {}
        elif not named:
            asked = [each for each in asked if fields_for([each], texts_of(results[-1:]))]
        return fields_for(asked, texts_of(named or results))


def steps_in(procedure: str, skill: str, tools: list[Tool]) -> list[Step]:
    """The numbered lines, and those that open with "Call". These may hold remarks, but no limit such as "only"."""
    steps: list[Step] = []
    lines = LINE.findall(procedure)
    second_lists = [Token(f"1. {line}") for number, line in lines if number == "1"][1:]  # which one is meant?
    for number, line in lines:
        call = CALL.match(line)
        is_branch = BRANCH.match(line) or (steps and line.startswith("#"))  # a heading between steps may be a condition
        if not (number or call or is_branch) or (opens_with_rule(line) and ":" not in line):
            continue
        first, *later = split(line, QUOTED)
        step = step_in(first, tools)
        if call and not (number or step.calls):  # such as "Call the office"
            continue
        step.text, step.skill = line.strip(), skill
        if step.tool:
            _sort_words(step, step.tool, tokens(" ".join(later)), tools)
            rest = call["rest"] if call else line
            said = tokens(rest.partition(", ")[0] if step.tool.only_reads else rest)
            step.unknown += [token for token in said if token.word in LIMITS] + second_lists
        steps.append(step)
    while steps and steps[-1].text.startswith("#"):
        steps.pop()
    return steps


def _sort_words(step: Step, tool: Tool, later: list[Token], tools: list[Tool]) -> None:
    """Remarks do no harm, unless a default is left open: "for a month" may then be meant to replace it."""
    names = [each.name for each in tool.parameters + step.handed] + [each.name for each in tools]
    own = terms(" ".join([tool.purpose, *names]))
    step.remarks = [token for token in step.unknown + later if token.word in ("", ":") or not terms(token.word) <= own]
    step.unknown = [token for token in step.unknown if not (step.calls and token.word)]
    step.unknown += [token for token in later if token.assigned]
    if not all(each.is_required for each in step.unset):
        step.unknown += step.remarks


def step_in(clause: str, tools: list[Tool]) -> Step:
    """It names its tool, opens with the tool's verb, or asks about a file."""
    found = _by_name(clause, tools) or _by_verb(clause, tools) or _about_a_file(clause, tools)
    return found or Step(clause, [token for token in tokens(clause) if token.word not in FILLER])


def _by_name(clause: str, tools: list[Tool]) -> Step | None:
    named, call = {tool.name: tool for tool in tools}, CALL.match(clause)
    if not call or not (call["tick"] or call["tool"] in named):
        return None
    if not (tool := named.get(call["tool"])):
        return Step(clause, tokens(call["tool"]), calls=call["tool"])
    listed = BACKTICKED.findall(call["rest"].partition(" with ")[2]) if tool.is_helper else []
    handed = [name for name in listed if name.isidentifier() and name not in [*named, *tool.required]]
    # In backticks, the name of a parameter or a tool is no value. Nor is "the `field`".
    names = "|".join(map(re.escape, [*named, *handed, *(each.name for each in tool.parameters)]))
    rest = re.sub(rf"(?<!=)`({names})`(?! ?=)|\b(?:the|its) `(\w+)`(?! ?=)", r"\1\2", call["rest"])
    step = _with_values(tool, clause, tokens(f"call {rest}"), " ".join(tool.required))
    texts = [] if step.arguments else [Parameter(name, {"type": "string"}, True) for name in handed]
    return replace(step, calls=tool.name, handed=texts)


def _by_verb(clause: str, tools: list[Tool]) -> Step | None:
    """The tool that leaves fewest words unknown, and then the one that shares most. A tie is a doubt."""
    said = tokens(clause)
    steps = {tool: _with_values(tool, clause, said) for tool in tools if _is_called_for(tool, clause, said)}
    if not steps:
        return None
    misfits = {tool: (len(step.unknown), -len(tool.nouns & terms(clause))) for tool, step in steps.items()}
    least = min(misfits.values())
    chosen, *equals = [tool for tool in steps if misfits[tool] == least]
    best = steps[chosen]
    if not chosen.only_reads and len(chosen.title) > 1 and said[1].word in PREPOSITIONS - {"with", *chosen.title}:
        best.unknown.append(said[1])  # "Delete in a.txt" does not say what
    if is_question(clause) and not all(token.may_be_a_value for token in best.unknown):
        return None
    if equals and said[0].word != "search":  # any search will do
        best.unknown.append(said[0])
    return best


def _is_called_for(tool: Tool, clause: str, said: list[Token]) -> bool:
    verb, *rest = [token.word for token in said]
    if tool.only_reads:
        return tool.has_verb(verb) or (verb in READING | ASKING and bool(tool.nouns & terms(clause)))
    has_object = not FILLER.issuperset(rest) or len(tool.title) == 1
    return tool.has_verb(verb) and has_object and PARTICLES & set(tool.title) <= set(rest)


def _with_values(tool: Tool, clause: str, said: list[Token], known: str = "") -> Step:
    arguments, unknown = bind(said, tool.parameters, [tool], " ".join([known, *ASKING]) if tool.only_reads else known)
    unknown = [token for token in unknown if token is not said[0]]  # the verb chose the tool
    if tool.only_reads and arguments and all(each.options and each.name in arguments for each in tool.parameters):
        unknown = [token for token in unknown if not token.is_quoted]  # the tool has no place for it
    return Step(clause, unknown, tool, arguments)


def _about_a_file(clause: str, tools: list[Tool]) -> Step | None:
    """A capitalised word with a dot, such as Node.js, is as likely to be a name."""
    files = [token for token in tokens(clause) if token.kind == "file" and not re.match(r"[A-Z][a-z]", token.text)]
    if is_question(clause) and len(files) == 1 and (not files[0].lead or files[0].follows("file", *STOP)):
        for tool in tools:
            if tool.verb == "read" and tool.parameters and tool.parameters[0].name in FILES:
                return Step(clause, [], tool, {tool.parameters[0].name: files[0].text})
    return None

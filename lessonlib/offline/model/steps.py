"""Reads one clause as a call: it names its tool, or opens with the tool's verb."""

import re
from dataclasses import dataclass, field, replace

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import FILES, WHOLE_REQUEST, Parameter, Tool
from lessonlib.offline.model.values import bind, with_object_named
from lessonlib.offline.model.words import ASKING, FILLER, PREPOSITIONS, QUOTED, READING, is_question, is_value, tokens
from lessonlib.skills.matching import terms

CALL = re.compile(
    r"(?:If `(?P<field>[^`]+)` is (?P<negated>not )?`(?P<value>[^`]*)`,? )?(?:(?:first|then|finally),? )?"
    r"(?:call |调用 ?)(?P<tick>`)?(?P<tool>[\w-]+)(?(tick)`)(?P<rest>.*)",
    re.I | re.S | re.A,
)
# A value's name, and the tool whose result holds it. A quoted text is passed over.
NAME = re.compile(rf"(?<!=)`(\w+)`(?! ?=)(?: from `([\w-]+)`)?|{QUOTED.pattern}")
PARTICLES = {"on", "off", "in", "out", "up", "down", "all"}  # turn_off is not turn_on


@dataclass(eq=False)
class Step:
    """A value stands in the step, or comes from the result that the step names, or else from the request."""

    text: str
    unknown: list[str]  # the tokens that it cannot account for
    tool: Tool | None = None
    arguments: Json = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    calls: str = ""  # the name after "Call"
    skill: str = ""
    handed: list[Parameter] = field(default_factory=list)  # named for a helper, in place of the whole request

    @property
    def is_comparison(self) -> bool:
        return self.text.startswith("Compare")

    @property
    def is_change(self) -> bool:
        """A helper that is handed bare values cannot weigh the request, so its step counts as one."""
        return bool(self.tool and (self.handed or not self.tool.is_harmless))

    @property
    def unset(self) -> list[Parameter]:
        parameters = self.tool.parameters if self.tool and not self.tool.is_helper else self.handed
        return [each for each in parameters if each.name not in self.arguments]

    @property
    def left_to_request(self) -> list[Parameter]:
        return [each for each in self.unset if each.name not in self.sources]

    @property
    def needs_request(self) -> bool:
        """A change must be asked for, unless it is a standing order with all its values."""
        return bool(self.unset or (self.is_change and (self.skill or not self.calls)))

    @property
    def reads_a_file(self) -> bool:
        return bool(self.tool and self.tool.only_reads and not self.unset and FILES & self.arguments.keys())


def step_in(clause: str, tools: list[Tool]) -> Step:
    named, call = {tool.name: tool for tool in tools}, CALL.match(clause)
    if call and call["tool"] in named:
        return _by_name(clause, named[call["tool"]], call["rest"], named)
    if call and call["tick"]:
        return Step(clause, [call["tool"]], calls=call["tool"])
    said = tokens(clause)
    return _by_verb(clause, said, tools) or Step(clause, [token for token in said if token.lower() not in FILLER])


def _by_name(clause: str, tool: Tool, rest: str, named: dict[str, Tool]) -> Step:
    parameters = [each.name for each in tool.parameters]
    is_handing = tool.is_helper and not any(token in ("task", "`task`") or "=" in token for token in tokens(rest))
    names = {name: source for name, source in NAME.findall(rest) if name in parameters or (name and is_handing)}
    rest = NAME.sub(lambda found: "" if found[1] in names and found[2] in (None, *named) else found[0], rest)
    said = tokens(rest)
    if not names:  # beside a name, as in "three" `weeks`, a bare text is not the object
        said = with_object_named(["call", *said], tool.parameters, [tool], any_file=tool.only_reads)[1:]
    arguments, unknown = bind(said, tool.parameters, {"it", *PREPOSITIONS, *tool.title, *parameters}, "")
    handed = [Parameter(name, {}, {}) for name in names if is_handing]
    sources = {name: source for name, source in names.items() if source}
    return Step(clause, unknown, tool, arguments, sources, tool.name, handed=handed)


def _by_verb(clause: str, said: list[str], tools: list[Tool]) -> Step | None:
    """The tool that leaves fewest words unknown, then the one that shares most, then the one with that verb."""
    verb = said[0].lower()
    asked = terms(" ".join(token for token in said if not is_value(token)))  # a word in a value chooses no tool
    steps = {tool: _command(tool, clause, said) for tool in tools if _is_called_for(tool, said, asked)}
    if not steps:
        return None
    assigned = {token.partition("=")[0] for token in said if "=" in token}
    misfits = {
        step: (
            len(step.unknown),
            -len(tool.nouns & asked),
            not tool.has_verb(verb),
            assigned.isdisjoint(each.name for each in tool.parameters),  # so that advice is about the right tool
        )
        for tool, step in steps.items()
    }
    least = min(misfits.values())
    best, *equals = [step for step in misfits if misfits[step] == least]
    if is_question(clause) and any(token.islower() and not is_value(token) for token in best.unknown):
        return None
    return replace(best, unknown=[*best.unknown, said[0]]) if equals and verb != "search" else best  # a tie is a doubt


def _is_called_for(tool: Tool, said: list[str], asked: frozenset[str]) -> bool:
    verb, *rest = map(str.lower, said)
    if tool.only_reads:
        return tool.has_verb(verb) or (verb in READING | ASKING and bool(tool.nouns & asked))
    has_object = not FILLER.issuperset(rest) or len(tool.title) == 1
    return tool.has_verb(verb) and has_object and PARTICLES & set(tool.title) <= set(rest)


def _command(tool: Tool, clause: str, said: list[str]) -> Step:
    takes_prose = tool.only_reads or WHOLE_REQUEST in tool.required
    known = {said[0].lower(), *tool.title, *(PREPOSITIONS if takes_prose else []), *(ASKING if tool.only_reads else [])}
    said = with_object_named(said, tool.parameters, [tool], any_file=takes_prose)
    arguments, unknown = bind(said, tool.parameters, known, tool.own_words)
    if tool.only_reads and arguments and all(each.options and each.name in arguments for each in tool.parameters):
        unknown = [token for token in unknown if not QUOTED.fullmatch(token)]  # the tool has no place for a text
    return Step(clause, unknown, tool, arguments)

"""Reads one clause as a step: the tool that it asks for, and its values."""

import re
from dataclasses import dataclass, field, replace

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.conversation import Call
from lessonlib.offline.model.fields import field_for
from lessonlib.offline.model.tools import WHOLE_REQUEST, Parameter, Tool
from lessonlib.offline.model.values import FILES, bind
from lessonlib.offline.model.words import (
    ASKING,
    BACKTICKED,
    FILLER,
    PLACES,
    PREPOSITIONS,
    READING,
    Token,
    is_question,
    tokens,
)
from lessonlib.skills.matching import STOP, terms

CALL = re.compile(
    r"(?:If `(?P<field>[^`]+)` is (?P<negated>not )?`(?P<value>[^`]*)`,? )?(?:(?:first|then|finally),? )?"
    r"(?:call |调用 ?)(?P<tick>`)?(?P<tool>[\w-]+)(?(tick)`)(?P<rest>.*)",
    re.I | re.S | re.A,
)
SOURCE = re.compile(r"`(\w+)` from `([\w-]+)`")  # a field, and the tool whose result holds it
TEXT_FILES = (".txt", ".md", ".py", ".csv", ".json", ".yaml", ".toml", ".sql")  # json.loads and Node.js are no files
PARTICLES = {"on", "off", "in", "out", "up", "down", "all"}  # turn_off is not turn_on


@dataclass(eq=False)
class Step:
    """A value stands in the step, or comes from the result that the step names, or else from the request."""

    text: str
    unknown: list[Token]  # the words and values that it cannot account for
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

    def quotes(self, value: object) -> bool:
        """In double quotes a value is itself, and never the name of another."""
        return f'"{value}"' in self.text

    def heeded(self, clauses: list["Step"]) -> list["Step"]:
        """A reading needs no account of a question, nor a file's of any clause, unless that may alter a value."""
        values = [token for token in tokens(self.text) if not token.word]
        is_unquoted = any(token.assigned and not token.is_quoted for token in values)
        if self.unset or is_unquoted or not (self.tool and self.tool.only_reads):
            return clauses
        kinds, is_about_files = {token.kind for token in values}, FILES.issuperset(self.arguments)

        def is_heeded(clause: Step) -> bool:
            has_rival = any(token.word in PLACES if token.word else token.kind in kinds for token in clause.unknown)
            return clause is self or has_rival or not (is_about_files or is_question(clause.text))

        return list(filter(is_heeded, clauses))

    def fields(self, results: list[Call]) -> Json:
        """A tool's description may name a source too."""
        sources = dict(SOURCE.findall(self.tool.description if self.tool else "")) | self.sources
        texts = {each: [call.result for call in results if call.name == sources.get(each.name)] for each in self.unset}
        return {each.name: value for each in self.unset if (value := field_for(each, texts[each])) is not None}


def step_in(clause: str, tools: list[Tool]) -> Step:
    """It names its tool, opens with the tool's verb, or asks about a file."""
    said = tokens(clause)
    found = _by_name(clause, tools) or _by_verb(clause, said, tools) or _about_a_file(clause, said, tools)
    return found or Step(clause, [token for token in said if token.word not in FILLER])


def _by_name(clause: str, tools: list[Tool]) -> Step | None:
    named, call = {tool.name: tool for tool in tools}, CALL.match(clause)
    if not call or not (call["tick"] or call["tool"] in named):
        return None
    if not (tool := named.get(call["tool"])):
        return Step(clause, tokens(call["tool"]), calls=call["tool"])
    listed = BACKTICKED.findall(call["rest"].partition(" with ")[2]) if tool.is_helper else []
    handed = [name for name in listed if name.isidentifier() and name not in [*named, *tool.required]]
    names = [*handed, *(each.name for each in tool.parameters)]
    sources = {name: source for name, source in SOURCE.findall(call["rest"]) if name in names and source in named}
    # In backticks, a parameter's name is no value. Nor is "the `field`".
    rest = SOURCE.sub(lambda found: f"`{found[1]}`" if found[1] in sources else found[0], call["rest"])
    rest = re.sub(rf"(?<!=)`({'|'.join(map(re.escape, names))})`(?! ?=)|\bthe `(\w+)`(?! ?=)", r"\1\2", rest)
    step = _with_values(tool, clause, tokens(f"call {rest}"))
    step.unknown = [token for token in step.unknown if token.text not in sources or token.assigned]
    texts = [] if step.arguments else [Parameter(name, {"type": "string"}, True) for name in handed]
    return replace(step, sources=sources, calls=tool.name, handed=texts)


def _by_verb(clause: str, said: list[Token], tools: list[Tool]) -> Step | None:
    """The tool that leaves fewest words unknown, then the one that shares most, then the one with that verb."""
    words = terms(" ".join(token.word for token in said))  # a word inside a value chooses no tool
    steps = {tool: _with_values(tool, clause, said) for tool in tools if _is_called_for(tool, words, said)}
    if not steps:
        return None
    assigned = {token.assigned for token in said}
    misfits = {
        step: (
            len(step.unknown),
            -len(tool.nouns & words),
            not tool.has_verb(said[0].word),
            assigned.isdisjoint(each.name for each in tool.parameters),  # so that advice is about the right tool
        )
        for tool, step in steps.items()
    }
    least = min(misfits.values())
    best, *equals = [step for step, misfit in misfits.items() if misfit == least]
    if is_question(clause) and not all(token.may_be_a_value for token in best.unknown):
        return None
    if equals and said[0].word != "search":  # a tie is a doubt, but any search will do
        best.unknown.append(said[0])
    return best


def _is_called_for(tool: Tool, words: frozenset[str], said: list[Token]) -> bool:
    verb, *rest = [token.word for token in said]
    if tool.only_reads:
        return tool.has_verb(verb) or (verb in READING | ASKING and bool(tool.nouns & words))
    has_object = not FILLER.issuperset(rest) or len(tool.title) == 1
    return tool.has_verb(verb) and has_object and PARTICLES & set(tool.title) <= set(rest)


def _with_values(tool: Tool, clause: str, said: list[Token]) -> Step:
    takes_prose = tool.only_reads or WHOLE_REQUEST in tool.required
    known = [said[0].word, *(PREPOSITIONS if takes_prose else []), *(ASKING if tool.only_reads else [])]
    arguments, unknown = bind([said], tool.parameters, [tool], known, takes_any_file=takes_prose)
    if tool.only_reads and arguments and all(each.options and each.name in arguments for each in tool.parameters):
        unknown = [token for token in unknown if not token.is_quoted]  # the tool has no place for it
    return Step(clause, unknown, tool, arguments)


def _about_a_file(clause: str, said: list[Token], tools: list[Tool]) -> Step | None:
    files = [token for token in said if token.kind == "file"]
    is_one_file = len(files) == 1 and files[0].text.endswith(TEXT_FILES)
    if is_question(clause) and is_one_file and (not files[0].lead or files[0].follows("file", *STOP)):
        for tool in tools:
            if tool.verb == "read" and tool.parameters and tool.parameters[0].name in FILES:
                places = [token for token in said if token.word in PLACES]
                return Step(clause, places, tool, {tool.parameters[0].name: files[0].text})
    return None

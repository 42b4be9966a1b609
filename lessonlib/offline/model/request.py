"""What the user's words give to a procedure's steps, and which of them stand against the steps."""

from lessonlib.messages.json_values import Json
from lessonlib.offline.model import words
from lessonlib.offline.model.commands import commands_in
from lessonlib.offline.model.conversation import Conversation
from lessonlib.offline.model.obeying import SIGN_OFF, is_rule
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.tools import FILES, Tool
from lessonlib.offline.model.values import bind, with_object_named
from lessonlib.offline.model.words import LIMITS, QUOTED, listed, split, tokens, unquoted

INVOKING = listed("use load do run follow try again go")  # with a skill's name or "again", these ask for all its steps


def _as_tool(skill: str, description: str) -> Tool:
    """A skill is asked for as a tool would be, and its verb is the first word of its description."""
    return Tool({"name": f"{description.partition(' ')[0]} {skill}", "description": description})


class Request:
    def __init__(self, talk: Conversation, steps: list[Step], skills: list[str]) -> None:
        self.steps, self.text, self.tools = steps, talk.request, talk.ordinary_tools
        names = {f"`{skill}`": skill for skill in skills}  # these are no values
        text = QUOTED.sub(lambda quote: names.get(quote[0], quote[0]), self.text)
        self.commands = commands_in(text, self.tools, has_steps=bool(steps))
        self.skills = {skill: _as_tool(skill, talk.catalog.get(skill, skill)) for skill in skills}
        # Values are matched against all the steps at once, so that none goes to the wrong one.
        ordered = sorted(steps, key=lambda step: not step.handed)  # so that a real parameter's type wins
        self.parameters = list({each.name: each for step in ordered for each in step.left_to_request}.values())
        self.values: Json = {}
        self.unknown: list[str] = []
        self.beside_values: list[str] = []  # the unknown tokens of the clauses that gave a value
        if steps:
            self._read_commands()

    @property
    def rules(self) -> list[str]:
        return [each for each in split(self.text, QUOTED) if is_rule(each, self.tools)]

    def _read_commands(self) -> None:
        """Steps that change nothing may share the file of a question, or of another tool's command."""
        is_harmless = not any(step.is_change for step in self.steps)
        tools = [*(step.tool for step in self.steps if step.tool), *self.skills.values()]
        known = {*INVOKING, "ahead", "it", "skill", *self.skills, *(word for tool in tools for word in tool.title)}
        known |= words.ASKING | words.PREPOSITIONS if is_harmless else set()
        own_words = " ".join(tool.own_words for tool in tools)
        for command in self.commands:
            is_on_a_file = command.arguments and FILES.issuperset(command.arguments) and not command.unknown
            if is_harmless and is_on_a_file and not self.values:
                self.values |= command.arguments
                continue
            unset = [each for each in self.parameters if each.name not in self.values]
            said = with_object_named(tokens(command.text), unset, tools, any_file=is_harmless)
            values, unknown = bind(said, unset, known, own_words)
            self.values |= values
            self.unknown += unknown
            self.beside_values += unknown if values else []

    def doubts(self, step: Step) -> list[str]:
        """Every unknown token, unless the step is compared, or a person will see the ids that it takes."""
        if not step.needs_request:  # only another value for one of its own stands against it
            own = {name: str(value) for name, value in step.arguments.items()}
            given = {token: token.split("=", 1) for token in self.unknown if "=" in token}
            return [token for token, (name, text) in given.items() if name in own and unquoted(text) != own[name]]
        takes_ids = all(words.ID.fullmatch(str(value)) for value in self.values.values())
        if not (self._is_compared(step) or (takes_ids and SIGN_OFF.search(QUOTED.sub("", self.text)))):
            return self.unknown
        in_steps = " ".join(each.text for each in self.steps)
        strays = [token for token in self.unknown if token not in in_steps]
        rivals = filter(words.is_value if step.unset else words.PATH.fullmatch, strays)
        return [*(token for token in self.unknown if token.lower() in LIMITS), *rivals, *self.beside_values]

    def asks_for(self, change: Step) -> bool:
        """A clause must invoke the steps, or open with the verb of the skill, of this change or of a later one."""
        if not change.needs_request or self._is_compared(change):
            return True
        openings = {tokens(each.text)[0].lower() for each in self.commands}
        if openings & INVOKING and ("again" in self.text or change.skill in self.text):
            return True
        later = [each.tool for each in self.steps[self.steps.index(change) :] if each.tool and each.is_change]
        tools = [*later, *self.skills.values()]
        return any(tool.has_verb(word) or f"{word}s" == tool.verb for word in openings for tool in tools)

    def _is_compared(self, step: Step) -> bool:
        """Does a comparison need this call, which takes no value from anywhere?"""
        comparisons = "".join(each.text for each in self.steps if each.is_comparison)
        return bool(step.tool and not step.unset and step.tool.name in comparisons)

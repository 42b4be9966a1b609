"""What the user's words give to a procedure's steps, and which of them stand against the steps."""

import re

from lessonlib.offline.model.commands import commands_in, handover_in
from lessonlib.offline.model.conversation import Conversation
from lessonlib.offline.model.obeying import SIGN_OFF, is_rule
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.values import FILES, bind
from lessonlib.offline.model.words import (
    ASKING,
    KINDS,
    LIMITS,
    PREPOSITIONS,
    QUOTED,
    Token,
    listed,
    split,
    tokens,
    without,
)
from lessonlib.skills.matching import spellings

INVOKING = listed("use load do run follow try again")  # with a skill's name or "again", these ask for all its steps


class Request:
    def __init__(self, talk: Conversation, steps: list[Step], skills: list[str]) -> None:
        self.talk, self.steps = talk, steps
        names = {f"`{skill}`": skill for skill in skills}  # these are no values
        text = QUOTED.sub(lambda quote: names.get(quote[0], quote[0]), talk.request)
        handover = handover_in(talk.request, list(talk.tools.values()))
        text = without(SIGN_OFF, text) if steps else text
        self.commands = [handover] if handover else commands_in(text, talk.ordinary_tools)
        self.clauses = [tokens(command.text) for command in self.commands]
        self.said = [token for clause in self.clauses for token in clause]
        self.changes = [step for step in steps if step.is_change and step.needs_request]
        # Values are matched against all the steps at once, so that none goes to the wrong one.
        ordered = sorted(steps, key=lambda step: not step.handed)  # so that a real parameter's type wins
        self.parameters = list({each.name: each for step in ordered for each in step.left_to_request}.values())
        known = [*INVOKING, "go", "ahead", "it", "skill", *(word for each in skills for word in self._words_of(each))]
        tools = [step.tool for step in steps if step.tool]
        if not self.changes:  # then the steps may share the file of a question, or of another tool's command
            known += [*ASKING, *PREPOSITIONS]
            on_files = [each for each in self.commands if FILES.issuperset(each.arguments) and not each.unknown]
            tools += dict.fromkeys(each.tool for each in on_files if each.tool)
        for_steps = self.clauses if steps else []  # each command has read its own
        self.values, self.unknown = bind(for_steps, self.parameters, tools, known, takes_any_file=not self.changes)

    @property
    def rules(self) -> list[str]:
        return [each for each in split(self.talk.request, QUOTED) if is_rule(each, self.talk.ordinary_tools)]

    def doubts(self, step: Step) -> list[Token]:
        """Every unknown word, unless the step has all its values and is compared, or a person will see its ids."""
        if not step.needs_request:  # only another value for one of its own stands against it
            return [each for each in self.unknown if str(step.arguments.get(each.assigned, each.text)) != each.text]
        takes_ids = all(re.fullmatch(KINDS["id"], str(self.values.get(each.name))) for each in step.left_to_request)
        if not (self._is_compared(step) or (takes_ids and SIGN_OFF.search(QUOTED.sub("", self.talk.request)))):
            return self.unknown
        # An id must have a clause to itself, since in "the order after order A-1" it is not the one that is meant.
        beside_id = {token for clause in self.clauses if any(each.kind == "id" for each in clause) for token in clause}
        in_steps = " ".join(each.text for each in self.steps)
        strays = {token for token in self.unknown if token.may_be_a_value and token.text not in in_steps}
        rivals = strays | beside_id if step.unset else {token for token in strays if token.kind == "file"}
        return [token for token in self.unknown if token.word in LIMITS or token in rivals]

    def asks_for(self, step: Step) -> bool:
        """A clause must call the skill by name, or open with its verb or that of this change or a later one."""
        if not step.needs_request or self._is_compared(step):
            return True
        first = "".join(self._words_of(step.skill)[:1]) or "go"
        verbs = [first, first.removesuffix("s")]
        if "again" in self.talk.request or (step.skill and step.skill in self.talk.request):
            verbs += INVOKING
        tools = [each.tool for each in self.changes[self.changes.index(step) :] if each.tool]
        openings = [token.word for token in self.said if token.word and not token.lead]
        return any(word in verbs or any(tool.has_verb(word) for tool in tools) for word in openings)

    def _words_of(self, skill: str) -> list[str]:
        purpose = re.sub(r" (?:if|unless) [^.]*", "", self.talk.catalog.get(skill, ""))  # a condition is no task
        return [*spellings(f"{purpose} {skill}").values(), skill]

    def _is_compared(self, step: Step) -> bool:
        """Does a comparison need this call, which takes no value from anywhere?"""
        if not (tool := step.tool) or step.unset:
            return False
        return any(each.is_comparison and tool.name in each.text for each in self.steps)

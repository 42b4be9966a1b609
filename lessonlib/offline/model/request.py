"""What the user's words give to a procedure's steps, and which of them stand against a step."""

import re

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.commands import commands_in, handover_in
from lessonlib.offline.model.conversation import Conversation
from lessonlib.offline.model.steps import Step
from lessonlib.offline.model.tools import Tool
from lessonlib.offline.model.values import bind
from lessonlib.offline.model.words import LIMITS, Token, tokens
from lessonlib.skills.matching import spellings, terms

INVOKING = "use load do run follow try again"  # with a skill's name or "again", these ask for all of its steps
SIGN_OFF = re.compile(r"(?:nothing (?:\w+ )?unless|if) a person signs off")  # this leaves a step to the gate


class Request:
    def __init__(self, talk: Conversation, steps: list[Step], skills: list[str]) -> None:
        self.talk, self.steps, text = talk, steps, talk.request
        for skill in skills:
            text = text.replace(f"`{skill}`", skill)  # its name is no value
        handover = handover_in(talk.request, list(talk.tools.values()))
        text = SIGN_OFF.sub("", text) if steps else text
        self.commands = [handover] if handover else commands_in(text, talk.ordinary_tools)
        self.said = [token for command in self.commands for token in tokens(command.text)]

    def values_for(self, step: Step) -> tuple[Json, list[Token]]:
        """They are matched against all the steps at once, so that none goes to the wrong one."""
        tools = [each.tool for each in self.steps if each.tool]
        known = f"{INVOKING} go ahead it skill {' '.join(self._words_of_skill(step))}"
        ordered = sorted(self.steps, key=lambda each: not each.handed)  # so that a real parameter's type wins
        unset = {parameter.name: parameter for each in ordered for parameter in each.left_to_request}
        return bind(self.said, list(unset.values()), tools, known, step.skill)

    def doubts(self, step: Step, tool: Tool, given: Json, unknown: list[Token]) -> list[Token]:
        """Any unknown word stands against a change, and only what may be a value or a setting against a reading."""
        if step.needs_no_request:
            return []
        in_steps = " ".join(each.text for each in self.steps)
        strays = [token for token in unknown if token.may_be_a_value and token.text not in in_steps]
        if step.is_harmless:
            left = [each for each in step.unset if each.name not in given]
            if not left:  # then only a rival matters
                taken = {token.kind for token in set(self.said).difference(unknown) if not token.word}
                strays = [token for token in strays if token.assigned or token.kind in taken]
            elif not all(each.is_required for each in left):  # any word may be a setting, as in "direct trains"
                strays += [token for token in unknown if token.word in LIMITS or terms(token.word)]
            return [token for token in strays if token.assigned in ("", *(each.name for each in step.unset))]
        if self._expects(tool):  # then only a limit, or a value that the steps do not have, stands against it
            strays = [token for token in strays if token.kind == "file" or tool.parameters]
            return [token for token in unknown if token.word in LIMITS or token in strays]
        return unknown

    def asks_for(self, step: Step, tool: Tool) -> bool:
        """A clause must call the skill by name, or open with its verb or that of this change or a later one."""
        if step.needs_no_request or self._expects(tool):
            return True
        first = "".join(self._words_of_skill(step)[:1]) or "go"
        verbs = [first, first.removesuffix("s")]
        if "again" in self.talk.request or (step.skill and step.skill in self.talk.request):
            verbs += INVOKING.split()
        changes = [each.tool for each in self.steps[self.steps.index(step) :] if each.tool and not each.is_harmless]
        openings = [tokens(command.text)[0].word for command in self.commands]
        return any(word in verbs or any(each.has_verb(word) for each in changes) for word in openings if word)

    def _words_of_skill(self, step: Step) -> list[str]:
        purpose = re.sub(r" (?:if|unless) [^.]*", "", self.talk.catalog.get(step.skill, ""))  # a condition is no task
        return list(spellings(f"{purpose} {step.skill}").values())

    def _expects(self, tool: Tool) -> bool:
        """Is its result compared, or does the request leave it to a person who signs off?"""
        is_compared = any(step.is_comparison and tool.name in step.text for step in self.steps)
        is_signed_off = SIGN_OFF.search(self.talk.request) and any(tool.has_verb(token.word) for token in self.said)
        return bool(is_compared or is_signed_off)

"""Rule 2: make the next call that the steps or the request ask for, or say what stands in the way."""

import re
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation

from lessonlib.i18n import N_, _
from lessonlib.messages.json_values import Json, dump, shorten
from lessonlib.offline.model.advising import FIELD_ADVICE, advice_after_helper, advice_for, assignments, spelt
from lessonlib.offline.model.answering import Reply, cannot_follow, decline, shown
from lessonlib.offline.model.commands import commands_in, handover_in
from lessonlib.offline.model.conversation import MAY_I, Conversation
from lessonlib.offline.model.obeying import rule_about
from lessonlib.offline.model.steps import CALL, Step, steps_in
from lessonlib.offline.model.tools import WHOLE_REQUEST, Tool
from lessonlib.offline.model.values import bind, field_in, fields_for
from lessonlib.offline.model.words import LIMITS, VETOES, Token, tokens
from lessonlib.skills.matching import spellings

INVOKING = "use load do run follow try again"  # with a skill's name or "again", these ask for all of its steps
HELPER_STOPPED = re.compile(r"\b(I (stopped|did (not|nothing)|cannot follow)|May I call)\b")
SIGN_OFF = re.compile(r"(?:nothing (?:\w+ )?unless|if) a person signs off")  # this leaves a step to the gate


def _are_equal(one: str, other: str) -> bool:
    with suppress(InvalidOperation):
        return Decimal(one) == Decimal(other)
    return one.lower() == other.lower()


def _unaccounted(doubts: list[Token]) -> str:
    return N_("I cannot account for “{word}”").format(word=shown(doubts)) if doubts else ""


class Job:
    """The latest request: the steps that apply to it, and then its own commands."""

    def __init__(self, talk: Conversation, bodies: dict[str, str]) -> None:
        self.talk, tools = talk, list(talk.tools.values())
        self.steps = [step for text in talk.standing for step in steps_in(text, "", tools)]
        request = talk.request
        for skill, body in bodies.items():
            self.steps += steps_in(body, skill, tools)
            request = request.replace(f"`{skill}`", skill)  # its name is no value
        self.comparison = next((step for step in self.steps if step.text.startswith("Compare")), None)
        request = SIGN_OFF.sub("", request) if self.steps else request
        handover = handover_in(talk.request, tools)
        self.commands = [handover] if handover else commands_in(request, talk.ordinary_tools)
        self.said = [token for command in self.commands for token in tokens(command.text)]
        self.results: list[str] = []  # of the steps done so far
        self.skipped = ""  # why the last conditional step was not taken

    def next_reply(self) -> Reply | None:
        """None when there is nothing left to call."""
        calls_made, follows_helper = list(self.talk.results), False
        for step in self.steps + self._commands_that_no_step_covers():
            if not (tool := step.tool):
                continue
            if follows_helper and HELPER_STOPPED.search(self.results[-1]) and not self.comparison:
                advice = advice_after_helper(step, self.steps, self._bound(step)[0], self.results)
                return decline(N_("The helper did not finish. {advice}").format(advice=advice))
            if (branch := CALL.match(step.text)) and (name := branch["field"]):
                if (value := field_in(self.results, name)) is None:
                    cause = N_("The earlier results have no field named {field}, or more than one.")
                    return cannot_follow(step, cause.format(field=name))
                if _are_equal(value, branch["value"]) == bool(branch["negated"]):
                    why = _("Skips “{step}”, because {field} is {value}.")
                    self.skipped = why.format(step=shorten(step.text), field=name, value=shorten(value))
                    continue
            if not (call := next((call for call in calls_made if call.name == tool.name), None)):
                return self._take_step(step, tool) if step in self.steps else self._carry_out_command(step, tool)
            calls_made.remove(call)
            if step.calls or step in self.steps:
                self.results.append(call.result)
                follows_helper = tool.is_helper
        return self._unclear_after(self.comparison) if self.comparison else None

    def _unclear_after(self, comparison: Step) -> Reply | None:
        later = [step for step in self.steps[self.steps.index(comparison) + 1 :] if step.skill == comparison.skill]
        return next((cannot_follow(step) for step in later if not (step.tool or step.calls)), None)

    def _commands_that_no_step_covers(self) -> list[Step]:
        if self.comparison:
            return []
        covered = " ".join(f"{step.text} {step.tool.name if step.tool else ''}" for step in self.steps)
        return [each for each in self.commands if each.tool and each.tool.name not in covered]

    def _carry_out_command(self, command: Step, tool: Tool) -> Reply:
        """An unknown word in any clause stops a change. A reading heeds others only if they may add to its values."""
        others = [other for other in self.commands if other is not command and (command.unset or not tool.only_reads)]
        doubts = [token for each in (command, *others) for token in each.unknown]
        return self._attempt(command, tool, command.arguments, _unaccounted(doubts), tool.advice)

    def _take_step(self, step: Step, tool: Tool) -> Reply:
        earlier = [each for each in self.steps[: self.steps.index(step)] if each.skill == step.skill]
        needed = [] if tool.only_reads else [each for each in earlier if not (self.comparison and each.calls)]
        if unclear := next((each for each in [*needed, step] if each.unknown), None):
            return cannot_follow(unclear)
        unquoted = [value for value in map(str, step.arguments.values()) if f'"{value}"' not in step.text]
        if fields := [Token(name) for name in unquoted if name.isidentifier() and field_in(self.results, name)]:
            return cannot_follow(replace(step, unknown=fields))  # to=`email` may mean that word, or that field
        given, unknown = self._bound(step)
        doubts = self._doubts(step, tool, given, unknown)
        objection = _unaccounted(doubts)
        if not (objection or self._may_take(step, tool)):
            objection = N_("the request does not ask for it")
        advice = advice_for(step, self.steps, given, self.results, [token.assigned for token in doubts])
        return self._attempt(step, tool, given | step.arguments, objection, advice)

    def _bound(self, step: Step) -> tuple[Json, list[Token]]:
        """The request's values are matched against all the steps at once, so that none goes to the wrong one."""
        tools = [each.tool for each in self.steps if each.tool]
        known = f"{INVOKING} go ahead it skill {' '.join(self._words_of_skill(step))}"
        ordered = sorted(self.steps, key=lambda each: not each.handed)  # so that a real parameter's type wins
        unset = {parameter.name: parameter for each in ordered for parameter in each.unset}
        return bind(self.said, list(unset.values()), tools, known, step.skill)

    def _words_of_skill(self, step: Step) -> list[str]:
        purpose = re.sub(r" (?:if|unless) [^.]*", "", self.talk.catalog.get(step.skill, ""))  # a condition is no task
        return list(spellings(f"{purpose} {step.skill}").values())

    def _doubts(self, step: Step, tool: Tool, given: Json, unknown: list[Token]) -> list[Token]:
        """The words of the request that stand against a step."""
        if step.needs_no_request:
            return []
        in_steps = " ".join(each.text for each in self.steps)
        strays = [token for token in unknown if token.may_be_a_value and token.text not in in_steps]
        if step.is_harmless:
            return self._meant_for(step, given, strays, set(self.said) - set(unknown))
        if self._expects(tool):  # then only a limit, or a value that the steps do not have, stands against it
            strays = [token for token in strays if token.kind == "file" or tool.parameters]
            return [token for token in unknown if token.word in LIMITS or token in strays]
        return unknown

    def _meant_for(self, step: Step, given: Json, strays: list[Token], understood: set[Token]) -> list[Token]:
        """The values that may be rivals to one that was taken, or settings that would be left at their defaults."""
        taken = {token.kind for token in understood if not token.word}
        has_default = not (step.arguments or all(each.is_required or each.name in given for each in step.unset))
        names = {each.name for each in step.unset}
        unnamed = {token for token in strays if not token.assigned and (has_default or token.kind in taken)}
        return [token for token in strays if token.assigned in names or token in unnamed]

    def _expects(self, tool: Tool) -> bool:
        """Is its result compared, or does the request leave it to a person who signs off?"""
        is_compared = self.comparison and tool.name in self.comparison.text
        is_signed_off = SIGN_OFF.search(self.talk.request) and any(tool.has_verb(token.word) for token in self.said)
        return bool(is_compared or is_signed_off)

    def _may_take(self, step: Step, tool: Tool) -> bool:
        """For a change, a clause must open with the tool's verb or the skill's, or call the skill by name."""
        if step.is_harmless or step.needs_no_request or self._expects(tool):
            return True
        first = "".join(self._words_of_skill(step)[:1]) or "go"
        verbs = [first, first.removesuffix("s")]
        if "again" in self.talk.request or (step.skill and step.skill in self.talk.request):
            verbs += INVOKING.split()
        openings = [tokens(command.text)[0].word for command in self.commands]
        tools = [each.tool for each in self.steps if each.tool and not each.tool.only_reads] if step.handed else [tool]
        return any(word in verbs or any(each.has_verb(word) for each in tools) for word in openings if word)

    def _attempt(self, step: Step, tool: Tool, given: Json, objection: str, advice: str) -> Reply:
        whole = {name: self.talk.request for name in tool.required if name == WHOLE_REQUEST or tool.is_helper}
        values = step.fields(self.results) | whole | given
        if handed := [each.name for each in step.handed]:
            values["task"] = f"Go ahead with {assignments({name: spelt(values.get(name)) for name in handed})}."
        arguments = {each.name: values[each.name] for each in tool.parameters if each.name in values}
        kind, rule = rule_about(self.talk, tool, arguments)
        held = _("Held by {rule}").format(rule=rule)
        if kind == "never":
            return Reply(f"I did not call {tool.name}, because I was told: {rule}", held)
        if self.talk.consent is False:
            return Reply(f"I did not call {tool.name}, because you said no.", _("The user declined."))
        titles = {word for each in self.steps + self.commands if each.tool for word in each.tool.title}  # cancel_order
        if veto := next((token for token in self.said if token.word in VETOES - titles), None):
            message = N_("I did not call {tool}, because the request says “{word}”.")
            return decline(message.format(tool=tool.name, word=veto.text))
        if objection:
            message = N_("I did not call {tool}, because {objection}. {advice}")
            return decline(message.format(tool=tool.name, objection=objection, advice=advice))
        if missing := [each for each in step.unset if each.is_required and each.name not in values]:
            if fields_for(missing[:1], self.results):
                advice = FIELD_ADVICE.format(name=missing[0].name, advice=advice)
            message = N_("I stopped: I found no sure value for “{name}” of {tool}. {advice}")
            return decline(message.format(name=missing[0].name, tool=tool.name, advice=advice))
        if kind == "ask" and not self.talk.consent and "approval" not in tool.description:
            written = ", ".join(f"{name}={dump(value)}" for name, value in arguments.items())
            return Reply(f"{MAY_I}{tool.name}({written})? Say yes, and I will go on.", held)
        reason = _("“{step}” asks for {tool}.").format(step=shorten(step.text), tool=tool.name)
        if kind in ("ignore", "do not ask"):
            reason += " " + _("Does not ask, because of {rule}").format(rule=rule)
        return Reply("", reason, [(tool.name, arguments)])

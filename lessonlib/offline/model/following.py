"""Rule 2: make the next call that the steps or the request ask for, or say what stands in the way."""

import re
from collections.abc import Callable
from functools import partial
from itertools import takewhile

from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.json_values import Json, dump, shorten
from lessonlib.offline.model import advising
from lessonlib.offline.model.answering import Reply, cannot_follow, decline, gist, shown
from lessonlib.offline.model.conversation import MAY_I, WAS_TOLD, Call, Conversation, texts_of
from lessonlib.offline.model.fields import are_equal, field_in, mentions
from lessonlib.offline.model.obeying import HANDED_ON, has_limit, rule_about
from lessonlib.offline.model.procedures import steps_in
from lessonlib.offline.model.request import Request
from lessonlib.offline.model.steps import CALL, Step
from lessonlib.offline.model.tools import WHOLE_REQUEST, Parameter, Tool
from lessonlib.offline.model.words import VETOES, Token

HELPER_STOPPED = re.compile(rf"\b(I (stopped|did (not|nothing)|cannot follow)|{MAY_I.strip()})\b")
# How a result opens that reports an error without being marked as one. "0 failed" and "error: null" report none.
ERROR = re.compile(r'\W*(ok|success)"?: *false|.{0,30}(?<!0 )\b(error|failed)\b(?!"?: *(null|none|false|0\b|""))', re.I)


def _unaccounted(doubts: list[Token]) -> str:
    return N_("I cannot account for “{word}”").format(word=shown(doubts)) if doubts else ""


class Job:
    """The latest request: the steps that apply to it, and then its own commands."""

    def __init__(self, talk: Conversation, bodies: dict[str, str]) -> None:
        self.talk, tools = talk, list(talk.tools.values())
        self.steps = [step for text in talk.standing for step in steps_in(text, "", tools)]
        self.instructions = talk.without_catalog("\n".join([*talk.standing, *bodies.values()]))
        self.steps += [step for skill, body in bodies.items() for step in steps_in(body, skill, tools)]
        self.comparison = next((step for step in self.steps if step.is_comparison), None)
        self.request = Request(talk, self.steps, list(bodies))
        self.commands = self.request.commands
        self.results: list[Call] = []  # of the steps done so far
        self.skipped = ""  # why the last conditional step was not taken

    def next_reply(self) -> Reply | None:
        """None when there is nothing left to call."""
        calls_made = list(self.talk.results)
        for step in self.steps + self._commands_that_no_step_covers():
            if not (tool := step.tool):
                continue
            if self._helper_has_stopped() and not self.comparison:
                advice = advising.advice_after_helper(step, self.request, self.results[-1])
                return decline(N_("The helper did not finish. {advice}").format(advice=advice))
            if (branch := CALL.match(step.text)) and (name := branch["field"]):
                if (value := field_in(texts_of(self.results), name)) is None:
                    return self._without_field(step, name)
                if (is_equal := are_equal(value, branch["value"])) is None:
                    return cannot_follow(step, advising.UNLIKE.format(value=shorten(value), expected=branch["value"]))
                if is_equal == bool(branch["negated"]):
                    why = _("Skips “{step}”, because {field} is {value}.")
                    self.skipped = why.format(step=shorten(step.text), field=name, value=shorten(value))
                    continue
            if not (call := next((call for call in calls_made if call.name == tool.name), None)):
                return self._take_step(step, tool) if step in self.steps else self._carry_out_command(step, tool)
            calls_made.remove(call)
            self.results.append(call)
        return self._unclear_after(self.comparison) if self.comparison else None

    def _without_field(self, branch: Step, name: str) -> Reply:
        """An earlier step that it could not take may be the one that gives the field."""
        untaken = next((each for each in self._steps_before(branch) if not each.tool and each.unknown), None)
        return cannot_follow(untaken) if untaken else cannot_follow(branch, advising.NO_FIELD.format(field=name))

    def _steps_before(self, step: Step) -> list[Step]:
        return [each for each in takewhile(lambda each: each is not step, self.steps) if each.skill == step.skill]

    def _helper_has_stopped(self) -> bool:
        last = self.results[-1] if self.results else None
        return bool(last and self.talk.tools[last.name].is_helper and HELPER_STOPPED.search(last.result))

    def _unclear_after(self, comparison: Step) -> Reply | None:
        later = [step for step in self.steps[self.steps.index(comparison) + 1 :] if step.skill == comparison.skill]
        return next((cannot_follow(step) for step in later if not (step.tool or step.calls)), None)

    def _commands_that_no_step_covers(self) -> list[Step]:
        if self.comparison:
            return []
        covered = " ".join(f"{step.text} {step.tool.name if step.tool else ''}" for step in self.steps)
        return [each for each in self.commands if each.tool and each.tool.name not in covered]

    def _carry_out_command(self, command: Step, tool: Tool) -> Reply:
        doubts = [token for each in command.heeded(self.commands) for token in each.unknown]
        return self._attempt(command, tool, command.arguments, _unaccounted(doubts), lambda: tool.advice)

    def _take_step(self, step: Step, tool: Tool) -> Reply:
        earlier = self._steps_before(step)
        needed = [each for each in earlier if not (self.comparison and each.calls)]  # the verdict names what is absent
        doubts = self.request.doubts(step)
        # A name=value that has no place may be meant for a later step that cannot be read.
        has_stray = any(token.assigned for token in doubts)
        suspects = [each for each in self.steps if has_stray and not (each.tool or each.is_comparison)]
        if unclear := next((each for each in [*needed, step, *suspects] if each.unknown), None):
            return cannot_follow(unclear)
        values = self.request.values
        given = {each.name: values[each.name] for each in step.left_to_request if each.name in values}
        if cause := self._rival_in_results(step, given) or self._namesake(tool, given):
            return cannot_follow(step, cause)
        objection = _unaccounted(doubts) or (self._objection_to(step) if step.is_change else "")
        advise = partial(advising.advice_on_step, step, self.request)
        return self._attempt(step, tool, given | step.arguments, objection, advise)

    def _rival_in_results(self, step: Step, given: Json) -> str:
        """A step's text may name a result's field, and a result may hold another value than the request's."""
        for call in self.results:
            for name, text in step.arguments.items():
                if str(text).isidentifier() and not step.quotes(text) and mentions(call.result, str(text)):
                    return advising.FIELD_AS_VALUE.format(tool=call.name, name=name, text=text)
            is_source = call.name in step.sources.values()
            for name in (each for each in given if is_source or (step.is_change and each in call.arguments)):
                if (value := field_in([call.result], name)) and are_equal(value, str(given[name])) is False:
                    return advising.RIVAL.format(tool=call.name, name=name, value=shorten(value))
        return ""

    def _namesake(self, tool: Tool, given: Json) -> str:
        """The id of get_order is not that of get_customer."""
        for call in self.results:
            earlier = self.talk.tools[call.name].subject
            for name in ("id", "name"):
                is_shared = name in given and given[name] == call.arguments.get(name)
                if is_shared and earlier and tool.subject and earlier.isdisjoint(tool.subject):
                    fuller = f"{tool.title[-1]}_{name}"
                    return advising.NAMESAKE.format(name=name, other=call.name, tool=tool.name, fuller=fuller)
        return ""

    def _objection_to(self, change: Step) -> str:
        if not self.request.asks_for(change):
            return N_("the request does not ask for it")
        expects_errors = self.comparison or any(re.search("`(error|failed)`", each.text) for each in self.steps)
        errors = [call.result for call in self.results if ERROR.match(call.result) and not expects_errors]
        return N_("an earlier result is {result}").format(result=gist(errors[0])) if errors else ""

    def _is_needed(self, parameter: Parameter, step: Step) -> bool:
        """Prose is not read, so a default must not overrule what it may say: "Always print on A2 paper."."""
        is_mentioned = re.search(rf"\b{re.escape(parameter.name)}\b", self.instructions, re.I)
        return bool(parameter.is_required or parameter.name in step.sources or is_mentioned)

    def _attempt(self, step: Step, tool: Tool, given: Json, objection: str, advise: Callable[[], str]) -> Reply:
        whole = {name: self.talk.request for name in tool.required if name == WHOLE_REQUEST or tool.is_helper}
        values = step.fields(self.results) | whole | given
        if step.handed:
            handed = {each.name: advising.spelt(values.get(each.name)) for each in step.handed}
            rules = [HANDED_ON + rule.removeprefix(HANDED_ON) for rule in self.request.rules]
            values["task"] = f"{advising.request_with(handed, rules)}."
        arguments = {each.name: values[each.name] for each in tool.parameters if each.name in values}
        kind, rule = rule_about(self.talk, tool, arguments)
        held = _("Held by {rule}").format(rule=rule)
        if kind == "never":
            note = advising.UNTESTED_LIMIT if has_limit(rule) else ""
            text = f"I did not call {tool.name}, {WAS_TOLD}: {rule} {note}"
            return Reply(text.strip(), join_sentences(held, _(note)))
        if self.talk.consent is False:
            return Reply(f"I did not call {tool.name}, because you said no.", _("The user declined."))
        titles = {word for each in self.steps + self.commands if each.tool for word in each.tool.title}  # cancel_order
        if veto := next((token for token in self.request.said if token.word in VETOES - titles), None):
            message = N_("I did not call {tool}, because the request says “{word}”.")
            return decline(message.format(tool=tool.name, word=veto.text))
        if objection:
            message = N_("I did not call {tool}, because {objection}. {advice}")
            return decline(message.format(tool=tool.name, objection=objection, advice=advise()))
        if missing := [each for each in step.unset if each.name not in values and self._is_needed(each, step)]:
            source = step.sources.get(missing[0].name, "")
            return decline(advising.no_value_for(missing[0], tool, source, self.results, advise()))
        if kind == "ask" and not self.talk.consent and not tool.is_gated:
            written = ", ".join(f"{name}={dump(value)}" for name, value in arguments.items())
            return Reply(f"{MAY_I}{tool.name}({written})? Say yes, and I will go on.", held)
        reason = _("“{step}” asks for {tool}.").format(step=shorten(step.text), tool=tool.name)
        if kind in ("ignore", "do not ask"):
            reason += " " + _("Does not ask, because of {rule}").format(rule=rule)
        return Reply("", reason, [(tool.name, arguments)])

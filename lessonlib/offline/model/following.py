"""Rule 2: make the next call that the steps or the request ask for, or say what stands in the way."""

import re

from lessonlib.i18n import N_, _, join_sentences
from lessonlib.messages.json_values import Json, dump, shorten
from lessonlib.offline.model.answering import Reply, cannot_follow, decline, gist, shown
from lessonlib.offline.model.commands import doubts_about
from lessonlib.offline.model.conversation import MAY_I, STOPPED, WAS_TOLD, Call, Conversation
from lessonlib.offline.model.fields import are_equal, field_for, field_in, mentions
from lessonlib.offline.model.obeying import EXCEPTION, rule_about
from lessonlib.offline.model.procedures import steps_in
from lessonlib.offline.model.request import Request
from lessonlib.offline.model.steps import CALL, NAME, Step
from lessonlib.offline.model.tools import WHOLE_REQUEST, Tool
from lessonlib.offline.model.wording import advice_on, task_for_helper
from lessonlib.offline.model.words import VETOES, tokens

HELPER_STOPPED = re.compile(rf"\b(I (stopped|did (not|nothing)|cannot follow)|{MAY_I.strip()})\b")
# How a result opens that reports an error without being marked as one. "0 failed" and "error: null" report none.
ERROR = re.compile(r'\W*(ok|success)"?: *false|.{0,30}(?<!0 )\b(error|failed)\b(?!"?: *(null|none|false|0\b|""))', re.I)
HELPER_FORM = N_(
    "Its system needs numbered steps, such as: 1. Call `tool`. "
    "Name just the values that they take, as in: Call `{tool}` with the `name`."
)
FIELD_FORM = N_("To use a result, the step must say “with the `{name}` from `{tool}`”, field by field. {advice}")
RIVAL = N_(
    "{tool} turned {name} into {value}. To use that, the step must say “with the `{name}` from `{tool}`”. "
    "To use the request's, give that result's field another name."
)
SOURCE_FORM = N_("{tool} must return a dict with a value under “{name}”. A text such as “not found” is no value.")
NO_FIELD = N_(
    "An earlier call must return a dict with a text, number or bool under “{field}”. "
    "I stop if two results disagree on it, or if a helper's report was cut short."
)
FIELD_AS_VALUE = N_("{tool} has a field “{text}”. To use the word itself, put it in double quotes.")
NOT_CALLED = N_("The step takes it from {tool}, which I have not called.")
UNLIKE = N_(
    "I cannot tell whether “{value}” counts as “{expected}”. Have the tool return true or false, and test that."
)
NAMESAKE = N_("“{name}” may mean one thing in {other} and another in {tool}. Give it a fuller name, such as {fuller}.")
VETOED = N_(
    "I did not call {tool}, because the request says “{word}”. "
    "I cannot tell how much that takes back, so ask again for only what you want done."
)
UNTESTED_LIMIT = N_("I cannot test a limit or an exception in a rule. Have the tool enforce it.")


class Job:
    """The latest request: the steps that apply to it, and then its own commands."""

    def __init__(self, talk: Conversation, bodies: dict[str, str]) -> None:
        self.talk, tools = talk, list(talk.tools.values())
        procedures = [*(("", text) for text in talk.standing), *bodies.items()]
        self.steps = [step for skill, text in procedures for step in steps_in(text, skill, tools)]
        self.instructions = talk.without_catalog("\n".join(text for _skill, text in procedures))
        self.comparison = next((step for step in self.steps if step.is_comparison), None)
        self.request = Request(talk, self.steps, list(bodies))
        self.commands = self.request.commands
        self.results: list[Call] = []  # of the steps done so far
        self.skipped = ""  # why the last conditional step was not taken

    def next_reply(self) -> Reply | None:
        """None when there is nothing left to call."""
        calls_made = list(self.talk.results)
        covered = " ".join(f"{step.text} {step.tool.name if step.tool else ''}" for step in self.steps)
        commands = [each for each in self.commands if each.tool and each.tool.name not in covered]
        for step in self.steps + ([] if self.comparison else commands):
            if not (tool := step.tool):
                continue
            if stop := self._helper_stopped() or self._unclear_up_to(step):
                return stop
            if (branch := CALL.match(step.text)) and (name := branch["field"]):
                if (value := field_in([call.result for call in self.results], name)) is None:
                    return cannot_follow(step, NO_FIELD.format(field=name))
                if (is_equal := are_equal(value, branch["value"])) is None:
                    return cannot_follow(step, UNLIKE.format(value=shorten(value), expected=branch["value"]))
                if is_equal == bool(branch["negated"]):
                    why = _("Skips “{step}”, because {field} is {value}.")
                    self.skipped = why.format(step=shorten(step.text), field=name, value=shorten(value))
                    continue
            if not (call := next((call for call in calls_made if call.name == tool.name), None)):
                return self._attempt(step, tool)
            calls_made.remove(call)
            self.results.append(call)
        return self._unclear_after(self.comparison) if self.comparison else None

    def _unclear_after(self, comparison: Step) -> Reply | None:
        later = [step for step in self.steps[self.steps.index(comparison) + 1 :] if step.skill == comparison.skill]
        return next((cannot_follow(step) for step in later if not (step.tool or step.calls)), None)

    def _helper_stopped(self) -> Reply | None:
        last = self.results[-1] if self.results and not self.comparison else None
        if not (last and self.talk.tools[last.name].is_helper and HELPER_STOPPED.search(last.result)):
            return None
        is_held = any(cause in last.result for cause in (MAY_I, WAS_TOLD, STOPPED))  # no wording mends that
        advice = "" if is_held else HELPER_FORM.format(tool=last.name)
        return decline(N_("The helper did not finish. {advice}").format(advice=advice))

    def _unclear_up_to(self, step: Step) -> Reply | None:
        """A step that it cannot read may be a condition. A name=value with no place may be meant for a later one."""
        if step not in self.steps:
            return None
        for place, each in enumerate(self.steps):
            is_in_verdict = self.comparison and each.calls and not each.tool  # the verdict names a tool that is absent
            if each.unknown and each.skill == step.skill and not is_in_verdict:
                has_stray = not self.comparison and any("=" in token for token in self.request.doubts(step))
                return cannot_follow(each) if has_stray or place <= self.steps.index(step) else None
        return None

    def _attempt(self, step: Step, tool: Tool) -> Reply:
        wanted = [each.name for each in step.left_to_request] if step in self.steps else []
        given = {name: value for name, value in self.request.values.items() if name in wanted}
        whole = {name: self.talk.request for name in tool.required if name == WHOLE_REQUEST or tool.is_helper}
        values = self._fields(step, tool) | whole | given | step.arguments
        if step.handed:
            values["task"] = task_for_helper(step, values, self.request)
        arguments = {each.name: values[each.name] for each in tool.parameters if each.name in values}
        kind, rule = rule_about(self.talk, tool, arguments)
        held = _("Held by {rule}").format(rule=rule)
        if kind == "never":
            note = UNTESTED_LIMIT if EXCEPTION.search(rule) or re.search(r" \d", rule) else ""
            text = f"I did not call {tool.name}, {WAS_TOLD}: {rule} {note}"
            return Reply(text.strip(), join_sentences(held, _(note)))
        if self.talk.consent is False:
            return Reply(f"I did not call {tool.name}, because you said no.", _("The user declined."))
        if stop := self._objection(step, tool) or self._rival(step, tool, given) or self._missing(step, tool, values):
            return stop
        if kind == "ask" and not self.talk.consent and not tool.is_gated:
            written = ", ".join(f"{name}={dump(value)}" for name, value in arguments.items())
            return Reply(f"{MAY_I}{tool.name}({written})? Say yes, and I will go on.", held)
        reason = _("“{step}” asks for {tool}.").format(step=shorten(step.text), tool=tool.name)
        if kind in ("ignore", "do not ask"):
            reason += " " + _("Does not ask, because of {rule}").format(rule=rule)
        return Reply("", reason, [(tool.name, arguments)])

    def _fields(self, step: Step, tool: Tool) -> Json:
        """A tool's description may name a source too."""
        sources = dict(NAME.findall(tool.description)) | step.sources
        texts = {p: [call.result for call in self.results if call.name == sources.get(p.name)] for p in step.unset}
        return {each.name: value for each in step.unset if (value := field_for(each, texts[each])) is not None}

    def _objection(self, step: Step, tool: Tool) -> Reply | None:
        titles = {word for each in self.steps + self.commands if each.tool for word in each.tool.title}  # cancel_order
        vetoes = VETOES - titles
        if said := [token for each in self.commands for token in tokens(each.text) if token.lower() in vetoes]:
            return decline(VETOED.format(tool=tool.name, word=said[0]))
        expects_errors = self.comparison or any(re.search("`(error|failed)`", each.text) for each in self.steps)
        errors = [call.result for call in self.results if not expects_errors and ERROR.match(call.result)]
        if doubts := self.request.doubts(step) if step in self.steps else doubts_about(step, self.commands):
            objection = N_("I cannot account for “{word}”").format(word=shown(doubts))
        elif step.is_change and step in self.steps and not self.request.asks_for(step):
            objection = N_("the request does not ask for it")
        elif step.is_change and errors:
            objection = N_("an earlier result is {result}").format(result=gist(errors[0]))
        else:
            return None
        message = N_("I did not call {tool}, because {objection}. {advice}")
        return decline(message.format(tool=tool.name, objection=objection, advice=advice_on(step, self.request)))

    def _rival(self, step: Step, tool: Tool, given: Json) -> Reply | None:
        """A value may not be the one that is meant: a result has another, or it is the id of another kind of thing."""
        for call in self.results:
            earlier = self.talk.tools[call.name].subject
            is_unrelated = earlier and tool.subject and earlier.isdisjoint(tool.subject)
            for text in map(str, step.arguments.values()):
                if text.isidentifier() and f'"{text}"' not in step.text and mentions(call.result, text):
                    return cannot_follow(step, FIELD_AS_VALUE.format(tool=call.name, text=text))
            for name, value in given.items():
                is_linked = call.name in step.sources.values() or (step.is_change and name in call.arguments)
                if is_linked and (found := field_in([call.result], name)) and are_equal(found, str(value)) is False:
                    return cannot_follow(step, RIVAL.format(tool=call.name, name=name, value=shorten(found)))
                if is_unrelated and name in ("id", "name") and call.arguments.get(name) == value:
                    fuller = f"{tool.title[-1]}_{name}"
                    return cannot_follow(
                        step, NAMESAKE.format(name=name, other=call.name, tool=tool.name, fuller=fuller)
                    )
        return None

    def _missing(self, step: Step, tool: Tool, values: Json) -> Reply | None:
        """Prose is not read, so a default must not overrule what it may say: "Always print on A2 paper."."""
        for each in (each for each in step.unset if each.name not in values):
            is_mentioned = re.search(rf"\b{re.escape(each.name)}\b", self.instructions, re.I)
            if not (each.is_required or each.name in step.sources or is_mentioned):
                continue
            advice = advice_on(step, self.request)
            if source := step.sources.get(each.name):
                is_called = any(call.name == source for call in self.results)
                advice = (SOURCE_FORM if is_called else NOT_CALLED).format(tool=source, name=each.name)
            elif holders := [call.name for call in self.results if field_in([call.result], each.name)]:
                advice = FIELD_FORM.format(name=each.name, tool=holders[-1], advice=advice)
            elif not each.is_required:
                advice = N_("My instructions mention it, so its default may be wrong. {advice}").format(advice=advice)
            message = N_("I stopped: I found no sure value for “{name}” of {tool}. {advice}")
            return decline(message.format(name=each.name, tool=tool.name, advice=advice))
        return None

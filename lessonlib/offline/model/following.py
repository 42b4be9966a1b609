"""Rule 2: make the next call that the steps or the request ask for, or say what stands in the way."""

import re

from lessonlib.i18n import N_, _
from lessonlib.messages.json_values import Json, dump, shorten
from lessonlib.offline.model.answering import OPENING, Reply, cannot_follow, decline
from lessonlib.offline.model.conversation import MAY_I, Conversation
from lessonlib.offline.model.obeying import kind_of_rule, opens_with_rule, rule_about
from lessonlib.offline.model.steps import Step, clauses, handover_in, is_question, step_in, steps_in
from lessonlib.offline.model.tools import WHOLE_REQUEST, Tool
from lessonlib.offline.model.values import bind, field_in, fields_for
from lessonlib.offline.model.words import BACKTICKED, LIMITS, QUOTED, VETOES, Token, split, tokens
from lessonlib.skills.matching import spellings

INVOKING = "use load do run follow try again"  # with a skill's name or "again", these ask for all of its steps
HELPER_STOPPED = re.compile(r"I (stopped|did not (call|understand)|cannot follow)\b")
SIGN_OFF = re.compile(r"(?:nothing (?:\w+ )?unless|if) a person signs off")


class Job:
    """The latest request: the steps that apply to it, and then its own commands."""

    def __init__(self, talk: Conversation, bodies: dict[str, str]) -> None:
        self.talk, tools = talk, [*talk.tools.values()]
        procedures = [*(("", text) for text in talk.standing), *bodies.items()]
        self.steps = [step for origin, text in procedures for step in steps_in(text, origin, tools)]
        self.comparison = next((step for step in self.steps if step.text.startswith("Compare")), None)
        request = SIGN_OFF.sub("", talk.request) if self.steps else talk.request
        request = BACKTICKED.sub(lambda quoted: quoted[1] if quoted[1] in bodies else quoted[0], request)
        sentences = split(OPENING.sub("", request), QUOTED)
        self.rules = [each for each in sentences if opens_with_rule(each) and any(kind_of_rule(each, t) for t in tools)]
        wishes = [each for each in sentences if each not in self.rules or ", " in each]
        self.commands = [step_in(clause, talk.ordinary_tools) for each in wishes for clause in clauses(each, tools)]
        if handover := handover_in(talk.request, tools):
            self.commands = [handover]
        self.said = [token for command in self.commands for token in tokens(command.text)]
        self.results: list[str] = []  # of the steps done so far
        self.skipped = ""  # why the last conditional step was not taken

    def next_reply(self) -> Reply | None:
        """None when there is nothing left to call. A tool that a step names is left to that step."""
        unclaimed = list(self.talk.results)
        taken = " ".join(f"{step.text} {step.tool.name if step.tool else ''}" for step in self.steps)
        commands = [each for each in self.commands if each.tool and each.tool.name not in taken and not self.comparison]
        for step in self.steps + commands:
            if not (tool := step.tool):
                continue
            if self.results and HELPER_STOPPED.match(self.results[-1]) and not self.comparison:
                return decline(N_("The helper did not finish. {advice}").format(advice=self._advice(step, {})))
            if step.call and (name := step.call["field"]):
                if (value := field_in(self.results, name)) is None:
                    return cannot_follow(step, N_("No earlier result has one field named {field}.").format(field=name))
                is_equal = value.lower().removesuffix(".0") == step.call["value"].lower().removesuffix(".0")
                if is_equal == bool(step.call["negated"]):
                    why = _("Skips “{step}”, because {field} is {value}.")
                    self.skipped = why.format(step=shorten(step.text), field=name, value=shorten(value))
                    continue
            if not (call := next((call for call in unclaimed if call.name == tool.name), None)):
                return self._take(step, tool) if step in self.steps else self._carry_out(step, tool)
            unclaimed.remove(call)
            self.results += [call.result] if step.call or step in self.steps else []
        return None

    def _take(self, step: Step, tool: Tool) -> Reply:
        """The request's values are matched against all the steps at once, so that none goes to the wrong one."""
        earlier = [each for each in self.steps[: self.steps.index(step)] if each.origin == step.origin]
        needed = [] if tool.only_reads else [each for each in earlier if not (self.comparison and each.call)]
        if unclear := next((each for each in [*needed, step] if each.unknown), None):
            return cannot_follow(unclear)
        tools = [each.tool for each in self.steps if each.tool]
        unset = {parameter.name: parameter for each in self.steps for parameter in each.unset}
        topic = " ".join(spellings(f"{self.talk.catalog.get(step.origin, '')} {step.origin}").values())
        given, unknown = bind(self.said, [*unset.values()], tools, f"{INVOKING} go ahead it skill {topic}")
        is_standing_order = step.call and not step.origin and not step.unset
        is_free = tool.only_reads or tool.is_helper or tool.verb == "backup" or is_standing_order
        doubts = [] if is_free else self._doubts_about_change(step, tool, unknown, topic.partition(" ")[0])
        return self._attempt(step, tool, given | step.arguments, doubts, self._advice(step, given))

    def _advice(self, step: Step, given: Json) -> str:
        """It has a blank for each open parameter, so that it never drops a value that was not understood."""
        unset = step.unset or next((each.unset for each in self.steps if each.unset), [])
        shown = given | {p.name: "…" for p in unset if p.name not in given and not fields_for([p], self.results)}
        values = " and ".join(f"{name}={dump(value)}" for name, value in shown.items())
        wording = (f"Use {step.origin}" if step.origin else "Go ahead") + (f" with {values}" if values else "")
        return N_("To have me take all the steps now, write: {wording}.").format(wording=wording)

    def _doubts_about_change(self, step: Step, tool: Tool, unknown: list[Token], skills_verb: str) -> list[Token]:
        """A call is expected if its result is compared, or the request speaks of its approval. Others need a verb."""
        request, is_compared = self.talk.request, self.comparison and tool.name in self.comparison.text
        is_signed_off = SIGN_OFF.search(request) and any(tool.has_verb(token.word) for token in self.said)
        if is_compared or is_signed_off or any(kind_of_rule(rule, tool) for rule in self.rules):
            named = " ".join(each.text for each in self.steps)
            values = [token for token in unknown if token.kind == "file" or (tool.parameters and not token.word)]
            return [token for token in unknown if token.word in LIMITS or (token in values and token.text not in named)]
        verbs = [skills_verb, skills_verb.removesuffix("s")] if step.origin else ["go"]
        verbs += INVOKING.split() if "again" in request or (step.origin and step.origin in request) else []
        openings = filter(None, (tokens(command.text)[0].word for command in self.commands))
        is_asked = any(word in verbs or tool.has_verb(word) for word in openings)
        return unknown or ([] if is_asked else self.said or tokens(request))

    def _carry_out(self, command: Step, tool: Tool) -> Reply:
        others = [other for other in self.commands if other is not command]
        if tool.only_reads and not command.unset:  # no other clause can add to it, but by going on with a bare name
            has_bare_name = any(token.is_bare and not token.word for token in tokens(command.text))
            others = [other for other in others if has_bare_name and not is_question(other.text)]
        doubts = [token for each in (command, *others) for token in each.unknown]
        return self._attempt(command, tool, command.arguments, doubts, tool.advice)

    def _attempt(self, step: Step, tool: Tool, given: Json, doubts: list[Token], advice: str) -> Reply:
        handed = {name: self.talk.request for name in tool.required if name == WHOLE_REQUEST or tool.is_helper}
        values = fields_for(tool.parameters, self.results) | handed | given
        arguments = {each.name: values[each.name] for each in tool.parameters if each.name in values}
        kind, rule = rule_about(self.talk, tool, arguments)
        held = _("Held by {rule}").format(rule=rule)
        if kind == "never":
            return Reply(f"I did not call {tool.name}, because I was told: {rule}", held)
        if self.talk.consent is False:
            return Reply(f"I did not call {tool.name}, because you said no.", _("The user declined."))
        titles = {word for each in self.steps + self.commands if each.tool for word in each.tool.title}  # cancel_order
        if doubts := [token for token in self.said if token.word in VETOES - titles] + doubts:
            message = N_("I did not call {tool}, because I cannot account for “{word}”. {advice}")
            return decline(message.format(tool=tool.name, word=shorten(doubts[0].text), advice=advice))
        if missing := [name for name in tool.required if name not in arguments]:
            message = N_("I stopped: I found no sure value for “{name}” of {tool}. {advice}")
            return decline(message.format(name=missing[0], tool=tool.name, advice=advice))
        if kind == "ask" and not self.talk.consent and "approval" not in tool.description:
            shown = ", ".join(f"{name}={dump(value)}" for name, value in arguments.items())
            return Reply(f"{MAY_I}{tool.name}({shown})? Say yes, and I will go on.", held)
        reason = _("“{step}” asks for {tool}.").format(step=shorten(step.text), tool=tool.name)
        if kind in ("ignore", "do not ask"):
            reason += " " + _("Does not ask, because of {rule}").format(rule=rule)
        return Reply("", reason, [(tool.name, arguments)])

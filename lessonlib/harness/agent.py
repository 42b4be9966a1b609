"""An agent: one conversation, and each thing that the loop asks of a harness."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import cached_property
from typing import Any, Literal, Self

import anthropic

from lessonlib.harness.assembly import System, add_result, assemble, reminder
from lessonlib.harness.compaction import Summariser, compacted, safe_cut
from lessonlib.harness.gate import Decision, Gate, Ruling, rule_on
from lessonlib.harness.halts import halt_sentence
from lessonlib.harness.loop import loop
from lessonlib.harness.run import Player, Run
from lessonlib.harness.sending import send
from lessonlib.harness.settings import check_settings
from lessonlib.harness.skills import BODY_FOLLOWS, Loader, catalog_text, loader
from lessonlib.harness.subagent import Subagent, inherit
from lessonlib.harness.tools import Result, Tool, ToolCall, argument_fault, by_name, execute, within_limit
from lessonlib.i18n import _, join_names
from lessonlib.messages.blocks import request_tokens, text_block, text_of
from lessonlib.messages.history_edits import halved, has_results
from lessonlib.messages.json_values import Json, as_list, plain_json
from lessonlib.messages.models import DEFAULT_MODEL
from lessonlib.messages.pairing import unanswered_calls
from lessonlib.messages.replies import share_that_fits
from lessonlib.skills.catalog import Catalog
from lessonlib.trace.events import Conversation, Note
from lessonlib.trace.harness_events import Compacted, Event, Halted, Interrupted, Judged, Stopped, Stored
from lessonlib.trace.recording import attributed_to, recorder_of
from lessonlib.trace.trace import Trace

TURN_ENDS = ("end_turn", "stop_sequence", "tool_use")
HELPER_ACTED = " The helper's calls may have taken effect."
SERVER_GOES_ON = ("pause_turn", "compaction")  # the reply is sent back as it is


class Agent:
    """One conversation. The reference page of the docs describes each setting."""

    def __init__(
        self,
        client: Any,
        *,
        system: System | Callable[["Agent"], System] = "",
        tools: Iterable[Tool | Callable[..., Any]] = (),
        skills: Catalog | None = None,
        gate: Gate | None = None,
        messages: Iterable[Any] = (),
        reminders: Iterable[str] = (),
        catalog_in: Literal["system", "reminder"] = "system",
        body_as: Literal["result", "message"] = "result",
        cache: bool = False,
        compact_at: int | None = None,
        keep_skills: Literal["protect", "reload"] | None = None,
        model: str | None = None,
        max_tokens: int = 4096,
        max_steps: int = 50,
        max_depth: int = 1,
        options: Json | None = None,
        max_result_chars: int = 100_000,
    ) -> None:
        recorder_of(client)
        self.client, self.system, self.skills, self.gate = client, system, skills, gate
        self.messages: list[Json] = plain_json(list(messages))
        self.reminders = [reminders] if isinstance(reminders, str) else list(reminders)
        self.catalog_in, self.body_as, self.cache = catalog_in, body_as, cache
        self.compact_at, self.keep_skills = compact_at, keep_skills
        self.model, self.options = model or str(getattr(client, "model", DEFAULT_MODEL)), options or {}
        self.max_tokens, self.max_steps, self.max_depth = max_tokens, max_steps, max_depth
        self.max_result_chars = max_result_chars
        check_settings(self)
        self.tools = by_name(tools)
        if skills and skills.offered:
            self.tools.setdefault("load_skill", loader(lambda: self.skills, lambda: self.messages))

        self.trace = Trace()
        self.said = ""  # the text of the latest reply
        self.helper: Agent | None = None  # the latest subagent,
        self._delegated: ToolCall | None = None  # and the call that it is still at work on
        self._lineage: list[Agent] = [self]  # this agent, then its parents
        self._run: Run[Any] | None = None  # a subagent works in its parent's
        self._server_goes_on = False
        self._room = float("inf")  # tokens that fit, once the API has refused a request for its size

    def __repr__(self) -> str:
        tools = join_names(self.tools) or _("none")
        return _("<Agent: {n} messages; tools: {tools}>").format(n=len(self.messages), tools=tools)

    def run(self, text: str) -> Run[Self]:
        """Add the user's words to the conversation, and loop until the model is done or must wait."""
        self.add_words(text)
        return self.new_run().advance()

    def resume(self) -> Run[Self]:
        """Carry on from wherever the history ends. A call that has no stored result is run."""
        if not self.messages:
            raise ValueError(_("There is nothing to resume. Call run(text), or pass messages= to Agent."))
        return self._run.resume() if self._run and not self._run.is_over else self.new_run().advance()

    def compact(self, keep: int = 1, focus: Iterable[str] = ()) -> None:
        """Replace all but the last `keep` user turns with a summary, which is asked to keep the terms in `focus`."""
        if keep < 0:
            raise ValueError(_("keep counts turns, so it cannot be {keep}.").format(keep=keep))
        run, self._run = self._run, None  # this is no part of a run
        try:
            self._make_room(keep, [focus] if isinstance(focus, str) else list(focus))
        except Interrupted as fault:
            raise fault.__cause__ or anthropic.AnthropicError(halt_sentence(fault.why, resumable=False)) from None
        finally:
            self._run = run

    def request(self) -> Json:
        """The request as it would be sent now."""
        system = as_list(self.system(self) if callable(self.system) else self.system)
        catalog = catalog_text(self.skills) if self.catalog_in == "system" else ""
        prompt = assemble(self.tools.values(), [*system, catalog], self.messages, self.cache)
        return {"model": self.model, "max_tokens": self.max_tokens, **prompt, **self.options}

    def add_words(self, text: str) -> None:
        if not isinstance(text, str) or not text.strip():
            raise ValueError(_("run() needs the user's words as text, not {text!r}.").format(text=text))
        self._cancel_calls("the user sent a new message instead")
        opening = [] if self.messages else self._opening()
        self.messages.append({"role": "user", "content": [*opening, text_block(text)] if opening else text})

    def new_run(self, player: Player | None = None) -> Run[Self]:
        """On the history as it stands. It has yet to advance."""
        check_settings(self)
        if self._run:
            self._run.give_way()
        self._run, self.said = Run(self, player), ""
        return self._run

    # What the loop asks for.

    def open_calls(self) -> list[ToolCall]:
        return [ToolCall(call["name"], deepcopy(call["input"]), call["id"]) for call in unanswered_calls(self.messages)]

    def judge(self, call: ToolCall, decision: Decision | None) -> Ruling:
        if not (tool := self.tools.get(call.name)):
            offered = ", ".join(self.tools) or "none"
            return Ruling("deny", reason=f"There is no tool named {call.name}. Tools: {offered}.")
        if fault := argument_fault(tool, call.input):
            return Ruling("deny", reason=fault)
        if call == self._delegated:  # it was allowed, and its helper has paused since
            return Ruling("allow")
        gates = [agent.gate for agent in self._lineage if agent.gate]
        ruling = rule_on(call, tool, gates, decision)
        if gates or tool.needs_approval:
            self._note(Judged(call.id, ruling.verdict, ruling.by))
        return ruling

    def execute(self, call: ToolCall, decision: Decision | None) -> Result:
        tool = self.tools[call.name]
        if isinstance(tool, Subagent):
            return self._delegate(tool, call, decision)
        try:
            result = execute(tool, call.input)
        except KeyboardInterrupt:  # it may have had its effect, so a resume must not repeat it
            self.store(call, Result("Interrupted while running. It may or may not have taken effect.", True, "harness"))
            raise
        return result if isinstance(tool, Loader) else within_limit(result, self.max_result_chars)

    def store(self, call: ToolCall, result: Result) -> None:
        blocks, author = [result.block(call.id)], result.author
        is_body = author == "skill file" and not call.input.get("file") and result.text.startswith("<skill ")
        if is_body and self.body_as == "message":
            blocks, author = [Result(BODY_FOLLOWS).block(call.id), text_block(result.text)], "harness"
        add_result(self.messages, blocks)
        self._delegated = None
        self._note(Stored(deepcopy(blocks), author))
        if self._run:
            self._run.calls.append(ToolCall(call.name, call.input, call.id, result.text, result.is_error))

    def ask_model(self) -> bool:
        if self.messages[-1]["role"] == "assistant" and not self._server_goes_on:
            self.said = text_of(self.messages[-1]["content"])
            return False
        if self.compact_at is not None and request_tokens(self.request()) > min(self.compact_at, self._room):
            self._make_room(keep=1, focus=[])
        reply = self._send(self.request(), self._conversation)
        stop_reason, self.said = reply.get("stop_reason"), text_of(reply["content"])
        self._server_goes_on = stop_reason in SERVER_GOES_ON
        if stop_reason == "refusal":
            turn = safe_cut(self.messages, keep=1)
            if not has_results(self.messages[turn:]):  # it would be refused again, but what has run stays on record
                del self.messages[turn:]
        elif reply["content"]:
            self.messages.append({"role": "assistant", "content": reply["content"]})  # thinking blocks and all
        if stop_reason not in TURN_ENDS + SERVER_GOES_ON:
            raise Stopped("stop reason", stop_reason)
        return bool(reply["content"])

    def halt(self, why: Halted, for_good: bool) -> None:
        if for_good:
            self._cancel_calls("the run stopped")
        self._note(why)

    # The parts of those.

    def _opening(self) -> list[Json]:
        """What the harness writes ahead of the user's first words."""
        catalog = catalog_text(self.skills) if self.catalog_in == "reminder" else ""
        return [reminder(text) for text in [*self.reminders, catalog] if text]

    def _cancel_calls(self, reason: str) -> None:
        """Give every open call a result, so that the history stays valid."""
        for call in self.open_calls():
            effects = self._helpers_effects() if call == self._delegated else ""
            self.store(call, Result(f"Cancelled: {reason}.{effects}", True, "harness"))
        self._delegated = None

    def _helpers_effects(self) -> str:
        """A warning for the model, which might otherwise have the same task done again."""
        if not (self.helper and self._delegated):
            return ""
        return HELPER_ACTED if has_results(self.helper.messages) else self.helper._helpers_effects()

    def _delegate(self, tool: Subagent, call: ToolCall, decision: Decision | None) -> Result:
        if len(self._lineage) > (limit := self._lineage[-1].max_depth):
            return Result(f"Denied: the limit on subagent depth is {limit} (max_depth).", True, "harness")
        if not self.helper or call != self._delegated:
            self._delegated = call
            self.helper = Agent(self.client, system=tool.system, tools=tool.tools, skills=tool.skills)
            self.helper._lineage += self._lineage
            self.helper.catalog_in = self.catalog_in
            self.helper.add_words(call.input["task"].strip() or "(no task was given)")
            decision = None  # it was about starting the helper
        inherit(self.helper, self)  # each time, since a setting may have been put right meanwhile
        try:
            loop(self.helper, decision)
        except Stopped as stop:
            if stop.why.cause == "max_steps":  # that limit is the whole run's
                raise
            effects = self._helpers_effects()
            self.helper.halt(stop.why, for_good=True)
            text = f"The helper stopped early ({stop.why.detail}), with no conclusion.{effects}"
            return Result(text, True, "harness")
        return Result(self.helper.said, author="subagent")

    def _make_room(self, keep: int, focus: list[str]) -> None:
        """Compact. If the turns that are kept are known not to fit either, cut their longest texts."""
        before = list(self.messages)
        summariser = Summariser(
            lambda ask: self._send(ask, Conversation("summariser", self._conversation)), self.request(), focus
        )
        self.messages[:] = compacted(before, keep, summariser, self._opening(), self.keep_skills, self.skills)
        while request_tokens(self.request()) > self._room and (shorter := halved(self.messages)):
            self.messages[:] = shorter
        if self.messages != before:
            self._note(Compacted(plain_json(self.messages)))

    def _send(self, request: Json, conversation: Conversation) -> Json:
        root = self._lineage[-1]
        run = root._run
        if run and run.steps >= root.max_steps:
            raise Stopped("max_steps", root.max_steps)
        if run and run.player:
            run.player.await_reply(request, conversation)
        client, traces = self._recording()
        try:
            with attributed_to(conversation, traces):
                reply = send(client, request)
        except anthropic.APIStatusError as error:
            if share := share_that_fits(error.status_code, str(error)):
                self._room = request_tokens(request) * share
                if conversation is self._conversation:
                    error.add_note(_("Make room with agent.compact(), then go on with agent.resume()."))
            raise
        if run:
            run.steps += 1
        return reply

    def _note(self, event: Event) -> None:
        client, traces = self._recording()
        recorder_of(client).add(Note(self._conversation, event), traces)

    def _recording(self) -> tuple[Any, list[Trace]]:
        """The client to send with, and the traces besides its own that get what happens."""
        root = self._lineage[-1]
        run = root._run
        client = run.player.client if run and run.player else self.client
        recorder_of(client)  # it may have been replaced
        return client, [root.trace, run.trace] if run else [root.trace]

    @cached_property
    def _conversation(self) -> Conversation:
        parent = self._lineage[1]._conversation if self._lineage[1:] else None
        subagents = tuple(name for name, tool in self.tools.items() if isinstance(tool, Subagent))
        on_disk = tuple(self.skills.skills) if self.skills else ()
        return Conversation("subagent" if parent else "agent", parent, on_disk, subagents)

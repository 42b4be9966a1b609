"""An agent: one conversation, and each thing that the loop asks of a harness."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any

import anthropic

from lessonlib.harness.assembly import Context, System
from lessonlib.harness.compaction import compacted, safe_cut
from lessonlib.harness.events import Compacted, Event, Halted, Judged, Stopped, Stored
from lessonlib.harness.gate import Decision, Gate, Ruling, rule_on
from lessonlib.harness.loop import loop
from lessonlib.harness.sending import send
from lessonlib.harness.skills import Loader, loader
from lessonlib.harness.subagent import Subagent
from lessonlib.harness.tools import Result, Tool, ToolCall, argument_fault, execute, within_limit
from lessonlib.i18n import _
from lessonlib.messages.blocks import request_tokens, text_block, text_of
from lessonlib.messages.harness_text import SKILL_TAG
from lessonlib.messages.history_edits import halved
from lessonlib.messages.json_values import Json, plain_json
from lessonlib.messages.models import DEFAULT_MODEL
from lessonlib.messages.pairing import unanswered_calls
from lessonlib.messages.replies import share_that_fits
from lessonlib.skills.catalog import Catalog

TURN_ENDS = ("end_turn", "stop_sequence", "tool_use")
SERVER_GOES_ON = ("pause_turn", "compaction")  # the reply is sent back as it is


class Agent(Context):
    """The reference page of the docs describes each setting."""

    def __init__(
        self,
        client: Any,
        *,
        system: System | Callable[[Any], System] = "",
        tools: Iterable[Tool | Callable[..., Any]] = (),
        skills: Catalog | None = None,
        gate: Gate | None = None,
        messages: Iterable[Any] = (),
        reminders: Iterable[str] = (),
        catalog_in: str = "system",
        body_as: str = "result",
        cache: bool = False,
        compact_at: int | None = None,
        keep_skills: str | None = None,
        model: str | None = None,
        max_tokens: int = 4096,
        max_steps: int = 50,
        max_depth: int = 1,
        options: Json | None = None,
        max_result_chars: int = 100_000,
    ) -> None:
        self.client, self.system, self.skills, self.gate = client, system, skills, gate
        self.messages = plain_json(list(messages))
        self.reminders = [reminders] if isinstance(reminders, str) else list(reminders)
        self.catalog_in, self.body_as, self.cache = catalog_in, body_as, cache
        self.compact_at, self.keep_skills = compact_at, keep_skills
        self.model, self.options = model or str(getattr(client, "model", DEFAULT_MODEL)), options or {}
        self.max_tokens, self.max_steps, self.max_depth = max_tokens, max_steps, max_depth
        self.max_result_chars = max_result_chars
        self.tools = {}
        for tool in (tool if isinstance(tool, Tool) else Tool(tool) for tool in tools):
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(
                    _("Two tools are named {name}. Rename one with tool.replace(name=...).").format(name=tool.name)
                )
        if isinstance(skills, Catalog) and skills.offered:
            self.tools.setdefault("load_skill", loader(lambda: self.skills, self.request))

        self.lineage: list[Any] = [self]  # this agent, then its parents
        self.helper: Agent | None = None  # the latest,
        self._delegated: ToolCall | None = None  # and the call that it is still at work on
        self.steps = 0  # requests of this run, its helpers' included
        self.said = ""  # the text of the latest reply
        self._server_goes_on = False
        self._room = float("inf")  # tokens that fit, once the API has refused a request for its size

    def notify(self, event: Event) -> None:
        """For a subclass that listens."""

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
        gates = [agent.gate for agent in self.lineage if agent.gate]
        ruling = rule_on(call, tool, gates, decision)
        if gates or tool.needs_approval:
            self.notify(Judged(call.id, ruling.verdict, ruling.by))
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

    def _delegate(self, tool: Subagent, call: ToolCall, decision: Decision | None) -> Result:
        if len(self.lineage) > (limit := self.lineage[-1].max_depth):
            return Result(f"Denied: the limit on subagent depth is {limit} (max_depth).", True, "harness")
        if not self.helper or call != self._delegated:
            self._delegated = call
            self.helper = type(self)(self.client, system=tool.system, tools=tool.tools, skills=tool.skills)
            self.helper.lineage += self.lineage
            self.helper.add_words(call.input["task"].strip() or "(no task was given)")
            decision = None  # it was about starting the helper
        for setting in ("client", "model", "max_tokens", "max_result_chars"):  # any may have been put right since
            setattr(self.helper, setting, getattr(self, setting))
        try:
            loop(self.helper, decision)
        except Stopped as stop:
            if stop.why.cause == "max_steps":  # that limit is the whole run's
                raise
            self.helper.halt(stop.why, for_good=True)
            return Result(f"The helper stopped early ({stop.why.detail}), with no conclusion.", True, "harness")
        return Result(self.helper.said, author="subagent")

    def store(self, call: ToolCall, result: Result) -> None:
        blocks, author = [result.block(call.id)], result.author
        if self.body_as == "message" and author == "skill file" and SKILL_TAG.match(result.text):
            blocks = [Result("[skill loaded: its body follows]").block(call.id), text_block(result.text)]
            author = "harness"
        self.add_result(blocks)
        self._delegated = None
        self.notify(Stored(deepcopy(blocks), author))

    def ask_model(self) -> bool:
        if self.messages[-1]["role"] == "assistant" and not self._server_goes_on:
            self.said = text_of(self.messages[-1]["content"])
            return False
        if self.compact_at is not None and request_tokens(self.request()) > min(self.compact_at, self._room):
            self.make_room(partial(self._step, summarising=True), keep=1, focus=[])
        reply = self._step(self.request())
        stop_reason, self.said = reply.get("stop_reason"), text_of(reply["content"])
        self._server_goes_on = stop_reason in SERVER_GOES_ON
        if stop_reason == "refusal":  # sent again, the turn would be refused again
            del self.messages[safe_cut(self.messages, keep=1) :]
        elif reply["content"]:
            self.messages.append({"role": "assistant", "content": reply["content"]})  # thinking blocks and all
        if stop_reason not in TURN_ENDS + SERVER_GOES_ON:
            raise Stopped("stop reason", stop_reason)
        return bool(reply["content"])

    def _step(self, request: Json, summarising: bool = False) -> Json:
        root = self.lineage[-1]
        if root.steps >= root.max_steps:
            raise Stopped("max_steps", root.max_steps)
        reply = self.send(request, summarising)
        root.steps += 1
        return reply

    def send(self, request: Json, summarising: bool) -> Json:
        try:
            return send(self.client, request)
        except anthropic.APIStatusError as error:
            if share := share_that_fits(error.status_code, str(error)):
                self._room = request_tokens(request) * share
            raise

    def make_room(self, ask: Callable[[Json], Json], keep: int, focus: list[str]) -> None:
        """Compact. If the turns that are kept are known not to fit either, cut their longest texts."""
        before = list(self.messages)
        self.messages[:] = compacted(self, ask, keep, focus, self.keep_skills)
        while request_tokens(self.request()) > self._room and (shorter := halved(self.messages)):
            self.messages[:] = shorter
        if self.messages != before:
            self.notify(Compacted(plain_json(self.messages)))

    def halt(self, why: Halted, for_good: bool) -> None:
        if for_good:
            self.cancel_calls("the run stopped")
        self.notify(why)

    def cancel_calls(self, reason: str) -> None:
        """Give every open call a result, so that the history stays valid."""
        self._delegated = None
        for call in self.open_calls():
            self.store(call, Result(f"Cancelled: {reason}.", True, "harness"))

"""The agent that lessons use: the harness, with its settings checked, its events recorded and its halts in words."""

from collections.abc import Iterable
from copy import deepcopy
from functools import cached_property, partial, wraps
from typing import Any, Self

import anthropic

from lessonlib.harness import agent as harness
from lessonlib.harness import loop
from lessonlib.harness.events import Event, Halted, Interrupted
from lessonlib.harness.subagent import Subagent
from lessonlib.harness.tools import Result, ToolCall
from lessonlib.i18n import _, count, join_names
from lessonlib.messages.json_values import Json, require_number
from lessonlib.messages.replies import share_that_fits
from lessonlib.skills.catalog import Catalog
from lessonlib.trace.events import Lane, Note
from lessonlib.trace.recording import recorder_of, speaking
from lessonlib.trace.trace import Trace
from lessonlib.views.problems import halt_sentence

CHOICES: dict[str, tuple[str | None, ...]] = {
    "catalog_in": ("system", "reminder"),
    "body_as": ("result", "message"),
    "keep_skills": (None, "protect", "reload"),
}


class Run:
    """The work on one user request. Its status is done, waiting (for approval), interrupted or stopped."""

    def __init__(self, agent: "Agent") -> None:
        self.agent, self.trace = agent, Trace()
        self.calls: list[ToolCall] = []  # those that have their result, in order
        self._state, self._said = loop.Run(agent), ""

    def __repr__(self) -> str:
        return _("<Run {status} after {requests}: {answer}>").format(
            status=self.status, requests=count(len(self.trace.exchanges), "request"), answer=self.answer
        )

    @property
    def status(self) -> str:
        return self._state.status

    @property
    def pending(self) -> ToolCall | None:
        """The call that waits for the user's decision."""
        return deepcopy(self._state.held)

    @property
    def problem(self) -> str:
        return halt_sentence(self._state.why) if self._state.why else ""

    @property
    def answer(self) -> str:
        """The model's final text, or in brackets the reason why there is none."""
        said = self.agent.said if self.agent._run is self else self._said
        if self.status == "waiting":
            return _("[Waiting for approval of {call}.]").format(call=self.pending)
        problem = self.problem or _("Interrupted.")
        return said if self.status == "done" else f"{said} [{problem}]".strip()

    @property
    def requests(self) -> list[Json]:
        """The JSON body of each request, a subagent's included."""
        return self.trace.requests

    def sent(self, text: str) -> bool:
        """Did any request of this run carry this text?"""
        return self.trace.sent(text)

    def decide(self, allow: bool) -> Self:
        """Allow or deny the pending call, and carry on. With none pending, nothing happens."""
        if not isinstance(allow, bool):
            raise TypeError(_("allow must be True or False, not {allow!r}.").format(allow=allow))
        self._state.decide(allow)
        return self

    def resume(self) -> Self:
        """Carry on after an interruption. A call that already has its result does not run again."""
        self._state.resume()
        return self

    def _give_way(self) -> None:
        self._said = self.agent.said
        if self.status in ("waiting", "interrupted"):
            self._state.status, self._state.held, self._state.why = "stopped", None, Halted("new message")


class Agent(harness.Agent):
    """One conversation. The reference page of the docs describes each setting."""

    @wraps(harness.Agent.__init__)  # type: ignore[misc]  # for its signature
    def __init__(self, client: Any, **settings: Any) -> None:
        recorder_of(client)
        super().__init__(client, **settings)
        self._check_settings()
        self.trace = Trace()
        self._run: Run | None = None
        self._outside_run = False

    def __repr__(self) -> str:
        tools = join_names(self.tools) or _("none")
        return _("<Agent: {n} messages; tools: {tools}>").format(n=len(self.messages), tools=tools)

    def run(self, text: str) -> Run:
        """Add the user's words to the conversation, and loop until the model is done or must wait."""
        if not isinstance(text, str) or not text.strip():
            raise ValueError(_("run() needs the user's words as text, not {text!r}.").format(text=text))
        self.cancel_calls("the user sent a new message instead")
        self.add_words(text)
        return self._start()

    def resume(self) -> Run:
        """Carry on from wherever the history ends. A call that has no stored result is run."""
        if not self.messages:
            raise ValueError(_("There is nothing to resume. Call run(text), or pass messages= to Agent."))
        if self._run and self._run.status not in ("done", "stopped"):
            return self._run.resume()
        return self._start()

    def compact(self, keep: int = 1, focus: Iterable[str] = ()) -> None:
        """Replace all but the last `keep` user turns with a summary, which is asked to keep the terms in `focus`."""
        if keep < 0:
            raise ValueError(_("keep counts turns, so it cannot be {keep}.").format(keep=keep))
        self._outside_run = True
        try:
            self.make_room(partial(self.send, summarising=True), keep, [focus] if isinstance(focus, str) else [*focus])
        except Interrupted as fault:  # there is no run to leave interrupted
            raise fault.__cause__ or anthropic.AnthropicError(halt_sentence(fault.why, resumable=False)) from None
        finally:
            self._outside_run = False

    def _start(self) -> Run:
        self._check_settings()
        if self._run:
            self._run._give_way()
        self._run, self.steps, self.said = Run(self), 0, ""
        self._run._state.advance()
        return self._run

    def _check_settings(self) -> None:
        for setting, choices in CHOICES.items():
            if (value := getattr(self, setting)) not in choices:
                allowed = _(" or ").join(map(repr, choices))
                raise ValueError(
                    _("{setting} must be {allowed}, not {value!r}.").format(
                        setting=setting, allowed=allowed, value=value
                    )
                )
        for setting in ("max_tokens", "max_steps", "max_depth", "max_result_chars"):
            require_number(setting, getattr(self, setting))
        require_number("compact_at", self.compact_at or 0)
        if self.skills is not None and not isinstance(self.skills, Catalog):
            raise TypeError(
                _("skills must be a catalog from scan_skills(), not a {kind}.").format(kind=type(self.skills).__name__)
            )
        if self.gate and not callable(self.gate):
            raise TypeError(
                _('gate must be a function from a call to "allow", "ask" or "deny", not {gate!r}.').format(
                    gate=self.gate
                )
            )

    def store(self, call: ToolCall, result: Result) -> None:
        super().store(call, result)
        if self._run:
            self._run.calls.append(ToolCall(call.name, call.input, call.id, result.text, result.is_error))

    def notify(self, event: Event) -> None:
        recorder_of(self.client).add(Note(self._lane, event), self._traces())

    def send(self, request: Json, summarising: bool) -> Json:
        recorder_of(self.client)
        try:
            with speaking(Lane("summariser", self._lane) if summarising else self._lane, self._traces()):
                return super().send(request, summarising)
        except anthropic.APIStatusError as error:
            if share_that_fits(error.status_code, str(error)) and not summarising:
                error.add_note(_("Make room with agent.compact(), then go on with agent.resume()."))
            raise

    @cached_property
    def _lane(self) -> Lane:
        parent = self.lineage[1]._lane if self.lineage[1:] else None
        subagents = tuple(name for name, tool in self.tools.items() if isinstance(tool, Subagent))
        return Lane(
            "subagent" if parent else "agent", parent, tuple(self.skills.skills if self.skills else ()), subagents
        )

    def _traces(self) -> list[Trace]:
        root = self.lineage[-1]
        return [root.trace, root._run.trace] if root._run and not root._outside_run else [root.trace]

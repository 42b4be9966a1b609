"""A run: the work on one message from the user, and how the loop was last left."""

from copy import deepcopy
from typing import Any, Generic, Literal, Protocol, Self, TypeVar

from lessonlib.harness.gate import Decision
from lessonlib.harness.halts import halt_sentence
from lessonlib.harness.loop import Harness, Waiting, loop
from lessonlib.harness.tools import ToolCall
from lessonlib.i18n import _, count
from lessonlib.messages.json_values import Json
from lessonlib.trace.events import Conversation
from lessonlib.trace.harness_events import Halted, Interrupted, Stopped
from lessonlib.trace.trace import Trace

Status = Literal["running", "done", "waiting", "your turn", "interrupted", "stopped"]
AgentT = TypeVar("AgentT", bound=Harness)


class YourTurn(Exception):
    """A person plays the model, and has not replied to this request yet."""


class Player(Protocol):
    client: Any  # answers with what the person replied

    def await_reply(self, request: Json, conversation: Conversation) -> None: ...  # raises YourTurn if there is none
    def refresh(self) -> None: ...  # the loop has been left


class Run(Generic[AgentT]):
    def __init__(self, agent: AgentT, player: Player | None = None) -> None:
        self.agent, self.player, self.trace = agent, player, Trace()
        self.status: Status = "running"
        self.calls: list[ToolCall] = []  # those that have their result, in order
        self.steps = 0  # requests that were answered, its subagents' and summaries included
        self._said = ""
        self._held: ToolCall | None = None  # while waiting
        self._why: Halted | None = None  # once interrupted or stopped

    def __repr__(self) -> str:
        return _("<Run {status} after {requests}: {answer}>").format(
            status=self.status, requests=count(len(self.trace.exchanges), "request"), answer=self.answer
        )

    @property
    def pending(self) -> ToolCall | None:
        """The call that waits for the user's decision."""
        return deepcopy(self._held)

    @property
    def problem(self) -> str:
        return halt_sentence(self._why) if self._why else ""

    @property
    def answer(self) -> str:
        """The model's final text, or in brackets the reason why there is none."""
        if self.status == "waiting":
            return _("[Waiting for approval of {call}.]").format(call=self._held)
        if self.status == "your turn":
            return _("[Waiting for your reply as the model.]")
        problem = self.problem or _("Interrupted.")
        return self._said if self.status == "done" else f"{self._said} [{problem}]".strip()

    @property
    def requests(self) -> list[Json]:
        """The JSON body of each request, a subagent's included."""
        return self.trace.requests

    @property
    def is_over(self) -> bool:
        return self.status in ("done", "stopped")

    def sent(self, text: str) -> bool:
        """Did any request of this run carry this text?"""
        return self.trace.sent(text)

    def decide(self, allow: bool) -> Self:
        """Allow or deny the pending call, and carry on. With none pending, nothing happens."""
        if not isinstance(allow, bool):
            raise TypeError(_("allow must be True or False, not {allow!r}.").format(allow=allow))
        return self.advance(Decision(self._held, allow)) if self._held else self

    def resume(self) -> Self:
        """Carry on after an interruption. A call that already has its result does not run again."""
        return self.advance() if self.status in ("interrupted", "your turn") else self

    def give_way(self) -> None:
        """To the user's next message."""
        if not self.is_over:
            self.status, self._held, self._why = "stopped", None, Halted("new message")

    def advance(self, decision: Decision | None = None) -> Self:
        self.status, self._held, self._why = "running", None, None
        try:
            loop(self.agent, decision)
            self.status = "done"
        except Waiting as waiting:
            self.status, self._held = "waiting", waiting.args[0]
        except YourTurn:
            self.status = "your turn"
        except Interrupted as fault:  # such as a lost connection: no reply was appended, so the request goes again
            self.status, self._why = "interrupted", fault.why
            self.agent.halt(fault.why, for_good=False)
        except Stopped as stop:  # such as the limit on steps
            self.status, self._why = "stopped", stop.why
            self.agent.halt(stop.why, for_good=True)
        except BaseException:  # a refused request or Ctrl-C, which the caller should see
            self.status = "interrupted"
            raise
        finally:
            self._said = self.agent.said
            if self.player:
                self.player.refresh()
        return self

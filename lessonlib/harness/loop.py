"""The loop: answer the model's calls, send the history again, and repeat until it asks for nothing.

The history is its only memory. To pause is to leave the loop, and to resume is to enter it again from the top.
A call that has its result in the history is never run again, so the first one without is where it left off.
The user's decision covers that one call, and is dropped once it has its result.
A subagent runs this loop inside its parent's `execute`. The parent keeps it until that call has its result,
so on the way back in, the call is not judged again, and the subagent goes on from its own history.
"""

from typing import Literal, Protocol

from lessonlib.harness.events import Halted, Interrupted, Stopped
from lessonlib.harness.gate import Decision, Ruling
from lessonlib.harness.tools import Result, ToolCall


class Harness(Protocol):
    def open_calls(self) -> list[ToolCall]: ...  # those in the latest reply that have no result yet
    def judge(self, call: ToolCall, decision: Decision | None) -> Ruling: ...  # a gate's "deny" beats any decision
    def execute(self, call: ToolCall, decision: Decision | None) -> Result: ...  # after Ctrl-C, stores an error
    def store(self, call: ToolCall, result: Result) -> None: ...  # appends the result to the history
    def ask_model(self) -> bool: ...  # sends the history and appends the reply; False once the model is done
    def halt(self, why: Halted, for_good: bool) -> None: ...  # tells listeners; if for good, cancels open calls


class Waiting(Exception):
    """Raised with the call that needs the user's decision. It passes up through the loops of any parents."""


def loop(agent: Harness, decision: Decision | None = None) -> None:
    while True:
        for call in agent.open_calls():
            ruling = agent.judge(call, decision)
            if ruling.verdict == "ask":
                raise Waiting(call)
            result = agent.execute(call, decision) if ruling.verdict == "allow" else ruling.denial
            agent.store(call, result)
            decision = None
        if not agent.ask_model():
            return


class Run:
    """The work on one message from the user, and how the loop was last left."""

    def __init__(self, agent: Harness) -> None:
        self.agent = agent
        self.status: Literal["running", "done", "waiting", "interrupted", "stopped"] = "running"
        self.held: ToolCall | None = None  # while waiting
        self.why: Halted | None = None  # once interrupted or stopped

    def advance(self, decision: Decision | None = None) -> None:
        self.status, self.held, self.why = "running", None, None
        try:
            loop(self.agent, decision)
            self.status = "done"
        except Waiting as waiting:
            self.status, self.held = "waiting", waiting.args[0]
        except Interrupted as fault:  # such as a lost connection: no reply was appended, so the request goes again
            self.status, self.why = "interrupted", fault.why
            self.agent.halt(fault.why, for_good=False)
        except Stopped as stop:  # such as the limit on steps
            self.status, self.why = "stopped", stop.why
            self.agent.halt(stop.why, for_good=True)
        except BaseException:  # a refused request or Ctrl-C, which the caller should see
            self.status = "interrupted"
            raise

    def decide(self, allow: bool) -> None:
        if self.held:  # on a double click, nothing is held any more
            self.advance(Decision(self.held, allow))

    def resume(self) -> None:
        if self.status == "interrupted":
            self.advance()

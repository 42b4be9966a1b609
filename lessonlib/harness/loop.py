"""The loop: answer the model's calls, send the history again, and repeat until it asks for nothing.

The history is its only memory. To pause is to leave the loop, and to resume is to enter it again from the top.
A call that has its result in the history is never run again, so the first one without is where it left off.
The user's decision covers that one call, and is dropped once it has its result.
A subagent runs this loop inside its parent's `execute`. The parent keeps it until that call has its result,
so on the way back in, the call is not judged again, and the subagent goes on from its own history.
"""

from typing import Protocol

from lessonlib.harness.gate import Decision, Ruling
from lessonlib.harness.tools import Result, ToolCall
from lessonlib.trace.harness_events import Halted


class Harness(Protocol):
    said: str  # the text of the latest reply

    def open_calls(self) -> list[ToolCall]: ...  # those in the latest reply that have no result yet
    def judge(self, call: ToolCall, decision: Decision | None) -> Ruling: ...  # a gate's "deny" beats any decision
    def execute(self, call: ToolCall, decision: Decision | None) -> Result: ...  # after Ctrl-C, stores an error
    def store(self, call: ToolCall, result: Result) -> None: ...  # appends the result to the history
    def ask_model(self) -> bool: ...  # sends the history and appends the reply; False once the model is done
    def halt(self, why: Halted, for_good: bool) -> None: ...  # notes it in the trace; if for good, cancels open calls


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

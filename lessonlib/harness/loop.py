"""The loop: answer the model's calls, send the history again, and repeat until it asks for nothing."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any

from lessonlib.harness import compaction
from lessonlib.harness.assembly import store_result, text_block, unanswered_calls
from lessonlib.harness.gate import judge
from lessonlib.harness.sending import STOPS, interruption, note, send
from lessonlib.harness.subagent import Subagent
from lessonlib.harness.tools import ToolCall, argument_fault, execute, result_block
from lessonlib.trace.blocks import Json, as_list, count
from lessonlib.trace.trace import Trace

if TYPE_CHECKING:
    from lessonlib.harness.agent import Agent


class Run:
    """The work on one user request. Its status is done, waiting (for approval), interrupted or stopped."""

    def __init__(self, agent: "Agent", parent: "Run | None" = None) -> None:
        self.agent, self.trace = agent, Trace()
        self.status, self.problem = "interrupted", ""
        self.calls: list[ToolCall] = []  # those that have their result, in order
        self._lineage: list[Run] = [self, *(parent._lineage if parent else [])]
        self._traces = tuple(trace for run in self._lineage for trace in (run.trace, run.agent.trace))
        self._pending: ToolCall | None = None
        self._decided: tuple[ToolCall, bool] | None = None
        self._child: Run | None = None
        self._steps, self._answer, self._paused_turn = 0, "", False

    def resume(self) -> "Run":
        """Carry on after an interruption. A call that already has its result does not run again."""
        if self.status == "interrupted":
            self.status, self.problem = "running", ""
            try:
                while self.status == "running":
                    self._step()
            except Exception as error:
                self.problem = interruption(error)
                if not self.problem:
                    raise
                self._note("stop", message=self.problem)
            finally:
                self.status = "interrupted" if self.status == "running" else self.status
        return self

    def _step(self) -> None:
        messages = self.agent.messages
        if calls := unanswered_calls(messages):
            self._handle(ToolCall(calls[0]["name"], deepcopy(calls[0]["input"]), calls[0]["id"]))
        elif messages[-1]["role"] == "assistant" and not self._paused_turn:
            self.status, self._answer = "done", self._answer or _text_of(messages[-1])
        elif self._steps >= self.agent.max_steps:
            self._stop(f"Stopped at the limit of {count(self.agent.max_steps, 'step')} (max_steps).")
        else:
            self._ask_model()

    def _ask_model(self) -> None:
        compaction.compact_if_due(self.agent, self._traces)
        reply = send(self.agent.client, self.agent.request(), self.agent._lane, self._traces)
        self._steps += 1
        message = {"role": "assistant", "content": reply["content"]}  # untouched, thinking blocks and all
        self.agent.messages += [message] if reply["content"] else []
        self._answer, stop = _text_of(message), reply.get("stop_reason")
        self._paused_turn = stop in ("pause_turn", "compaction")
        if stop not in ("end_turn", "stop_sequence", "tool_use") and not self._paused_turn:
            self._stop(STOPS.get(str(stop), f"The model stopped for a reason that this harness does not know: {stop}."))
        elif not reply["content"]:
            self.status = "done"

    def _handle(self, call: ToolCall) -> None:
        tool = self.agent.tools.get(call.name)
        if tool is None:
            offered = ", ".join(self.agent.tools) or "none"
            return self._store(call, f"There is no tool named {call.name}. Tools: {offered}.", True)
        if fault := argument_fault(tool, call.input):
            return self._store(call, fault, True)
        if not self._child and not self._passes_gate(call):
            return None
        if isinstance(tool, Subagent):
            return self._delegate(call, tool)
        try:
            text, is_error = execute(tool, call.input)
        except KeyboardInterrupt:  # it may have had its effect, so a resume must not repeat it
            self._store(call, "Interrupted while running. It may or may not have taken effect.", True)
            raise
        return self._store(call, text, is_error)

    def _passes_gate(self, call: ToolCall) -> bool:
        gates = [run.agent.gate for run in self._lineage]
        verdict, remark = judge(call, self.agent.tools[call.name], gates)
        decided, self._decided = self._decided, None  # a decision covers one call, with those arguments
        by = "gate"
        if decided and decided[0] == call and verdict != "deny":
            verdict, by = "allow" if decided[1] else "deny", "user"
        if any(gates) or by == "user" or verdict != "allow":
            self._note("gate", id=call.id, verdict=verdict, by=by)
        if verdict == "ask":
            self.status, self._pending = "waiting", call
        elif verdict == "deny":
            self._store(call, f"Denied by the {by}: {call.name} did not run.{remark}", True)
        return verdict == "allow"

    def _delegate(self, call: ToolCall, tool: Subagent) -> None:
        if len(self._lineage) > (limit := self._lineage[-1].agent.max_depth):
            return self._store(call, f"Denied: the limit on subagent depth is {limit} (max_depth).", True)
        self._child = child = self._child or tool.start(self, call.input["task"])
        child.agent.client, child.agent.model = self.agent.client, self.agent.model  # either may have been put right
        if child.resume().status in ("waiting", "interrupted"):
            self.status, self.problem = child.status, child.problem
            return None
        self._child = None
        return self._store(call, child.problem or child.answer, child.status != "done")

    def _store(self, call: ToolCall, text: str, is_error: bool = False) -> None:
        blocks = [result_block(call.id, text, is_error)]
        if self.agent.body_as == "message" and call.name == "load_skill" and text.startswith("<skill "):
            blocks = [result_block(call.id, "[skill loaded: its body follows]"), text_block(text)]
        call.result, call.is_error = text, is_error
        self.calls.append(call)
        store_result(self.agent.messages, blocks)
        self._note("result", content=deepcopy(blocks))

    @property
    def pending(self) -> ToolCall | None:
        """The call that waits for the user's decision."""
        return self._child.pending if self._child else deepcopy(self._pending)

    def decide(self, allow: bool) -> "Run":
        """Allow or deny the pending call, and carry on. With none pending, as on a double click, nothing happens."""
        if not isinstance(allow, bool):
            raise TypeError(f"allow must be True or False, not {allow!r}.")
        waiting = self
        while waiting._child:
            waiting = waiting._child
        if waiting._pending:
            waiting._decided, waiting._pending = (waiting._pending, allow), None
            for run in waiting._lineage:
                run.status = "interrupted"
            self.resume()
        return self

    def _stop(self, problem: str) -> None:
        self._cancel("the run stopped")
        self.status, self.problem = "stopped", problem
        self._note("stop", message=problem)

    def _cancel(self, why: str) -> None:
        """Give every open call a result, so that the history stays valid."""
        for block in unanswered_calls(self.agent.messages):
            self._store(ToolCall(block["name"], block["input"], block["id"]), f"Cancelled: {why}.", True)
        if self.status in ("waiting", "interrupted"):
            self.status, self.problem, self._pending, self._child = "stopped", f"Cancelled: {why}.", None, None

    def _note(self, kind: str, **data: Any) -> None:
        note(self.agent, self._traces, kind, data)

    @property
    def answer(self) -> str:
        """The model's final text, or in brackets the reason why there is none."""
        if self.status == "waiting":
            return f"[Waiting for approval of {self.pending}.]"
        return self._answer if self.status == "done" else f"{self._answer} [{self.problem or 'Interrupted.'}]".strip()

    @property
    def requests(self) -> list[Json]:
        """The JSON body of each request, a subagent's included."""
        return self.trace.requests

    def sent(self, text: str) -> bool:
        """Did any request of this run carry this text?"""
        return self.trace.sent(text)

    def __repr__(self) -> str:
        return f"<Run {self.status} after {count(len(self.trace.exchanges), 'request')}: {self.answer}>"


def _text_of(message: Json) -> str:
    return "".join(block["text"] for block in as_list(message["content"]) if block["type"] == "text")

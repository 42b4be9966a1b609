"""The gate: the host's decision on each call, made just before it would run. Nothing in a prompt can reach it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lessonlib.harness.tools import Result, Tool, ToolCall
from lessonlib.i18n import ENGLISH, speaking
from lessonlib.trace.harness_events import Verdict

Gate = Callable[[ToolCall], str]
VERDICTS: tuple[Verdict, ...] = ("allow", "ask", "deny")  # from loosest to strictest


class Decision(NamedTuple):
    """The user's answer about one call, with those arguments."""

    call: ToolCall
    allow: bool


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    by: Literal["gate", "user"] = "gate"
    reason: str = ""  # for a denial

    @property
    def denial(self) -> Result:
        return Result(self.reason, is_error=True, author="harness")


def rule_on(call: ToolCall, tool: Tool, gates: list[Gate], decision: Decision | None) -> Ruling:
    """The strictest of `needs_approval`, the agent's gate and its parents' gates. Only then has the user a say."""
    denied = f"Denied by the gate: {call.name} did not run."
    verdicts: list[Verdict] = []
    for gate in gates:
        try:
            with speaking(ENGLISH):  # what it raises is sent
                verdict = gate(deepcopy(call))  # a gate judges the call; it cannot rewrite it
        except Exception as error:
            return Ruling("deny", reason=f"{denied} The gate itself failed: {error!r}.")
        if verdict not in VERDICTS:
            return Ruling("deny", reason=f'{denied} The gate must return "allow", "ask" or "deny", not {verdict!r}.')
        verdicts.append(verdict)
    if "deny" in verdicts:
        return Ruling("deny", reason=denied)
    if decision and decision.call == call:
        return Ruling("allow" if decision.allow else "deny", "user", f"Denied by the user: {call.name} did not run.")
    return Ruling("ask" if "ask" in verdicts or tool.needs_approval else "allow")

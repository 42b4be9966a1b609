"""The gate: the host's decision on each call, made just before it would run. Nothing in a prompt can reach it."""

from collections.abc import Callable
from copy import deepcopy

from lessonlib.harness.tools import Tool, ToolCall

Gate = Callable[[ToolCall], str]
VERDICTS = ("allow", "ask", "deny")  # from loosest to strictest


def judge(call: ToolCall, tool: Tool, gates: list[Gate | None]) -> tuple[str, str]:
    """The strictest verdict of an agent's gate and its parents' gates, and a remark for a denial."""
    verdicts = []
    for gate in filter(None, gates):
        try:
            verdict = gate(deepcopy(call))  # a gate judges the call; it cannot rewrite it
        except Exception as error:
            return "deny", f" The gate itself failed: {error!r}."
        if verdict not in VERDICTS:
            return "deny", f' The gate must return "allow", "ask" or "deny", not {verdict!r}.'
        verdicts.append(verdict)
    return max(verdicts, key=VERDICTS.index, default="ask" if tool.needs_approval else "allow"), ""

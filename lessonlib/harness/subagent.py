"""A subagent: a tool that starts a second agent, with a history of its own."""

from collections.abc import Callable, Iterable
from typing import Any

from lessonlib.harness.tools import Tool
from lessonlib.i18n import _
from lessonlib.skills.catalog import Catalog

SYSTEM = "You are a helper. Do the one task that you are given, and reply with your conclusion."
DESCRIPTION = "Hand a task to a helper, which sees nothing but that task and returns its conclusion."
TASK = {"type": "object", "properties": {"task": {"type": "string"}}, "required": ["task"]}
INHERITED = ("client", "model", "max_tokens", "max_result_chars", "cache", "compact_at", "keep_skills", "body_as")
PARENTS_OWN = ("system", "tools", "tool_choice", "messages")  # options that belong to the parent's prompt


def _needs_agent(task: str) -> str:
    raise TypeError(_("A subagent runs only as a tool of an Agent. Pass it in tools=[...]."))


class Subagent(Tool):
    """The child gets the task, this system prompt, and these tools and skills. The parent's gate still holds."""

    def __init__(
        self,
        tools: Iterable[Tool | Callable[..., Any]] = (),
        *,
        system: str = SYSTEM,
        skills: Catalog | None = None,
        name: str = "delegate",
        description: str = DESCRIPTION,
    ) -> None:
        super().__init__(_needs_agent, name, description, TASK)
        self.tools, self.system, self.skills = list(tools), system, skills


def inherit(child: Any, parent: Any) -> None:
    """Give a child its parent's way of sending requests, and nothing of what the parent's requests say."""
    for setting in INHERITED:
        setattr(child, setting, getattr(parent, setting))
    child.options = {name: value for name, value in parent.options.items() if name not in PARENTS_OWN}

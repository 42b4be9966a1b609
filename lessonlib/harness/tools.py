"""A tool is a Python function, plus the definition that the model reads."""

import inspect
import json
import os
import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lessonlib.harness.events import Author
from lessonlib.i18n import ENGLISH, _, join_names, speaking
from lessonlib.messages.harness_text import LOADERS, is_stand_in
from lessonlib.messages.history_edits import cut
from lessonlib.messages.json_values import Json, dump
from lessonlib.messages.schemas import schema_of, violation

APPROVAL_NOTICE = "The host asks the user for approval before it runs."


@dataclass
class ToolCall:
    """One call that the model asked for. `result` is None until it has one."""

    name: str
    input: Json = field(default_factory=dict)
    id: str = ""
    result: str | None = None
    is_error: bool = False

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={dump(value)}' for name, value in self.input.items())})"


class Result(NamedTuple):
    text: str
    is_error: bool = False
    author: Author = "tool"

    def block(self, call_id: str) -> Json:
        content = self.text.encode(errors="replace").decode()  # half a character would make the next request invalid
        block: Json = {"type": "tool_result", "tool_use_id": call_id, "content": content}
        return block | {"is_error": True} if self.is_error else block


@dataclass
class Tool:
    """Wrap a function, or decorate it. Name, description and schema default to its name, docstring and parameters."""

    function: Callable[..., Any]
    name: str = ""
    description: str = ""
    schema: Json = field(default_factory=dict)
    needs_approval: bool = False

    def __post_init__(self) -> None:
        if not callable(self.function) or inspect.iscoroutinefunction(self.function):
            raise TypeError(
                _("A tool is made from a plain function, as in Tool(read_file), not from {function!r}.").format(
                    function=self.function
                )
            )
        self.name = self.name or getattr(self.function, "__name__", "")
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", self.name):
            raise ValueError(
                _("{name!r} cannot name a tool. Pass name=, with only letters, digits, _ and -.").format(name=self.name)
            )
        self.description = self.description or " ".join((inspect.getdoc(self.function) or "").split())
        self.schema = self.schema or schema_of(self.function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    @property
    def definition(self) -> Json:
        """What goes into a request's `tools`. The function itself is never sent."""
        description = f"{self.description} {APPROVAL_NOTICE}" if self.needs_approval else self.description
        return {"name": self.name, "description": description, "input_schema": self.schema}

    def replace(self, **changes: Any) -> "Tool":
        """A copy with another function, name, description, schema or needs_approval."""
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(
                _("A tool has no {unknown}. It has: {known}.").format(
                    unknown=join_names(unknown), known=join_names(vars(self))
                )
            )
        changed = copy(self)
        vars(changed).update(changes)
        changed.__post_init__()
        return changed


def argument_fault(tool: Tool, arguments: Json) -> str:
    try:
        fault = violation(tool.schema, arguments)
    except Exception as error:
        return f"{tool.name} did not run, because its schema cannot be compiled: {error}. Correct the tool's schema."
    return f"Invalid arguments for {tool.name}: {fault}." if fault else ""


def execute(tool: Tool, arguments: Json) -> Result:
    """The model is told of a failure, and the loop goes on."""
    try:
        with speaking(ENGLISH):  # whatever a tool returns or raises is sent
            value = tool.function(**arguments)
        text = "Done." if value is None else value
        if not isinstance(text, str):
            text = json.dumps(value, ensure_ascii=False, default=str)
    except (Exception, SystemExit) as error:
        return Result(_failure(error), True, "harness" if tool.name in LOADERS else "tool")
    if tool.name in LOADERS:
        return Result(text, author="harness" if is_stand_in(text) else "skill file")
    return Result(text)


def _failure(error: BaseException) -> str:
    message = str(error)
    if isinstance(error, OSError) and error.filename:  # the model has no need of this machine's folder names
        message = f"{error.strerror}: {os.path.basename(str(error.filename))}"
    if isinstance(error, PermissionError):
        return f"Denied: {message}"
    return message if message and isinstance(error, OSError | ValueError | RuntimeError) else repr(error)


def within_limit(result: Result, limit: int) -> Result:
    """One result must not fill the window. Half a skill would look like a whole one, so that is refused instead."""
    if result.author == "skill file" and len(result.text) > limit:
        return Result(f"The body is over the limit of {limit:,} characters, so it is refused whole.", True, "harness")
    return result._replace(text=cut(result.text, limit))

"""A tool is a Python function, plus the definition that the model reads."""

import inspect
import json
import os
import re
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import pydantic_core
from anthropic.lib.tools import BetaAsyncFunctionTool, BetaFunctionTool, ToolError

from lessonlib.i18n import ENGLISH, N_, _, join_names, speaking
from lessonlib.messages.blocks import element_blocks
from lessonlib.messages.harness_text import LOADERS, is_stand_in
from lessonlib.messages.history_edits import cut
from lessonlib.messages.json_values import Json, dump
from lessonlib.messages.schemas import converted, description_of, schema_of, violation, without_titles
from lessonlib.trace.harness_events import Author

APPROVAL_NOTICE = "The host asks the user for approval before it runs."
NO_ASYNC = N_("{name} is async, and an Agent calls only plain functions. Use the SDK's async tool runner for it.")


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
    parts: list[Json] | None = None  # a @beta_tool may return blocks, such as images, which are sent as they are

    def block(self, call_id: str) -> Json:
        text = self.text.encode(errors="replace").decode()  # half a character would make the next request invalid
        block: Json = {"type": "tool_result", "tool_use_id": call_id, "content": self.parts or text}
        return block | {"is_error": True} if self.is_error else block


@dataclass
class Tool:
    """Wrap a function, or decorate it. Name, description and schema default to its name, docstring and parameters."""

    function: Any = None  # left out in @Tool(needs_approval=True), until it is applied
    name: str = ""
    description: str = ""
    schema: Json = field(default_factory=dict)
    needs_approval: bool = False

    def __post_init__(self) -> None:
        if self.function is None:
            return
        function = self._plain_function
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(_(NO_ASYNC).format(name=getattr(function, "__name__", function)))
        if not callable(function):
            words = _("A tool is made from a plain function, as in Tool(read_file), not from {function!r}.")
            raise TypeError(words.format(function=function))
        given = self._sdk_definition
        self.name = self.name or given.get("name") or getattr(function, "__name__", "")
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", self.name):
            words = _("{name!r} cannot name a tool. Pass name=, with only letters, digits, _ and -.")
            raise ValueError(words.format(name=self.name))
        self.description = self.description or given.get("description") or description_of(function)
        self.schema = self.schema or without_titles(given.get("input_schema") or schema_of(function))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.replace(function=args[0]) if self.function is None else self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    @property
    def _plain_function(self) -> Any:
        is_the_sdks = isinstance(self.function, BetaFunctionTool | BetaAsyncFunctionTool)
        return self.function.func if is_the_sdks else self.function

    @property
    def _sdk_definition(self) -> Json:
        """That of a @beta_tool, which may have further settings, such as `strict`."""
        return dict(self.function.to_dict()) if isinstance(self.function, BetaFunctionTool) else {}

    @property
    def definition(self) -> Json:
        """What goes into a request's `tools`. The function itself is never sent."""
        description = f"{self.description} {APPROVAL_NOTICE}" if self.needs_approval else self.description
        return self._sdk_definition | {"name": self.name, "description": description, "input_schema": self.schema}

    def replace(self, **changes: Any) -> Self:
        """A copy with another function, name, description, schema or needs_approval."""
        if unknown := changes.keys() - vars(self).keys():
            words = _("A tool has no {unknown}. It has: {known}.")
            raise TypeError(words.format(unknown=join_names(unknown), known=join_names(vars(self))))
        changed = copy(self)
        vars(changed).update(changes)
        changed.__post_init__()
        return changed


def by_name(given: Iterable[Tool | Callable[..., Any]]) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for tool in (each if isinstance(each, Tool) else Tool(each) for each in given):
        if tool.function is None:
            words = _("A tool is made from a plain function, as in Tool(read_file), not from {function!r}.")
            raise TypeError(words.format(function=None))
        if tools.setdefault(tool.name, tool) is not tool:
            words = _("Two tools are named {name}. Rename one with tool.replace(name=...).")
            raise ValueError(words.format(name=tool.name))
    return tools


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
            value = tool._plain_function(**converted(tool._plain_function, arguments))
        if inspect.isawaitable(value):
            raise RuntimeError(NO_ASYNC.format(name=tool.name))
        if tool._sdk_definition and isinstance(value, list) and all(map(_is_block, value)):
            [whole] = element_blocks("messages", 0, {"content": [{"type": "tool_result", "content": value}]})
            return Result(whole.text, parts=value)
        text = "Done." if value is None else value if isinstance(value, str) else _as_json(value)
    except (Exception, SystemExit) as error:
        return Result(_failure(error), True, "harness" if tool.name in LOADERS else "tool")
    if tool.name in LOADERS:
        return Result(text, author="harness" if is_stand_in(text) else "skill file")
    return Result(text)


def _is_block(value: object) -> bool:
    return isinstance(value, dict) and value.get("type") in ("text", "image", "document", "tool_reference")


def _as_json(value: object) -> str:
    """The tool has run, so a value that JSON cannot hold must not be reported as its failure."""
    try:
        return json.dumps(pydantic_core.to_jsonable_python(value, fallback=str), ensure_ascii=False)
    except (TypeError, ValueError):
        return str(value)


def _failure(error: BaseException) -> str:
    message = str(error)
    if isinstance(error, OSError) and error.filename:  # the model has no need of this machine's folder names
        message = f"{error.strerror}: {os.path.basename(str(error.filename))}"
    if isinstance(error, PermissionError):
        return f"Denied: {message}"
    return message if message and isinstance(error, OSError | ValueError | RuntimeError | ToolError) else repr(error)


def within_limit(result: Result, limit: int) -> Result:
    """One result must not fill the window. Half a skill would look like a whole one, so that is refused instead."""
    if len(result.text) <= limit:
        return result
    if result.author == "skill file":
        return Result(f"The body is over the limit of {limit:,} characters, so it is refused whole.", True, "harness")
    return result._replace(text=cut(result.text, limit), parts=None)

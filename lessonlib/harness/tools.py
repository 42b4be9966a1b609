"""A tool is a Python function, plus the definition that the model reads."""

import inspect
import json
import os
import re
import typing
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import fastjsonschema

from lessonlib.trace.blocks import Json, dump

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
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
            raise TypeError(f"A tool is made from a plain function, as in Tool(read_file), not from {self.function!r}.")
        self.name = self.name or getattr(self.function, "__name__", "")
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", self.name):
            raise ValueError(f"{self.name!r} cannot name a tool. Pass name=, with only letters, digits, _ and -.")
        self.description = self.description or " ".join((inspect.getdoc(self.function) or "").split())
        self.schema = self.schema or _schema_of(self.function)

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
            raise TypeError(f"A tool has no {', '.join(unknown)}. It has: {', '.join(vars(self))}.")
        changed = copy(self)
        vars(changed).update(changes)
        changed.__post_init__()
        return changed


def _schema_of(function: Callable[..., Any]) -> Json:
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "type": "object",
        "properties": {p.name: _type_schema(p.annotation) for p in named},
        "required": [p.name for p in named if p.default is p.empty],
        "additionalProperties": False,
    }


def _type_schema(annotation: Any) -> Json:
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return {"enum": list(members)}
    if origin is list and members:
        return {"type": "array", "items": _type_schema(members[0])}
    if type(None) in members:
        return _type_schema(next(member for member in members if member is not type(None)))
    return {"type": JSON_TYPES.get(origin or annotation, "string")}


def argument_fault(tool: Tool, arguments: Json) -> str:
    try:
        fastjsonschema.validate(tool.schema, arguments, use_default=False, use_formats=False)
    except fastjsonschema.JsonSchemaValueException as error:
        return f"Invalid arguments for {tool.name}: {error.message.replace('data', 'input', 1)}."
    return ""


def execute(tool: Tool, arguments: Json) -> tuple[str, bool]:
    """The tool's result as text, and whether it is an error. The model is told of a failure; the loop goes on."""
    try:
        value = tool.function(**arguments)
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        return "Done." if value is None else text, False
    except OSError as error:  # the model has no need of this machine's folder names
        message = f"{error.strerror}: {os.path.basename(str(error.filename))}" if error.filename else str(error)
        return f"Denied: {message}" if isinstance(error, PermissionError) else message or repr(error), True
    except (Exception, SystemExit) as error:
        speaks_for_itself = isinstance(error, ValueError | RuntimeError) and str(error)
        return str(error) if speaks_for_itself else repr(error), True


def result_block(call_id: str, text: str, is_error: bool = False) -> Json:
    content = text.encode(errors="replace").decode()  # half a character would make the next request invalid
    return {"type": "tool_result", "tool_use_id": call_id, "content": content} | (
        {"is_error": True} if is_error else {}
    )

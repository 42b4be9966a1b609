"""A tool's JSON Schema: made from a function's signature, and held against a call's arguments."""

import inspect
import json
import typing
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NoReturn

import fastjsonschema

from lessonlib.messages.json_values import Json, dump

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def schema_of(function: Callable[..., Any]) -> Json:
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


def _no_fetching(address: str) -> NoReturn:
    raise ValueError(f"it refers to {address}, and nothing is fetched")


@lru_cache(maxsize=256)
def _validator(schema: str) -> Callable[[Json], object]:
    handlers = dict.fromkeys(("http", "https", "ftp", "file"), _no_fetching)
    return fastjsonschema.compile(json.loads(schema), handlers, use_default=False, use_formats=False)


def violation(schema: Json, arguments: Json) -> str:
    """How the arguments break the schema, if they do. Any exception means that the schema is at fault."""
    try:
        _validator(dump(schema))(arguments)
    except fastjsonschema.JsonSchemaValueException as error:
        return error.message.replace("data", "input", 1)
    return ""

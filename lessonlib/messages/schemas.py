"""A function as a tool: its description and JSON Schema, and a call's arguments as the types that it declares."""

import inspect
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NoReturn

import docstring_parser
import fastjsonschema
import pydantic
from pydantic.fields import FieldInfo

from lessonlib.i18n import _
from lessonlib.messages.json_values import Json, dump

MAPS_OF_SCHEMAS = ("properties", "patternProperties", "$defs")  # whose keys are the user's own names
HOLD_VALUES = ("default", "const", "enum", "examples")


def description_of(function: Callable[..., Any]) -> str:
    """The docstring on one line, less what it says of each argument, which goes into the schema."""
    text = inspect.getdoc(function) or ""
    if (parsed := docstring_parser.parse(text)).params:
        others = [part for part in parsed.meta if part not in parsed.params]
        text = " ".join([parsed.description or "", *(f"{each.args[0].title()}: {each.description}" for each in others)])
    return " ".join(text.split())


def schema_of(function: Callable[..., Any]) -> Json:
    """A parameter with no annotation is text, unless its default is a number or a bool."""

    def offered_as(parameter: inspect.Parameter) -> type:
        return type(parameter.default) if type(parameter.default) in (bool, int, float) else str

    try:
        schema = _adapter(_parameters(function), offered_as).json_schema()
    except (pydantic.PydanticUserError, NameError) as error:
        words = _("No schema can be made for {name}. Use simpler types, or pass schema=. The cause: {why}")
        raise TypeError(words.format(name=getattr(function, "__name__", function), why=error)) from None
    properties = schema["properties"]
    for each in properties.values():
        each.pop("default", None)  # it is applied here, and may be private, as a key is
    for described in docstring_parser.parse(inspect.getdoc(function) or "").params:
        if described.arg_name in properties and described.description:
            properties[described.arg_name].setdefault("description", " ".join(described.description.split()))
    return {"type": "object", "properties": properties, "required": []} | schema


def without_titles(schema: Any) -> Any:
    """A title only repeats a name, and would be paid for in every request."""
    if isinstance(schema, list):
        return [without_titles(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for key, value in sorted(schema.items(), key=lambda item: item[0] != "type"):
        if key in MAPS_OF_SCHEMAS:
            kept[key] = {name: without_titles(each) for name, each in value.items()}
        elif key != "title":
            kept[key] = value if key in HOLD_VALUES else without_titles(value)
    return kept


def converted(function: Callable[..., Any], arguments: Json) -> Json:
    """Each argument as its annotation has it: an Enum's member, a pydantic model, a date. Others stay as they are."""
    try:
        parameters = _parameters(function)
    except ValueError:  # a built-in function has no signature
        return arguments
    # A plain default is left to Python, since pydantic would copy it.
    wanted = [each for each in parameters if each.name in arguments or isinstance(each.default, FieldInfo)]
    given = {each.name: arguments[each.name] for each in wanted if each.name in arguments}
    try:
        return arguments | _adapter(wanted, lambda _parameter: Any).validate_python(given)
    except pydantic.ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        raise ValueError(f"Invalid arguments: {'; '.join(faults)}.") from None


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    return [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _adapter(parameters: list[inspect.Parameter], unannotated: Callable[[inspect.Parameter], Any]) -> Any:
    """pydantic's reading of a function that has these parameters, and only returns its arguments."""

    def stand_in(**arguments: Any) -> Json:
        return arguments

    types = {each.name: unannotated(each) if each.annotation is each.empty else each.annotation for each in parameters}
    by_name = [
        each.replace(kind=each.KEYWORD_ONLY, annotation=types[each.name], default=_harmless(each.default))
        for each in parameters
    ]
    vars(stand_in)["__signature__"], stand_in.__annotations__ = inspect.Signature(by_name), types
    return pydantic.TypeAdapter(stand_in, config={"arbitrary_types_allowed": True})  # type: ignore[arg-type]


def _harmless(default: Any) -> Any:
    """pydantic warns of a default that JSON cannot hold, and only needs to know that there is one."""
    return default if default is inspect.Parameter.empty or isinstance(default, FieldInfo) else None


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

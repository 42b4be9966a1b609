"""A form made from a tool's schema, with a field for each argument. All but a text is typed or chosen as JSON."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from lessonlib.errors import UserError
from lessonlib.i18n import _
from lessonlib.messages.json_values import Json, as_dict, dump

EXAMPLES = {"integer": "3", "number": "2.5", "array": '["a", "b"]', "object": '{"name": "value"}'}


class Field(NamedTuple):
    name: str  # empty for the whole input, where a schema takes arguments and names none
    is_text: bool
    is_required: bool
    example: str
    description: str
    choices: dict[str, str]  # from each choice as JSON to how it is shown


def fields_of(schema: Json) -> list[Field]:
    tool = _resolved(schema, schema)
    if "properties" not in tool and tool.get("additionalProperties") is not False:
        return [Field("", False, False, EXAMPLES["object"], "", {})]
    fields = []
    for name, written in as_dict(tool.get("properties")).items():
        argument = _resolved(as_dict(written), schema)
        kind, description = str(argument.get("type")), str(argument.get("description", ""))
        values = [True, False] if kind == "boolean" else argument.get("enum", [])
        choices = {dump(value): value if isinstance(value, str) else dump(value) for value in values}
        is_text, is_required = kind == "string" and not choices, name in (tool.get("required") or ())
        fields.append(Field(name, is_text, is_required, EXAMPLES.get(kind, ""), description, choices))
    return fields


def _resolved(schema: Json, root: Json) -> Json:
    """With an optional type taken as that type, and a reference followed."""
    if len(members := [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]) == 1:
        schema = as_dict(members[0]) | schema
    target = root
    for step in str(schema.get("$ref", "")).split("/")[1:]:
        target = as_dict(target.get(step))
    return target | schema if "$ref" in schema else schema


def arguments_from(fields: list[Field], typed: list[str]) -> Json:
    """A field that was left empty is left out. Whether the arguments fit the schema is for the harness to say."""
    arguments = {field.name: _value(field, text) for field, text in zip(fields, typed, strict=True) if text.strip()}
    return arguments.get("", arguments)


def _value(field: Field, text: str) -> Any:
    if field.is_text:
        return text
    with suppress(ValueError):
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
        if field.name or isinstance(value, dict):
            return value
    example = field.example or '"text", 3, [1, 2]'
    raise UserError(_("Write {name} as JSON, such as {example}").format(name=field.name or "input", example=example))

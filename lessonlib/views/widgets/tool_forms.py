"""A form made from a tool's schema, and the arguments that were typed into it."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from lessonlib.errors import UserError
from lessonlib.i18n import _
from lessonlib.messages.json_values import Json, as_dict, dump

MAX_DEPTH = 3  # an object that lies deeper, as in a schema that refers to itself, is typed as JSON
EXAMPLES = {"integer": "3", "number": "2.5", "array": '["a", "b"]', "object": '{"name": "value"}'}


class Field(NamedTuple):
    path: tuple[str, ...]  # empty for a tool whose schema names no arguments, but takes some
    kind: str  # a type of JSON Schema, or "any"
    is_required: bool
    description: str
    choices: list[Any]

    @property
    def label(self) -> str:
        return ".".join(self.path) or "input"

    @property
    def example(self) -> str:
        return EXAMPLES.get(self.kind, "")

    @property
    def options(self) -> list[tuple[str, str]]:
        """Each choice as JSON, and as it is shown."""
        return [(dump(choice), choice if isinstance(choice, str) else dump(choice)) for choice in self.choices]


def fields_of(schema: Json) -> list[Field]:
    if "properties" not in schema and "$ref" not in schema and schema.get("additionalProperties") is not False:
        return [Field((), "object", False, "", [])]
    return list(_fields(_resolved(schema, schema), schema, (), True))


def _fields(parent: Json, root: Json, path: tuple[str, ...], is_required: bool) -> Iterator[Field]:
    for name, written in as_dict(parent.get("properties")).items():
        schema, is_needed = _resolved(as_dict(written), root), is_required and name in (parent.get("required") or ())
        if schema.get("properties") and len(path) < MAX_DEPTH - 1:
            yield from _fields(schema, root, (*path, name), is_needed)
            continue
        kind = schema["type"] if isinstance(schema.get("type"), str) else "any"
        choices = [True, False] if kind == "boolean" else [schema["const"]] if "const" in schema else schema.get("enum")
        yield Field((*path, name), kind, is_needed, str(schema.get("description", "")), choices or [])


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
    arguments: Json = {}
    for field, text in zip(fields, typed, strict=True):
        if not text.strip():
            continue
        value = _value(field, text)
        if not field.path:
            return value
        holder = arguments
        for name in field.path[:-1]:
            holder = holder.setdefault(name, {})
        holder[field.path[-1]] = value
    return arguments


def _value(field: Field, text: str) -> Any:
    if field.kind == "string" and not field.choices:
        return text
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)
        if field.path or isinstance(value, dict):
            return value
    except ValueError:
        pass
    example = field.example or '"text", 3, [1, 2]'
    raise UserError(_("Write {name} as JSON, such as {example}").format(name=field.label, example=example))

"""The fields that a request may hold, which tools/field_table.py reads off the SDK's parameter types.

A shape maps each kind of JSON value that it allows to the details; an empty shape allows anything.
A string has its choices, if any. A list has the shape of its items. A dictionary has its `forms`, by the value
of its `tag` field. A form has its `required` names, and the shapes of its `fields`.
"""

import json
from functools import cache
from pathlib import Path

from lessonlib.messages.json_values import Json

TABLE_FILE = Path(__file__).with_name("fields.json")


@cache
def table() -> Json:
    return json.loads(TABLE_FILE.read_bytes())


def fields_beside(path: str) -> list[str]:
    """The valid names where an error's path ends, as in messages.1.content.0.tool_use.index. Empty if unsure."""
    shapes = [table()["routes"]["create"]]
    for step in path.split(".")[:-1]:
        shapes = [inner for shape in shapes for inner in _within(shape, step)]
    names = [set(form["fields"]) for shape in shapes for form in _forms(shape)]
    return sorted(set.intersection(*names)) if names else []


def _forms(shape: Json) -> list[Json]:
    return [table()["forms"][name] for name in shape.get("dictionary", {}).get("forms", {}).values()]


def _within(shape: Json, step: str) -> list[Json]:
    """A step is an index, the `type` of a form, or a field."""
    if step.isdigit():
        return [shape.get("list", {})]
    if name := shape.get("dictionary", {}).get("forms", {}).get(step):
        return [{"dictionary": {"forms": {"": name}}}]
    return [form["fields"][step] for form in _forms(shape) if step in form["fields"]]

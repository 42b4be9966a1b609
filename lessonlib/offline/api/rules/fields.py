"""Hold a body against the table of fields, which tools/field_table.py reads off the SDK's parameter types.

A shape maps each kind of JSON value that it allows to the details; an empty shape allows anything.
A string has its choices, if any. A list has the shape of its items. A dictionary has its `forms`, by the value
of its `tag` field. A form has its `required` names, and the shapes of its `fields`.
"""

import json
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json
from lessonlib.offline.refusal import Refusal

TABLE_FILE = Path(__file__).with_name("fields.json")
KINDS = {list: "list", dict: "dictionary", str: "string", int: "integer", float: "number", bool: "boolean"}
OWNER = re.compile(r"^(?:tools|system|messages)\.\d+(?:\.content\.\d+)?")  # the block or message that holds a field
HINTS = {
    "ttl": N_('A mark\'s ttl is "5m" or "1h", and a block can have only one lifetime.'),
    "cache_control": N_('A cache mark looks like {"type": "ephemeral"}.'),
    "input_schema": N_('A tool needs an input_schema with "type": "object".'),
}
REPLY_FIELDS = ("id", "type", "model", "container", "stop_reason", "stop_sequence", "usage")


@cache
def table() -> Json:
    return json.loads(TABLE_FILE.read_bytes())


def bad_field(path: str, message: str, explanation: str) -> Refusal:
    return Refusal(f"{path or 'body'}: {message}", explanation, *OWNER.findall(path))


def wrong_value(path: str, expected: str) -> Refusal:
    why = N_("A field has a value that it cannot take. The path names it.")
    return bad_field(path, f"Input should be {expected}", _hint(path) or why)


def missing(path: str) -> Refusal:
    why = N_("The required field {name} is missing or misspelt.").format(name=path.rpartition(".")[2])
    return bad_field(path, "Field required", _hint(path) or why)


def _hint(path: str) -> str | None:
    return HINTS.get(path.removesuffix(".type").rpartition(".")[2])


def field_rules(value: Any, shape: Json, path: str, lenient: bool) -> Iterator[Refusal]:
    """If `lenient`, fields and types that the table lacks pass."""
    if not shape:
        return
    kind = KINDS.get(type(value), "null")
    if kind not in shape and not (kind == "integer" and "number" in shape):
        yield wrong_value(path, "a valid " + next((name for name in KINDS.values() if name in shape), "null"))
    elif kind == "string" and shape[kind] and value not in shape[kind]:
        yield wrong_value(path, " or ".join(map(repr, shape[kind])))
    elif kind == "list":
        for index, item in enumerate(value):
            yield from field_rules(item, shape[kind], f"{path}.{index}", lenient)
    elif kind == "dictionary" and shape[kind]:
        yield from _variant_rules(value, shape[kind], path, lenient)


def _variant_rules(value: Json, variants: Json, path: str, lenient: bool) -> Iterator[Refusal]:
    tag, forms = variants.get("tag"), variants["forms"]
    chosen = value.get(tag) if tag else ""
    if chosen is None:
        chosen = variants.get("default")
    if chosen is None:
        yield missing(f"{path}.{tag}")
    elif not isinstance(chosen, str):
        yield wrong_value(f"{path}.{tag}", "a valid string")
    elif chosen in forms:
        yield from _form_rules(value, forms[chosen], f"{path}.{chosen}" if tag == "type" else path, lenient)
    elif tag == "role":
        yield wrong_value(f"{path}.role", "'user', 'assistant' or 'system'")
    elif not lenient:
        why = N_("There is no type {name} here. {advice}").format(name=chosen, advice=_advice(chosen, forms))
        message = f"Input tag '{chosen}' found using 'type' does not match any of the expected tags: "
        yield bad_field(path, message + ", ".join(map(repr, forms)), why)


def _form_rules(value: Json, form_name: str, path: str, lenient: bool) -> Iterator[Refusal]:
    form, start = table()["forms"][form_name], f"{path}." if path else ""
    for name in form["required"]:
        if name not in value:
            yield missing(start + name)
    for name, item in value.items():
        if name in form["fields"]:
            yield from field_rules(item, form["fields"][name], start + name, lenient)
        elif not lenient:
            why = N_("There is no field {name} here. {advice}").format(name=name, advice=_advice(name, form["fields"]))
            yield bad_field(start + name, "Extra inputs are not permitted", why)


def _advice(name: str, valid: Collection[str]) -> str:
    if nearest := get_close_matches(name.lower(), valid, n=1, cutoff=0.75):
        return N_("The nearest valid one is {nearest}.").format(nearest=nearest[0])
    if "role" in valid and name in REPLY_FIELDS:
        return N_("Was a whole reply appended? Only its role and content go back: append reply.to_param().")
    if "role" in valid and name == "cache_control":
        return N_("A mark goes on a block in the message's content.")
    return N_("The valid ones are {names}.").format(names=", ".join(sorted(valid)))

"""Hold a body against the table of fields."""

from collections.abc import Iterator
from typing import Any

from lessonlib.messages.json_values import Json
from lessonlib.offline.api.fields import table

KINDS = {list: "list", dict: "dictionary", str: "string", int: "integer", float: "number", bool: "boolean"}


def shape_faults(value: Any, shape: Json, path: str, lenient: bool) -> Iterator[str]:
    """If `lenient`, fields and types that the table lacks pass."""
    if not shape:
        return
    kind = KINDS.get(type(value), "null")
    if kind not in shape and not (kind == "integer" and "number" in shape):
        expected = next((name for name in KINDS.values() if name in shape), "null")
        yield f"{path or 'body'}: Input should be a valid {expected}"
    elif kind == "string" and shape[kind] and value not in shape[kind]:
        yield f"{path}: Input should be {' or '.join(map(repr, shape[kind]))}"
    elif kind == "list":
        for index, item in enumerate(value):
            yield from shape_faults(item, shape[kind], f"{path}.{index}", lenient)
    elif kind == "dictionary" and shape[kind]:
        yield from _variant_faults(value, shape[kind], path, lenient)


def _variant_faults(value: Json, variants: Json, path: str, lenient: bool) -> Iterator[str]:
    tag, forms = variants.get("tag"), variants["forms"]
    chosen = value.get(tag) if tag else ""
    if chosen is None:
        chosen = variants.get("default")
    if chosen is None:
        yield f"{path}.{tag}: Field required"
    elif not isinstance(chosen, str):
        yield f"{path}.{tag}: Input should be a valid string"
    elif chosen in forms:
        yield from _form_faults(value, forms[chosen], f"{path}.{chosen}" if tag == "type" else path, lenient)
    elif tag == "role":
        yield f"{path}.role: Input should be 'user', 'assistant' or 'system'"
    elif not lenient:
        expected = ", ".join(map(repr, forms))
        yield f"{path}: Input tag '{chosen}' found using 'type' does not match any of the expected tags: {expected}"


def _form_faults(value: Json, form_name: str, path: str, lenient: bool) -> Iterator[str]:
    form, start = table()["forms"][form_name], f"{path}." if path else ""
    for name in sorted(value.keys() & form["fields"].keys(), key=lambda name: (name != "type", name)):
        yield from shape_faults(value[name], form["fields"][name], start + name, lenient)
    for name in form["required"]:
        if name not in value:
            yield f"{start}{name}: Field required"
    for name in value:
        if name not in form["fields"] and not lenient:
            yield f"{start}{name}: Extra inputs are not permitted"

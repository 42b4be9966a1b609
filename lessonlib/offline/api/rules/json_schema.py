"""Is this JSON Schema, draft 2020-12? The jsonschema package can tell, but importing it slows every lesson's start."""

from collections.abc import Callable
from typing import Any

TYPES = {"array", "boolean", "integer", "null", "number", "object", "string"}


def is_schema(value: Any) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, bool)
    return all(KEYWORDS[keyword](item) for keyword, item in value.items() if keyword in KEYWORDS)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value) and len(set(value)) == len(value)


def _is_type(value: Any) -> bool:
    names = value if isinstance(value, list) else [value]
    return bool(names) and _are_names(names) and TYPES.issuperset(names)


def _maps_to(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(test, value.values()))


_TESTS: dict[str, Callable[[Any], bool]] = {
    "type": _is_type,
    "required": _are_names,
    "items contains additionalProperties propertyNames if then else not": is_schema,
    "unevaluatedItems unevaluatedProperties contentSchema": is_schema,
    "properties patternProperties dependentSchemas $defs definitions": _maps_to(is_schema),
    "dependentRequired": _maps_to(_are_names),
    "allOf anyOf oneOf prefixItems": lambda value: (
        isinstance(value, list) and value != [] and all(map(is_schema, value))
    ),
    "enum examples": lambda value: isinstance(value, list),
    "title description pattern format $ref $id $schema $comment": lambda value: isinstance(value, str),
    "uniqueItems deprecated readOnly writeOnly": lambda value: isinstance(value, bool),
    "minimum maximum exclusiveMinimum exclusiveMaximum": _is_number,
    "multipleOf": lambda value: _is_number(value) and value > 0,
    "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties": (
        lambda value: _is_number(value) and value >= 0 and value % 1 == 0
    ),
}
KEYWORDS = {keyword: test for keywords, test in _TESTS.items() for keyword in keywords.split()}

"""Rules on the tools, and on references to them."""

import re
from collections import Counter
from collections.abc import Iterator

from lessonlib.i18n import N_
from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.offline.api.rules.fields import bad_field, missing, wrong_value
from lessonlib.offline.api.rules.json_schema import is_schema
from lessonlib.offline.refusal import Refusal

TOOL_NAME = "^[a-zA-Z0-9_-]{1,128}$"
PROPERTY_NAME = "^[a-zA-Z0-9_.-]{1,64}$"


def tool_rules(tools: list[Block]) -> Iterator[Refusal]:
    for tool in tools:
        if tool.data.get("type") in (None, "custom"):
            yield from _definition_rules(tool.data, f"{tool.path}.custom")
        if tool.is_deferred and tool.marks:
            why = N_("A deferred tool is outside the cached prefix. Put the mark on a tool that is not.")
            yield bad_field(tool.path, "A tool with defer_loading=true cannot also have cache_control.", why)
    names = Counter(tool.name for tool in tools if "name" in tool.data)
    if twins := [tool.path for tool in tools if names[tool.name] > 1]:
        why = N_("Two tools have the same name. Rename or remove one.")
        yield Refusal("tools: Tool names must be unique.", why, *twins)
    deferred = [tool.path for tool in tools if tool.is_deferred]
    if tools and len(deferred) == len(tools):
        why = N_("Every tool is deferred, so the model could not find any. Leave one without defer_loading.")
        yield Refusal("At least one tool must have defer_loading=false. All tools cannot be deferred.", why, *deferred)


def _definition_rules(tool: Json, path: str) -> Iterator[Refusal]:
    if not re.fullmatch(TOOL_NAME, tool["name"]):
        why = N_("A tool's name may hold only letters, digits, _ and -, from 1 to 128 of them.")
        yield bad_field(f"{path}.name", f"String should match pattern '{TOOL_NAME}'", why)
    schema = dict(tool["input_schema"])
    for keyword in ("properties", "required"):
        if schema.get(keyword) is None:  # the SDK's types allow null, though JSON Schema does not
            schema.pop(keyword, None)
    path += ".input_schema"
    if schema.get("type") != "object":
        yield wrong_value(f"{path}.type", "'object'") if "type" in schema else missing(f"{path}.type")
    if schema.keys() & {"oneOf", "allOf", "anyOf"}:
        why = N_("A schema cannot have anyOf, oneOf or allOf at its top. Move that into a property.")
        yield bad_field(path, "input_schema does not support oneOf, allOf, or anyOf at the top level", why)
    if not is_schema(schema):
        message = "JSON schema is invalid. It must match JSON Schema draft 2020-12 "
        why = N_(
            'The tool\'s input_schema is not valid JSON Schema. Common slips are a Python type ("str" for "string"), '
            'and a "required" that is no list of names.'
        )
        yield bad_field(path, f"{message}(https://json-schema.org/draft/2020-12). The tool is {tool['name']}.", why)
    elif not all(re.fullmatch(PROPERTY_NAME, name) for name in schema.get("properties", {})):
        why = N_("A property's name may hold only letters, digits, _, . and -, from 1 to 64 of them.")
        yield bad_field(f"{path}.properties", f"Property keys should match pattern '{PROPERTY_NAME}'", why)


def reference_rules(body: Json, history: list[Block]) -> Iterator[Refusal]:
    added = [as_dict(block.data.get("tool")) for block in history if block.kind == "tool_addition"]
    defined = [*body.get("tools", []), *(as_dict(tool["definition"]) for tool in added if "definition" in tool)]
    if not all("name" in tool for tool in defined):  # a toolset does not say which names it holds
        return
    names, choice = {str(tool["name"]) for tool in defined}, body.get("tool_choice", {})
    not_offered = N_("tool_choice demands a tool that the request does not offer.")
    if choice.get("type") == "tool" and choice["name"] not in names:
        yield Refusal(f"tool_choice: Tool '{choice['name']}' not found in provided tools", not_offered)
    if choice.get("type") == "any" and not names:
        yield Refusal("tool_choice.any may only be specified while providing tools", not_offered)
    for block in history:
        removed = [str(as_dict(block.data.get("tool")).get("name"))] if block.kind == "tool_removal" else []
        for name in block.references + removed:
            if name not in names:
                why = N_("A tool_reference names a tool that is not in tools. Send deferred tools every time.")
                yield Refusal(f"Tool reference '{name}' not found in available tools", why, block.path)

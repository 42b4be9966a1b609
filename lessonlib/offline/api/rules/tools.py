"""Faults in the tools, in the choice among them, and in references to them."""

import re
from collections.abc import Iterator

from lessonlib.messages.blocks import Block
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import facts
from lessonlib.offline.api.refused_content import referenced_tools
from lessonlib.offline.api.rules.schemas import is_schema

TOOL_NAME = "^[a-zA-Z0-9_-]{1,128}$"
PROPERTY_NAME = "^[a-zA-Z0-9_.-]{1,64}$"
MAX_DEFERRED = 10_000


def forces_a_call(body: Json) -> bool:
    return body.get("tool_choice", {}).get("type") in ("any", "tool")


def tool_faults(body: Json, blocks: list[Block]) -> Iterator[str]:
    tools = body.get("tools", [])
    for index, tool in enumerate(tools):
        if tool.get("type") in (None, "custom"):
            yield from _definition_faults(tool, f"tools.{index}.custom")
        if tool.get("defer_loading") and tool.get("cache_control"):
            yield f"tools.{index}: A tool with defer_loading=true cannot also have cache_control."
    names = [str(tool["name"]) for tool in tools if "name" in tool]
    if len(names) != len(set(names)):
        yield "tools: Tool names must be unique."
    deferred = sum(bool(tool.get("defer_loading")) for tool in tools)
    if tools and deferred == len(tools):
        yield "At least one tool must have defer_loading=false. All tools cannot be deferred."
    if deferred > MAX_DEFERRED:
        yield f"tools: At most {MAX_DEFERRED} tools may have defer_loading=true."
    if forces_a_call(body) and not facts(body["model"]).takes_forced_tool:
        yield 'tool_choice: type "tool" and "any" are not supported for this model.'
    additions = [block.data["tool"] for block in blocks if block.kind == "tool_addition" and "tool" in block.data]
    defined = [*tools, *(as_dict(tool)["definition"] for tool in additions if "definition" in as_dict(tool))]
    if all("name" in as_dict(tool) for tool in defined):  # a toolset does not say which names it holds
        yield from _reference_faults(body, blocks, {str(tool["name"]) for tool in defined})


def _definition_faults(tool: Json, path: str) -> Iterator[str]:
    # The SDK's types allow null for these two.
    schema = {k: v for k, v in tool["input_schema"].items() if v is not None or k not in ("properties", "required")}
    if not re.fullmatch(TOOL_NAME, tool["name"]):
        yield f"{path}.name: String should match pattern '{TOOL_NAME}'"
    if "type" not in schema:
        yield f"{path}.input_schema.type: Field required"
    if schema["type"] != "object":
        yield f"{path}.input_schema.type: Input should be 'object'"
    if schema.keys() & {"oneOf", "allOf", "anyOf"}:
        yield f"{path}.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level"
    if not is_schema(schema):
        yield (
            f"{path}.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12 "
            f"(https://json-schema.org/draft/2020-12). The tool is {tool['name']}."
        )
    if not all(re.fullmatch(PROPERTY_NAME, name) for name in schema.get("properties", {})):
        yield f"{path}.input_schema.properties: Property keys should match pattern '{PROPERTY_NAME}'"


def _reference_faults(body: Json, blocks: list[Block], names: set[str]) -> Iterator[str]:
    choice = body.get("tool_choice", {})
    if choice.get("type") == "tool" and choice["name"] not in names:
        yield f"tool_choice: Tool '{choice['name']}' not found in provided tools"
    if choice.get("type") == "any" and not names:
        yield "tool_choice.any may only be specified while providing tools"
    for block in blocks:
        for name in referenced_tools(block):
            if name not in names:
                yield f"Tool reference '{name}' not found in available tools"

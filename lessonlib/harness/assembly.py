"""Put a request together: tools, system and messages. Nothing else reaches the model."""

from collections.abc import Iterable

from lessonlib.harness.tools import Tool
from lessonlib.messages.blocks import text_block
from lessonlib.messages.json_values import Json, as_list, plain_json

System = str | list[str | Json]


def assemble(tools: Iterable[Tool], system: list[str | Json], messages: list[Json], cache: bool) -> Json:
    blocks = [text_block(block) if isinstance(block, str) else block for block in system if block]
    standing = {"tools": [tool.definition for tool in tools], "system": blocks}
    request: Json = plain_json({name: part for name, part in standing.items() if part} | {"messages": messages})
    if cache:
        # One breakpoint ends what all conversations share. The top-level one follows the end of the history.
        if shared := request.get("system") or request.get("tools"):
            shared[-1].setdefault("cache_control", {"type": "ephemeral"})
        request["cache_control"] = {"type": "ephemeral"}
    return request


def reminder(text: str) -> Json:
    """Its role will be user, but its author is the harness."""
    return text_block(f"<system-reminder>\n{text}\n</system-reminder>")


def add_result(messages: list[Json], blocks: list[Json]) -> None:
    """All results of one reply share one user message, and they come before any text in it."""
    if messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": []})
    content = [*as_list(messages[-1]["content"]), *blocks]
    messages[-1]["content"] = sorted(content, key=lambda block: block["type"] != "tool_result")

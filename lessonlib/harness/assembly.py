"""Put a request together: tools, system and messages. Nothing else reaches the model."""

from typing import TYPE_CHECKING

from lessonlib.harness.skills import catalog_text
from lessonlib.trace.blocks import Json, as_list, plain_json

if TYPE_CHECKING:
    from lessonlib.harness.agent import Agent


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def assemble(agent: "Agent") -> Json:
    given = agent.system(agent) if callable(agent.system) else agent.system
    system = [text_block(block) if isinstance(block, str) else block for block in as_list(given) if block]
    if agent.catalog_in == "system" and (catalog := catalog_text(agent.skills)):
        system.append(text_block(catalog))
    parts = {"tools": [tool.definition for tool in agent.tools.values()], "system": system, "messages": agent.messages}
    request = plain_json({name: part for name, part in parts.items() if part or name == "messages"})
    if agent.cache:
        # One breakpoint ends what all conversations share. The top-level one follows the end of the history.
        for block in (request.get("system") or request.get("tools") or [])[-1:]:
            block.setdefault("cache_control", {"type": "ephemeral"})
        request["cache_control"] = {"type": "ephemeral"}
    return {"model": agent.model, "max_tokens": agent.max_tokens, **request, **agent.options}


def opening_blocks(agent: "Agent") -> list[Json]:
    """What the harness writes ahead of the user's first words. Its role is user; its author is not."""
    catalog = catalog_text(agent.skills) if agent.catalog_in == "reminder" else ""
    return [
        text_block(f"<system-reminder>\n{text}\n</system-reminder>") for text in [*agent.reminders, catalog] if text
    ]


def user_message(agent: "Agent", text: str) -> Json:
    opening = [] if agent.messages else opening_blocks(agent)
    return {"role": "user", "content": [*opening, text_block(text)] if opening else text}


def unanswered_calls(messages: list[Json]) -> list[Json]:
    """The calls in the model's latest reply that have no result yet."""
    answered = set()
    for message in reversed(messages):
        blocks = as_list(message["content"])
        if message["role"] == "assistant":
            return [block for block in blocks if block["type"] == "tool_use" and block["id"] not in answered]
        answered |= {block.get("tool_use_id") for block in blocks}
    return []


def store_result(messages: list[Json], blocks: list[Json]) -> None:
    """All results of one reply share one user message, and they come before any text in it."""
    if messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": []})
    content = [*as_list(messages[-1]["content"]), *blocks]
    messages[-1]["content"] = sorted(content, key=lambda block: block["type"] != "tool_result")

"""Put a request together: tools, system and messages. Nothing else reaches the model."""

from collections.abc import Callable
from typing import Any

from lessonlib.harness.skills import catalog_text
from lessonlib.harness.tools import Tool
from lessonlib.messages.blocks import text_block
from lessonlib.messages.json_values import Json, as_list, plain_json
from lessonlib.skills.catalog import Catalog

System = str | list[str | Json]


class Context:
    """The makings of a request."""

    tools: dict[str, Tool]
    system: System | Callable[[Any], System]
    messages: list[Json]
    skills: Catalog | None
    catalog_in: str
    reminders: list[str]
    cache: bool
    model: str
    max_tokens: int
    options: Json

    def request(self) -> Json:
        """The request as it would be sent now."""
        given = self.system(self) if callable(self.system) else self.system
        system = [text_block(block) if isinstance(block, str) else block for block in as_list(given) if block]
        if self.catalog_in == "system" and (catalog := catalog_text(self.skills)):
            system.append(text_block(catalog))
        standing = {"tools": [tool.definition for tool in self.tools.values()], "system": system}
        request = plain_json({name: part for name, part in standing.items() if part} | {"messages": self.messages})
        if self.cache:
            # One breakpoint ends what all conversations share. The top-level one follows the end of the history.
            if shared := request.get("system") or request.get("tools"):
                shared[-1].setdefault("cache_control", {"type": "ephemeral"})
            request["cache_control"] = {"type": "ephemeral"}
        return {"model": self.model, "max_tokens": self.max_tokens, **request, **self.options}

    def opening_blocks(self) -> list[Json]:
        """What the harness writes ahead of the user's first words. Its role is user; its author is not."""
        catalog = catalog_text(self.skills) if self.catalog_in == "reminder" else ""
        texts = [text for text in [*self.reminders, catalog] if text]
        return [text_block(f"<system-reminder>\n{text}\n</system-reminder>") for text in texts]

    def add_words(self, text: str) -> None:
        opening = [] if self.messages else self.opening_blocks()
        self.messages.append({"role": "user", "content": [*opening, text_block(text)] if opening else text})

    def add_result(self, blocks: list[Json]) -> None:
        """All results of one reply share one user message, and they come before any text in it."""
        if self.messages[-1]["role"] == "assistant":
            self.messages.append({"role": "user", "content": []})
        content = [*as_list(self.messages[-1]["content"]), *blocks]
        self.messages[-1]["content"] = sorted(content, key=lambda block: block["type"] != "tool_result")

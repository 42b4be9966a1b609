"""A request as a row of blocks, in the order the model reads them: tools, system, messages."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lessonlib.i18n import _
from lessonlib.messages.images import NEWER_LIMITS, OLDER_LIMITS, read_image
from lessonlib.messages.json_values import Json, as_dict, as_list, digest, dump, plain_json, strings
from lessonlib.messages.models import DEFAULT_MODEL, facts
from lessonlib.messages.tokens import text_tokens

SECTIONS = ("tools", "system", "messages")
REQUIRED_FIELDS: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str},
    "thinking": {"thinking": str, "signature": str},
    "image": {"source": dict},
    "document": {"source": dict},
}

# Tokens that the API wraps around the content, read off recorded calls.
FRAMING = {"tool": 6, "tool_use": 26, "tool_result": 18}
ARGUMENT_FRAMING = 13
TURN_FRAMING = 4
REPLY_OPENING = 3  # follows the last block, so it is never cached
BUILT_IN_TOOL = 170  # the API writes such a tool's definition itself; sizes really vary by tool
TOOL_REFERENCE = 50  # stands for a deferred definition, until with_definitions finds the real one
ATTACHMENT = 1500  # a PDF, or an image whose pixels are not in the request


def _readable(data: Any) -> str:
    block = as_dict(data)
    match block.get("type"):
        case "text" | "thinking" as kind:
            return str(block.get(kind, ""))
        case "compaction":
            return str(block.get("content") or "")
        case "tool_use" | "server_tool_use":
            arguments = ", ".join(f"{name}={dump(value)}" for name, value in as_dict(block.get("input")).items())
            return f"{block.get('name')}({arguments})"
        case "tool_result":
            return "\n".join(map(_readable, as_list(block.get("content"))))
        case "document" if as_dict(block.get("source")).get("type") == "text":
            return str(block["source"].get("data", ""))
        case "image" | "document" | "redacted_thinking" as kind:
            return f"[{kind}]"
    return dump(data)


def _unmarked(data: Json) -> Json:
    plain = {key: data[key] for key in sorted(data) if key != "cache_control" and data[key] is not None}
    if plain.get("type") == "tool_result":
        plain["content"] = [_unmarked(as_dict(part)) for part in as_list(plain.pop("content", None))]
        plain["is_error"] = bool(plain.pop("is_error", False))
    return plain


def _attachment_tokens(part: Json) -> tuple[int, int]:
    """For the older and the newer models."""
    source = as_dict(part.get("source"))
    if part.get("type") not in ("image", "document") or source.get("type") == "text":
        return 0, 0
    image = read_image(source)
    return (image.tokens(*OLDER_LIMITS), image.tokens(*NEWER_LIMITS)) if image else (ATTACHMENT, ATTACHMENT)


@dataclass(frozen=True, eq=False)
class Block:
    section: str
    path: str  # as the API's errors spell it: messages.2.content.0
    role: str
    data: Json
    opens_turn: bool = False
    is_fleeting: bool = False  # its system message is shown only until the next user message
    definitions: tuple["Block", ...] | None = None  # of the deferred tools that it refers to, once they are looked up

    @cached_property
    def kind(self) -> str:
        return "tool" if self.section == "tools" else str(self.data.get("type"))

    @property
    def call_id(self) -> str:
        return str(self.data.get("tool_use_id") or self.data.get("id") or "")

    @property
    def name(self) -> str:
        """Of the tool that it defines or calls."""
        return str(self.data.get("name"))

    @property
    def is_thinking(self) -> bool:
        return self.kind in ("thinking", "redacted_thinking")

    @property
    def is_deferred(self) -> bool:
        return self.kind == "tool" and bool(self.data.get("defer_loading"))

    @property
    def affects_sight(self) -> bool:
        """Can it make what the model sees differ from what was sent?"""
        return self.is_deferred or self.is_fleeting or self.kind == "compaction"

    @property
    def references(self) -> list[str]:
        """The tools that a search's result, or the addition of a tool, brings into sight."""
        match self.kind:
            case "tool_result":
                found = self.parts
            case "tool_search_tool_result":
                found = as_list(as_dict(self.data.get("content")).get("tool_references"))
            case "tool_addition" | "compaction":
                changes = map(as_dict, [self.data, *as_list(self.data.get("tool_changes"))])
                found = [as_dict(change.get("tool")) for change in changes if change.get("type") == "tool_addition"]
            case _:
                return []
        references = [each for each in map(as_dict, found) if each.get("type") == "tool_reference"]
        return [str(each.get("tool_name", each.get("name"))) for each in references]

    @cached_property
    def text(self) -> str:
        if self.kind == "tool":
            return f"{self.name}: {self.data.get('description') or self.data.get('type') or ''}"
        return _readable(self.data)

    @cached_property
    def key(self) -> str:
        """Equal for blocks that the cache takes to be the same."""
        return digest(self.section, self.role, dump(_unmarked(self.data)), *(d.key for d in self.definitions or ()))

    @property
    def parts(self) -> list[Json]:
        """The block itself, after any blocks nested in it."""
        nested = as_list(self.data.get("content")) if self.kind == "tool_result" else []
        return [*map(as_dict, nested), self.data]

    @cached_property
    def marks(self) -> list[Any]:
        return [part["cache_control"] for part in self.parts if part.get("cache_control") is not None]

    @property
    def texts(self) -> list[str]:
        """All that a search looks in: the block as it is shown, and each of its keys and values."""
        schema = [dump(self.data["input_schema"])] if self.kind == "tool" and "input_schema" in self.data else []
        return [self.text, *schema, *strings(self.data)]

    @property
    def searchable(self) -> str:
        return " ".join(" ".join(self.texts).split())

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """Estimated tokens, framing included, for the older and the newer tokenizer."""
        return (0, 0) if self.is_deferred else self.full_sizes

    @cached_property
    def full_sizes(self) -> tuple[int, int]:
        """The same, but a deferred tool has the size that it will add where it is referred to."""
        text, fixed = self.text, FRAMING.get(self.kind, 0)
        if self.definitions is None:
            fixed += TOOL_REFERENCE * len(self.references)
        if self.opens_turn:
            fixed += TURN_FRAMING
        if self.section == "system":
            fixed += 1
        if self.kind == "tool":
            fixed += 0 if "input_schema" in self.data else BUILT_IN_TOOL
            text = dump({key: self.data.get(key) for key in ("name", "description", "input_schema")})
        elif self.kind == "tool_use":
            fixed += ARGUMENT_FRAMING * len(arguments := as_dict(self.data.get("input")))
            values = (value if isinstance(value, str) else dump(value) for value in arguments.values())
            text = " ".join([self.name, *arguments, *values])
        sizes = [text_tokens(text), *map(_attachment_tokens, self.parts)]
        sizes += [definition.full_sizes for definition in self.definitions or ()]
        return fixed + sum(older for older, _newer in sizes), fixed + sum(newer for _older, newer in sizes)


def element_blocks(section: str, index: int, element: Any, previous_role: str = "") -> list[Block]:
    """The blocks of one tool, one system entry or one message."""

    def shaped(item: Any) -> Json:
        return item if isinstance(item, dict) else {"type": "text", "text": item}

    if section != "messages":
        return [Block(section, f"{section}.{index}", section, shaped(element))]
    role = str(as_dict(element).get("role"))
    fleeting = role == "system" and element.get("clear_at") == "next_user_message"
    return [
        Block(section, f"messages.{index}.content.{n}", role, shaped(item), n == 0 and role != previous_role, fleeting)
        for n, item in enumerate(as_list(as_dict(element).get("content")))
    ]


def request_blocks(body: Json) -> list[Block]:
    blocks: list[Block] = []
    for section in SECTIONS:
        for index, element in enumerate(as_list(body.get(section))):
            blocks += element_blocks(section, index, element, blocks[-1].role if blocks else "")
    return blocks


def with_definitions(blocks: list[Block]) -> list[Block]:
    """The API writes a deferred tool's definition out where a block refers to it. It counts, and is cached, there."""
    if not (deferred := {block.name: block for block in blocks if block.is_deferred}):
        return blocks
    expanded = []
    for block in blocks:
        if block.references and block.definitions is None:
            block = replace(block, definitions=tuple(deferred[name] for name in block.references if name in deferred))
        expanded.append(block)
    return expanded


def merged_turns(blocks: list[Block]) -> list[list[Block]]:
    """The API joins neighbouring messages of one role, and its errors count the joined ones."""
    turns: list[list[Block]] = []
    for block in blocks:
        if block.opens_turn or not turns:
            turns.append([])
        turns[-1].append(block)
    return turns


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def text_of(content: Any) -> str:
    return "".join(block["text"] for block in as_list(content) if block["type"] == "text")


def tool_overhead(settings: Json, has_tools: bool) -> int:
    """The API's own instructions on how to call tools, which no request shows."""
    forced = as_dict(settings.get("tool_choice")).get("type") in ("any", "tool")
    return facts(settings.get("model")).tool_overhead[forced] if has_tools else 0


def input_tokens(settings: Json, blocks: list[Block]) -> int:
    tokenizer = facts(settings.get("model")).tokenizer
    content = sum(block.sizes[tokenizer] for block in with_definitions(blocks))
    return content + tool_overhead(settings, bool(blocks) and blocks[0].section == "tools") + REPLY_OPENING


def request_tokens(body: Json) -> int:
    return input_tokens(body, request_blocks(body))


def estimate_tokens(content: str | Json, model: str = DEFAULT_MODEL) -> int:
    """Estimate the tokens in a text, or the input tokens of a request (a dict of tools, system and messages)."""
    if isinstance(content, str):
        return text_tokens(content)[facts(model).tokenizer]
    if not isinstance(content, dict) or not any(section in content for section in SECTIONS):
        raise TypeError(_('estimate_tokens takes a text or a request. Wrap a list, as in {"messages": messages}.'))
    return request_tokens({"model": model, **plain_json(content)})

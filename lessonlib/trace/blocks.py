"""A request as a row of blocks, in the order the model reads them: tools, system, messages.

Refused and captured requests come through here too, so nothing may assume a well-formed body.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lessonlib.trace.models import DEFAULT_MODEL, facts
from lessonlib.trace.tokens import text_tokens

Json = dict[str, Any]
SECTIONS = ("tools", "system", "messages")
LOADERS = ("load_skill", "Skill")
SKILL_TAG = re.compile(r'<skill name="([^"\n]*)"[^>\n]*>(.*?)(?:</skill>|\Z)', re.S)
HARNESS_TAG = re.compile(r"<(system-reminder|summary|skill)(?: [^>\n]{0,300})?>.*?(?:</\1>|\Z)", re.S)
PLACEHOLDER = re.compile(
    r"[\[(<][^\n]*[\])>]|[^\n]{0,80}\b(cleared|removed|omitted|loaded|launching)\b[^\n]{0,80}", re.I
)

# Tokens that the API wraps around the content, read off recorded calls.
FRAMING = {"tool": 6, "tool_use": 26, "tool_result": 18}
ARGUMENT_FRAMING = 13
TURN_FRAMING = 4
REPLY_OPENING = 3  # follows the last block, so it is never cached
BUILT_IN_TOOL = 170  # the API writes such a tool's definition itself; sizes really vary by tool
TOOL_REFERENCE = 50  # stands for the deferred definition that it brings in
ATTACHMENT = 1500  # an image or a PDF, whose real size depends on its pixels


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """Content in its block form, whichever way it was written."""
    if isinstance(value, list):
        return value
    return [] if value is None or value == "" else [{"type": "text", "text": value}]


def _sdk_object(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict(mode="json")
    raise TypeError(f"A {type(value).__name__} cannot be sent. Use text, numbers, lists and dicts.")


dump = json.JSONEncoder(ensure_ascii=False, default=_sdk_object).encode


def plain_json(value: Any) -> Any:
    """A deep copy, with the SDK's objects turned into dicts."""
    return json.loads(dump(value))


def shorten(text: str, limit: int = 80) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=12).hexdigest()


def strings(value: Any) -> Iterator[str]:
    """Every key and value inside a piece of JSON, as the model reads it: without escapes."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    else:
        yield str(value)


def _readable(data: Any) -> str:
    block = as_dict(data)
    match block.get("type"):
        case "text" | "thinking" as kind:
            return str(block.get(kind, ""))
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


@dataclass(frozen=True, eq=False)
class Block:
    section: str
    path: str  # as the API's errors spell it: messages.2.content.0
    role: str
    data: Json
    opens_turn: bool = False

    @property
    def kind(self) -> str:
        return "tool" if self.section == "tools" else str(self.data.get("type"))

    @property
    def call_id(self) -> str:
        return str(self.data.get("tool_use_id") or self.data.get("id") or "")

    @cached_property
    def text(self) -> str:
        if self.kind == "tool":
            return f"{self.data.get('name')}: {self.data.get('description') or self.data.get('type') or ''}"
        return _readable(self.data)

    @cached_property
    def key(self) -> str:
        """Equal for blocks that the cache takes to be the same."""
        return digest(self.section, self.role, dump(_unmarked(self.data)))

    @property
    def parts(self) -> list[Json]:
        """The block itself, after any blocks nested in it."""
        nested = as_list(self.data.get("content")) if self.kind == "tool_result" else []
        return [*map(as_dict, nested), self.data]

    @property
    def marks(self) -> list[Any]:
        return [part["cache_control"] for part in self.parts if part.get("cache_control") is not None]

    @property
    def users_words(self) -> str:
        """What the user wrote, without what the harness put beside it."""
        return HARNESS_TAG.sub("", self.text).strip() if self.role == "user" and self.kind == "text" else ""

    @property
    def searchable(self) -> str:
        return " ".join(" ".join([self.text, *strings(self.data)]).split())

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """Estimated tokens, framing included, for the older and the newer tokenizer."""
        text, fixed = self.text, FRAMING.get(self.kind, 0) + TURN_FRAMING * self.opens_turn + (self.section == "system")
        if self.data.get("defer_loading"):
            return 0, 0
        fixed += TOOL_REFERENCE * sum(part.get("type") == "tool_reference" for part in self.parts)
        if self.kind == "tool":
            fixed += BUILT_IN_TOOL * ("input_schema" not in self.data)
            text = dump({key: self.data.get(key) for key in ("name", "description", "input_schema")})
        elif self.kind == "tool_use":
            fixed += ARGUMENT_FRAMING * len(arguments := as_dict(self.data.get("input")))
            values = (value if isinstance(value, str) else dump(value) for value in arguments.values())
            text = " ".join([str(self.data.get("name")), *arguments, *values])
        fixed += ATTACHMENT * sum(
            _readable(part) in ("[image]", "[document]") for part in self.parts if "source" in part
        )
        older, newer = text_tokens(text)
        return older + fixed, newer + fixed


def element_blocks(section: str, index: int, element: Any, previous_role: str = "") -> list[Block]:
    """The blocks of one tool, one system entry or one message."""

    def shaped(item: Any) -> Json:
        return item if isinstance(item, dict) else {"type": "text", "text": item}

    if section != "messages":
        return [Block(section, f"{section}.{index}", section, shaped(element))]
    role = str(as_dict(element).get("role"))
    return [
        Block(section, f"messages.{index}.content.{n}", role, shaped(item), n == 0 and role != previous_role)
        for n, item in enumerate(as_list(as_dict(element).get("content")))
    ]


def request_blocks(body: Json) -> list[Block]:
    blocks: list[Block] = []
    for section in SECTIONS:
        for index, element in enumerate(as_list(body.get(section))):
            blocks += element_blocks(section, index, element, blocks[-1].role if blocks else "")
    return blocks


def merged_turns(messages: list[Any]) -> list[list[Block]]:
    """The API joins neighbouring messages of one role, and its errors count the joined ones."""
    turns: list[list[Block]] = []
    for block in request_blocks({"messages": messages}):
        if block.opens_turn or not turns:
            turns.append([])
        turns[-1].append(block)
    return turns


def tool_overhead(settings: Json, has_tools: bool) -> int:
    """The API's own instructions on how to call tools, which no request shows."""
    forced = as_dict(settings.get("tool_choice")).get("type") in ("any", "tool")
    return facts(settings.get("model")).tool_overhead[forced] if has_tools else 0


def request_tokens(body: Json) -> int:
    tokenizer = facts(body.get("model")).tokenizer
    content = sum(block.sizes[tokenizer] for block in request_blocks(body))
    return content + tool_overhead(body, bool(body.get("tools"))) + REPLY_OPENING


def estimate_tokens(content: str | Json, model: str = DEFAULT_MODEL) -> int:
    """Estimate the tokens in a text, or the input tokens of a request (a dict of tools, system and messages)."""
    if isinstance(content, str):
        return text_tokens(content)[facts(model).tokenizer]
    if not isinstance(content, dict) or not any(section in content for section in SECTIONS):
        raise TypeError('estimate_tokens takes a text or a request. Wrap a list, as in {"messages": messages}.')
    return request_tokens({"model": model, **plain_json(content)})


def skill_bodies(blocks: list[Block]) -> list[tuple[str, str, Block]]:
    """Name, body and carrier of each skill in sight: inside a skill tag, or held by a successful load."""
    found, asked = [], {}
    for block in blocks:
        if block.kind == "tool_use" and block.data.get("name") in LOADERS:
            arguments = as_dict(block.data.get("input"))
            if arguments and not arguments.get("file"):
                asked[block.call_id] = str(arguments.get("name") or arguments.get("skill") or [*arguments.values()][0])
        elif block.kind in ("text", "tool_result") and block.role != "assistant" and not block.data.get("is_error"):
            bodies = SKILL_TAG.findall(block.text)
            if not bodies and block.call_id in asked:
                bodies = [(asked[block.call_id], block.text)]
            found += [
                (name, body.strip(), block)
                for name, body in bodies
                if body.strip() and not PLACEHOLDER.fullmatch(body.strip())
            ]
    return found

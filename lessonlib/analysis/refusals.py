"""Which rule the API's refusal is about, and which blocks broke it. This reads the API's words, not ours."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum

from lessonlib.messages.blocks import Block, merged_turns
from lessonlib.offline.api.fields import fields_beside
from lessonlib.offline.api.refused_content import blank_texts, referenced_tools
from lessonlib.trace.events import Exchange

# Names from other APIs, which no likeness of spelling would find.
COUNTERPARTS = {
    "arguments": "input",
    "error": "is_error",
    "functions": "tools",
    "max_completion_tokens": "max_tokens",
    "output_format": "output_config",
    "parameters": "input_schema",
    "response_format": "output_config",
    "stop": "stop_sequences",
    "system_prompt": "system",
    "tool_call_id": "tool_use_id",
}


class Rule(Enum):
    """Each with what the API says of it. The first that matches counts, so those that quote the request go first."""

    UNKNOWN_FIELD = ": Extra inputs are not permitted$"
    UNKNOWN_TYPE = ": Input tag '"
    UNKNOWN_REFERENCE = "^Tool reference '"
    UNKNOWN_CHOICE = r"^tool_choice(: Tool '|\.any may only)"
    MODEL = "^model: (?!Field required|Input should)"
    NO_COMPACTION = "does not support compaction"
    COMPACTION_CLASH = "^compaction: cannot be combined"
    NOTHING_TO_SUMMARISE = "nothing to summarize"
    UNFINISHED_TURN = "compaction cannot end on an unfinished turn"
    SEVERAL_SUMMARIES = "Only one `compaction` block"
    MISPLACED_SUMMARY = "`compaction` block must be the first"
    EDITED_SUMMARY = "`compaction` block (cannot have empty|has a signature|differs)|signature` in `compaction`"
    EDIT_ORDER = "must be the first edit"
    NO_THINKING_TO_CLEAR = "strategy requires `thinking`"
    FLEETING = "with clear_at holds only text"
    NO_RESULT = "were found without"
    STRAY_RESULT = "unexpected `tool_use_id`"
    REPEATED_CALL = "ids must be unique"
    REPEATED_RESULT = "single result"
    REPEATED_TOOL = "names must be unique"
    EMPTY_ERROR = "cannot be empty if `is_error`"
    WRONG_ROLE = "blocks can only be in"
    TOOL_NAME = r"\.name: String should match pattern"
    CALL_ID = "id: String should match pattern"
    PROPERTY_NAME = "Property keys should match"
    SCHEMA_UNION = "does not support oneOf"
    INVALID_SCHEMA = "JSON schema is invalid"
    SCHEMA = r"input_schema(\.type)?: (Field required|Input should)"
    ALL_DEFERRED = "All tools cannot be deferred"
    TOO_MANY_DEFERRED = "tools may have defer_loading"
    MARKED_DEFERRED = "defer_loading.*cache_control"
    MARKED_BLANK = "cache_control cannot be set"
    BLANK = "non-empty|non-whitespace"
    NO_MESSAGES = "at least one message"
    TOO_MANY_MARKS = "maximum of 4"
    MARK_ORDER = "must not come after"
    MARK_LIFETIME = r"cache_control(\.ephemeral)?\.ttl: "
    MARK = r"cache_control(\.type)?: "
    SMALL_BUDGET = "budget_tokens: Input should be greater"
    LARGE_BUDGET = "must be greater than `thinking.budget_tokens`"
    THINKING_MODE = r"thinking\.type\.\w+. is not supported"
    THINKING_AND_FORCED = "Thinking may not be enabled when tool_choice"
    FORCED = "^tool_choice: .* not supported"
    EDITED_THINKING = "cannot be modified"
    UNBOUND_THINKING = "bound to a different conversation"
    SIGNATURE = "Invalid `signature`"
    ONLY_WARMING = "^max_tokens: 0 "
    HALF_CHARACTER = "not valid JSON: .*surrogate"
    TOO_LONG = "prompt is too long"
    TOO_LARGE = "maximum size"
    PREFILL = "prefill"
    SYSTEM_PLACE = 'role "system" must follow'
    SYSTEM_ROLE = 'role "system"'
    MISSING_FIELD = ": Field required"
    WRONG_VALUE = ": Input should be "


PAIRING = (Rule.NO_RESULT, Rule.STRAY_RESULT, Rule.REPEATED_CALL, Rule.REPEATED_RESULT)


@dataclass(frozen=True)
class UnknownName:
    """A field or a type that does not exist, and those that do in its place."""

    name: str
    valid: list[str]

    @property
    def is_on_message(self) -> bool:
        return "role" in self.valid

    @property
    def nearest(self) -> str | None:
        if COUNTERPARTS.get(self.name) in self.valid:
            return COUNTERPARTS[self.name]
        return next(iter(get_close_matches(self.name.lower(), self.valid, n=1, cutoff=0.75)), None)


def broken_rule(message: str) -> Rule | None:
    return next((rule for rule in Rule if re.search(rule.value, message)), None)


def faulty_field(message: str) -> str:
    return message.rpartition(": ")[0].rpartition(".")[2]


def unknown_name(message: str) -> UnknownName | None:
    """None also if the table has that field: then this endpoint, route or lack of a beta is what refuses it."""
    if broken_rule(message) is Rule.UNKNOWN_FIELD:
        name, valid = faulty_field(message), fields_beside(message.rpartition(": ")[0])
        return UnknownName(name, valid) if valid and name not in valid else None
    tags = re.search("Input tag '(.{0,200}?)' found using 'type' .*? expected tags: (.*)", message)
    return UnknownName(tags[1], re.findall(r"'(\w+)'", tags[2])) if tags else None


def offending_blocks(exchange: Exchange) -> list[Block]:
    message, blocks, rule = exchange.error, exchange.request.blocks(), broken_rule(exchange.error)
    if place := re.match(r"messages\.(\d{1,9})(?:\.content\.(\d{1,9}))?", message):
        turn = [block for block in blocks if block.path.startswith(f"messages.{place[1]}.")]
        if rule in PAIRING:  # only this is checked after merging
            turns = merged_turns(exchange.request.blocks("messages"))
            turn = turns[int(place[1])] if int(place[1]) < len(turns) else []
        if place[2]:
            return turn[int(place[2]) :][:1]
        if listed := re.search(r"immediately after: (.*?)\. Each", message):
            return [block for block in turn if block.call_id in listed[1].split(", ")] or turn
        return turn
    if place := re.match(r"(tools|system)\.\d+", message):
        return [block for block in blocks if block.path == place[0]]
    match rule:
        case Rule.REPEATED_TOOL:
            tools = [block for block in blocks if block.kind == "tool" and "name" in block.data]
            names = [block.name for block in tools]
            return [block for block in tools if names.count(block.name) > 1]
        case Rule.ALL_DEFERRED | Rule.TOO_MANY_DEFERRED:
            return [block for block in blocks if block.is_deferred]
        case Rule.UNKNOWN_REFERENCE:
            return [block for block in blocks if any(f"'{name}'" in message for name in referenced_tools(block))]
        case Rule.SEVERAL_SUMMARIES:
            return [block for block in blocks if block.kind == "compaction" and block.text]
        case Rule.BLANK:
            return blank_texts(blocks)
        case Rule.TOO_MANY_MARKS:
            return [block for block in blocks if block.marks]
        case Rule.PREFILL:
            return [block for block in blocks[-1:] if block.role == "assistant"]
    return []

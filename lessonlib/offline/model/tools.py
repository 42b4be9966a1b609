"""What the model can tell about a tool from its definition."""

import json
import re
from contextlib import suppress
from typing import Any

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.offline.model.words import READING, listed, split
from lessonlib.skills.matching import stem, terms

WHOLE_REQUEST = "request"  # a parameter of this name is given the user's own words
FILES = listed("path file filename file_path file_name")
GATED = re.compile(r"\b(the host asks( the user)?|up to the host to ask) for approval\b", re.I)
TYPES = {int: ["integer", "number"], float: ["number"], bool: ["boolean"], list: ["array"], dict: ["object"]}
BLANKS = {"string": '"…"', "array": "`[…]`", "object": "`{…}`", "integer": "<whole number>"}


def name_words(name: str) -> list[str]:
    """An MCP server's prefix is no part of them."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name.rpartition("__")[2])] or [name]


def _choices(schema: Json, root: Json) -> list[Json]:
    """What a schema may stand for, past a $ref and apart from null."""
    defined = as_dict(root.get("$defs") or root.get("definitions"))
    choices = map(as_dict, as_list(schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")) or [schema])
    resolved = [as_dict(defined.get(str(each.get("$ref")).split("/")[-1], each)) for each in choices]
    types = [each["type"] if isinstance(each.get("type"), list) else [each.get("type", "string")] for each in resolved]
    typed = [each | {"type": kind} for each, kinds in zip(resolved, types, strict=True) for kind in kinds or ["null"]]
    return [each for each in typed if each["type"] != "null"] or typed


class Parameter:
    def __init__(self, name: str, schema: Json, root: Json, is_required: bool = True) -> None:
        choices = _choices(schema, root)
        self.name, self.schema, self.is_required = name, choices[0], is_required
        self.types = [str(each["type"]) for each in choices]
        self.options = [self.schema["const"]] if "const" in self.schema else as_list(self.schema.get("enum"))

    @property
    def blank(self) -> str:
        """What stands for its value in advice. It shows the form, and is never taken for a value itself."""
        if self.options or self.types[0] == "boolean":
            return f"<{' or '.join(map(str, self.options[:6] or ['true', 'false']))}>"
        return BLANKS.get(self.types[0], "<number>")

    def read(self, text: str, prefers_text: bool = False) -> Any:
        """The text as a value of this parameter, or None if it is not one."""
        if self.options:
            same = (option for option in self.options if str(option).lower() == text.lower() and text != "a")
            return text if text in self.options else next(same, None)
        with suppress(ValueError, RecursionError):
            value = json.loads({"True": "true", "False": "false"}.get(text, text))
            json.dumps(value, allow_nan=False)  # raises for a number that no request can carry
            if set(TYPES.get(type(value), [])) & set(self.types) and not (prefers_text and "string" in self.types):
                return value
        with suppress(re.error):
            return text if "string" in self.types and re.search(str(self.schema.get("pattern", "")), text) else None


def parameters_of(schema: Json, root: Json) -> list[Parameter]:
    required, properties = as_list(schema.get("required")), as_dict(schema.get("properties"))
    return [Parameter(name, as_dict(spec), root, name in required) for name, spec in properties.items()]


class Tool:
    def __init__(self, definition: Json) -> None:
        self.name, self.description = str(definition["name"]), str(definition.get("description") or "")
        self.schema = as_dict(definition.get("input_schema"))
        self.parameters = parameters_of(self.schema, self.schema)
        self.required = [parameter.name for parameter in self.parameters if parameter.is_required]
        self.title = name_words(self.name)
        self.verb, self.purpose = self.title[0], "".join(split(self.description[:500])[:1])
        self.nouns = terms(" ".join(word for word in self.title if word not in READING))
        self.subject = terms(" ".join(self.title[1:]))
        self.is_helper = self.required == ["task"] and "task" not in self.title and self.verb not in ("add", "create")
        self.finds_tools = bool(re.match(r"(search|find|fetch)\w* (\S+ ){0,4}tools\b", self.purpose, re.I))
        self.is_gated = bool(GATED.search(self.description))  # then the model leaves the asking to the host
        # A tool is taken to change something, unless its name or description opens with a verb that only reads.
        opening, second, *_rest = [*(self.title if self.verb in READING else self.purpose.lower().split()), "", ""]
        self.only_reads = opening.removesuffix("s") in READING and second not in ("and", "or", "in", "out")
        self.is_harmless = self.only_reads or self.is_helper or self.verb == "backup"  # a step may call it unasked

    @property
    def own_words(self) -> str:
        """A word of its description may ask for a setting, so it counts only if the call has none to lose."""
        has_no_setting = not self.parameters or (self.only_reads and len(self.required) == len(self.parameters))
        return " ".join([*self.title, self.purpose if has_no_setting or WHOLE_REQUEST in self.required else ""])

    def has_verb(self, word: str) -> bool:
        """A synonym will do, but "check" never means confirm, nor "show" open."""
        is_synonym = stem(word) == stem(self.verb) and not word.endswith(("ed", "ing", "s"))
        is_safe = word in READING if self.only_reads else stem(word) not in map(stem, READING)
        return word == self.verb or (is_synonym and is_safe)

    @property
    def advice(self) -> str:
        values = ", ".join(f"{each.name}={each.blank}" for each in self.parameters)
        wording = f"Call `{self.name}` with {values}" if values else f"Call `{self.name}`"
        return N_("To have me call {tool} now, write: {wording}.").format(tool=self.name, wording=wording)

"""What the model can tell about a tool from its definition."""

import json
import re
from contextlib import suppress
from typing import Any

from lessonlib.i18n import N_
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.offline.model.words import READING, split
from lessonlib.skills.matching import STOP, stem, terms

WHOLE_REQUEST = "request"  # a parameter of this name is given the user's own words
GATED = re.compile(r"\b(the host asks( the user)?|up to the host to ask) for approval\b", re.I)
TYPES: dict[str, list[type]] = {
    "integer": [int],
    "number": [int, float],
    "boolean": [bool],
    "array": [list],
    "object": [dict],
}


def name_words(name: str) -> list[str]:
    """An MCP server's prefix is no part of them."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name.rpartition("__")[2])] or [name]


def resolved(schema: Any, root: Json) -> Json:
    """What a schema stands for, past a $ref and past a choice between a type and null."""
    spec = as_dict(schema)
    options = map(as_dict, as_list(spec.get("anyOf") or spec.get("oneOf") or spec.get("allOf")))
    spec = next((option for option in options if option.get("type") != "null"), spec)
    if "$ref" in spec:
        spec = as_dict(as_dict(root.get("$defs") or root.get("definitions")).get(str(spec["$ref"]).split("/")[-1]))
    types = spec["type"] if isinstance(spec.get("type"), list) else [spec.get("type", "string")]
    return spec | {"type": next((str(each) for each in types if each != "null"), "null")}


class Parameter:
    def __init__(self, name: str, schema: Json, is_required: bool, is_union: bool = False) -> None:
        self.name, self.schema, self.is_required, self.type = name, schema, is_required, schema["type"]
        self.options = [schema["const"]] if "const" in schema else as_list(schema.get("enum"))
        self.is_free_text = self.type == "string" and not self.options
        self.is_union = is_union
        spaced = " ".join(name_words(name))
        self.labels = sorted({name.lower(), spaced, spaced.removesuffix(" name")} - STOP)
        self.id_label = re.sub(r" (id|number)$", "", spaced)  # "order" for order_id

    @property
    def blank(self) -> str:
        """What stands for its value in advice. It shows the form, and is never taken for a value itself."""
        if self.options or self.type == "boolean":
            return f"<{' or '.join(map(str, self.options[:6] or ['true', 'false']))}>"
        blanks = {"string": '"…"', "array": "`[…]`", "object": "`{…}`", "integer": "<whole number>"}
        return blanks.get(self.type, "<number>")

    def read(self, text: str) -> Any:
        """The text as a value of this parameter, or None if it is not one."""
        if self.options:
            same = (option for option in self.options if str(option).lower() == text.lower() and text != "a")
            return text if text in self.options else next(same, None)
        with suppress(ValueError, re.error, RecursionError):
            if self.type == "string":
                return text if re.search(str(self.schema.get("pattern", "")), text) else None
            value = json.loads(text.lower() if self.type == "boolean" else text)
            json.dumps(value, allow_nan=False)  # raises for a number that no request can carry
            return value if type(value) in TYPES.get(self.type, []) else None
        return None


def _is_union(schema: Any) -> bool:
    spec = as_dict(schema)
    types = as_list(spec.get("type")) or [as_dict(option).get("type") for option in as_list(spec.get("anyOf"))]
    return "string" in types and any(each in types for each in TYPES)


def parameters_of(schema: Json, root: Json) -> list[Parameter]:
    required, properties = as_list(schema.get("required")), as_dict(schema.get("properties"))
    return [
        Parameter(name, resolved(spec, root), name in required, _is_union(spec)) for name, spec in properties.items()
    ]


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

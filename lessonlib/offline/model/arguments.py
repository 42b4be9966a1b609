"""Fill a tool's arguments from a step's backticked values, earlier results and the request."""

import json
import math
import re
from contextlib import suppress
from typing import Any, NamedTuple

from lessonlib.messages.json_values import Json, as_dict
from lessonlib.offline.model import english
from lessonlib.offline.model.chinese import gloss
from lessonlib.offline.model.scene import Scene
from lessonlib.offline.model.toolkit import only_looks, parameters, task_parameter
from lessonlib.offline.model.words import (
    ADDRESS,
    GUARDS,
    IN_QUOTES,
    QUOTED,
    STOP_WORDS,
    files_in,
    has_any,
    listed,
    name_words,
    stem,
    without_quotations,
    words_in,
)

MOST_CANDIDATES = 50
NEVER_VALUES = STOP_WORDS | GUARDS | listed(english.NOBODY)
NUMBER = r"(?<![\w.-])-?\d{1,15}(?:,\d{3})*(?:\.\d{1,15})?(?![\w-])"
NAME = r"(?<=[\w,] )(?!I\b)[A-Z][a-z]+\b(?: [A-Z][a-z]+\b)*(?![\w@-]|\.\w)"
IDENTIFIER = r"(?<![\w-])(?=[\w-]{0,60}\d)[A-Za-z][\w-]*"


class Intent(NamedTuple):
    tool: str
    arguments: Json
    missing: list[str]  # required, and not found


def _kind(spec: Json) -> str:
    kind = spec.get("type", "string")
    return str(kind[0] if isinstance(kind, list) and kind else kind)


def _number(text: str, kind: str) -> float | None:
    try:
        number = float(text.replace(",", ""))
    except ValueError:
        return None
    if number.is_integer():
        return int(number)
    return number if kind == "number" and math.isfinite(number) else None


def fit(value: Any, spec: Json) -> Any:
    """The value as the schema wants it, or None if it cannot be."""
    kind, text = _kind(spec), str(value)
    if isinstance(spec.get("enum"), list):
        return next((option for option in spec["enum"] if str(option).lower() == text.lower()), None)
    if kind in ("integer", "number"):
        return _number(text, kind)
    if kind == "boolean":
        return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower())
    if kind in ("array", "object"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value, parse_constant=str) if isinstance(value, str) else value
        if kind == "array" and not isinstance(value, list):
            items = [fit(item.strip(), as_dict(spec.get("items"))) for item in text.split(",")]
            return None if None in items else items
        return value if isinstance(value, list if kind == "array" else dict) else None
    with suppress(re.error, RecursionError, OverflowError):
        if isinstance(spec.get("pattern"), str) and not re.search(spec["pattern"], text):
            return None
    return text


def _takes_file(name: str) -> bool:
    return has_any(name_words(name), english.FILE_PARAMETER)


def _from_step(step: str, tool_names: set[str], properties: dict[str, Json], required: list[str]) -> Json:
    """A value goes to the parameter named just before it, else to the next required one that it fits."""
    given: Json = {}

    def free_for(value: str, names: list[str]) -> list[str]:
        return [name for name in names if name not in given and fit(value, properties[name]) is not None]

    loose, start = [], 0
    for found in QUOTED.finditer(step):
        value, lead, start = found[1] or found[2], step[start : found.start()], found.end()
        lead_words = [stem(word) for word in re.findall(r"[^\W_]+", lead)[-3:]]
        if value in tool_names or value in properties:
            start = found.start()  # a parameter's own name leads the next value
            continue
        free = free_for(value, list(properties))
        named = [name for word in reversed(lead_words) for name in free if word in map(stem, name_words(name))]
        if named:
            given[named[0]] = fit(value, properties[named[0]])
        else:
            loose.append(value)
    for value in loose:
        if free := free_for(value, [*required, *properties]):
            given[free[0]] = fit(value, properties[free[0]])
    return given


def field_in(name: str, result: str) -> Any:
    """A field of a result that is JSON, or has "name: value" lines."""
    with suppress(ValueError, RecursionError):
        waiting = [json.loads(result, parse_constant=str)]
        for item in waiting:  # it grows, so the field nearest the top is found
            if isinstance(item, dict) and name in item:
                return item[name]
            if isinstance(item, dict | list):
                waiting += item.values() if isinstance(item, dict) else item
    line = re.search(rf"^{re.escape(name)} ?[:=] *(\S.*)$", result, re.M | re.I)
    return line[1].strip() if line else None


def _candidates(name: str, spec: Json, request: str, looks: bool) -> list[str]:
    """Pieces of the request that could be this argument, the likeliest first."""
    words, kind = name_words(name), _kind(spec)
    label = re.escape(words[0] if words[-1] in ("id", "name") else words[-1])
    labelled = re.findall(
        rf"\b{label}s?(?:[ _](?:id|name))?(?: is| of|:| =)? +[\"“`']?(\w[\w./-]*\w|\w)", request, re.I
    )
    labelled = [word for word in labelled[:MOST_CANDIDATES] if word.lower() not in NEVER_VALUES]
    if isinstance(spec.get("enum"), list):
        return [str(option) for option in spec["enum"] if re.search(rf"\b{re.escape(str(option))}\b", request, re.I)]
    if "pattern" in spec:
        return [word.strip(".,;:!?()\"'`") for word in request.split()]
    if kind in ("integer", "number"):
        return labelled + re.findall(rf"({NUMBER}) {label}", request, re.I) + re.findall(NUMBER, request)
    if kind == "boolean":
        return ["true"] if re.search(rf"\b{label}", request, re.I) else []
    quoted, files = IN_QUOTES.findall(request), files_in(without_quotations(request))
    if _takes_file(name):
        return files or quoted
    if has_any(words[-1:], english.WHOLE_REQUEST_PARAMETER):
        return [request]
    if has_any(words, english.CONTENT_PARAMETER):
        return [*quoted, request] if looks else quoted
    if has_any(words, english.PROSE_PARAMETER):
        return [*quoted, request]
    names = [name for name in re.findall(NAME, request) if GUARDS.isdisjoint(words_in(name))]
    if looks:  # "in Rome" says more than a name that stands alone
        names = sorted(names[:MOST_CANDIDATES], key=lambda each: not word_before(each, request))
    identifiers = re.findall(IDENTIFIER, request)
    if words[-1] == "id":
        return identifiers + labelled + re.findall(rf"^{NUMBER}$|(?<=#)\d+", request)
    fuller = [whole for word in labelled for whole in quoted + names if whole.startswith(word)]
    addresses = re.findall(ADDRESS, request) if roles_of(name) or has_any(words, english.ADDRESS_PARAMETER) else []
    places = files if roles_of(name) else []
    led = re.findall(r"\b(from|to|into) (?:(?:the|my|our) )?([a-z]+)(?![\w@-]|\.\w)", without_quotations(request))
    nouns = [word for lead, word in led if lead in roles_of(name) and word not in NEVER_VALUES]
    return addresses + fuller + quoted + names + places + identifiers + labelled + nouns


def roles_of(name: str) -> set[str]:
    """The words, such as "from", that lead this parameter's value."""
    return {lead for lead, names in english.ROLES.items() if has_any(name_words(name), names)}


def word_before(value: Any, text: str) -> str:
    """The word that leads a value, passing over articles and a noun: "from" in "from the account Bob"."""
    found = re.search(rf"(?<![\w.]){re.escape(str(value)[:100])}(?!\w)", text, re.I)
    before = words_in(text[max(0, found.start() - 60) : found.start()]) if found else []
    before = [word for word in before if word not in listed(english.ARTICLES)][-2:]
    leads = [word for word in before if word in english.ROLES or word in listed(english.INSIDE)]
    is_noun = bool(before) and before[-1].isalpha() and before[-1] not in STOP_WORDS
    return leads[-1] if leads and (is_noun or leads[-1] == before[-1]) else ""


def subjects(tool: Json, clause: str) -> tuple[str, list[Any]]:
    """The tool's one parameter for a file or an id, and each such thing that the clause names."""
    properties = parameters(tool)[0]
    slots = [
        name
        for name, spec in properties.items()
        if _takes_file(name) or "pattern" in spec or name_words(name)[-1] == "id"
    ]
    if len(slots) != 1 or _kind(spec := properties[slots[0]]) != "string":
        return "", []
    named = files_in(clause) if _takes_file(slots[0]) else re.findall(IDENTIFIER, clause)
    return slots[0], [value for value in dict.fromkeys(named) if fit(value, spec) is not None]


def fill(scene: Scene, tool: str, step: str = "", clause: str = "") -> Intent:
    properties, required = parameters(scene.tools[tool])
    looks = only_looks(scene.tools[tool])
    given = _from_step(step, set(scene.tools), properties, required)
    if task := task_parameter(scene.tools[tool]):
        given.setdefault(task, scene.request)
    results = [call.result for call in reversed(scene.calls) if not call.failed and not call.is_load]
    # A change is made only to what its own clause names or points back at.
    reaches_back = looks or not clause or re.search(english.BACK_REFERENCE, clause, re.I)
    leads = {lead for name in properties for lead in roles_of(name)}
    for name, spec in properties.items():
        if name in given:
            continue
        fields = [value for result in results if (value := field_in(name, result)) is not None]
        mentioned = not step and (_takes_file(name) or name_words(name)[-1] in clause.lower() or roles_of(name))
        texts = [clause] if mentioned or name in required else []
        if name in required and reaches_back:
            texts += [scene.request, gloss(scene.earlier_request)]
        unused = []
        for text in filter(None, texts):
            pieces = [piece for piece in _candidates(name, spec, text, looks) if fit(piece, spec) is not None]
            pieces = [piece for piece in pieces[:MOST_CANDIDATES] if fit(piece, spec) not in given.values()]
            if roles_of(name):
                led = [piece for piece in pieces if word_before(piece, text) in roles_of(name)]
                unled = [piece for piece in pieces if word_before(piece, text) not in leads]
                pieces = led or (unled if name in required else [])
            if clause and text != clause and not looks and len(set(pieces)) > 1:
                break  # "it" could be either
            unused += pieces
        # With no step to follow, the user's own words come before an earlier result.
        fitting = (fit(value, spec) for value in (fields + unused if step else unused + fields))
        if (value := next((value for value in fitting if value is not None), None)) is not None:
            given[name] = value
    arguments = {name: given[name] for name in properties if name in given}
    return Intent(tool, arguments, [name for name in required if name not in given])

"""Reads the values of one clause. Each stands by its parameter's name, apart from the verb's object."""

import re
from collections.abc import Collection
from typing import Any

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import FILES, Parameter, Tool
from lessonlib.offline.model.words import (
    FILLER,
    HAN,
    JOINERS,
    LIMITS,
    NEEDS_NO_QUOTES,
    PATH,
    QUOTED,
    is_value,
    listed,
    unquoted,
)
from lessonlib.skills.matching import STOP, terms

GOODS, PROSE = listed("item product"), listed("text content body message")
OBJECTS = FILES | GOODS | PROSE | listed("title name query")  # what a tool acts on
BLANK = re.compile(r'[<…]|\.\.\.|\{(?!")')  # how a value opens that was left to be filled in
ESCAPE = re.compile(r"\\([nt]|$)")  # it could be a line break or a quote, or be meant as it stands
# One word needs no quotes where nothing can be part of it: at the very end, or before the next name=value.
ONE_WORD = re.compile(
    rf"{QUOTED.pattern}|(?P<lead>\b(?P<name>\w{{1,64}})`? ?= ?|^(?i:(please )?(look up|search for)) (?=[A-Z]))"
    rf"(?P<word>[^\W\d_{HAN}]+)(?=\.?$|,? (and |with )?\w+ ?=)"
)
NO_TEXTS = STOP | listed("true false none null mine myself today tomorrow")  # these stand for something else


def with_word_quoted(text: str) -> str:
    def quoted(found: re.Match[str]) -> str:
        is_text = found["word"] and found["word"].lower() not in {*NO_TEXTS, found["name"]}  # n=N is a blank
        return f'{found["lead"]}"{found["word"]}"' if is_text else found[0]

    return ONE_WORD.sub(quoted, text)


def _read(written: str, parameter: Parameter) -> Any:
    text = unquoted(written)
    value = parameter.read(text, prefers_text=written != text and not written.startswith("`"))
    is_closed = QUOTED.fullmatch(written) or NEEDS_NO_QUOTES.fullmatch(written)
    needs_quotes = isinstance(value, str) and not (parameter.options or is_closed)
    is_unclear = BLANK.match(text) or (ESCAPE.search(text) and parameter.name not in FILES)
    return None if needs_quotes or is_unclear else value


def _value_opening(phrase: list[str], parameter: Parameter, follows_value: bool) -> tuple[Any, int]:
    """The value that the phrase opens with for this parameter, or None, and how many tokens it takes."""
    first, name = phrase[0].lower(), parameter.name
    match phrase:
        case [assigned, *_] if assigned.startswith(f"{name}="):
            return _read(assigned.partition("=")[2], parameter), 1
        case ["in", option, *_] if parameter.options:
            return _read(option, parameter), 2
        case ["for", amount, unit] if follows_value and amount.isdigit() and name in (unit, f"{unit}s"):
            return _read(amount, parameter), 3
        case [_, "is", written] | [_, written, *_] if is_value(written) and first not in STOP:
            is_named = name.lower() == first or (name == f"{first}_id" and re.search(r"\d", written))
            return _read(written, parameter) if is_named else None, 3 if phrase[1] == "is" else 2
    return None, 1


def bind(said: list[str], parameters: list[Parameter], known: Collection[str], own: str) -> tuple[Json, list[str]]:
    """The arguments, and the tokens that are left unaccounted for. Known and own words count only before a value."""
    arguments: Json = {}
    unknown, own_terms, own_files, place = [], terms(own), PATH.findall(own), 0
    while place < len(said):
        token, unset = said[place], [each for each in parameters if each.name not in arguments]
        readings = [(each.name, *_value_opening(said[place : place + 3], each, bool(arguments))) for each in unset]
        if len(found := [reading for reading in readings if reading[1] is not None]) == 1:
            name, value, length = found[0]
            arguments[name], place = value, place + length
            continue
        word = token.lower()
        is_own = word.isalpha() and word not in LIMITS and terms(word) and terms(word) <= own_terms
        is_opening = not arguments and (is_own or token in own_files or word in FILLER or word in known)
        if not (is_opening or token in JOINERS or (token in ("?", "？") and token in known)):
            unknown.append(token)
        place += 1
    return arguments, unknown


def with_object_named(said: list[str], parameters: list[Parameter], tools: list[Tool], any_file: bool) -> list[str]:
    """Renew "Dune" becomes Renew title="Dune", if it is the first value and no other parameter could take it."""
    place = next((place for place, token in enumerate(said) if is_value(token)), 0)
    written, words = said[place], [word.lower() for word in said[:place]]
    is_file, assigned = PATH.fullmatch(unquoted(written)), {token.partition("=")[0] for token in said if "=" in token}
    unset = [each for each in parameters if each.name not in assigned and _read(written, each) is not None]
    names = [each.name for each in unset if not is_file or (each.name in FILES and each.is_required)]
    if not (words and len(names) == 1 and (is_file or QUOTED.fullmatch(written))) or words[-1] == names[0]:
        return said
    is_cut = written[-2] in ".," and names[0] not in PROSE  # in Renew "Dune." the stop may be the sentence's
    is_placed = (is_file and any_file) or words in (["call", "with"], ["call", "on"])
    if not is_cut and (is_placed or _lead_to_object(words, names[0], tools)):
        return [*said[:place], f"{names[0]}={written}", *said[place + 1 :]]
    return said


def _lead_to_object(words: list[str], name: str, tools: list[Tool]) -> bool:
    """The books of "Jane Austen" have no such title, so "of" must be in a description: Renew the loan of a book."""
    before, last = ["", *words][-2:]
    is_described = any(f"{before} of" in tool.purpose for tool in tools)
    lead = before if {"of": is_described or name in GOODS, "for": name == "query"}.get(last) else last
    return name in OBJECTS and any(lead in tool.title or tool.has_verb(lead) for tool in tools)

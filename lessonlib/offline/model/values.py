"""Where a call's values come from. A value goes to a parameter only if no other value or parameter could be meant."""

import json
import re
from collections.abc import Container
from itertools import takewhile

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import WHOLE_REQUEST, Parameter, Tool
from lessonlib.offline.model.words import ASKING, CLOSING, FILLER, LIMITS, PREPOSITIONS, Token, listed
from lessonlib.skills.matching import STOP, terms

PLACES = listed("city town country location place port")
BLANKS = ("<", "{", "…")  # how a value opens that was left to be filled in
NO_NAMES = STOP | LIMITS | listed("everything everyone nobody someone")


def _is_labelled(token: Token, parameter: Parameter) -> bool:
    """As in "the city Rome" and "for 3 weeks". "To 21 degrees" may be a target, where an amount is wanted."""
    if token.kind == "number" and token.is_followed:
        return parameter.words[-1] in (token.after, f"{token.after}s") and token.before not in ("to", "from", "in")
    return token.before in (parameter.label, parameter.name.lower())


def _suits(token: Token, parameter: Parameter) -> bool:
    """Without a label. In "for Sam" or "at 7", the value may be anything."""
    if token.quote:
        return token.before not in ("to", "from") or parameter.kind == token.kind == "file"
    if token.kind == "number":
        return parameter.kind == "number" and token.before == "of" and not token.is_followed
    if token.kind == "name" and token.before in PREPOSITIONS:
        return token.before == "in" and parameter.label in PLACES
    return parameter.kind == token.kind and token.before != "from"


def _may_be_a_name(token: Token, own_words: str) -> bool:
    words = set(token.text.removeprefix("The ").lower().split())
    return token.kind == "name" and not words & NO_NAMES and not terms(token.text) & terms(own_words)


def _takers(token: Token, parameters: list[Parameter], own_words: str) -> list[Parameter]:
    """The parameters that a token could be meant for."""
    if token.text.startswith(BLANKS):
        return []
    fitting = [each for each in parameters if each.read(token.text) is not None]
    if token.assigned:
        return [each for each in fitting if each.name == token.assigned and (token.quote or not token.is_followed)]
    labelled = [each for each in parameters if _is_labelled(token, each)]
    fitting = [each for each in fitting if each in labelled or not labelled]
    if enums := [each for each in fitting if each.options]:
        return enums
    if token.is_bare and not _may_be_a_name(token, own_words):
        return []
    if labelled:
        return fitting
    suited = [each for each in fitting if _suits(token, each)]
    kind = "quotation" if token.kind == "word" and " " in token.text else token.kind
    if kind != "name":
        suited = [each for each in suited if each.kind == kind] or suited
    return suited if len(suited) > 1 else [each for each in suited if each.is_required]


def _ends_clearly(name: Token, said: list[Token], values: Container[Token]) -> bool:
    """A name in no quotes ends the request, or the next value follows. "Carry on" may be all one title."""
    following = said[said.index(name) + 1 :]
    before_next_value = list(takewhile(lambda token: token not in values, following))
    allowed = CLOSING if before_next_value == following else FILLER
    return all(token.word in allowed for token in before_next_value)


def bind(said: list[Token], parameters: list[Parameter], tools: list[Tool], known: str) -> tuple[Json, list[Token]]:
    """The arguments that the tokens give beyond doubt, and the tokens that cannot be accounted for."""
    titles = " ".join(word for tool in tools for word in tool.title)
    takers = {token: _takers(token, parameters, titles) for token in said}
    candidates = {each: {token.text for token in said if each in takers[token]} for each in parameters}
    sure = {token: found[0] for token, found in takers.items() if len(found) == 1 and len(candidates[found[0]]) == 1}

    own_words = [titles, known, *(f"{each.name} {each.kind}" for each in sure.values())]
    unset = {each.name for each in parameters if each not in sure.values()}
    for tool in tools:  # while a parameter is unset, a word of the description may be asking for a setting
        if WHOLE_REQUEST in tool.required or not any(each.name in unset for each in tool.parameters):
            own_words.append(tool.purpose)
    allowed, own = FILLER | listed(f"{titles} {known}"), " ".join(own_words)
    unknown = [token for token in said if token not in sure and token.word not in allowed and not _is_in(token, own)]

    strange_words = {token.word for token in unknown if not token.quote} - ASKING
    for token, parameter in sure.items():
        if token.is_bare:  # a strange word may be a part of it
            is_in_doubt = bool(strange_words) or not (parameter.options or _ends_clearly(token, said, sure))
        else:  # the word in front may say what it really is, as in: the author "Tolkien"
            is_explicit = token.quote == "`" or token.assigned or token.kind == "file"
            is_in_doubt = bool(token.before) and token.before in strange_words and not is_explicit
        if is_in_doubt:
            unknown.append(token)
    return {each.name: each.read(token.text) for token, each in sure.items() if token not in unknown}, unknown


def _is_in(token: Token, own_words: str) -> bool:
    if token.kind == "file":
        return token.text in re.findall(r"[\w./-]*\w", own_words)
    is_plain = token.word.replace("-", "").replace("_", "").isalpha() and token.word not in LIMITS | STOP
    return is_plain and bool(terms(token.word)) and terms(token.word) <= terms(own_words)


def field_in(results: list[str], name: str) -> str | None:
    """A field of the latest result that has it, in JSON or as "name: value". Two values in one result are none."""
    in_json = rf'"{re.escape(name)}": *("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{{4}})*"|[\w.+-]+)'
    in_line = rf"(?:^|“| / ){re.escape(name)}: *([^\n“”…]+?)(?=$|”| / )"  # a helper's report joins lines with slashes
    for result in reversed(results):
        if found := set(re.findall(f"{in_json}|{in_line}", result, re.M)):
            literal, plain = found.pop()
            value = json.loads(literal, strict=False) if literal.startswith('"') else literal or plain.strip()
            return None if found or literal == "null" else str(value)
    return None


def fields_for(parameters: list[Parameter], results: list[str]) -> Json:
    values = {each.name: each.read(text) for each in parameters if (text := field_in(results, each.name))}
    return {name: value for name, value in values.items() if value is not None}

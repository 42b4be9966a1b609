"""Where a call's values come from. A value goes to a parameter only if no other value or parameter could be meant."""

import json
import re
from collections.abc import Container
from itertools import takewhile

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import WHOLE_REQUEST, Parameter, Tool
from lessonlib.offline.model.words import CLOSING, FILLER, LIMITS, PREPOSITIONS, Token, listed
from lessonlib.skills.matching import STOP, terms

BLANKS = ("<", "{", "…")  # how a value opens that was left to be filled in
PLACES = listed("city town country location place port")
NEED_QUOTES = listed("text message body content note reason url time task day month")  # a name is none of these
NO_NAMES = listed("""everything everyone nobody someone today tonight yesterday monday tuesday wednesday thursday friday
    saturday sunday january february march april june july august september october november december""")


def _takers(token: Token, parameters: list[Parameter], taken: Container[Parameter]) -> list[Parameter]:
    """The parameters that a token could be meant for: the one that it is labelled with, or those of its kind."""
    fitting = [each for each in parameters if each.read(token.text) is not None and not token.text.startswith(BLANKS)]
    if token.assigned or any(_is_labelled(token, each) for each in parameters):
        return [each for each in fitting if _is_labelled(token, each)]
    if (enums := [each for each in fitting if each.options]) or token.word:
        return enums
    if token.before == "from" or (token.before == "to" and token.kind != "file"):  # only a label tells which is meant
        return []
    free = [each for each in fitting if each not in taken or not token.quote]
    suited = [each for each in free if _suits(token, each)] or (free if token.quote else [])
    return suited if len(suited) > 1 else [each for each in suited if each.is_required]


def _is_labelled(token: Token, parameter: Parameter) -> bool:
    """As in weeks=3, "the city Rome" and "for 3 weeks". In "to 21 degrees", a target may stand for an amount."""
    if token.assigned:
        return token.assigned == parameter.name and bool(token.quote or not token.unit)
    if token.kind == "number" and token.unit:
        return parameter.words[-1] in (token.unit, f"{token.unit}s") and token.before not in ("to", "from", "in")
    return not token.word and token.before in (parameter.label, parameter.name.lower())


def _suits(token: Token, parameter: Parameter) -> bool:
    """Without a label. In "for Sam" or "at 7", the value may be anything."""
    if token.is_name and token.before in PREPOSITIONS:
        return token.before == "in" and parameter.label in PLACES
    return parameter.kind == token.kind != "number" and not (token.is_name and parameter.words[-1] in NEED_QUOTES)


def _is_a_whole_name(name: Token, said: list[Token], values: Container[Token], titles: str) -> bool:
    """It ends the request, or the next value follows. "Carry on" may be all one title."""
    following = said[said.index(name) + 1 :]
    gap = list(takewhile(lambda token: token not in values, following))
    ends_clearly = all(token.word in (CLOSING | {"?"} if gap == following else FILLER) for token in gap)
    words = listed(name.text.removeprefix("The ").lower())
    return ends_clearly and not words & (STOP | LIMITS | NO_NAMES) and not terms(name.text) & terms(titles)


def _may_be_something_else(value: Token, unknown: list[Token], tools: list[Tool]) -> bool:
    """An earlier word may say what it really is, as in: the author "Tolkien", or: renew the loan for "Sam"."""
    if value.is_name:
        return bool(unknown)
    if value.assigned or value.quote == "`" or value.kind == "file" or value.before in ("", "is"):
        return False
    is_for_whom = value.before == "for" and value.kind == "text" and not all(tool.only_reads for tool in tools)
    return is_for_whom or any(token.word == value.before for token in unknown)


def bind(said: list[Token], parameters: list[Parameter], tools: list[Tool], known: str) -> tuple[Json, list[Token]]:
    """The arguments that the tokens give beyond doubt, and the tokens that cannot be accounted for."""
    taken = [each for each in parameters if any(_is_labelled(token, each) for token in said)]
    takers = {token: _takers(token, parameters, taken) for token in said}
    candidates = {each: {token.text for token in said if each in takers[token]} for each in parameters}
    sure = {token: found[0] for token, found in takers.items() if len(found) == 1 and len(candidates[found[0]]) == 1}

    titles = " ".join(word for tool in tools for word in tool.title)
    own = " ".join([titles, known, *(f"{each.name} {each.kind}" for each in sure.values())])
    unset = {each.name for each in parameters if each not in sure.values()}
    for tool in tools:  # while a parameter is unset, a word of the description may be asking for a setting
        if WHOLE_REQUEST in tool.required or not any(each.name in unset for each in tool.parameters):
            own += f" {tool.purpose}"

    allowed, arguments, unknown = FILLER | listed(f"{titles} {known}"), {}, list[Token]()
    for token in said:
        is_clear = _is_a_whole_name(token, said, sure, titles) if token.is_name else True
        if token in sure and is_clear and not _may_be_something_else(token, unknown, tools):
            arguments[sure[token].name] = sure[token].read(token.text)
        elif token.word not in allowed and not _is_in(token, own):
            unknown.append(token)
    return arguments, unknown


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

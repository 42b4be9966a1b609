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
# Parameters, by the last word of their names.
PLACES = listed("city town country location place port")
OBJECTS = listed("title name query path text message body content note")  # they hold what the tool acts on
NEED_QUOTES = listed("text message body content note reason url time task day month")
NO_NAMES = listed("""everything everyone nobody someone today tonight yesterday monday tuesday wednesday thursday friday
    saturday sunday january february march april june july august september october november december""")


def _takers(token: Token, parameters: list[Parameter], tools: list[Tool], titles: list[str]) -> list[Parameter]:
    """The parameters that a token could be meant for: the one that it is labelled with, or those that it suits."""
    fitting = [each for each in parameters if each.read(token.text) is not None and not token.text.startswith(BLANKS)]
    if token.is_name:
        fitting = [each for each in fitting if each.options or (each.kind == "text" and each.label not in NEED_QUOTES)]
    if token.assigned or any(_is_labelled(token, each) for each in parameters):
        return [each for each in fitting if _is_labelled(token, each)]
    if (enums := [each for each in fitting if each.options]) or token.word or token.before == "from":
        return enums
    of_its_kind = [each for each in fitting if each.kind == token.kind] or (fitting if token.quote else [])
    suited = [each for each in of_its_kind if _suits(token, each, tools, titles)]
    optional = [each for each in of_its_kind if not each.is_required]
    return [] if optional and token.before != "in" else suited  # it would be a guess to fill one, or to skip it


def _is_labelled(token: Token, parameter: Parameter) -> bool:
    """As in weeks=3, "the city Rome" and "for 3 weeks". In "to 21 degrees", a target may stand for an amount."""
    if token.assigned:
        return token.assigned == parameter.name and bool(token.quote or not token.unit)
    if token.kind == "number" and token.unit:
        return parameter.words[-1] in (token.unit, f"{token.unit}s") and token.before not in ("to", "from", "in")
    return not token.word and token.before in (parameter.label, parameter.name.lower())


def _suits(token: Token, parameter: Parameter, tools: list[Tool], titles: list[str]) -> bool:
    """Without a label, the words around it decide. In "for Sam" or "the customer C-9", it may be anything."""
    if token.quote == "`" or token.kind in ("file", "email", "date"):
        return token.before != "to" or parameter.kind == "file"
    if token.unit not in ("", "again", *titles) or (parameter.kind == "id" and token.kind != "id"):
        return False
    if parameter.kind == "number":
        return token.before == "of" and not token.unit
    if token.before in PREPOSITIONS:
        is_sought = token.quote and token.before != "to" and all(tool.only_reads for tool in tools)
        return bool(is_sought) or (token.before == "in" and parameter.label in PLACES)
    is_object = token.before in ("is", *titles) or any(tool.has_verb(token.before) for tool in tools)
    holds_object = parameter.words[-1] in OBJECTS or parameter.label in titles or len(titles) == 1
    return token.before == "of" or (is_object and holds_object)


def _is_a_whole_name(name: Token, said: list[Token], values: Container[Token], titles: list[str]) -> bool:
    """It ends the request, or filler and the next value follow. "Carry on" may be all one title."""
    following = said[said.index(name) + 1 :]
    gap = list(takewhile(lambda token: token not in values, following))
    is_last = gap == following and all(token.word in CLOSING or token.word == "?" for token in gap)
    is_set_off = gap and gap != following and all(token.word in FILLER for token in gap)
    return bool(is_last or is_set_off) and name.text.lower() not in {*STOP, *LIMITS, *NO_NAMES, *titles}


def bind(
    said: list[Token], parameters: list[Parameter], tools: list[Tool], known: str, skill: str = ""
) -> tuple[Json, list[Token]]:
    """The arguments that the tokens give beyond doubt, and the tokens that cannot be accounted for."""
    titles = [*skill.replace("-", " ").split(), *(word for tool in tools for word in tool.title)]
    takers = {token: _takers(token, parameters, tools, titles) for token in said}
    candidates = {each: {token.text for token in said if each in takers[token]} for each in parameters}
    sure = {token: found[0] for token, found in takers.items() if len(found) == 1 and len(candidates[found[0]]) == 1}

    own = " ".join([*titles, known, *(f"{each.name} {each.kind}" for each in sure.values())])
    unset = {each.name for each in parameters if each not in sure.values()}
    for tool in tools:  # while a parameter is unset, a word of the description may be asking for a setting
        if WHOLE_REQUEST in tool.required or not any(each.name in unset for each in tool.parameters):
            own += f" {tool.purpose}"

    allowed, arguments, unknown = {*FILLER, *titles, *known.split()}, {}, list[Token]()
    for token in said:
        if token in sure and (not token.is_name or (not unknown and _is_a_whole_name(token, said, sure, titles))):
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
    """A field of the latest result that has it, in JSON or as "name: value". Two values, or a nested one, are none."""
    in_json = rf'"{re.escape(name)}": *("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{{4}})*"|[\w.+-]+)'
    in_line = rf"(?:^|“| / ){re.escape(name)}: *([^\n“”…]+?)(?=$|”| / )"  # a helper's report joins lines with slashes
    for result in reversed(results):
        if found := set(re.findall(f"{in_json}|{in_line}", result, re.M)):
            literal, plain = found.pop()
            value = json.loads(literal, strict=False) if literal.startswith('"') else literal or plain.strip()
            before = result.partition(f'"{name}":')[0] if literal else ""
            is_nested = before.count("{") - before.count("}") > 1  # then it is about something else
            return None if found or is_nested or literal == "null" else str(value)
    return None


def fields_for(parameters: list[Parameter], results: list[str]) -> Json:
    values = {each.name: each.read(text) for each in parameters if (text := field_in(results, each.name))}
    return {name: value for name, value in values.items() if value is not None}

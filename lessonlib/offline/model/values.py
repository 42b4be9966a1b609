"""Where a call's values come from. A value goes to a parameter only if no other value or parameter could be meant."""

import json
import re
from decimal import Decimal
from itertools import zip_longest

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import WHOLE_REQUEST, Parameter, Tool
from lessonlib.offline.model.words import FILLER, KINDS, LIMITS, Token, listed
from lessonlib.skills.matching import STOP, terms

BLANK = re.compile(r'[<…]|\{(?!")')  # how a value opens that was left to be filled in
# Parameters that hold what a tool acts on. Any other needs its name beside its value.
FILES = listed("path file filename file_path file_name")
OBJECTS = listed("title name query text content body message item product")
ABSENT = listed("none null unknown n/a") | {""}  # how a result says that it has no value
BOOLEANS = listed("true false")
BOUND = re.compile(r"\b(than|before|after|over|under|above|below|least|most)\b")


def _takers(token: Token, parameters: list[Parameter], is_object: bool) -> list[Parameter]:
    """The parameters that a token could be meant for."""
    is_no_value = not token.is_quoted and token.text in (token.assigned.upper(), "None", "null")  # such as n=N
    is_cut = token.text.endswith("\\")  # at a quote that was escaped
    if BLANK.match(token.text) or is_no_value or is_cut:
        return []
    fitting = [each for each in parameters if each.read(token.text) is not None]
    if token.assigned or any(_is_labelled(token, each) for each in parameters):
        return [each for each in fitting if _is_labelled(token, each)]
    if token.kind == "file" and (files := [each for each in fitting if each.name in FILES]):
        return [] if token.follows("from", "file in", "files in") else files
    if token.follows("in"):
        return [each for each in fitting if each.options]
    if not token.is_quoted or token.unit not in ("", "again"):
        return []
    if token.lead in ("call with", "call on"):  # straight after Call `tool`
        return fitting
    if token.follows("for"):
        return [each for each in fitting if each.name == "query"]
    texts = [each for each in fitting if each.name not in FILES] or fitting
    return texts if is_object and all(each.name in OBJECTS | FILES for each in texts) else []


def _is_labelled(token: Token, parameter: Parameter) -> bool:
    """As in weeks=3, "for 3 weeks" and "the case is R-1". In "to 21 degrees", a target may stand for an amount."""
    if token.assigned:
        return token.assigned == parameter.name
    if token.unit and (token.kind == "number" or parameter.options):
        return parameter.name in (token.unit, f"{token.unit}s") and not token.follows("to", "from", "in")
    has_digit = any(map(str.isdigit, token.text))  # "order A-1" gives an order_id, and the patient "Ida" no patient_id
    labels = [*parameter.labels, parameter.id_label] if has_digit else [*parameter.labels]
    labels += [f"{label} is" for label in labels]
    return token.follows(*labels) and bool(parameter.options or not token.word)


def _leads(tool: Tool, said: list[Token]) -> list[str]:
    """What may stand before its object. "The note of" may lead to an owner, so a change must describe itself so."""
    verbs = [token.word for token in said if tool.has_verb(token.word)]
    return verbs + [f"{word} of" for word in tool.title if tool.only_reads or f"{word} of" in tool.purpose]


def _is_about_a_part(said: list[Token], titles: list[str], parameters: list[Parameter]) -> bool:
    """As in Delete "Help" from the playlist, and Delete the title of the note "Plan"."""
    if any(token.follows(f"the {each.name} of") for token in said for each in parameters if each.name not in titles):
        return True
    links = {"from", "in", "on", "to"}.difference(titles)
    places = [f"{link}{article}" for link in links for article in ("", " the", " my", " our", " a")]
    bare = [token for token, after in zip_longest(said, said[1:]) if not after or after.word]  # no value follows it
    return any(token.word in titles and token.follows(*places) for token in bare)


def bind(
    said: list[Token], parameters: list[Parameter], tools: list[Tool], known: str, skill: str = ""
) -> tuple[Json, list[Token]]:
    """The arguments that the tokens give beyond doubt, and the tokens that cannot be accounted for."""
    titles = [*skill.replace("-", " ").split(), *(word for tool in tools for word in tool.title)]
    leads = {*titles, *(lead for tool in tools for lead in _leads(tool, said))}
    usable = [token for token in said if token.assigned] if _is_about_a_part(said, titles, parameters) else said
    if any(BOUND.search(tool.purpose) for tool in tools):  # "7 days of logs" are not those older than 7 days
        usable = [token for token in usable if token.assigned or not (token.kind == "number" and token.unit)]
    takers = {token: _takers(token, parameters, token.follows(*leads)) for token in usable}
    candidates = {each: {token.text for token in usable if each in takers[token]} for each in parameters}
    sure = {token: found[0] for token, found in takers.items() if len(found) == 1 and len(candidates[found[0]]) == 1}

    own = " ".join([*titles, known, *(each.name for each in sure.values())])
    unset = {each.name for each in parameters if each not in sure.values()}
    for tool in tools:  # while a parameter is unset, a word of the description may be asking for a setting
        if WHOLE_REQUEST in tool.required or not any(each.name in unset for each in tool.parameters):
            own += " " + re.sub(r"\w+ or \w+", "", tool.purpose)  # "up or down" is a choice, so "down" says something
    allowed = {*FILLER, *titles, *known.split()}
    if any("from" in tool.purpose.split() for tool in tools):
        allowed.add("from")
    plain = {token for token in said if token.word in allowed and not token.may_be_a_value}  # "an A" is no filler
    unknown = [token for token in said if not (token in sure or token in plain or _is_in(token, own))]
    return {each.name: each.read(token.text) for token, each in sure.items()}, unknown


def _is_in(token: Token, own_words: str) -> bool:
    if token.kind == "file":
        return token.text in re.findall(r"[\w./-]*\w", own_words)
    is_plain = token.word.replace("-", "").replace("_", "").isalpha() and token.word not in LIMITS | STOP
    return is_plain and bool(terms(token.word)) and terms(token.word) <= terms(own_words)


def field_in(results: list[str], name: str) -> str | None:
    """A field of the results, in JSON or as "name: value". Two values, or a nested one, are none."""
    in_json = rf'"{re.escape(name)}": *("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{{4}})*"|[\w.+-]+)'
    in_line = rf"(?:^|“| / ){re.escape(name)}: *([^\n“”…]+?)(?=$(?!\n[ \t])|”| / )"  # a report joins lines with /
    values: set[str | None] = set()
    for result in results:
        for literal, plain in set(re.findall(f"{in_json}|{in_line}", result, re.M)):
            value = json.loads(literal, strict=False) if literal.startswith('"') else literal or plain.strip()
            before = result.partition(f'"{name}":')[0] if literal else ""
            is_nested = before.count("{") - before.count("}") > 1  # then it is about something else
            values.add(None if is_nested or literal == "null" else str(value))
    return values.pop() if len(values) == 1 else None


def are_equal(found: str, expected: str) -> bool | None:
    """None if they are written too differently to tell, as "0 days" and 0 are, or "yes" and true."""
    found, expected = found.lower(), expected.lower()
    are_numbers = [bool(re.fullmatch(KINDS["number"], text)) for text in (found, expected)]
    if all(are_numbers):
        return Decimal(found) == Decimal(expected)
    if found == expected:
        return True
    is_part = expected in re.findall(r"\w+", found)
    return None if any(are_numbers) or is_part or (found in BOOLEANS) != (expected in BOOLEANS) else False


def fields_for(parameters: list[Parameter], results: list[str]) -> Json:
    texts = {each: text for each in parameters if (text := field_in(results, each.name))}
    present = [each for each, text in texts.items() if each.options or text.lower().strip("()<>-?. ") not in ABSENT]
    values = {each.name: each.read(texts[each]) for each in present}
    return {name: value for name, value in values.items() if value is not None}

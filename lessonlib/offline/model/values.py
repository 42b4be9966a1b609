"""Where a call's values come from. A value goes to a parameter only if no other value or parameter could be meant."""

import json
import re
from decimal import Decimal
from itertools import chain, takewhile

from lessonlib.messages.json_values import Json
from lessonlib.offline.model.tools import Parameter, Tool
from lessonlib.offline.model.words import FILLER, KINDS, LIMITS, Token, listed
from lessonlib.skills.matching import STOP, terms

BLANK = re.compile(r'[<…]|\{(?!")')  # how a value opens that was left to be filled in
# Parameters that hold what a tool acts on. Any other needs its name beside its value.
FILES = listed("path file filename file_path file_name")
OBJECTS = FILES | listed("title name query text content body message item product")
ABSENT = listed("none null unknown n/a") | {""}  # how a result says that it has no value
BOOLEANS = listed("true false")


def bind(
    clauses: list[list[Token]], parameters: list[Parameter], tools: list[Tool], known: list[str], takes_any_file: bool
) -> tuple[Json, list[Token]]:
    """The arguments that the clauses give beyond doubt, and the tokens that cannot be accounted for."""
    takers = {token: [each for each in parameters if _naming(token, each)] for token in chain(*clauses)}
    texts = {each: {token.text for token, found in takers.items() if each in found} for each in parameters}
    sure = {token: found[0] for token, found in takers.items() if len(found) == 1 and len(texts[found[0]]) == 1}
    used = {each for token, parameter in sure.items() for each in _naming(token, parameter)}
    unknown = [token for clause in clauses for token in _unknown_in(clause, tools, known) if token not in used]

    if thing := (takes_any_file and _only_file(unknown)) or _object_in(unknown, tools):
        fitting = [each for each in parameters if each not in sure.values() and _fits(thing, each)]
        if thing.kind == "file":
            fitting = [each for each in fitting if each.name in FILES]
        if len(fitting) == 1 and fitting[0].name in (
            ["query"] if thing.is_quoted and thing.follows("for") else OBJECTS
        ):
            sure[thing] = fitting[0]
            unknown = [token for token in unknown if token.text != thing.text]
    return {each.name: each.read(token.text) for token, each in sure.items()}, unknown


def _fits(token: Token, parameter: Parameter) -> bool:
    is_no_value = not token.is_quoted and token.text in (token.assigned.upper(), "None", "null")  # such as n=N
    is_cut = token.text.endswith("\\")  # at a quote that was escaped
    return not (BLANK.match(token.text) or is_no_value or is_cut) and parameter.read(token.text) is not None


def _naming(token: Token, parameter: Parameter) -> list[Token]:
    """A value and the words that give it to this parameter: weeks=3, the title "Dune", for 3 weeks, or in prod."""
    if (token.word and not parameter.options) or not _fits(token, parameter):
        return []
    if token.assigned:
        return [token] if token.assigned == parameter.name else []
    if unit := token.unit:  # it must add to another value: "Purge logs for 7 days" may mean the latest or the older
        is_amount = token.kind == "number" and (token.is_quoted or token.follows("… for"))
        return [token, unit] if is_amount and parameter.name in (unit.word, f"{unit.word}s") else []
    has_digit = any(map(str.isdigit, token.text))  # "order A-1" gives an order_id, and the patient "Ida" no patient_id
    names = [*parameter.labels, parameter.id_label] if has_digit else parameter.labels
    labels = [*names, *(f"the {name} is" for name in names)]
    labels += ["in"] if parameter.options else []
    labels += (
        ["call with", "call on"] if token.is_quoted and len(token.before) == 2 else []
    )  # straight after Call `tool`
    return next(([token, *token.before[-len(label.split()) :]] for label in labels if token.follows(label)), [])


def _unknown_in(clause: list[Token], tools: list[Tool], known: list[str]) -> list[Token]:
    """A tool's own words count only before the first value: in Delete "Help" from the list, "Help" is no list."""
    names = [*known, *(word for tool in tools for word in tool.title)]
    own = " ".join([*known, *(tool.own_words for tool in tools)])
    opening = set(takewhile(lambda token: token.word, clause))

    def is_known(token: Token) -> bool:
        if token.kind == "file":
            return token.text in re.findall(r"[\w./-]*\w", own)
        if token.word in FILLER or (token in opening and token.word in names):
            return not token.may_be_a_value  # "an A" is no filler
        is_plain = re.fullmatch(r"[^\W\d]+(-[^\W\d]+)*", token.word) and token.word not in LIMITS
        return bool(token in opening and is_plain and terms(token.word) and terms(token.word) <= terms(own))

    return [token for token in clause if not is_known(token)]


def _object_in(unknown: list[Token], tools: list[Tool]) -> Token | None:
    """A file or quoted text behind the verb or its noun, if all else is accounted for."""
    if len(unknown) != 1 or (token := unknown[0]).assigned or not (token.is_quoted or token.kind == "file"):
        return None
    leads = [word.word for word in token.before for tool in tools if tool.has_verb(word.word)]
    for tool in tools:  # "the note of" may lead to an owner, so a change must describe itself in that way
        leads += tool.title + [f"{word} of" for word in tool.title if tool.only_reads or f"{word} of" in tool.purpose]
    return token if token.follows(*leads, *(f"{lead} for" for lead in leads if token.is_quoted)) else None


def _only_file(unknown: list[Token]) -> Token | None:
    """An unknown word in front may be part of its name, as in: Trim the video summer trip.mov."""
    files = [token for token in unknown if token.kind == "file"]
    if len({token.text for token in files}) != 1 or (file := files[0]).assigned:
        return None
    is_whole = file.is_quoted or len(file.before) < 2 or file.before[-1] not in unknown or file.follows("file", *STOP)
    return file if is_whole else None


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

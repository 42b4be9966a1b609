"""Reads a field from the results of earlier calls."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from lessonlib.messages.json_values import Json, dump
from lessonlib.offline.model.tools import Parameter
from lessonlib.offline.model.words import KIND, KINDS, listed

REPORT = re.compile(r"returned “((?:(?!returned “).)*?)”\.(?= |$)", re.S)  # how a helper quotes a result
FIELD_LINE = re.compile(r"^(\w[\w -]*): *(\S.*(?:\n+(?!\w[\w -]*:).+)*)", re.M)  # it runs to the next such line
# A line may hold a remark, as in "owner: Bob, room: 101" or "address: pending". A name, a number or an id holds none.
PLAIN = re.compile(rf"[A-Z\d][\w'-]*( [A-Z\d][\w'-]*)*|\d+:\d\d|{KIND.pattern}")
ABSENT = re.compile(r"|none|null|nan|unknown|n/a|tbd|missing|not? .*|无", re.I)
BOOLEANS = listed("true false")


def json_in(result: str) -> Json:
    """Its one JSON object, if it has one. Numbers stay as they were written."""
    with suppress(ValueError, RecursionError):
        return dict(json.loads(result[result.index("{") : result.rindex("}") + 1], parse_int=str, parse_float=str))
    return {}


def is_record(result: str) -> bool:
    """Does it hold fields, and nothing else?"""
    is_json = result.startswith(("{", "[")) and bool(json_in(result))
    return is_json or all(map(FIELD_LINE.fullmatch, result.strip().splitlines()))


def mentions(result: str, name: str) -> int:
    return len(re.findall(rf'\b{re.escape(name)}"?:', result))


def _values_in(result: str, name: str) -> list[str | None]:
    """None stands for a value that cannot be used: a null, a list, or one that is nested or in mid-line."""
    fields = [(key, text.strip()) for key, text in FIELD_LINE.findall(result)] + list(json_in(result).items())
    values = [dump(value) if isinstance(value, bool) else value for key, value in fields if key == name]
    texts = [value for value in values if isinstance(value, str)]
    return [*texts, None] if len(texts) < mentions(result, name) else [*texts]


def field_in(results: list[str], name: str) -> str | None:
    """The one value that the results give to a field. A helper's report that was cut short may hide another."""
    values: set[str | None] = set()
    for result in results:
        reported = REPORT.findall(result)
        if any("…" in each or (mentions(each, name) and not is_record(each)) for each in reported):
            return None
        values.update(*(_values_in(each, name) for each in reported or [result]))
    return values.pop() if len(values) == 1 else None


def are_equal(found: str, expected: str) -> bool | None:
    """None if they are written too differently to tell, as "0 days" and 0 are, or "yes" and true."""
    found, expected = found.lower(), expected.lower()
    are_numbers = [bool(re.fullmatch(KINDS["number"], text)) for text in (found, expected)]
    if all(are_numbers):
        return Decimal(found) == Decimal(expected)
    if found == expected:
        return True
    is_part = re.search(rf"\b{re.escape(expected)}\b", found)
    return None if any(are_numbers) or is_part or (found in BOOLEANS) != (expected in BOOLEANS) else False


def field_for(parameter: Parameter, results: list[str], plain: re.Pattern[str] = PLAIN) -> Any:
    """The field of that name as a value of the parameter, or None. Outside JSON, a text must be plain."""
    text = field_in(results, parameter.name) or ""
    is_json = any(f'"{parameter.name}":' in result for result in results)
    is_sure = (is_json or plain.fullmatch(text)) and not ABSENT.fullmatch(text.strip("()<>-?. "))
    return parameter.read(text) if is_sure or not parameter.is_free_text else None

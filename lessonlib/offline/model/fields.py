"""Reads a field from the results of earlier calls."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from lessonlib.messages.json_values import Json, dump
from lessonlib.offline.model.tools import Parameter
from lessonlib.offline.model.words import NEEDS_NO_QUOTES, NUMBER

REPORT = re.compile(r"returned “((?:(?!returned “).)*?)”\.(?= |$)", re.S)  # how a helper quotes a result
FIELD_LINE = re.compile(r"^(\w[\w -]*): *(\S.*(?:\n+(?!\w[\w -]*:).+)*)", re.M)  # it runs to the next such line
# A line may hold a remark, as in "owner: Bob, room: 101" or "address: pending". A name, a number or an id holds none.
PLAIN = re.compile(rf"[A-Z\d][\w'-]*( [A-Z\d][\w'-]*)*|\d+:\d\d|{NEEDS_NO_QUOTES.pattern}")
ABSENT = re.compile(r"|none|null|nan|unknown|n/a|tbd|missing|not? .*|无", re.I)


def _json_in(result: str) -> Json:
    """Its one JSON object, if it has one. Numbers stay as they were written."""
    with suppress(ValueError, RecursionError):
        return dict(json.loads(result[result.index("{") : result.rindex("}") + 1], parse_int=str, parse_float=str))
    return {}


def _fields_in(result: str) -> list[tuple[str, Any]]:
    lines = [(name, text.strip()) for name, text in FIELD_LINE.findall(result)]
    return lines + [(key, dump(value) if isinstance(value, bool) else value) for key, value in _json_in(result).items()]


def is_record(result: str) -> bool:
    """Does it hold fields, and nothing else?"""
    is_json = result.startswith(("{", "[")) and bool(_json_in(result))
    return is_json or all(map(FIELD_LINE.fullmatch, result.strip().splitlines()))


def mentions(result: str, name: str) -> int:
    return len(re.findall(rf'\b{re.escape(name)}"?:', result))


def field_in(results: list[str], name: str) -> str | None:
    """The one value that the results give to a field. A nested field, or a report that was cut, may hide another."""
    reported = [each for result in results for each in REPORT.findall(result)]
    if any("…" in each or (mentions(each, name) and not is_record(each)) for each in reported):
        return None
    records = reported + [result for result in results if not REPORT.search(result)]
    values = [value for each in records for key, value in _fields_in(each) if key == name and isinstance(value, str)]
    is_alone = len(set(values)) == 1 and len(values) == sum(mentions(each, name) for each in records)
    return values[0] if is_alone else None


def field_for(parameter: Parameter, results: list[str], plain: re.Pattern[str] = PLAIN) -> Any:
    """The field of that name as a value of the parameter. Outside JSON, a text must be plain."""
    text = field_in(results, parameter.name) or ""
    value, is_json = parameter.read(text), any(f'"{parameter.name}":' in result for result in results)
    is_sure = (is_json or plain.fullmatch(text)) and not ABSENT.fullmatch(text.strip("()<>-?. "))
    return value if is_sure or parameter.options or not isinstance(value, str) else None


def are_equal(found: str, expected: str) -> bool | None:
    """None if they are written too differently to tell, as "0 days" and 0 are, or "yes" and true."""
    found, expected = found.lower(), expected.lower()
    kinds = {(bool(NUMBER.fullmatch(text)), text in ("true", "false")) for text in (found, expected)}
    if kinds == {(True, False)}:
        return Decimal(found) == Decimal(expected)
    is_unclear = len(kinds) > 1 or re.search(rf"\b{re.escape(expected)}\b", found)
    return found == expected or (None if is_unclear else False)

"""Reads a field from the results of earlier calls."""

import json
import re
from decimal import Decimal
from typing import Any

from lessonlib.offline.model.tools import Parameter
from lessonlib.offline.model.words import KINDS, listed

# How a result says that it has no value.
ABSENT = re.compile(r"|none|null|nan|unknown|n/a|tbd|missing|not? .*|无", re.I)
MORE_THAN_A_VALUE = re.compile(r"\w: |\w=| [/#] |[\n(：]|^[\"']|\.$")  # on a line, as in "owner: Bob, room: 101"
REPORT = re.compile("returned “([^“”]*)”")  # how a helper quotes a result, with " / " between its lines
BOOLEANS = listed("true false")


def _as_returned(result: str) -> str:
    """The results that a helper quotes, unless its report has lost some text or an indent."""
    if not (quoted := "\n".join(REPORT.findall(result))):
        return result
    return "" if re.search(r"…|: / |\\n ", quoted) else re.sub(r" / (?=\w+: )", "\n", quoted)


def field_in(results: list[str], name: str) -> str | None:
    """A field of the results, in JSON or from "name: " to the next such line. Two values, or a nested one, are none."""
    in_json = rf'"{re.escape(name)}": *("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{{4}})*"|[\w.+-]+)'
    in_lines = rf"^{re.escape(name)}: *(.+(?:\n+(?!\w[\w -]*:).+)*)"
    values: set[str | None] = set()
    for result in map(_as_returned, results):
        for literal, plain in set(re.findall(f"{in_json}|{in_lines}", result, re.M)):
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
    is_part = re.search(rf"\b{re.escape(expected)}\b", found)
    return None if any(are_numbers) or is_part or (found in BOOLEANS) != (expected in BOOLEANS) else False


def field_for(parameter: Parameter, results: list[str]) -> Any:
    """The field of that name as a value of the parameter, or None."""
    text = field_in(results, parameter.name) or ""
    is_json = any(f'"{parameter.name}":' in result for result in results)
    is_doubtful = ABSENT.fullmatch(text.strip("()<>-?. ")) or (not is_json and MORE_THAN_A_VALUE.search(text))
    return None if is_doubtful and not parameter.options else parameter.read(text)

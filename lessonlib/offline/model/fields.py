"""Reads a field from the results of earlier calls."""

import json
import re
from decimal import Decimal
from typing import Any

from lessonlib.offline.model.tools import Parameter
from lessonlib.offline.model.words import KINDS, listed

ABSENT = listed("none null unknown n/a") | {""}  # how a result says that it has no value
SHORTENED = re.compile("“[^“”…]*…[^“”]*”")  # a helper's report that may have lost a digit, or a second value
BOOLEANS = listed("true false")


def field_in(results: list[str], name: str) -> str | None:
    """A field of the results, in JSON or as "name: value". Two values, or a nested one, are none."""
    in_json = rf'"{re.escape(name)}": *("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-f]{{4}})*"|[\w.+-]+)'
    # A helper's report quotes a result, and joins its lines with a slash.
    in_line = rf"(?:^|“| / ){re.escape(name)}: *([^\n“”…]+?)(?=$(?!\n[ \t])|”| / \w+: )"
    values: set[str | None] = set()
    for result in (SHORTENED.sub("", each) for each in results):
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


def field_for(parameter: Parameter, results: list[str]) -> Any:
    """The field of that name as a value of the parameter, or None."""
    text = field_in(results, parameter.name) or ""
    is_absent = not parameter.options and text.lower().strip("()<>-?. ") in ABSENT
    is_json = any(f'"{parameter.name}":' in result for result in results)
    holds_more = not is_json and re.search(r"\w: |\w=| / |^[\"']", text)  # as "owner: Bob, room: 101" does
    return None if is_absent or holds_more else parameter.read(text)

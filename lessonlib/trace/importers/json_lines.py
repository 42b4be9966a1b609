"""The JSON values in a file, one at a time, however it is laid out and whatever is broken."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from lessonlib.files import NOT_TEXT, open_text
from lessonlib.i18n import _
from lessonlib.messages.json_values import Json
from lessonlib.terminal import printable

Progress = Callable[[int], object]  # told the length of each piece that is read
Values = Iterator[tuple[int, Any]]  # each value's line number, with the value or a ValueError
BETWEEN_VALUES = re.compile(r"[\s\[\],\ufeff]*")
OPENS_DOCUMENT = re.compile(r"\s*(\[|\{(.*[][{},:])?\s*$)")


class UnfinishedLine(ValueError):
    """The file's last line is broken, and has no line break yet."""


def values_in(file: Path, progress: Progress) -> Values:
    """A list counts as its items."""
    is_first = True
    with open_text(file) as lines:
        for number, line in enumerate((line.lstrip("\ufeff") for line in lines), 1):
            if not line or line.isspace():
                continue
            value = _parse(line)
            if is_first and isinstance(value, ValueError) and OPENS_DOCUMENT.match(line):
                yield from _indented(line + lines.read(), number, progress)
                return
            is_first = False
            if isinstance(value, ValueError) and line.endswith("}\n"):  # two writers may have met, and lost a break
                parts = [part for _number, part in _indented(line, number, lambda length: None)]
                value = parts if all(isinstance(part, dict) for part in parts) else value
            progress(len(line))
            for item in value if isinstance(value, list) and value else [value]:
                yield number, item


def _indented(text: str, number: int, progress: Progress) -> Values:
    """Values that span lines, in a list or one after another. After a broken one, it goes on with the next."""
    start = end = 0
    while (gap := BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        number += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            indent = re.sub(r"\S.*", "", text[text.rfind("\n", 0, start) + 1 : start])
            following = text.find(f"\n{indent}{{", start)
            value, end = error, len(text) if following < 0 else following
        progress(end - gap.start())
        yield number, _checked(value, text[start:end])


def _parse(line: str) -> Any:
    try:
        value = _checked(json.loads(line), line)
    except (ValueError, RecursionError) as error:
        value = _checked(error, line)
    return UnfinishedLine(*value.args) if isinstance(value, ValueError) and not line.endswith("\n") else value


def _checked(value: Any, text: str) -> Any:
    """The value that was parsed from this text, or a ValueError that names what is wrong with the text."""
    if NOT_TEXT in text or "\0" in text:
        return ValueError(_("it is not UTF-8; save the file as UTF-8"))
    if isinstance(value, Exception):
        why = getattr(value, "msg", None) or _("too deep or too large")
        return ValueError(_("it is not JSON ({why})").format(why=why))
    return value


def as_object(value: Any) -> Json:
    """A value from `values_in`, unless it is broken or of another kind."""
    if not isinstance(value, dict):
        raise value if isinstance(value, ValueError) else ValueError(_("it is not a JSON object"))
    return value


@contextmanager
def noting(problems: list[str], file: Path, number: int) -> Iterator[None]:
    """What goes wrong with one line is listed, and the rest is still read."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else _("it lacks a field, or has one of the wrong form")
        problem = _("{name}, line {number}: {error}").format(name=file.name, number=number, error=cause)
        problems.append(printable(problem))


def seconds(stamp: object) -> float | None:
    """A time stamp, as seconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        return float(stamp) if isinstance(stamp, int | float) else datetime.fromisoformat(str(stamp)).timestamp()
    return None

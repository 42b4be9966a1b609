"""The JSON values in a file, one at a time, however it is laid out and whatever is broken."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from lessonlib.i18n import _
from lessonlib.messages.json_values import Json

Progress = Callable[[int], object]  # told the length of each piece that is read
BETWEEN_VALUES = re.compile(r"[\s\[\],\ufeff]*")


class UnfinishedLine(ValueError):
    """The file's last line is broken, and has no line break yet."""


def no_progress(length: int) -> None:
    pass


def values_in(file: Path, progress: Progress = no_progress) -> Iterator[tuple[int, Any]]:
    """Each value's line number, with the value or a ValueError. A list counts as its items."""
    with file.open("rb") as raw:
        is_wide = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding, errors = ("utf-16", "replace") if is_wide else ("utf-8-sig", "surrogateescape")
    is_first = True
    with file.open(encoding=encoding, errors=errors) as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            value = _parse(line.lstrip("\ufeff"))
            if is_first and isinstance(value, ValueError) and _may_open_document(line):
                yield from _indented(file.read_text(encoding, "replace"), progress)
                return
            is_first = False
            if isinstance(value, ValueError) and line.endswith("}\n") and (joined := _joined(line)):
                value = joined
            progress(len(line))
            for item in value if isinstance(value, list) and value else [value]:
                yield number, item


def _may_open_document(line: str) -> bool:
    start = line.lstrip("\ufeff").strip()
    return start.startswith("[") or (start.startswith("{") and start.endswith(("{", "[", ",", ":", "}", "]")))


def _indented(text: str, progress: Progress) -> Iterator[tuple[int, Any]]:
    """Values that span lines, in a list or one after another. After a broken one, it goes on with the next."""
    decode = json.JSONDecoder().raw_decode
    number, counted, end = 1, 0, 0
    while (gap := BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        start = gap.end()
        number += text.count("\n", counted, start)
        counted = start
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            indent = re.sub(r"\S.*", "", text[text.rfind("\n", 0, start) + 1 : start])
            following = text.find(f"\n{indent}{{", start)
            value, end = _not_json(error), len(text) if following < 0 else following
        progress(end - gap.start())
        yield number, value


def _joined(line: str) -> list[Any]:
    """The objects on a line where two writers met, and a line break was lost."""
    values = [value for _number, value in _indented(line, no_progress)]
    return values if len(values) > 1 and all(isinstance(value, dict) for value in values) else []


def _parse(line: str) -> Any:
    try:
        if not line.isascii():
            line.encode()
        return json.loads(line)
    except UnicodeError:
        broken = ValueError(_("it is not UTF-8; save the file as UTF-8"))
    except (ValueError, RecursionError) as error:
        broken = _not_json(error)
    return broken if line.endswith("\n") else UnfinishedLine(*broken.args)


def _not_json(error: Exception) -> ValueError:
    why = getattr(error, "msg", None) or _("too deep or too large")
    return ValueError(_("it is not JSON ({why})").format(why=why))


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
    except ValueError as error:
        problems.append(_("{name}, line {number}: {error}").format(name=file.name, number=number, error=error))
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        problems.append(
            _("{name}, line {number}: it lacks a field, or has one of the wrong form").format(
                name=file.name, number=number
            )
        )


def seconds(stamp: object) -> float | None:
    """A time stamp, as seconds since 1970."""
    with suppress(ValueError, OverflowError, OSError):
        return float(stamp) if isinstance(stamp, int | float) else datetime.fromisoformat(str(stamp)).timestamp()
    return None

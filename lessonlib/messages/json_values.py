"""Plain JSON and text. Refused and captured requests come through here too, so nothing assumes a form."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from lessonlib.errors import UserError
from lessonlib.i18n import _

Json = dict[str, Any]


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """Content in its block form, whichever way it was written."""
    if isinstance(value, list):
        return value
    return [] if value is None or value == "" else [{"type": "text", "text": value}]


def _sdk_object(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict(mode="json")
    raise TypeError(_("A {kind} cannot be sent. Use text, numbers, lists and dicts.").format(kind=type(value).__name__))


dump = json.JSONEncoder(ensure_ascii=False, default=_sdk_object).encode


def plain_json(value: Any) -> Any:
    """A deep copy, with the SDK's objects turned into dicts."""
    return json.loads(dump(value))


def shorten(text: str, limit: int = 80) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=12).hexdigest()


def strings(value: Any) -> Iterator[str]:
    """Every key and value inside a piece of JSON, as the model reads it: without escapes."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    else:
        yield str(value)


def require_number(setting: str, value: object, least: float = 0) -> None:
    if not (isinstance(value, int | float) and value >= least):
        raise UserError(
            _("{setting} must be a number, {least} or more, not {value!r}.").format(
                setting=setting, least=least, value=value
            )
        )

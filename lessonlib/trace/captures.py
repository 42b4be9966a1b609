"""Open a saved trace, or traffic that another tool captured."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lessonlib.trace.blocks import Json, as_dict
from lessonlib.trace.events import Exchange
from lessonlib.trace.files import FORMAT, SavedLines
from lessonlib.trace.lanes import Log
from lessonlib.trace.streams import assemble, parse_reply
from lessonlib.trace.trace import Trace

MAX_CAPTURE_BYTES = 512 * 1024**2
MAX_DOCUMENT_BYTES = 64 * 1024**2  # one indented JSON value, which must be read whole


def open_trace(path: str | os.PathLike[str], *, max_bytes: int = MAX_CAPTURE_BYTES) -> Trace:
    """Open a saved trace, one request body, JSON Lines of bodies, or a claude-tap or claude-trace log.

    Lines that cannot be read are listed in the trace's `problems`; the rest still opens.
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"{path} is not a file. Give the path of a capture or a saved trace.")
    if file.stat().st_size > max_bytes:
        raise ValueError(
            f"{path} is over the limit of {max_bytes:,} bytes for a capture. Split it, or raise max_bytes."
        )
    trace, saved = _read(file, "/messages")
    if trace.skipped and not trace.events:  # a capture of nothing but token counts still has requests to show
        trace, saved = _read(file, "/messages/count_tokens")
    if not trace.events and (trace.problems or not saved):
        cause = trace.problems[0] if trace.problems else "only other endpoints" if trace.skipped else "it is empty"
        raise ValueError(f"{path} holds no Messages API request ({cause}). Expected one JSON object a line.")
    return trace


def _read(file: Path, endpoint: str) -> tuple[Trace, bool]:
    """The file's trace, and whether it is one that lessonlib saved."""
    trace, log, saved = Trace(), Log(), None
    for number, entry in _entries(file):
        if isinstance(entry, dict) and entry.get("format") == FORMAT:
            saved, skipped = SavedLines(entry), entry.get("skipped")
            trace.skipped += skipped if isinstance(skipped, int) else 0
            continue
        try:
            if not isinstance(entry, dict):
                raise entry if isinstance(entry, ValueError) else ValueError("it is not a JSON object")
            event = saved.read(entry) if saved else _captured(entry, log, endpoint)
            trace.events += [event] if event else []
            trace.skipped += not event and not saved
        except ValueError as error:
            trace.problems.append(f"{file.name}, line {number}: {error}")
        except (LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            trace.problems.append(f"{file.name}, line {number}: it lacks a field, or has one of the wrong form")
    return trace, saved is not None


def _entries(file: Path) -> Iterator[tuple[int, Any]]:
    """Each line's number, with its JSON value or a ValueError."""
    with file.open("rb") as raw:
        wide = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with file.open(
        encoding="utf-16" if wide else "utf-8-sig", errors="replace" if wide else "surrogateescape"
    ) as lines:
        first = True
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            entry = _parse(line.lstrip("\ufeff"))
            if first and isinstance(entry, ValueError) and file.stat().st_size <= MAX_DOCUMENT_BYTES:
                whole = _parse(file.read_bytes().decode("utf-16" if wide else "utf-8-sig", errors="replace"))
                if not isinstance(whole, ValueError):
                    yield from ((number, item) for item in (whole if isinstance(whole, list) else [whole]))
                    return
            first = False
            yield from ((number, item) for item in (entry if isinstance(entry, list) and entry else [entry]))


def _parse(text: str) -> Any:
    try:
        text.encode()
        return json.loads(text)
    except UnicodeError:
        return ValueError("it is not UTF-8; save the file as UTF-8")
    except (ValueError, RecursionError) as error:
        return ValueError(f"it is not JSON ({getattr(error, 'msg', 'too deep or too large')})")


def _captured(entry: Json, log: Log, endpoint: str) -> Exchange | None:
    request, response = as_dict(entry.get("request")) or entry, as_dict(entry.get("response"))
    address = request.get("path") or request.get("url") or entry.get("endpoint")
    if address and not urlsplit(str(address)).path.rstrip("/").endswith(endpoint):
        return None
    body = request.get("body", request)
    body = parse_reply(body) if isinstance(body, str) else as_dict(body)
    if "messages" not in body:
        raise ValueError("it holds no request with messages")
    exchange = log.begin(body)
    exchange.response = _response(response) or {k: entry[k] for k in ("usage", "stop_reason", "error") if entry.get(k)}
    status = response.get("status") or response.get("status_code") or entry.get("status")
    exchange.status = status if isinstance(status, int) else 200 if exchange.response else None
    stamp = request.get("timestamp") or entry.get("timestamp")
    with suppress(ValueError, OverflowError):
        exchange.time = (
            float(stamp) if isinstance(stamp, int | float) else datetime.fromisoformat(str(stamp)).timestamp()
        )
    return exchange


def _response(response: Json) -> Json:
    body = response.get("body") or response.get("body_raw") or response.get("sse_events") or response.get("events")
    if isinstance(body, list):
        return assemble([as_dict(event).get("data", event) for event in body])
    if isinstance(body, str):
        return parse_reply(body)
    return as_dict(body) or (response if response.get("type") in ("message", "error") else {})

"""Open a file of JSON, and hand each entry to the reader for its kind."""

import codecs
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lessonlib.trace.captures import CaptureReader
from lessonlib.trace.saved import SavedReader
from lessonlib.trace.saving import FORMAT
from lessonlib.trace.trace import Trace
from lessonlib.wire.usage import whole

Progress = Callable[[int], object]  # told the length of each line that is read
MAX_CAPTURE_BYTES = 512 * 1024**2
MAX_DOCUMENT_BYTES = 64 * 1024**2  # one indented JSON value, which must be read whole


def open_trace(path: str | os.PathLike[str], *, max_bytes: int = MAX_CAPTURE_BYTES) -> Trace:
    """Open a saved trace, one request body, JSON Lines of bodies, or a claude-tap or claude-trace log.

    Lines that cannot be read are listed in the trace's `problems`; the rest still opens.
    """
    return read_trace(path, max_bytes, lambda length: None)


def read_trace(path: str | os.PathLike[str], max_bytes: int, progress: Progress) -> Trace:
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"{path} is not a file. Give the path of a capture or a saved trace.")
    if file.stat().st_size > max_bytes:
        raise ValueError(
            f"{path} is over the limit of {max_bytes:,} bytes for a capture. Split it, or raise max_bytes."
        )
    trace, saved = _read(file, "/messages", progress)
    if trace.skipped and not trace.events:  # a capture of nothing but token counts still has requests to show
        trace, saved = _read(file, "/messages/count_tokens", progress)
    if not trace.events and (trace.problems or not saved):
        cause = "only other endpoints" if trace.skipped else "it is empty"
        cause = trace.problems[0] if trace.problems else cause
        raise ValueError(f"{path} holds no Messages API request ({cause}). Expected one JSON object a line.")
    return trace


def _read(file: Path, endpoint: str, progress: Progress) -> tuple[Trace, bool]:
    """The file's trace, and whether it is one that lessonlib saved."""
    trace = Trace()
    reader: CaptureReader | SavedReader = CaptureReader(endpoint)
    for number, line in _lines(file, progress):
        if isinstance(line, dict) and line.get("format") == FORMAT:
            reader = SavedReader(line)
            trace.skipped += whole(line.get("skipped"))
            trace.remarks += reader.remarks
            continue
        try:
            if not isinstance(line, dict):
                raise line if isinstance(line, ValueError) else ValueError("it is not a JSON object")
            if entry := reader.read(line):
                trace.events.append(entry)
            elif isinstance(reader, CaptureReader):
                trace.skipped += 1
        except ValueError as error:
            trace.problems.append(f"{file.name}, line {number}: {error}")
        except (LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            trace.problems.append(f"{file.name}, line {number}: it lacks a field, or has one of the wrong form")
    return trace, isinstance(reader, SavedReader)


def _lines(file: Path, progress: Progress) -> Iterator[tuple[int, Any]]:
    """Each line's number, with its JSON value or a ValueError. A list counts as its items."""
    with file.open("rb") as raw:
        is_wide = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding, errors = ("utf-16", "replace") if is_wide else ("utf-8-sig", "surrogateescape")
    may_be_indented = file.stat().st_size <= MAX_DOCUMENT_BYTES
    with file.open(encoding=encoding, errors=errors) as lines:
        for number, line in enumerate(lines, 1):
            progress(len(line))
            if line.isspace():
                continue
            value = _parse(line.lstrip("\ufeff"))
            if may_be_indented and isinstance(value, ValueError):
                document = _parse(file.read_text(encoding, "replace"))
                if not isinstance(document, ValueError):
                    yield from ((number, item) for item in (document if isinstance(document, list) else [document]))
                    return
            may_be_indented = False
            yield from ((number, item) for item in (value if isinstance(value, list) and value else [value]))


def _parse(text: str) -> Any:
    try:
        if not text.isascii():
            text.encode()
        return json.loads(text)
    except UnicodeError:
        return ValueError("it is not UTF-8; save the file as UTF-8")
    except (ValueError, RecursionError) as error:
        return ValueError(f"it is not JSON ({getattr(error, 'msg', 'too deep or too large')})")

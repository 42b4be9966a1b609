"""Which files make up a transcript, and which transcripts a folder holds."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lessonlib.files import decode, open_text
from lessonlib.messages.blocks import element_blocks
from lessonlib.messages.harness_text import users_words
from lessonlib.messages.json_values import Json, as_dict, shorten
from lessonlib.trace.import_notes import Listed
from lessonlib.trace.importers.json_lines import seconds

GLIMPSE_BYTES = 256 * 1024  # of each end of a file that is only listed
ROW_TYPES = ("user", "assistant", "summary", "queue-operation", "file-history-snapshot", "api-request-route")
TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}  # by the type of row, the best first


def is_row(value: Any) -> bool:
    row = as_dict(value)
    if row.keys() & {"request", "messages"}:
        return False
    return row.get("type") in ROW_TYPES or ("type" in row and "sessionId" in row) or "loglines" in row


def companions(transcript: Path) -> list[Path]:
    """Its subagents' files, and last its side calls'. A subagent's id may recur, so it is never looked up by id."""
    folder = transcript.with_suffix("") / "subagents"
    found = sorted(folder.rglob("agent-*.jsonl"))
    beside = [] if transcript.name.startswith("agent-") else sorted(transcript.parent.glob("agent-*.jsonl"))
    if beside:  # older versions keep the subagents of every transcript in one folder
        session = _session(transcript, at_end=True) or transcript.stem
        found += [file for file in beside if _session(file) == session]
    return [file for file in [*found, *sorted(folder.glob("model-calls/*.jsonl*"))] if file.is_file()]


def calling_id(subagent: Path) -> str:
    """The id of the call that started it, where its .meta.json says."""
    with suppress(OSError, ValueError, RecursionError):
        meta = subagent.with_suffix(".meta.json")
        return str(as_dict(json.loads(decode(meta.read_bytes(), meta))).get("toolUseId") or "")
    return ""


def transcripts_in(folder: Path) -> list[Listed]:
    """The newest first. It may be a project's folder, the folder of all projects, or a transcript's own."""
    own = folder.resolve().with_name(f"{folder.resolve().name}.jsonl") if (folder / "subagents").is_dir() else None
    if own and own.is_file():
        names = [os.path.relpath(own, folder.resolve())]
    elif any(folder.glob("*.json*")):
        names = [file.name for file in folder.glob("*.jsonl")]
    else:
        names = [str(file.relative_to(folder)) for file in folder.glob("*/*.jsonl")]
    names = [name for name in names if not Path(name).name.startswith("agent-")] or names
    found = filter(None, (_listed(folder / name, name) for name in names if (folder / name).is_file()))
    return sorted(found, key=lambda each: (each.modified, each.name), reverse=True)


def _listed(file: Path, name: str) -> Listed | None:
    rows = [*_glimpse(file), *_glimpse(file, at_end=True)]
    if not any(map(is_row, rows)):
        return None
    times = [seconds(row["timestamp"]) for row in rows if isinstance(row.get("timestamp"), str)]
    # A copied file's own time says nothing.
    modified = max((time for time in times if time and 0 < time < 2**33), default=file.stat().st_mtime)
    return Listed(name, modified, file.stat().st_size, shorten(next(_titles(rows), ""), 200))


def _titles(rows: list[Json]) -> Iterator[str]:
    for kind, field in TITLES.items():
        yield from (str(row[field]) for row in reversed(rows) if row.get("type") == kind and row.get(field))
    for row in rows:
        if row.get("type") == "user" and not row.get("isMeta"):
            yield from filter(None, map(users_words, element_blocks("messages", 0, row.get("message"))))


def _session(file: Path, at_end: bool = False) -> object:
    sessions = [row["sessionId"] for row in _glimpse(file, at_end) if row.get("sessionId")]
    return sessions[-1] if sessions else None


def _glimpse(file: Path, at_end: bool = False) -> list[Json]:
    lines, rows = [], []
    with suppress(OSError), open_text(file) as text:
        text.buffer.seek(max(0, file.stat().st_size - GLIMPSE_BYTES) if at_end else 0)
        lines = text.readlines(GLIMPSE_BYTES)
    for line in lines:
        with suppress(ValueError, RecursionError):
            rows.append(as_dict(json.loads(line.lstrip("\ufeff"))))
    return rows

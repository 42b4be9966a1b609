"""Saved traces: JSON Lines, in which each request stores only what it adds to the one before it."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from lessonlib.trace.blocks import SECTIONS, Json
from lessonlib.trace.events import Event, Exchange, Lane, Note
from lessonlib.trace.lanes import Log
from lessonlib.trace.store import Request
from lessonlib.trace.trace import Trace

FORMAT, VERSION = "lessonlib-trace", 1


def write_atomically(path: Path, pieces: Iterable[str | bytes]) -> None:
    """The file is either as it was or complete, whatever happens half-way."""
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"Cannot write {path}. Give the name of a file in a folder that exists.")
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(p if isinstance(p, bytes) else p.encode(errors="backslashreplace") for p in pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save_trace(trace: Trace, path: str | os.PathLike[str]) -> None:
    write_atomically(Path(path), (json.dumps(line, ensure_ascii=False) + "\n" for line in _lines(trace)))


def _lines(trace: Trace) -> Iterator[Json]:
    yield {"format": FORMAT, "version": VERSION, "skipped": trace.skipped}
    lanes: dict[Lane, int] = {}
    saved: dict[Lane, tuple[int, Request]] = {}

    def declare(lane: Lane) -> Iterator[Json]:
        if lane not in lanes:
            yield from declare(lane.parent) if lane.parent else ()
            lanes[lane] = len(lanes)
            parent = lanes[lane.parent] if lane.parent else None
            names = {"name": lane.name, "skills": lane.skills, "subagents": lane.subagents}
            yield {"type": "lane", "id": lanes[lane], "parent": parent, **names}

    for number, event in enumerate(trace.events):
        yield from declare(event.lane)
        if isinstance(event, Note):
            yield {"type": "note", "lane": lanes[event.lane], "kind": event.kind, "data": event.data}
            continue
        base, before = saved.get(event.lane, (None, None))
        lists = {}
        for section in (section for section in SECTIONS if event.request.settings.get(section) == []):
            links, old = event.request.links(section), set(before.links(section) if before else ())
            kept = sum(link in old for link in links)
            lists[section] = {"kept": kept, "added": [link.value for link in links[kept:]]}
        saved[event.lane] = number, event.request
        answer = {name: getattr(event, name) for name in ("time", "real", "status", "response", "reason")}
        request = {"base": base, "settings": event.request.settings, "lists": lists}
        yield {"type": "exchange", "id": number, "lane": lanes[event.lane], **request, **answer}


class SavedLines:
    """Reads the lines after a saved trace's first one."""

    def __init__(self, header: Json) -> None:
        if header.get("version") != VERSION:
            raise ValueError(
                f"This trace has format version {header.get('version')}, and this lessonlib reads version {VERSION}. "
                "Upgrade lessonlib."
            )
        self._log = Log()
        self._lanes: dict[int | None, Lane] = {}
        self._requests: dict[int, Request] = {}

    def read(self, line: Json) -> Event | None:
        if line["type"] == "lane":
            skills, subagents = (tuple(map(str, line[name])) for name in ("skills", "subagents"))
            self._lanes[int(line["id"])] = Lane(str(line["name"]), self._lanes.get(line["parent"]), skills, subagents)
            return None
        lane = self._lanes.setdefault(int(line["lane"]), Lane())
        if line["type"] == "note":
            return Note(str(line["kind"]), lane, dict(line["data"]))
        if line["base"] is not None and line["base"] not in self._requests:
            raise ValueError("it continues a request on a broken line")
        body = dict(line["settings"])
        for section, change in line["lists"].items():
            old = self._requests[line["base"]].links(section)[: change["kept"]] if change["kept"] else []
            body[section] = [link.value for link in old] + change["added"]
        time, status, response = (
            line["time"] and float(line["time"]),
            line["status"] and int(line["status"]),
            dict(line["response"]),
        )
        exchange: Exchange = self._log.begin(body, lane)
        exchange.time, exchange.status, exchange.response = time, status, response
        exchange.real, exchange.reason = bool(line["real"]), str(line["reason"])
        self._requests[line["id"]] = exchange.request
        return exchange

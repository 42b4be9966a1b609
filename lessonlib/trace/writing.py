"""Writing a trace as JSON Lines, one entry at a time. `reading.py` reads them.

Each block, tool and setting is written once, under a number, in the `values` of the first line that needs it. A message
or a reply is its `value` with the numbers of its `content`. A section is a row of such numbers, and of [start, stop]
ranges in the same section of request `base`. The file's word for a conversation is `lane`.
"""

import json
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.trace.events import Conversation, Entry, Exchange, Note
from lessonlib.trace.import_notes import Remark, Unrecorded
from lessonlib.trace.request_store import Link, links_after, name_of, shared_length

FORMAT, VERSION = "lessonlib-trace", 3
REMEMBERED_VALUES = 50_000  # about 10 MB; a value that has been forgotten is written again
ANSWER_FIELDS = ("time", "real", "status", "reason", "fidelity", "unknown", "unanswered", "from_claude_code")


class _Written(NamedTuple):
    """What the file says of one conversation."""

    id: int
    base: int | None  # its latest exchange
    tails: dict[str, Link | None]  # of that exchange's request


class TraceWriter:
    """Gives a file's text: `header()`, then `lines(entry)` for each entry once it is complete.

    It keeps nothing alive that the conversations do not, so a server can write for as long as it runs.
    """

    def __init__(self) -> None:
        self._conversations: WeakKeyDictionary[Conversation, _Written] = WeakKeyDictionary()
        self._numbers: OrderedDict[bytes, int] = OrderedDict()  # of values, by name; the latest used comes last
        self._ids = count()
        self._new_values: dict[int, Json] = {}

    def header(self, skipped: int = 0, remarks: Iterable[Remark] = ()) -> str:
        unrecorded = {remark.kind: remark.count for remark in remarks if isinstance(remark, Unrecorded)}
        return _text([{"format": FORMAT, "version": VERSION, "skipped": skipped, "unrecorded": unrecorded}])

    def lines(self, entry: Entry) -> str:
        lines = [*self._declare(entry.conversation)]
        lines.append(self._note(entry) if isinstance(entry, Note) else self._exchange(entry))
        return _text(lines)

    def _declare(self, conversation: Conversation) -> Iterator[Json]:
        """Its parents and itself, as far as the file lacks them."""
        if conversation in self._conversations:
            return
        if conversation.parent:
            yield from self._declare(conversation.parent)
        written = self._conversations[conversation] = _Written(next(self._ids), None, {})
        facts = {name: getattr(conversation, name) for name in ("role", "skills", "subagents", "inferred")}
        parent = self._conversations[conversation.parent].id if conversation.parent else None
        yield {"type": "lane", "id": written.id, **facts, "parent": parent}

    def _note(self, note: Note) -> Json:
        written, kind = self._conversations[note.conversation], type(note.event).__name__.lower()
        return {"type": "note", "lane": written.id, "kind": kind, "data": asdict(note.event)}

    def _exchange(self, exchange: Exchange) -> Json:
        request, written = exchange.request, self._conversations[exchange.conversation]
        tails = {section: request.tails[section] for section in SECTIONS if request.settings.get(section) == []}
        line: Json = {"type": "exchange", "id": next(self._ids), "lane": written.id, "base": written.base}
        line["values"] = self._new_values = {}
        line["settings"] = {name: self._number(value) for name, value in request.settings.items()}
        line["lists"] = {section: self._row(tail, written.tails.get(section)) for section, tail in tails.items()}
        line["response"] = self._number(exchange.response)
        self._conversations[exchange.conversation] = _Written(written.id, line["id"], tails)
        return line | {name: getattr(exchange, name) for name in ANSWER_FIELDS}

    def _row(self, tail: Link | None, base: Link | None) -> list[int | list[int]]:
        kept = shared_length(tail, base, with_marks=True)
        added = [self._number(link.value) for link in links_after(tail, kept)]
        return [[0, kept], *added] if kept else [*added]

    def _number(self, value: Any, whole: bool = False) -> int:
        name = name_of(value)
        if name not in self._numbers:
            stored = {"value": value}
            if not whole and isinstance(content := as_dict(value).get("content"), list):
                blocks = [self._number(block, whole=True) for block in content]
                stored = {"value": value | {"content": []}, "content": blocks}
            self._numbers[name] = next(self._ids)
            self._new_values[self._numbers[name]] = stored
            if len(self._numbers) > REMEMBERED_VALUES:
                self._numbers.popitem(last=False)
        self._numbers.move_to_end(name)
        return self._numbers[name]


def _text(lines: list[Json]) -> str:
    text = "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair becomes its JSON escape

"""Requests that a transcript keeps as hashes, rebuilt from whatever has those hashes."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, as_list
from lessonlib.messages.request_store import Link, Request, Store, backwards
from lessonlib.trace.importers.providers import as_sent
from lessonlib.trace.importers.transcripts.rows import Reply, Said, Sent, Sheet, results_first

LONGEST_SPLIT_TURN = 20  # rows; a longer turn is tried only whole and row by row
STRING_OR_SMALL_NUMBER = re.compile(r'"(?:[^"\\]++|\\.)*+"|([\d.]+)e-0(\d)')
_compact = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode


def hash_of(value: Any) -> str:
    """SHA-256 of compact JSON with sorted keys, as JavaScript writes it."""
    text = _compact(value)
    if "e-0" in text:
        text = STRING_OR_SMALL_NUMBER.sub(_as_javascript, text)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _as_javascript(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    return f"{Decimal(found[0]):f}" if found[2] <= "6" else f"{found[1]}e-{found[2]}"


class Held(NamedTuple):
    value: Json
    is_verified: bool  # or it has been changed since, perhaps to hide something


@dataclass(frozen=True, slots=True)
class _Place:
    """A message of a request, and all those before it."""

    before: "_Place | None"
    length: int
    link: Link | None  # without cache marks, and without any message that is missing
    is_complete: bool
    is_verified: bool


class Rebuilt(NamedTuple):
    request: Request
    unknown: tuple[str, ...]
    unmarked: Link | None  # its messages
    lacks_messages: bool


class HashedRequests:
    def __init__(self, store: Store, sheets: list[Sheet]) -> None:
        self._store = store
        self._shapes: dict[str, Held] = {}
        self._messages: dict[str, Held] = {}
        self._from_rows = _messages_in(sheets)  # hashed only as far as they are needed
        self._ends: dict[str, _Place | None] = {}  # by request
        self._setups: dict[object, Link | None] = {}

    def keep(self, row: Json) -> None:
        """A shape or a blob."""
        if row["type"] == "api-request-shape" and row["shapeHash"] not in self._shapes:
            shape = dict(row["shape"])
            is_verified = hash_of(shape) == row["shapeHash"]
            for section in ("system", "tools"):
                shape[section] = [self._store.element(each).value for each in as_list(shape.get(section))]
            self._shapes[row["shapeHash"]] = Held(shape, is_verified)
        elif row["type"] == "api-request-blob" and row["hash"] not in self._messages:
            message = dict(row["message"])
            is_verified = hash_of(message | {"content": as_list(message["content"])}) == row["hash"]
            self._messages[row["hash"]] = Held(self._store.element(message).value, is_verified)

    def rebuild(self, sent: Sent) -> Rebuilt:
        place = self._ends.get(sent.base)
        while place and place.length > sent.keep:
            place = place.before
        if (place.length if place else 0) < sent.keep:
            place = _Place(place, sent.keep, place.link if place else None, False, False)
        for name in sent.tail:
            place = self._after(place, self._message(name))
        self._ends[sent.id] = place
        is_complete = bool(place and place.is_complete)
        unmarked = place.link if place else None
        shape = self._shapes.get(sent.shape)
        tails = {section: self._setup(sent, section) for section in ("tools", "system")}
        tails["messages"] = self._marked(unmarked, "messages", sent) if is_complete else unmarked
        unknown = [] if shape and shape.is_verified else ["tools", "system"]
        is_only_new_turn = sent.continues_thread and not any(_is_reply(link) for link in backwards(unmarked))
        if not (place and place.is_verified) or is_only_new_turn:
            unknown.append("messages")
        return Rebuilt(request_of(sent.params, tails), tuple(unknown), unmarked, not is_complete)

    def _message(self, name: str) -> Held | None:
        while name not in self._messages and (message := next(self._from_rows, None)):
            self._messages.setdefault(hash_of(message), Held(message, True))
        return self._messages.get(name)

    def _after(self, place: _Place | None, held: Held | None) -> _Place:
        start = place or _Place(None, 0, None, True, True)
        if not held:
            return _Place(place, start.length + 1, start.link, False, False)
        link = self._store.extend(start.link, "messages", self._store.element(held.value))
        return _Place(place, start.length + 1, link, start.is_complete, start.is_verified and held.is_verified)

    def _setup(self, sent: Sent, section: str) -> Link | None:
        key = sent.shape, section, repr([mark for mark in sent.marks if mark[0][:1] == (section,)])
        if key not in self._setups:
            link = None
            for value in self._shapes[sent.shape].value[section] if sent.shape in self._shapes else []:
                link = self._store.extend(link, section, self._store.element(value))
            self._setups[key] = self._marked(link, section, sent)
        return self._setups[key]

    def _marked(self, tail: Link | None, section: str, sent: Sent) -> Link | None:
        """The chain with its cache marks. It shares all that stands before the first."""
        marks = [(path[1:], mark) for path, mark in sent.marks if path[:1] == (section,)]
        if not tail or not marks:
            return tail
        first = min(path[0] for path, _ in marks)
        values = {}
        link: Link | None = tail
        while link and link.length > first:
            values[link.length - 1] = link.value
            link = link.parent
        for path, mark in marks:
            values = _with_mark(values, path, mark)
        for index in sorted(values):
            link = self._store.extend(link, section, self._store.element(values[index]))
        return link


def request_of(params: Json, tails: dict[str, Link | None]) -> Request:
    settings = {name: value for name, value in as_sent(params).items() if name not in SECTIONS}
    settings |= {section: [] for section in SECTIONS if tails[section] or section == "messages"}
    return Request(settings, tails)


def _is_reply(link: Link) -> bool:
    return any(block.role == "assistant" for block in link.blocks)


def _with_mark(value: Any, path: tuple[Any, ...], mark: Any) -> Any:
    """A copy, as far down as the path goes."""
    if not path:
        return value | {"cache_control": mark}
    copy = value.copy()
    inner = as_list(copy["content"]) if path[0] == "content" else copy[path[0]]
    copy[path[0]] = _with_mark(inner, path[1:], mark)
    return copy


def _messages_in(sheets: list[Sheet]) -> Iterator[Json]:
    """What the ordinary rows may have travelled as, the likeliest first. Only a hash says which of these did."""
    turns: list[list[Said]] = []
    for sheet in sheets:
        turn: list[Said] = []
        for item in dict.fromkeys(row.item for row in sheet.rows):
            if isinstance(item, Said) and not item.is_attachment:
                turn.append(item)
            elif turn and isinstance(item, Reply | Sent):
                turns.append(turn)
                yield _user_message(turn)
                turn = []
            if isinstance(item, Reply):
                yield item.message
        turns.append(turn)
    for sheet in sheets:  # after a rewind, the rows of one message do not stand together
        by_uuid: dict[str | None, list[Said]] = {}
        for row in sheet.rows:
            turn = [] if isinstance(row.item, Reply) else by_uuid.get(row.parent, [])
            if isinstance(row.item, Said) and not row.item.is_attachment:
                turn = [*turn, row.item][-LONGEST_SPLIT_TURN:]
                yield _user_message(turn)
            by_uuid[row.uuid] = turn
    for turn in turns:
        yield from (_user_message([said]) for said in turn)
    for turn in turns:
        if len(turn) <= LONGEST_SPLIT_TURN:
            for cut in range(1, len(turn) + 1):
                yield _user_message(turn[:cut])
                yield _user_message(turn[cut:])


def _user_message(turn: list[Said]) -> Json:
    return {"role": "user", "content": results_first([block for said in turn for block in said.blocks])}

"""Requests that a transcript keeps as hashes, rebuilt from whatever has those hashes."""

import hashlib
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, as_list
from lessonlib.trace.importers.captures import as_sent
from lessonlib.trace.importers.transcripts.rows import (
    HashedRequest,
    Mark,
    Reply,
    TranscriptFile,
    UserBlocks,
    results_first,
)
from lessonlib.trace.request_store import Link, Request, Store, backwards, beginning, links_after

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


class Rebuilt(NamedTuple):
    request: Request
    unknown: tuple[str, ...]
    unmarked: Link | None  # its messages, up to the first that is missing
    verified: int  # how many of them, from the start, match their hashes
    lacks_messages: bool


class RequestRebuilder:
    def __init__(self, store: Store, files: list[TranscriptFile]) -> None:
        self._store = store
        self._shapes: dict[str, Held] = {}  # by hash, like the messages
        self._messages: dict[str, Held] = {}
        self._from_rows = _messages_in(files)  # hashed only as far as they are needed
        self._setups: dict[object, Link | None] = {}
        self.rebuilt: dict[str, Rebuilt] = {}  # by the request's id

    def keep(self, row: Json) -> None:
        """Hold on to the row if it is a shape or a blob."""
        if row.get("type") == "api-request-shape" and row["shapeHash"] not in self._shapes:
            shape = dict(row["shape"])
            self._shapes[row["shapeHash"]] = Held(shape, hash_of(shape) == row["shapeHash"])
        elif row.get("type") == "api-request-blob" and row["hash"] not in self._messages:
            message = dict(row["message"])
            is_verified = hash_of(message | {"content": as_list(message["content"])}) == row["hash"]
            self._messages[row["hash"]] = Held(message, is_verified)

    def rebuild(self, sent: HashedRequest) -> Rebuilt:
        base = self.rebuilt.get(sent.base)
        link, verified = (beginning(base.unmarked, sent.keep), min(base.verified, sent.keep)) if base else (None, 0)
        for position, name in enumerate(sent.tail, sent.keep):
            if position != (link.length if link else 0) or not (held := self._message(name)):
                break
            link = self._store.extend(link, "messages", [held.value])
            if held.is_verified and verified == position:
                verified += 1
        is_complete = bool(link and link.length == sent.keep + len(sent.tail))
        tails = {section: self._setup(sent, section) for section in ("tools", "system")}
        tails["messages"] = self._marked(link, "messages", sent) if is_complete else link
        shape = self._shapes.get(sent.shape)
        unknown: tuple[str, ...] = () if shape and shape.is_verified else ("tools", "system")
        has_past = not sent.continues_thread or any(each.value.get("role") == "assistant" for each in backwards(link))
        if not is_complete or verified < sent.keep + len(sent.tail) or not has_past:
            unknown += ("messages",)
        self.rebuilt[sent.id] = Rebuilt(request_of(sent.params, tails), unknown, link, verified, not is_complete)
        return self.rebuilt[sent.id]

    def _message(self, name: str) -> Held | None:
        while name not in self._messages and (message := next(self._from_rows, None)):
            self._messages.setdefault(hash_of(message), Held(message, True))
        return self._messages.get(name)

    def _setup(self, sent: HashedRequest, section: str) -> Link | None:
        key = sent.shape, section, repr(_marks_in(section, sent))
        if key not in self._setups:
            values = as_list(self._shapes[sent.shape].value.get(section)) if sent.shape in self._shapes else []
            self._setups[key] = self._marked(self._store.extend(None, section, values), section, sent)
        return self._setups[key]

    def _marked(self, tail: Link | None, section: str, sent: HashedRequest) -> Link | None:
        """The chain with its cache marks. It shares all that stands before the first."""
        if not tail or not (marks := _marks_in(section, sent)):
            return tail
        first = min(mark.path[1] for mark in marks)
        values = {link.length - 1: link.value for link in links_after(tail, first)}
        for mark in marks:
            values = _with_mark(values, mark.path[1:], mark.cache_control)
        return self._store.extend(beginning(tail, first), section, values.values())


def _marks_in(section: str, sent: HashedRequest) -> list[Mark]:
    return [mark for mark in sent.marks if mark.path[:1] == (section,)]


def request_of(params: Json, tails: dict[str, Link | None]) -> Request:
    settings = {name: value for name, value in as_sent(params).items() if name not in SECTIONS}
    settings |= {section: [] for section in SECTIONS if tails[section] or section == "messages"}
    return Request(settings, tails)


def _with_mark(value: Any, path: tuple[Any, ...], mark: Any) -> Any:
    """A copy, as far down as the path goes."""
    if not path:
        return value | {"cache_control": mark}
    copy = value.copy()
    inner = as_list(copy["content"]) if path[0] == "content" else copy[path[0]]
    copy[path[0]] = _with_mark(inner, path[1:], mark)
    return copy


def _messages_in(files: list[TranscriptFile]) -> Iterator[Json]:
    """What the ordinary rows may have travelled as, the likeliest first. Only a hash says which of these did."""
    turns: list[list[UserBlocks]] = []
    for file in files:
        turn: list[UserBlocks] = []
        for item in dict.fromkeys(row.item for row in file.rows):
            if isinstance(item, UserBlocks) and not item.is_attachment:
                turn.append(item)
            elif turn and isinstance(item, Reply | HashedRequest):
                turns.append(turn)
                yield _user_message(turn)
                turn = []
            if isinstance(item, Reply):
                yield {"role": "assistant", "content": item.blocks}
        turns.append(turn)
    for file in files:  # after a rewind, the rows of one message do not stand together
        by_uuid: dict[str | None, list[UserBlocks]] = {}
        for row in file.rows:
            turn = [] if isinstance(row.item, Reply) else by_uuid.get(row.parent, [])
            if isinstance(row.item, UserBlocks) and not row.item.is_attachment:
                turn = [*turn, row.item][-LONGEST_SPLIT_TURN:]
                yield _user_message(turn)
            by_uuid[row.uuid] = turn
    for turn in turns:
        yield from (_user_message([said]) for said in turn)
        for cut in range(1, len(turn) + 1) if len(turn) <= LONGEST_SPLIT_TURN else ():
            yield from (_user_message(turn[:cut]), _user_message(turn[cut:]))


def _user_message(turn: list[UserBlocks]) -> Json:
    return {"role": "user", "content": results_first([block for said in turn for block in said.blocks])}

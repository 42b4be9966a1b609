"""The rows of one file as typed facts. Most of what a row holds never travels in a request, and is left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lessonlib.messages.blocks import text_block
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.replies import parse_reply
from lessonlib.messages.usage import whole
from lessonlib.trace.importers.json_lines import seconds

BOOKKEEPING = ("turns", "from", "digest")  # among the parameters of a side call
API_ERROR = re.compile(r"(?:API Error: )?([45]\d\d)\b ?(.*)", re.S)


@dataclass(eq=False, slots=True)
class UserBlocks:
    """Blocks in the user's role."""

    blocks: list[Json]
    is_attachment: bool = False
    is_summary: bool = False
    follows_call: str = ""  # the call that it answers, or that it comes with, as a skill's body does


@dataclass(eq=False, slots=True)
class Reply:
    """All the rows of one reply."""

    id: str
    request_id: str  # the API's
    request_ref: str  # the transcript's own
    facts: Json = field(default_factory=dict)  # the message without its content
    blocks: list[Json] = field(default_factory=list)
    results: list[Json] = field(default_factory=list)  # of its calls, which hang from different rows


@dataclass(eq=False, slots=True)
class Failure:
    status: int | None
    message: str


@dataclass(eq=False, slots=True)
class Boundary:
    """A compaction. The rows that it keeps come after the anchor: all of those listed, or those from head to tail."""

    anchor: str
    kept: list[str]
    head: str
    tail: str


class Mark(NamedTuple):
    path: tuple[Any, ...]  # its section comes first
    cache_control: Any


@dataclass(eq=False, slots=True)
class HashedRequest:
    """Its messages are the first `keep` of request `base`, and then those whose hashes are in `tail`."""

    id: str
    params: Json
    shape: str
    base: str
    keep: int
    tail: list[str]
    marks: list[Mark]
    continues_thread: bool


@dataclass(eq=False, slots=True)
class SideCall:
    """A request of the client's own. It may start with the history up to a row."""

    is_for_summary: bool
    params: Json
    after: str


@dataclass(eq=False, slots=True)
class SideAnswer:
    facts: Json


Item = UserBlocks | Reply | Failure | Boundary | HashedRequest | SideCall | SideAnswer | None


@dataclass(eq=False, slots=True)
class Row:
    line: int
    uuid: str
    parent: str | None  # None if it does not say; empty at the start of a history
    is_sidechain: bool
    agent: str
    time: float | None
    item: Item


class TranscriptFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: list[Row] = []
        self.callers: dict[str, Reply] = {}  # by the id of a call
        self.agent_calls: dict[str, str] = {}  # for a subagent's id, that of the call which started it
        self.answered: set[str] = set()  # calls that ran without an error
        self.is_fork = False  # its history begins in another file
        self._items: dict[str, Item] = {}  # by uuid, since a row may be written again
        self._replies: dict[tuple[bool, str, str], Reply] = {}

    def read(self, row: Json, line: int) -> None:
        uuid = _text(row.get("uuid"))
        agent = _text(row.get("agentId") or row.get("parent_tool_use_id"))
        is_sidechain = bool(row.get("isSidechain") or (agent and "isSidechain" not in row))
        agent = agent if is_sidechain else ""
        parent = _text(row["parentUuid"]) if "parentUuid" in row else None
        found = Row(line, uuid, parent, is_sidechain, agent, seconds(row.get("timestamp")), None)
        if row.get("parent_tool_use_id"):  # the output of --output-format stream-json
            self.agent_calls[agent] = agent
        try:
            found.item = self._items[uuid] if uuid in self._items else self._item(row, found)
        finally:  # even a broken row is a link in the chain
            if uuid or found.item:
                self.rows.append(found)
        if uuid:
            self._items[uuid] = found.item

    def gather_results(self) -> None:
        """Parallel calls fork the chain of rows, and yet all their results travel in the next request."""
        seen: set[str] = set()
        for said in dict.fromkeys(row.item for row in self.rows if isinstance(row.item, UserBlocks)):
            if reply := self.callers.get(said.follows_call):
                calls = {_text(block.get("tool_use_id")) for block in said.blocks} - {""}
                if not calls & seen:
                    reply.results += said.blocks
                seen |= calls
        for reply in self.callers.values():
            reply.results = results_first(reply.results)

    def in_order(self) -> Iterator[Row]:
        """Each row after its parent, though a few are written before it."""
        coming = {row.uuid for row in self.rows if row.uuid}
        waiting: dict[str, list[Row]] = {}
        for row in self.rows:
            if row.parent in coming:
                waiting.setdefault(row.parent, []).append(row)
                continue
            ready = [row]
            for each in ready:
                yield each
                coming.discard(each.uuid)
                ready += waiting.pop(each.uuid, [])
        in_circles = [row for rows in waiting.values() for row in rows]
        yield from sorted(in_circles, key=lambda row: row.line)

    def _item(self, row: Json, place: Row) -> Item:
        match row.get("type"), row.get("subtype"):
            case "user", _:
                return self._user_blocks(row)
            case "assistant", _ if row.get("isApiErrorMessage"):
                words = "".join(str(as_dict(block).get("text", "")) for block in as_list(row["message"]["content"]))
                return _failure(row.get("apiErrorStatus"), words)
            case "assistant", _:
                return self._reply(row, place)
            case "attachment", _:
                return _attachment(row)
            case "system", "local_command":
                return UserBlocks(_blocks(row.get("content")))
            case "system", "api_error":
                error = as_dict(row.get("error"))
                return _failure(error.get("status"), _message_in(error))
            case "system", "compact_boundary":
                return _boundary(as_dict(row.get("compactMetadata")))
            case "api-request", _:
                return _hashed_request(row)
            case "fork-context-ref", _:
                self.is_fork = True
        return None

    def _user_blocks(self, row: Json) -> UserBlocks:
        blocks = _blocks(row["message"]["content"])
        results = [block for block in blocks if block.get("type") == "tool_result"]
        call = _text(results[0].get("tool_use_id") if results else row.get("sourceToolUseID"))
        self.answered |= {_text(result.get("tool_use_id")) for result in results if not result.get("is_error")}
        if agent := _text(as_dict(row.get("toolUseResult")).get("agentId")):
            self.agent_calls.setdefault(agent, call)
        return UserBlocks(blocks, is_summary=bool(row.get("isCompactSummary")), follows_call=call)

    def _reply(self, row: Json, place: Row) -> Reply:
        facts = dict(row["message"])
        blocks = _blocks(facts.pop("content"))
        request_id, request_ref = _text(row.get("requestId")), _text(row.get("requestRef"))
        message_id = _text(facts.get("id")) or request_id
        key = place.is_sidechain, place.agent, message_id
        reply = self._replies.get(key) if message_id else None
        # Some servers give the same id to the same answer, or to every one.
        if not reply or _differ(reply.request_id, request_id) or _differ(reply.request_ref, request_ref):
            reply = self._replies[key] = Reply(message_id, request_id, request_ref)
        if _output_tokens(facts) >= _output_tokens(reply.facts):  # a row may have been written mid-stream
            stop_reason = {"stop_reason": reply.facts["stop_reason"]} if reply.facts.get("stop_reason") else {}
            reply.facts = facts | stop_reason
        reply.blocks += [block for block in blocks if block not in reply.blocks]
        for block in blocks:
            if block.get("type") == "tool_use" and _text(block.get("id")):
                self.callers.setdefault(block["id"], reply)
        return reply


def _attachment(row: Json) -> Item:
    attachment = as_dict(row.get("attachment"))
    if attachment.get("type") == "model_call" and "sent" in attachment:
        runs = as_list(as_dict(attachment["sent"].get("from")).get("runs"))
        ends = [_text(run["last"]) for run in runs if run.get("agentId") != "model-calls"]
        params = {name: value for name, value in attachment["sent"].items() if name not in BOOKKEEPING}
        return SideCall(attachment.get("source") == "compact", params, ends[-1] if ends else "")
    if attachment.get("type") == "model_call":
        came = as_dict(attachment.get("came"))
        return SideAnswer({name: came[name] for name in ("stop_reason", "usage") if came.get(name)})
    blocks = [block for part in as_list(row.get("rendered")) for block in _blocks(as_dict(part).get("content"))]
    return UserBlocks(blocks, is_attachment=True) if blocks else None


def _hashed_request(row: Json) -> HashedRequest:
    return HashedRequest(
        id=_text(row["id"]),
        params=dict(row["params"]),
        shape=_text(row.get("shapeHash")),
        base=_text(row.get("base")),
        keep=whole(row.get("keep")),
        tail=[_text(name) for name in row["tail"]],
        marks=[Mark(tuple(mark["path"]), mark["value"]) for mark in row.get("cacheControl") or []],
        continues_thread=as_dict(row.get("thread")).get("type") == "continue",
    )


def _blocks(content: Any) -> list[Json]:
    return [block if isinstance(block, dict) else text_block(str(block)) for block in as_list(content)]


def results_first(blocks: list[Json]) -> list[Json]:
    return sorted(blocks, key=lambda block: block.get("type") != "tool_result")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other


def _output_tokens(facts: Json) -> int:
    return whole(as_dict(facts.get("usage")).get("output_tokens"))


def _message_in(error: Json) -> str:
    """The client, and any gateway, wraps the API's error in one of its own."""
    return _text(error.get("message")) or (_message_in(as_dict(error["error"])) if "error" in error else "")


def _failure(status: Any, words: str) -> Failure:
    """The client puts the status before the API's answer, which it may quote as JSON."""
    if not (found := API_ERROR.match(words)):
        return Failure(whole(status) or None, words)
    quoted = as_dict(parse_reply(found[2]).get("error")).get("message")
    return Failure(whole(status) or int(found[1]), str(quoted or found[2]))


def _boundary(facts: Json) -> Boundary:
    listed, segment = as_dict(facts.get("preservedMessages")), as_dict(facts.get("preservedSegment"))
    anchor = _text(listed.get("anchorUuid") or segment.get("anchorUuid"))
    kept = [_text(uuid) for uuid in as_list(listed.get("uuids"))]
    return Boundary(anchor, kept, _text(segment.get("headUuid")), _text(segment.get("tailUuid")))

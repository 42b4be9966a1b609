"""A transcript's files as one trace: an exchange for each call to the API, each in its lane."""

import heapq
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lessonlib.harness.events import Compacted, Halted
from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.request_store import Store, backwards
from lessonlib.offline.api.signatures import OURS
from lessonlib.trace.conversations import join_lane
from lessonlib.trace.events import Entry, Exchange, Lane, Note
from lessonlib.trace.import_notes import CutShort, Unrecorded
from lessonlib.trace.importers.lines import UnfinishedLine, as_object, noting
from lessonlib.trace.importers.transcripts.files import calling_id
from lessonlib.trace.importers.transcripts.hashed import HashedRequests, Rebuilt, request_of
from lessonlib.trace.importers.transcripts.helpers import Helpers
from lessonlib.trace.importers.transcripts.histories import Point, Spot, Tree, messages_at
from lessonlib.trace.importers.transcripts.rows import Failure, Reply, Row, Said, Sent, Sheet, SideAnswer, SideCall
from lessonlib.trace.trace import Trace


def read_session(files: list[tuple[Path, Iterable[tuple[int, Any]]]]) -> Trace:
    """The transcript itself comes first, so that a reply which other files repeat is counted there."""
    trace, store = Trace(), Store()
    sheets = [Sheet(store) for _ in files]
    hashed = HashedRequests(store, sheets)
    for sheet, (file, values) in zip(sheets, files, strict=True):
        for number, value in values:
            if isinstance(value, UnfinishedLine):
                trace.remarks.append(CutShort(file.name))
                continue
            for row in as_list(as_dict(value).get("loglines")) or [value]:
                with noting(trace.problems, file, number):
                    sheet.read(as_object(row), number)
                    if row.get("type") in ("api-request-shape", "api-request-blob"):
                        hashed.keep(row)
        sheet.gather_results()
    session = _Session(store, hashed, sheets)
    timelines = [session.follow(sheet, file, trace.problems) for sheet, (file, _) in zip(sheets, files, strict=True)]
    trace.events = [entry for _, entry in heapq.merge(*timelines, key=lambda timed: timed[0])]
    is_real = not any(map(_is_signed_offline, trace.exchanges))
    for exchange in trace.exchanges:
        exchange.real, exchange.from_claude_code = is_real, True
        join_lane(exchange)
    subagents = session.helpers.link(trace.exchanges)
    if compactions := _unrecorded_compactions(trace):
        trace.remarks.append(Unrecorded("compaction", compactions))
    if subagents:
        trace.remarks.append(Unrecorded("subagent", subagents))
    return trace


def _is_signed_offline(exchange: Exchange) -> bool:
    """Claude Code asks for thinking, whose signature is the one sign that `lessonlib serve` answered."""
    blocks = exchange.response.get("content", [])
    return any(str(block.get("signature")).startswith(OURS) for block in blocks)


def _unrecorded_compactions(trace: Trace) -> int:
    notes = [entry for entry in trace.events if isinstance(entry, Note) and isinstance(entry.event, Compacted)]
    summarisers = {each.lane for each in trace.exchanges if each.lane.role == "summariser" and each.measured}
    return max(0, len(notes) - len(summarisers))


class _Session:
    def __init__(self, store: Store, hashed: HashedRequests, sheets: list[Sheet]) -> None:
        self.helpers = Helpers(sheets)
        self._store, self._hashed = store, hashed
        self._sent = {row.item.id: row for sheet in sheets for row in sheet.rows if isinstance(row.item, Sent)}
        self._rebuilt: dict[str, tuple[Exchange, Rebuilt]] = {}
        self._spots: dict[str, Spot] = {}  # of the files that have been followed
        self._done: set[object] = set()  # items, which a repeated row brings again
        self._counted: dict[str, Sheet] = {}  # where each reply's id was first seen
        self._asked: dict[Point | None, Exchange] = {}  # by the history that it was made from
        self._open: dict[Lane, Exchange] = {}  # the lane's latest request, while it has no answer
        self._side_calls: dict[Lane, Exchange] = {}
        self._entries: list[tuple[float, Entry]] = []

    def follow(self, sheet: Sheet, file: Path, problems: list[str]) -> list[tuple[float, Entry]]:
        """One file's entries, each with its time."""
        tree, self._entries, call = Tree(sheet), [], calling_id(file)
        for row in sheet.in_order():
            if tree.passes_over(row):
                continue
            with noting(problems, file, row.line):
                parent, start = tree.parent_of(row), tree.start_of(row)
                if isinstance(row.item, SideCall):
                    lane, start = self._side_call(row, row.item)
                else:
                    lane = self.helpers.lane_of(row, parent.lane if parent else None, file, call)
                spot = tree.add(row, lane, start) if not isinstance(row.item, Sent) else Spot(row, lane, start)
                if row.item not in self._done:
                    self._done.add(row.item)
                    self._take(spot, start, parent.row.time if parent else None, sheet)
        self._spots = tree.originals | self._spots
        return self._entries

    def _take(self, spot: Spot, start: Point, asked_at: float | None, sheet: Sheet) -> None:
        row, lane, side_call = spot.row, spot.lane, self._side_calls.get(spot.lane)
        match row.item:
            case Sent():
                self._hashed_exchange(row, lane)
            case Reply() as reply if side_call:
                self._answer(side_call, reply.facts | {"content": reply.blocks})
            case Reply() as reply if not reply.is_synthetic:
                self._replied(reply, spot, start, asked_at or row.time, sheet)
            case Failure() as failure:
                self._failed(failure, spot, asked_at or row.time)
            case SideAnswer(facts) if side_call and facts:
                self._answer(side_call, side_call.response | facts)
            case Said() if side_call and side_call.unanswered:
                self._set_messages(side_call, spot.point)
            case Said(is_summary=True):
                messages = [link.value for link in backwards(messages_at(spot.point, self._store))]
                self._add(row.time, Note(lane, Compacted(messages[::-1])))

    def _add(self, time: float | None, entry: Entry) -> None:
        self._entries.append((time or (self._entries[-1][0] if self._entries else 0), entry))

    def _hashed_exchange(self, row: Row, lane: Lane) -> tuple[Exchange, Rebuilt]:
        assert isinstance(row.item, Sent)
        if row.item.id not in self._rebuilt:
            rebuilt = self._hashed.rebuild(row.item)
            exchange = Exchange(rebuilt.request, lane, time=row.time, unknown=rebuilt.unknown, unanswered=True)
            exchange.fidelity = "partial" if rebuilt.unknown else "exact"
            self._rebuilt[row.item.id], self._open[lane] = (exchange, rebuilt), exchange
            self._add(row.time, exchange)
        return self._rebuilt[row.item.id]

    def _partial_exchange(self, lane: Lane, point: Point, params: Json, time: float | None) -> Exchange:
        exchange = Exchange(request_of(params, dict.fromkeys(SECTIONS)), lane, time=time, fidelity="partial")
        exchange.unknown, exchange.unanswered = ("tools", "system"), True
        self._set_messages(exchange, point)
        self._add(time, exchange)
        return exchange

    def _set_messages(self, exchange: Exchange, point: Point) -> None:
        tail = messages_at(point, self._store)
        exchange.request = replace(exchange.request, tails=exchange.request.tails | {"messages": tail})
        if (point.has_gap or not tail) and "messages" not in exchange.unknown:
            exchange.unknown += ("messages",)

    def _replied(self, reply: Reply, spot: Spot, start: Point, time: float | None, sheet: Sheet) -> None:
        exchange = None
        sent = self._sent.get(reply.request_ref)
        if sent and (sent.item not in self._done or reply.request_ref in self._rebuilt):  # or it was broken
            self._done.add(sent.item)
            exchange = self._hashed_reply(sent, spot, start)
        is_copy = reply.id and self._counted.setdefault(reply.id, sheet) is not sheet
        if is_copy and not exchange:
            return
        params = {"model": reply.facts["model"]} if "model" in reply.facts else {}
        exchange = exchange or self._partial_exchange(spot.lane, start, params, time)
        if str(exchange.request.settings.get("model")).startswith("arn:") and params:
            exchange.request = request_of(exchange.request.settings | params, exchange.request.tails)
        self._asked[start] = exchange
        self._answer(exchange, reply.facts | {"content": reply.blocks})

    def _hashed_reply(self, sent: Row, spot: Spot, start: Point) -> Exchange | None:
        """The exchange that this reply answers, unless another reply has."""
        exchange, rebuilt = self._hashed_exchange(sent, spot.lane)
        if exchange.status == 200:
            return None
        if rebuilt.lacks_messages:  # the ordinary rows tell more than the messages that were found
            self._set_messages(exchange, start)
        elif "messages" not in rebuilt.unknown and spot.point.latest:
            start.sent = rebuilt.unmarked
            start.has_gap = spot.point.latest.has_gap = False
        return exchange

    def _answer(self, exchange: Exchange, response: Json, status: int = 200) -> None:
        exchange.response, exchange.status, exchange.unanswered = response, status, False
        self._open.pop(exchange.lane, None)

    def _failed(self, failure: Failure, spot: Spot, time: float | None) -> None:
        """Without a status, the request may never have left."""
        if not failure.status or (spot.lane not in self._open and self._rebuilt):
            self._add(spot.row.time, Note(spot.lane, Halted("quoted", failure.message)))
            return
        before = self._exchange_before(spot.point)
        params = before.request.settings if before else {}
        exchange = self._open.get(spot.lane) or self._partial_exchange(spot.lane, spot.point, params, time)
        self._answer(exchange, {"type": "error", "error": {"message": failure.message}}, failure.status)

    def _exchange_before(self, point: Point) -> Exchange | None:
        return self._asked.get(point) or (self._asked.get(point.latest.before) if point.latest else None)

    def _side_call(self, row: Row, call: SideCall) -> tuple[Lane, Point]:
        """A summary request goes out with its conversation's tools and system prompt, to read them from the cache."""
        source = self._spots.get(call.after)
        start = source.point if source else Point(has_gap=bool(call.after))
        lane = self.helpers.side_lane(call.is_for_summary, source.lane if source else None)
        if call in self._done:
            return lane, start
        exchange = self._side_calls[lane] = self._partial_exchange(lane, start, call.params, row.time)
        exchange.unknown = ("tools", "system", "messages") if start.has_gap else ("tools", "system")
        before = self._exchange_before(start)
        if before and call.is_for_summary:
            tails = before.request.tails | {"messages": exchange.request.tails["messages"]}
            exchange.request, exchange.unknown = request_of(call.params, tails), before.unknown
        return lane, start

"""A transcript's files as one trace: an exchange for each call to the API, each in its conversation."""

import heapq
from dataclasses import replace
from pathlib import Path

from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.offline.api.signatures import OURS
from lessonlib.trace.events import Conversation, Entry, Exchange, Note
from lessonlib.trace.harness_events import Compacted, Halted
from lessonlib.trace.import_notes import CutShort, Unrecorded
from lessonlib.trace.importers.json_lines import UnfinishedLine, Values, as_object, noting
from lessonlib.trace.importers.transcripts import rows
from lessonlib.trace.importers.transcripts.hashed_requests import RequestRebuilder, request_of
from lessonlib.trace.importers.transcripts.histories import History, PlacedRow, RowTree, messages_at
from lessonlib.trace.importers.transcripts.rows import Row, TranscriptFile
from lessonlib.trace.importers.transcripts.subagents import Subagents
from lessonlib.trace.request_store import Store, links_after
from lessonlib.trace.trace import Trace

SYNTHETIC = "<synthetic>"  # the model's name in a reply that the client wrote itself
MOST_CHARACTERS_IN_A_TOKEN = 10  # on average, in any real reply


def read_session(contents: dict[Path, Values]) -> Trace:
    """The transcript itself comes first, so that a reply which other files repeat is counted there."""
    trace, store = Trace(), Store()
    files = [TranscriptFile(path) for path in contents]
    rebuilder = RequestRebuilder(store, files)
    for file in files:
        for number, value in contents[file.path]:
            if isinstance(value, UnfinishedLine):
                trace.remarks.append(CutShort(file.path.name))
                continue
            for row in as_list(as_dict(value).get("loglines")) or [value]:
                with noting(trace.problems, file.path, number):
                    file.read(as_object(row), number)
                    rebuilder.keep(row)
        file.gather_results()
    session = _Session(store, rebuilder, files)
    timelines = [session.follow(file, trace.problems) for file in files]
    trace.events = [entry for _time, entry in heapq.merge(*timelines, key=lambda timed: timed[0])]
    is_real = not any(map(_is_from_offline_api, trace.exchanges))
    for exchange in trace.exchanges:
        exchange.real, exchange.from_claude_code = is_real, True
        exchange.join_conversation()
    unrecorded_subagents = session.subagents.link(trace.exchanges)
    remarks = [
        Unrecorded("compaction", _unrecorded_compactions(trace)),
        Unrecorded("subagent", unrecorded_subagents),
        Unrecorded("output", sum(map(_was_counted_early, trace.exchanges))),
    ]
    trace.remarks += [remark for remark in remarks if remark.count]
    return trace


def _is_from_offline_api(exchange: Exchange) -> bool:
    """Claude Code asks for thinking, whose signature is the one sign that `lessonlib serve` answered."""
    return any(str(block.data.get("signature")).startswith(OURS) for block in exchange.reply)


def _was_counted_early(exchange: Exchange) -> bool:
    """Some versions note the usage as a reply begins, when it has no stop reason and only a few tokens."""
    if not exchange.measured or exchange.response.get("stop_reason"):
        return False
    return sum(len(block.text) for block in exchange.reply) > MOST_CHARACTERS_IN_A_TOKEN * exchange.usage.output


def _unrecorded_compactions(trace: Trace) -> int:
    compactions = sum(isinstance(entry, Note) and isinstance(entry.event, Compacted) for entry in trace.events)
    billed = {exchange.conversation for exchange in trace.exchanges if exchange.measured}
    return max(0, compactions - sum(conversation.role == "summariser" for conversation in billed))


class _Session:
    def __init__(self, store: Store, rebuilder: RequestRebuilder, files: list[TranscriptFile]) -> None:
        self.subagents = Subagents(files)
        self._store, self._rebuilder = store, rebuilder
        every_row = (row for file in files for row in file.rows)
        self._request_rows = {row.item.id: row for row in every_row if isinstance(row.item, rows.HashedRequest)}
        self._hashed: dict[str, Exchange] = {}  # by the request's id
        self._placed_rows: dict[str, PlacedRow] = {}  # of the files that have been followed
        self._done: set[object] = set()  # items, which a repeated row brings again
        self._reply_files: dict[str, Path] = {}  # where each reply's id was first seen
        self._asked: dict[History | None, Exchange] = {}  # by the history that it was made from
        self._waiting: dict[Conversation, Exchange] = {}  # its latest request, while that has no answer
        self._side_calls: dict[Conversation, Exchange] = {}
        self._entries: list[tuple[float, Entry]] = []

    def follow(self, file: TranscriptFile, problems: list[str]) -> list[tuple[float, Entry]]:
        """One file's entries, each with its time."""
        tree, self._entries = RowTree(file), []
        for row in file.in_order():
            if tree.passes_over(row):
                continue
            with noting(problems, file.path, row.line):
                parent, start = tree.parent_of(row), tree.start_of(row)
                if isinstance(row.item, rows.SideCall):
                    conversation, start = self._side_call(row.item)
                else:
                    before = parent.conversation if parent else None
                    conversation = self.subagents.conversation_of(row, before, file.path)
                is_in_chain = not isinstance(row.item, rows.HashedRequest)
                placed = tree.add(row, conversation, start) if is_in_chain else PlacedRow(row, conversation, start)
                if row.item not in self._done:
                    self._done.add(row.item)
                    self._take(placed, start, (parent and parent.row.time) or row.time, file.path)
        self._placed_rows = tree.originals | self._placed_rows
        return self._entries

    def _take(self, placed: PlacedRow, start: History, asked_at: float | None, path: Path) -> None:
        row, conversation, side_call = placed.row, placed.conversation, self._side_calls.get(placed.conversation)
        match row.item:
            case rows.HashedRequest():
                self._hashed_exchange(row, conversation)
            case rows.SideCall() as call:
                self._side_calls[conversation] = self._side_exchange(call, placed)
            case rows.Reply() as reply if side_call:
                self._answer(side_call, reply.facts | {"content": reply.blocks})
            case rows.Reply() as reply if reply.facts.get("model") != SYNTHETIC:
                self._replied(reply, placed, start, asked_at, path)
            case rows.Failure() as failure:
                self._failed(failure, placed, asked_at)
            case rows.SideAnswer(facts) if side_call and facts:
                self._answer(side_call, side_call.response | facts)
            case rows.UserBlocks() if side_call and side_call.unanswered:
                self._set_messages(side_call, placed.history)
            case rows.UserBlocks(is_summary=True):
                messages = [link.value for link in links_after(messages_at(placed.history, self._store), 0)]
                self._add(row.time, Note(conversation, Compacted(messages)))

    def _add(self, time: float | None, entry: Entry) -> None:
        self._entries.append((time or (self._entries[-1][0] if self._entries else 0), entry))

    def _hashed_exchange(self, row: Row, conversation: Conversation) -> Exchange:
        assert isinstance(row.item, rows.HashedRequest)
        if row.item.id not in self._hashed:
            rebuilt = self._rebuilder.rebuild(row.item)
            exchange = Exchange(rebuilt.request, conversation, time=row.time, unknown=rebuilt.unknown, unanswered=True)
            exchange.fidelity = "partial" if rebuilt.unknown else "exact"
            self._hashed[row.item.id] = self._waiting[conversation] = exchange
            self._add(row.time, exchange)
        return self._hashed[row.item.id]

    def _partial_exchange(self, placed: PlacedRow, history: History, params: Json, time: float | None) -> Exchange:
        request = request_of(params, dict.fromkeys(SECTIONS))
        exchange = Exchange(request, placed.conversation, time=time, fidelity="partial")
        exchange.unknown, exchange.unanswered = ("tools", "system"), True
        self._set_messages(exchange, history)
        self._add(time, exchange)
        return exchange

    def _set_messages(self, exchange: Exchange, history: History) -> None:
        tail = messages_at(history, self._store)
        exchange.request = replace(exchange.request, tails=exchange.request.tails | {"messages": tail})
        if (history.has_gap or not tail) and "messages" not in exchange.unknown:
            exchange.unknown += ("messages",)

    def _replied(self, reply: rows.Reply, placed: PlacedRow, start: History, time: float | None, path: Path) -> None:
        exchange = self._hashed_exchange_of(reply, placed, start)
        is_copy = reply.id and self._reply_files.setdefault(reply.id, path) != path
        if exchange or not is_copy:
            params = {"model": reply.facts["model"]} if "model" in reply.facts else {}
            exchange = self._asked[start] = exchange or self._partial_exchange(placed, start, params, time)
            self._answer(exchange, reply.facts | {"content": reply.blocks})

    def _hashed_exchange_of(self, reply: rows.Reply, placed: PlacedRow, start: History) -> Exchange | None:
        """The request that this reply names, unless its row was broken or another reply has answered it."""
        sent = self._request_rows.get(reply.request_ref)
        if not sent or (sent.item in self._done and reply.request_ref not in self._hashed):
            return None
        self._done.add(sent.item)
        exchange, rebuilt = self._hashed_exchange(sent, placed.conversation), self._rebuilder.rebuilt[reply.request_ref]
        if exchange.status == 200:
            return None
        if rebuilt.lacks_messages:  # the ordinary rows tell more than the messages that were found
            self._set_messages(exchange, start)
        elif "messages" not in rebuilt.unknown and placed.history.latest:
            start.sent = rebuilt.unmarked
            start.has_gap = placed.history.latest.has_gap = False
        return exchange

    def _answer(self, exchange: Exchange, response: Json, status: int = 200) -> None:
        exchange.response, exchange.status, exchange.unanswered = response, status, False
        self._waiting.pop(exchange.conversation, None)

    def _failed(self, failure: rows.Failure, placed: PlacedRow, time: float | None) -> None:
        """Without a status, the request may never have left."""
        waiting = self._waiting.get(placed.conversation)
        if not failure.status or (self._hashed and not waiting):
            self._add(placed.row.time, Note(placed.conversation, Halted("quoted", failure.message)))
            return
        before = self._exchange_before(placed.history)
        params = before.request.settings if before else {}
        exchange = waiting or self._partial_exchange(placed, placed.history, params, time)
        self._answer(exchange, {"type": "error", "error": {"message": failure.message}}, failure.status)

    def _exchange_before(self, history: History) -> Exchange | None:
        return self._asked.get(history) or (self._asked.get(history.latest.before) if history.latest else None)

    def _side_call(self, call: rows.SideCall) -> tuple[Conversation, History]:
        """A conversation for it, and the history that it borrows."""
        source = self._placed_rows.get(call.after)
        start = source.history if source else History(has_gap=bool(call.after))
        if not call.is_for_summary:
            return Conversation("side", inferred=True), start
        return Conversation("summariser", source.conversation if source else self.subagents.main, inferred=True), start

    def _side_exchange(self, call: rows.SideCall, placed: PlacedRow) -> Exchange:
        """A summary request goes out with its conversation's tools and system prompt, to read them from the cache."""
        exchange = self._partial_exchange(placed, placed.history, call.params, placed.row.time)
        before = self._exchange_before(placed.history)
        if before and call.is_for_summary:
            tails = before.request.tails | {"messages": exchange.request.tails["messages"]}
            exchange.request, exchange.unknown = request_of(call.params, tails), before.unknown
        else:
            exchange.unknown = SECTIONS if placed.history.has_gap else ("tools", "system")
        return exchange

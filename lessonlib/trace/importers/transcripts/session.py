"""A transcript's files as one trace: an exchange for each call to the API, each in its conversation."""

import heapq
from dataclasses import replace
from pathlib import Path

from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.offline.api.signatures import OURS
from lessonlib.trace.conversations import join_conversation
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


def read_session(contents: dict[Path, Values]) -> Trace:
    """The transcript itself comes first, so that a reply which other files repeat is counted there."""
    trace, store = Trace(), Store()
    files = [TranscriptFile(path, store) for path in contents]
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
    # Claude Code asks for thinking, whose signature is the one sign that `lessonlib serve` answered.
    blocks = (block for exchange in trace.exchanges for block in exchange.response.get("content", []))
    is_real = not any(str(block.get("signature")).startswith(OURS) for block in blocks)
    for exchange in trace.exchanges:
        exchange.real, exchange.from_claude_code = is_real, True
        join_conversation(exchange)
    subagents = session.subagents.link(trace.exchanges, files)
    remarks = [Unrecorded("compaction", _unrecorded_compactions(trace)), Unrecorded("subagent", subagents)]
    trace.remarks += [remark for remark in remarks if remark.count]
    return trace


def _unrecorded_compactions(trace: Trace) -> int:
    notes = [entry for entry in trace.events if isinstance(entry, Note) and isinstance(entry.event, Compacted)]
    summarisers = {
        each.conversation for each in trace.exchanges if each.conversation.role == "summariser" and each.measured
    }
    return max(0, len(notes) - len(summarisers))


class _Session:
    def __init__(self, store: Store, rebuilder: RequestRebuilder, files: list[TranscriptFile]) -> None:
        self.subagents = Subagents()
        self._store, self._rebuilder = store, rebuilder
        every_row = (row for file in files for row in file.rows)
        self._sent = {row.item.id: row for row in every_row if isinstance(row.item, rows.HashedRequest)}
        self._hashed: dict[str, Exchange] = {}  # by the request's id
        self._placed_rows: dict[str, PlacedRow] = {}  # of the files that have been followed
        self._done: set[object] = set()  # items, which a repeated row brings again
        self._counted: dict[str, Path] = {}  # where each reply's id was first seen
        self._asked: dict[History | None, Exchange] = {}  # by the history that it was made from
        self._open: dict[Conversation, Exchange] = {}  # the conversation's latest request, while it has no answer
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
                    conversation, start = self._side_call(row, row.item)
                else:
                    conversation = self.subagents.conversation_of(
                        row, parent.conversation if parent else None, file.path
                    )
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
            self._hashed[row.item.id] = self._open[conversation] = exchange
            self._add(row.time, exchange)
        return self._hashed[row.item.id]

    def _partial_exchange(
        self, conversation: Conversation, history: History, params: Json, time: float | None
    ) -> Exchange:
        exchange = Exchange(request_of(params, dict.fromkeys(SECTIONS)), conversation, time=time, fidelity="partial")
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
        is_copy = reply.id and self._counted.setdefault(reply.id, path) != path
        if exchange or not is_copy:
            params = {"model": reply.facts["model"]} if "model" in reply.facts else {}
            exchange = self._asked[start] = exchange or self._partial_exchange(placed.conversation, start, params, time)
            self._answer(exchange, reply.facts | {"content": reply.blocks})

    def _hashed_exchange_of(self, reply: rows.Reply, placed: PlacedRow, start: History) -> Exchange | None:
        """The request that this reply names, unless its row was broken or another reply has answered it."""
        sent = self._sent.get(reply.request_ref)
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
        self._open.pop(exchange.conversation, None)

    def _failed(self, failure: rows.Failure, placed: PlacedRow, time: float | None) -> None:
        """Without a status, the request may never have left."""
        if not failure.status or (placed.conversation not in self._open and self._hashed):
            self._add(placed.row.time, Note(placed.conversation, Halted("quoted", failure.message)))
            return
        before = self._exchange_before(placed.history)
        params = before.request.settings if before else {}
        exchange = self._open.get(placed.conversation) or self._partial_exchange(
            placed.conversation, placed.history, params, time
        )
        self._answer(exchange, {"type": "error", "error": {"message": failure.message}}, failure.status)

    def _exchange_before(self, history: History) -> Exchange | None:
        return self._asked.get(history) or (self._asked.get(history.latest.before) if history.latest else None)

    def _side_call(self, row: Row, call: rows.SideCall) -> tuple[Conversation, History]:
        """A summary request goes out with its conversation's tools and system prompt, to read them from the cache."""
        source = self._placed_rows.get(call.after)
        start = source.history if source else History(has_gap=bool(call.after))
        conversation = self.subagents.side_conversation(call.is_for_summary, source.conversation if source else None)
        if call in self._done:
            return conversation, start
        exchange = self._side_calls[conversation] = self._partial_exchange(conversation, start, call.params, row.time)
        exchange.unknown = SECTIONS if start.has_gap else ("tools", "system")
        before = self._exchange_before(start)
        if before and call.is_for_summary:
            tails = before.request.tails | {"messages": exchange.request.tails["messages"]}
            exchange.request, exchange.unknown = request_of(call.params, tails), before.unknown
        return conversation, start

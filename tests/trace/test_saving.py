import gc
import json
import tracemalloc
import weakref
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assistant, body, call, mutations, result, user

from lessonlib import audit, open_trace
from lessonlib.analysis.steps import steps_of
from lessonlib.messages.blocks import text_block
from lessonlib.messages.json_values import digest
from lessonlib.trace import saving
from lessonlib.trace.conversations import Log
from lessonlib.trace.import_notes import Unrecorded
from lessonlib.trace.saving import TraceWriter
from lessonlib.trace.trace import Trace
from lessonlib.views.page import page

VERSION_2 = Path(__file__).with_name("version-2.jsonl")
LONG = "rule " * 16000


def trace_of_bodies(bodies):
    log = Log()
    return Trace([log.begin(json.loads(json.dumps(each))) for each in bodies])


def reopened(trace, tmp_path):
    trace.save(tmp_path / "saved.jsonl")
    return open_trace(tmp_path / "saved.jsonl")


def test_a_trace_of_format_version_2_opens_whole_and_saves_as_the_same(tmp_path):
    old = open_trace(VERSION_2)
    for trace in (old, reopened(old, tmp_path)):
        assert digest(json.dumps(trace.requests)) == "cb62438324b3ec98126e71c0"  # as the code that wrote it gave
        assert (len(steps_of(trace)), trace.cost, trace.problems) == (26, pytest.approx(0.02719635), [])
        assert [each.lane.role for each in trace.exchanges].count("subagent") == 2


def history(n):
    return [{"role": ("user", "assistant")[turn % 2], "content": f"turn {turn} " * 200} for turn in range(2 * n + 1)]


CHANGES = {
    "first system block": lambda n: {"system": [text_block(f"at {n}"), text_block(LONG)], "messages": history(0)},
    "a setting, beside a system string": lambda n: {"system": LONG, "metadata": {"n": n}, "messages": history(0)},
    "first tool": lambda n: {"tools": [{"name": f"t{n}"}, {"name": "t", "description": LONG}], "messages": history(0)},
    "first message": lambda n: {"messages": [user(f"at {n}"), *history(20)]},
    "first block of a message": lambda n: {"messages": [user(text_block(f"at {n}"), text_block(LONG))]},
    "a sliding window": lambda n: {"system": LONG, "messages": history(n)[-5:]},
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_early_in_each_request_multiplies_neither_the_file_nor_memory(tmp_path, change):
    files, memory = [], []
    for requests in (1, 1, 20):  # the first round pays for imports and caches
        tracemalloc.start()
        trace = trace_of_bodies(map(CHANGES[change], range(requests)))
        gc.collect()
        memory.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        assert json.dumps(reopened(trace, tmp_path).requests) == json.dumps(trace.requests)
        files.append((tmp_path / "saved.jsonl").stat().st_size)
    assert files[2] < 2 * files[1] and memory[2] < 5 * memory[1]


def test_a_text_that_several_results_hold_is_in_memory_once():
    trace = trace_of_bodies(body(user(result(name, [text_block(LONG)]))) for name in "ab")
    first, second = (each.request.blocks()[0].data["content"][0]["text"] for each in trace.exchanges)
    assert first is second


PIECES = st.sampled_from([1, True, "a", "\ud83d", {"content": [1, {"content": [1]}]}, {"content": [1]}, user("b")])
ROWS = st.lists(PIECES, max_size=6)


@given(st.lists(st.fixed_dictionaries({"messages": ROWS}, optional={"system": ROWS | PIECES}), max_size=5))
def test_every_body_comes_back_exactly_even_when_the_writer_forgets(tmp_path, monkeypatch, bodies):
    monkeypatch.setattr(saving, "REMEMBERED_VALUES", 3)
    trace = trace_of_bodies(bodies)
    for exchange in trace.exchanges:
        exchange.lane = trace.exchanges[0].lane
    assert json.dumps(reopened(trace, tmp_path).requests) == json.dumps(bodies)


def test_what_is_unknown_is_saved(tmp_path):
    trace = trace_of_bodies([body(user("Hi"))])
    trace.exchanges[0].fidelity, trace.exchanges[0].unknown = "partial", ("tools", "system")
    trace.exchanges[0].lane.role = "side"
    trace.remarks.append(Unrecorded("compaction", 2))
    again = reopened(trace, tmp_path)
    [exchange] = again.exchanges
    assert (exchange.fidelity, exchange.unknown, exchange.lane.role) == ("partial", ("tools", "system"), "side")
    assert again.remarks == trace.remarks


def test_a_file_written_as_it_goes_opens_wherever_it_ends_and_learns_of_a_helper_late(tmp_path):
    first = [user("Plan tea"), assistant(call("a", "Task", prompt="Find cups")), user(result("a"))]
    log, writer, path = Log(), TraceWriter(), tmp_path / "growing.jsonl"
    text = writer.header()
    for each in (body(first[0]), body(user("Find cups")), body(*first)):
        text += writer.lines(log.begin(each))
    path.write_text(text)
    assert [each.lane.role for each in open_trace(path).exchanges] == ["agent", "subagent", "agent"]
    path.write_text(text[:-20])
    assert len(open_trace(path).exchanges) == 2


def test_the_writer_keeps_nothing_alive():
    writer, exchange = TraceWriter(), Log().begin(body(user("Hi")))
    writer.lines(exchange)
    lane = weakref.ref(exchange.lane)
    del exchange
    gc.collect()
    assert lane() is None


def test_a_thread_on_the_server_is_one_conversation_with_its_history_unknown():
    log = Log()
    first = log.begin(body(user("Hi"), thread={"type": "create"}))
    first.status, first.response = 200, {"id": "msg_1", "content": [call("a", "read")]}
    second = log.begin(body(user(result("a")), thread={"type": "continue", "previous_message_id": "msg_1"}))
    assert (second.lane, first.unknown, second.unknown, second.changes[0]) == (first.lane, (), ("messages",), [])


def saved_lines():
    writer = TraceWriter()
    text = writer.header() + "".join(map(writer.lines, open_trace(VERSION_2).events))
    return [json.loads(line) for line in text.splitlines()]


SAVED = saved_lines()


@given(mutations(SAVED[3:10]))
def test_no_damage_to_a_saved_trace_breaks_the_page(tmp_path, lines):
    kept = [*SAVED[:3], *(lines if isinstance(lines, list) else [lines]), *SAVED[10:]]
    (tmp_path / "damaged.jsonl").write_text("\n".join(map(json.dumps, kept)))
    trace = open_trace(tmp_path / "damaged.jsonl")
    assert "Steps" in page(trace, audit(trace), "log")

import gc
import json
import tracemalloc
import weakref
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib import audit, open_trace
from lessonlib.analysis.steps import steps_of
from lessonlib.messages.blocks import text_block
from lessonlib.messages.json_values import digest
from lessonlib.trace import request_store, writing
from lessonlib.trace.conversations import Log
from lessonlib.trace.import_notes import Unrecorded
from lessonlib.trace.trace import Trace
from lessonlib.trace.writing import TraceWriter
from lessonlib.views.stepper.page import page
from tests.helpers.support import body, call, mutations, result, user
from tests.helpers.transcribing import Transcriber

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
        assert [each.conversation.role for each in trace.exchanges].count("subagent") == 2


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
    monkeypatch.setattr(writing, "REMEMBERED_VALUES", 3)
    trace = trace_of_bodies(bodies)
    for exchange in trace.exchanges:
        exchange.conversation = trace.exchanges[0].conversation
    assert json.dumps(reopened(trace, tmp_path).requests) == json.dumps(bodies)


def test_what_is_unknown_is_saved(tmp_path):
    trace = trace_of_bodies([body(user("Hi"))])
    trace.exchanges[0].fidelity, trace.exchanges[0].unknown = "partial", ("tools", "system")
    trace.exchanges[0].conversation.role = "side"
    trace.remarks.append(Unrecorded("compaction", 2))
    again = reopened(trace, tmp_path)
    [exchange] = again.exchanges
    assert (exchange.fidelity, exchange.unknown, exchange.conversation.role) == ("partial", ("tools", "system"), "side")
    assert again.remarks == trace.remarks


def test_a_file_written_as_it_goes_opens_wherever_it_ends(tmp_path):
    log, writer, path = Log(), TraceWriter(), tmp_path / "growing.jsonl"
    text = writer.header()
    for turns in (1, 2):
        text += writer.lines(log.begin(body(*history(turns))))
        path.write_text(text)
        assert len(open_trace(path).exchanges) == turns
    path.write_text(text[:-20])
    assert len(open_trace(path).exchanges) == 1


def test_a_conversation_that_is_declared_again_takes_its_later_role(tmp_path):
    """The server of earlier releases wrote this when it learnt more."""
    trace_of_bodies([body(user("Tea?"))]).save(path := tmp_path / "twice.jsonl")
    declaration = json.loads(path.read_text().splitlines()[1])
    path.write_text(path.read_text() + json.dumps(declaration | {"role": "side"}))
    assert open_trace(path).exchanges[0].conversation.role == "side"


def test_saving_and_opening_handle_each_message_of_a_long_conversation_a_few_times(tmp_path, monkeypatch):
    day = Transcriber(hashed=True)
    for n in range(100):
        day.say(f"Question {n}")
        day.reply(f"Answer {n}")
    trace, named = open_trace(day.write(tmp_path)), []
    for module in (request_store, writing):
        monkeypatch.setattr(module, "name_of", lambda value: named.append(value) or json.dumps(value))
    again = reopened(trace, tmp_path)
    assert sum("role" in value for value in named if isinstance(value, dict)) < 10 * 100  # and not 10,000
    assert again.requests == trace.requests


def test_ranges_from_the_middle_of_an_earlier_request_open(tmp_path):
    """Earlier releases wrote them for a sliding window."""
    trace_of_bodies([{"messages": [*"abcd"]}]).save(path := tmp_path / "window.jsonl")
    first = json.loads(path.read_text().splitlines()[-1])
    row = [[2, 4], first["lists"]["messages"][1], [0, 1]]
    second = first | {"id": 99, "base": first["id"], "values": {}, "lists": {"messages": row}}
    path.write_text(path.read_text() + json.dumps(second))
    assert open_trace(path).requests[1] == {"messages": [*"cdba"]}


def test_the_writer_keeps_nothing_alive():
    writer, exchange = TraceWriter(), Log().begin(body(user("Hi")))
    writer.lines(exchange)
    conversation = weakref.ref(exchange.conversation)
    del exchange
    gc.collect()
    assert conversation() is None


def test_a_thread_on_the_server_is_one_conversation_with_its_history_unknown():
    log = Log()
    first = log.begin(body(user("Hi"), thread={"type": "create"}))
    first.status, first.response = 200, {"id": "msg_1", "content": [call("a", "read")]}
    second = log.begin(body(user(result("a")), thread={"type": "continue", "previous_message_id": "msg_1"}))
    assert second.conversation is first.conversation
    assert (first.unknown, second.unknown, second.changes[0]) == ((), ("messages",), [])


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


def test_a_save_that_fails_half_way_leaves_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "saved.jsonl").write_text("old")
    monkeypatch.setattr(TraceWriter, "lines", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        trace_of_bodies([body()]).save(tmp_path / "saved.jsonl")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

import base64
import json
import os

import pytest
from hypothesis import given, settings

from lessonlib import open_trace
from lessonlib.errors import UserError
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.trace.import_notes import PassedOver
from tests.helpers.support import assistant, body, call, mutations, post, result, user

ONE = body(user("Hello 茶"))
USAGE = {"input_tokens": 1_000_000, "output_tokens": 0}
STREAM = post(OfflineAPI(), ONE | {"stream": True}).text
EVENTS = [line[5:].strip() for line in STREAM.splitlines() if line.startswith("data:")]
CHUNKS = [{"bytes": base64.b64encode(event.encode()).decode(), "p": "abc"} for event in EVENTS]
FRAMES = "".join(f"\0\0\ufffd:event-type\7chunk{json.dumps(chunk)}\ufffd" for chunk in CHUNKS)


def opened(tmp_path, text):
    (tmp_path / "capture.json").write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return open_trace(tmp_path / "capture.json")


def record(path, reply, status=200):
    sent = {"anthropic_version": "some-day", "max_tokens": 5, "messages": ONE["messages"]}
    return {"request": {"path": path, "body": sent}, "response": {"status": status, "body": reply}}


@pytest.mark.parametrize(
    ("path", "model", "dollars"),
    [
        ("/v1/projects/p/locations/l/publishers/anthropic/models/claude-opus-4-6:rawPredict", "claude-opus-4-6", 5),
        ("/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict", "claude-haiku-4-5-20251001", 1),
        ("/model/us.anthropic.claude-haiku-4-5-20251001-v1%3A0/invoke", "claude-haiku-4-5-20251001", 1),
        ("/model/global.anthropic.claude-opus-4-6-v1/invoke-with-response-stream", "claude-opus-4-6", 5),
        ("/model/arn:aws:bedrock:r:1:inference-profile%2Feu.anthropic.claude-opus-4-7/invoke", "claude-opus-4-7", 5),
        ("/model/arn:aws:bedrock:r:1:application-inference-profile%2Fx1/invoke", "claude-sonnet-5", 2),
    ],
)
def test_a_providers_path_names_the_model_and_so_the_price(tmp_path, path, model, dollars):
    named = {"model": model} if "application" in path else {}
    trace = opened(tmp_path, record(path, named | {"content": [], "usage": USAGE}))
    assert (trace.requests[0]["model"], trace.cost, trace.problems) == (model, dollars, [])


def test_an_applications_profile_has_the_model_that_the_reply_names(tmp_path):
    path = "/model/arn:aws:bedrock:r:1:application-inference-profile%2Fx1/invoke"
    trace = opened(tmp_path, record(path, {"model": "claude-sonnet-5", "content": [], "usage": USAGE}))
    assert (trace.requests[0]["model"], trace.cost) == ("claude-sonnet-5", 2)


@pytest.mark.parametrize("stream", [FRAMES, CHUNKS, [{"chunk": chunk} for chunk in CHUNKS]])
def test_bedrocks_stream(tmp_path, stream):
    trace = opened(tmp_path, record("/model/anthropic.claude-sonnet-4-6/invoke-with-response-stream", stream))
    assert trace.exchanges[0].response == post(OfflineAPI(), ONE).json()


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"message": "Slow down"}, 429),
        ([{"error": {"code": 429, "message": "Slow down"}}], 429),
        (FRAMES + ':exception-type\7throttlingException\r:content-type{"message":"Slow down"}', 200),
    ],
)
def test_a_providers_refusal(tmp_path, reply, status):
    assert opened(tmp_path, record("/model/claude/invoke", reply, status)).exchanges[0].error == "Slow down"


def test_nothing_is_dropped_silently(tmp_path):
    counting = record("/publishers/anthropic/models/count-tokens:rawPredict", {"input_tokens": 3})
    unread = [record("/v1/messages", "\x1f\x8b packed"), record("/v1/messages", {"choices": [1]})]
    trace = opened(tmp_path, [counting, record("/model/claude/converse", {}), *unread])
    assert (len(trace.exchanges), trace.skipped) == (2, 1)
    assert ["Converse" in trace.problems[0], *("its reply" in each for each in trace.problems[1:])] == [True] * 3


def test_claude_taps_json_export_keeps_replies_and_usage(tmp_path):
    reply = {"content": assistant(call("a"))["content"], "usage": USAGE, "stop_reason": "tool_use"}
    nothing = {"content": [], "usage": {}, "stop_reason": None}
    turn = {"turn": 1, "timestamp": "1970-01-01T00:01:00+00:00", "duration_ms": 2000, "model": "claude-opus-4-6"}
    turns = [
        turn | {"model": None, "messages": [], "response": nothing},
        turn | {"messages": ONE["messages"], "response": nothing},
        turn | {"messages": ONE["messages"], "response": reply},
    ]
    trace = opened(tmp_path, json.dumps(turns, indent=2))
    last = trace.exchanges[-1]
    assert (last.response, last.time, last.fidelity, trace.cost, trace.skipped) == (reply, 58, "partial", 5, 1)
    assert trace.requests == [{"model": "claude-opus-4-6", "messages": ONE["messages"]}] * 2


def bundled(name):
    return {"__claude_tap_blob_ref__": {"version": 1, "kind": "json", "hash": name}}


PACKED = {"request": {"path": "/v1/messages", "body": body(bundled("m"), tools=bundled("t"))}}
BUNDLE = {
    "__claude_tap_compact_trace__": {"version": 1},
    "records": [
        {"request": {"body": ONE}},
        {"__claude_tap_compact_record__": {"version": 1}, "record": PACKED | {"response": {"body": {"usage": USAGE}}}},
    ],
    "blobs": {"m": {"payload": user("A long question")}, "t": {"payload": [{"name": "look"}]}},
}


def test_claude_taps_compact_export(tmp_path):
    trace = opened(tmp_path, BUNDLE)
    assert trace.requests == [ONE, body(user("A long question"), tools=[{"name": "look"}])]
    assert trace.exchanges[1].usage.cost == 3
    assert "needs a blob" in opened(tmp_path, BUNDLE | {"blobs": {}}).problems[0]
    with pytest.raises(ValueError, match="export of version 2"):
        opened(tmp_path, BUNDLE | {"__claude_tap_compact_trace__": {"version": 2}})


@settings(max_examples=80)
@given(mutations(BUNDLE))
def test_no_damage_to_a_compact_export_loses_the_rest_of_the_file(tmp_path, bundle):
    assert opened(tmp_path, f"{json.dumps(ONE)}\n{json.dumps(bundle)}\n{json.dumps(ONE)}").requests[-1] == ONE


def test_indented_json_opens_item_by_item_even_if_one_is_broken(tmp_path):
    three = json.dumps([ONE, body(user("BREAK")), ONE], indent=2)
    trace = opened(tmp_path, three.replace('"BREAK"', "?"))
    assert trace.requests == [ONE, ONE] and "line 12: it is not JSON" in trace.problems[0]
    assert len(opened(tmp_path, three[:-20]).requests) == 2
    assert opened(tmp_path, json.dumps(ONE, indent=2) * 2).requests == [ONE, ONE]


def write_in_order(folder, files):
    for time, (name, value) in enumerate(files.items(), 1):
        (folder / name).write_text(value if isinstance(value, str) else json.dumps(value))
        os.utime(folder / name, (time, time))


@pytest.mark.parametrize("has_index", [True, False])
def test_a_folder_of_raw_bodies_pairs_each_reply_with_its_request(tmp_path, has_index):
    looks = {"model": ONE["model"], "content": [call("a")], "usage": USAGE}
    answers = [looks | {"content": [{"type": "text", "text": text}]} for text in ("Jam.", "Tea.")]
    files = {
        "z.request.json": body(user("Tea?"), betas=["one"]),
        "y.request.json": body(user("Jam?")),  # it is sent before the first is answered
        "1.response.json": looks,
        "2.response.json": answers[0],
        "x.request.json": body(user("Tea?"), assistant(call("a")), user(result("a"))),
        "3.response.json": answers[1],
        "w.request.json": body(user("Never answered")),
        "4.response.json": looks | {"model": "another"},
        "notes.txt": "",
    }
    pairs = [
        {"request_file": f"{a}.request.json", "response_file": f"{n}.response.json"} for a, n in ("z1", "y2", "x3")
    ]
    write_in_order(tmp_path, files | ({"index.jsonl": "\n".join(map(json.dumps, pairs))} if has_index else {}))
    trace = open_trace(tmp_path)
    assert [each.response for each in trace.exchanges] == [looks, *answers, {}] and trace.cost == 9
    assert trace.requests[0] == body(user("Tea?")) and trace.remarks == [PassedOver(("notes.txt",))]
    assert [problem.split(":")[0] for problem in trace.problems] == ["4.response.json"]


def test_a_folder_of_bare_bodies_opens_in_the_order_of_writing(tmp_path):
    with pytest.raises(ValueError, match="holds no transcript"):
        open_trace(tmp_path)
    second = body(user("Hello 茶"), assistant("Hi"), user("More"))
    write_in_order(tmp_path, {"b.json": ONE, "a.json": json.dumps(second, indent=2), "c.json": "{}"})
    trace = open_trace(tmp_path)
    assert trace.requests == [ONE, second] and len(trace.problems) == 1
    assert trace.exchanges[1].previous is trace.exchanges[0]


def test_a_reply_whose_file_was_lost_leaves_no_doubt_about_the_next(tmp_path):
    reply = {"model": ONE["model"], "content": [{"type": "text", "text": "Yes."}], "usage": USAGE}
    later = body(*ONE["messages"], assistant("Hi"), user("Tea?"))
    write_in_order(tmp_path, {"a.request.json": ONE, "b.request.json": later, "2.response.json": reply})
    assert [each.response for each in open_trace(tmp_path).exchanges] == [{}, reply]


def test_nor_does_a_reply_whose_file_was_left_empty(tmp_path):
    reply = {"model": ONE["model"], "content": [], "usage": USAGE}
    files = {"a.request.json": ONE, "1.response.json": "", "b.request.json": body(user("Jam?"))}
    write_in_order(tmp_path, files | {"2.response.json": reply})
    trace = open_trace(tmp_path)
    assert ([each.response for each in trace.exchanges], trace.cost, len(trace.problems)) == ([{}, reply], 3, 1)


def test_a_reply_that_could_answer_either_of_two_requests_goes_to_neither(tmp_path):
    reply = {"model": ONE["model"], "content": [{"type": "text", "text": "Yes."}], "usage": USAGE}
    write_in_order(tmp_path, {"a.request.json": ONE, "b.request.json": body(user("Jam?")), "1.response.json": reply})
    trace = open_trace(tmp_path)
    assert [each.response for each in trace.exchanges] == [{}, {}] and "cannot be told" in trace.problems[0]


@pytest.mark.skipif(os.name != "posix", reason="Other systems take no such names")
def test_a_files_name_brings_no_terminal_escape_into_a_message(tmp_path):
    folder = tmp_path / "a\x1b[2J"
    folder.mkdir()
    messages = []
    for files in ({}, {"b\x1b[2J.json": "no JSON"}):
        write_in_order(folder, files)
        for path, limit in ((folder, 99), (folder, -1), (folder / "missing", 99)):
            with pytest.raises(UserError) as refusal:
                open_trace(path, max_bytes=limit)
            messages.append(str(refusal.value))
    write_in_order(folder, {"c.json": ONE})
    messages += open_trace(folder).problems
    assert len(messages) == 7 and all("?[2J" in message and "\x1b" not in message for message in messages)

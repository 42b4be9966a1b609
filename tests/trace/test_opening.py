import json
from pathlib import Path

import pytest
from hypothesis import given, settings

from lessonlib import audit, cache_strip, open_trace, show, where
from lessonlib.analysis.steps import steps_of
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.views.stepper.page import page
from lessonlib.views.stepper.trace_cards import TraceCards
from tests.helpers.support import (
    JSON_VALUES,
    RICH_BODY,
    assistant,
    body,
    call,
    full_run,
    lessonlib,
    mutations,
    post,
    result,
    user,
)

ONE = body(user("Hello 茶"))
REPLY = post(OfflineAPI(), ONE).json()
STREAM = post(OfflineAPI(), ONE | {"stream": True}).text
EVENTS = [{"event": "x", "data": json.loads(line[5:])} for line in STREAM.splitlines() if line.startswith("data:")]


def opened(tmp_path, *entries, ending="\n", encoding="utf-8"):
    lines = [entry if isinstance(entry, str) else json.dumps(entry, ensure_ascii=False) for entry in entries]
    (tmp_path / "log.jsonl").write_bytes(ending.join(lines).encode(encoding))
    return open_trace(tmp_path / "log.jsonl")


def every_view(trace):
    show(trace)
    where(trace, "the")
    cache_strip(trace)
    return page(trace, audit(trace), "log")


def test_a_saved_trace_opens_whole(tmp_path):
    run, _ = full_run(cache=True)
    run.decide(True).agent.compact(keep=0)
    run.agent.run("Hello")
    saved = run.agent.trace
    saved.save(tmp_path / "run.jsonl")
    again = open_trace(tmp_path / "run.jsonl")
    assert (again.requests, again.cost, again.problems) == (saved.requests, saved.cost, [])
    assert every_view(again) == every_view(saved)


def test_a_trace_of_format_version_1_still_opens():
    trace = open_trace(Path(__file__).with_name("version-1.jsonl"))
    assert (len(trace.requests), len(steps_of(trace)), trace.problems) == (7, 21, [])
    assert trace.exchanges[-1].reply[0].text.startswith("Matched")


def test_a_newer_format_says_to_upgrade(tmp_path):
    with pytest.raises(ValueError, match="Upgrade"):
        opened(tmp_path, {"format": "lessonlib-trace", "version": 4})


def test_a_blank_file_is_refused_but_a_saved_trace_may_be_empty(tmp_path):
    for blank in ("", " \n\n", "\ufeff"):
        with pytest.raises(ValueError, match="it is empty"):
            opened(tmp_path, blank)
    trace = opened(tmp_path, {"format": "lessonlib-trace", "version": 1, "skipped": 2})
    assert (trace.requests, trace.skipped) == ([], 2)


@pytest.mark.parametrize(
    "response",
    [
        {"status": 200, "body": REPLY},
        {"status_code": 200, "body_raw": STREAM},
        {"body": STREAM},
        {"body": None, "sse_events": EVENTS},
    ],
)
@pytest.mark.parametrize(
    "address", [{"path": "/v1/messages?beta=true"}, {"url": "https://proxy.invalid/x/v1/messages"}]
)
def test_the_logs_of_capture_tools(tmp_path, address, response):
    [exchange] = opened(
        tmp_path, {"request": {**address, "headers": {"x-api-key": "k"}, "body": ONE}, "response": response}
    ).exchanges
    assert (exchange.request.body(), exchange.response, exchange.status) == (ONE, REPLY, 200)


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_other_endpoints_are_counted_and_broken_lines_reported(tmp_path, ending, encoding):
    other = {"request": {"path": "/v1/messages/count_tokens", "body": ONE}}
    unanswered = {"request": {"path": "/v1/messages", "body": json.dumps(ONE)}, "response": None}
    trace = opened(tmp_path, '{"cut', "", other, ONE, "[]", unanswered, ending=ending, encoding=encoding)
    assert (trace.requests, trace.skipped) == ([ONE, ONE], 1)
    assert [problem.split(":")[0] for problem in trace.problems] == ["log.jsonl, line 1", "log.jsonl, line 5"]
    assert opened(tmp_path, json.dumps(ONE, indent=2), encoding=encoding).requests == [ONE]


@pytest.mark.parametrize("indent", [None, 2])
def test_bytes_that_are_not_utf8_spoil_only_their_own_request_and_are_named(tmp_path, indent):
    texts = [json.dumps(body(user(words)), indent=indent, ensure_ascii=False) for words in ("Tea", "Café", "Jam")]
    trace = opened(tmp_path, *texts, encoding="cp1252")
    assert trace.requests == [body(user("Tea")), body(user("Jam"))] and "not UTF-8" in trace.problems[0]
    with pytest.raises(ValueError, match="not UTF-8"):
        opened(tmp_path, *texts, encoding="utf-16-le")  # with no byte-order mark


def test_interleaved_conversations_are_told_apart(tmp_path):
    first = [user("Plan tea"), assistant(call("a", "Task", prompt="Find cups")), user(result("a"))]
    second = [user("Plan jam"), assistant("Ok"), user("More")]
    opening = {"request": {"body": body(first[0])}, "response": {"body": {"content": first[1]["content"]}}}
    trace = opened(
        tmp_path, opening, body(second[0]), body(user("Find cups")), body(*second), body(*first, system="Changed")
    )
    names = TraceCards(trace).names
    assert [names[each.conversation] for each in trace.exchanges] == [
        "conversation 1",
        "conversation 2",
        "subagent",
        "conversation 2",
        "conversation 1",
    ]


def test_a_reminder_is_told_from_the_users_words(tmp_path, capsys):
    show(opened(tmp_path, body(user("<system-reminder>It is Monday.</system-reminder>\nhello"))))
    assert "by harness and user" in capsys.readouterr().out


def test_every_recording_opens_in_the_views(reference_data):
    for path in (reference_data / "recorded-calls").glob("*.jsonl"):
        trace = open_trace(path)
        assert not trace.problems and len(trace.exchanges) + trace.skipped == len(path.read_bytes().splitlines())
        assert "Steps" in every_view(trace)


@settings(max_examples=400)
@given(
    mutations(
        {
            "request": {"path": "/v1/messages", "timestamp": 1, "body": RICH_BODY},
            "response": {"status": 200, "body": REPLY},
        }
    )
    | JSON_VALUES
)
def test_no_line_of_a_capture_breaks_the_views(tmp_path, entry):
    trace = opened(tmp_path, RICH_BODY, json.dumps(entry), RICH_BODY)
    assert len(trace.exchanges) >= 2 and "Steps" in every_view(trace)


SAVED = [
    json.loads(line) for line in Path(__file__).with_name("version-1.jsonl").read_text(encoding="utf-8").splitlines()
]


@given(mutations(SAVED[3:8]))
def test_no_damage_to_a_saved_trace_breaks_the_views(tmp_path, lines):
    trace = opened(tmp_path, *SAVED[:3], *map(json.dumps, lines if isinstance(lines, list) else [lines]))
    assert "Steps" in every_view(trace)


def test_the_view_command(tmp_path):
    opened(tmp_path, ONE)
    log = tmp_path / "log.jsonl"
    assert lessonlib("view", log, "--html", tmp_path / "a.html").returncode == 0 and (tmp_path / "a.html").exists()
    assert lessonlib("view", log, "--html", log).returncode == 2 and open_trace(log).requests == [ONE]
    assert lessonlib("view", tmp_path / "a.html", "--html", tmp_path / "b.html").returncode == 2
    with pytest.raises(ValueError, match=r"limit of 10 bytes.*open_trace\(path, max_bytes="):
        open_trace(log, max_bytes=10)

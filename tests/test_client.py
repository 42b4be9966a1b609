import asyncio
import gc
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import anthropic
import httpx2
import pytest

from lessonlib import (
    Agent,
    Workspace,
    cache_strip,
    check,
    connect,
    connect_async,
    open_trace,
    record,
    scan_skills,
    show,
)
from lessonlib.trace.key_masking import with_keys_masked
from tests.helpers.loopback import KEY
from tests.helpers.support import TASK, body, text, user


def test_a_key_in_the_environment_never_turns_live_mode_on(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_PROFILE", "missing")
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("A socket was opened"))
    client = connect()
    assert type(client) is anthropic.Anthropic
    assert Agent(client).run("Hello").status == "done"
    assert not server.seen


def test_a_live_run_uses_the_usual_settings_and_says_that_its_figures_are_real(server, capsys):
    run = Agent(connect(live=True, model="claude-opus-5")).run("Hello")
    sent, headers = server.seen[0]
    assert (sent["model"], headers["authorization"], run.status) == ("claude-opus-5", f"Bearer {KEY}", "done")
    assert run.trace.exchanges[0].measured
    for view in (show, cache_strip):
        view(run)
        assert "Real usage" in capsys.readouterr().out


def test_live_mode_defaults_to_a_current_model_and_offline_to_one_that_does_not_think(server):
    assert (connect(live=True).model, connect().model) == ("claude-sonnet-5-6", "claude-sonnet-4-6")


def test_a_missing_key_is_explained(server, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))  # where the SDK looks for profiles
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_PROFILE", "absent")
    with pytest.raises(ValueError, match="Set ANTHROPIC_API_KEY.*absent"):
        connect(live=True)
    monkeypatch.delenv("ANTHROPIC_PROFILE")
    with pytest.raises(ValueError, match="Set ANTHROPIC_API_KEY"):
        connect(live=True)
    agent = Agent(anthropic.Anthropic())
    run = agent.run("Hello")
    assert run.status == "interrupted" and "no API key" in run.problem
    agent.client = anthropic.Anthropic(api_key=KEY)
    assert run.resume().status == "done"


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (401, "key was refused"),
        (404, "retired"),
        (429, "rate"),
        (529, "overloaded"),
        (500, "fault"),
        ("drop", "dropped"),
        ("cut", "dropped"),
    ],
)
def test_a_fault_leaves_the_run_resumable_with_no_tool_run_twice(server, fault, words, tmp_path):
    project, client = Workspace("project"), connect(live=True)
    client.max_retries = 0 if isinstance(fault, str) else 2
    run = Agent(client, skills=scan_skills(), tools=project.tools()).run(TASK)
    server.fault = lambda body: fault
    run.decide(allow=True)
    assert run.status == "interrupted" and words in run.problem and words in run.answer
    server.fault = lambda body: None
    assert run.resume().answer.startswith("Matched")
    assert project.processes == ["main.py"]
    run.trace.save(tmp_path / "run.jsonl")
    assert KEY not in (tmp_path / "run.jsonl").read_text(encoding="utf-8")
    assert open_trace(tmp_path / "run.jsonl").requests == run.requests


def test_a_fault_inside_a_subagent_resumes_there(server):
    project = Workspace("project")
    server.fault = lambda body: 529 if "PRICES" in str(body) else None
    run = Agent(connect(live=True), skills=scan_skills(), tools=project.tools()).run(TASK)
    assert run.status == "interrupted"
    project.write("main.py", "This would show if the file were read again.")
    server.fault = lambda body: None
    assert run.resume().status == "waiting"
    assert "Prints a receipt" in run.calls[1].result


@pytest.mark.parametrize(
    ("settings", "name"), [({"budget_dollars": 0.001}, "dollars"), ({"budget_tokens": 100, "model": "local"}, "tokens")]
)
def test_the_cap_on_spending_stops_a_run_until_it_is_raised(server, settings, name):
    client = connect(live=True, **settings)
    run = Agent(client, skills=scan_skills()).run(TASK)
    assert run.status == "interrupted" and f"client.budget.{name}" in run.problem and len(server.seen) == 1
    setattr(client.budget, name, 10**6)
    assert run.resume().status == "done"


def test_checks_stay_offline(server):
    live = connect(live=True)
    with check("a") as first:
        assert Agent(connect(live=True)).run("Hello").status == "done"
    with check("b") as second:
        live.messages.create(**body())
    assert (first.status, second.status, server.seen) == ("passed", "failed", [])


@pytest.mark.parametrize(
    ("stop", "status"),
    [("end_turn", "done"), ("stop_sequence", "done")]
    + [
        (stop, "stopped")
        for stop in (
            "max_tokens",
            "refusal",
            "model_context_window_exceeded",
            "schema_enforcement_failed",
            "server_timeout",
            "novel",
        )
    ],
)
def test_every_stop_reason_ends_the_run_and_leaves_a_valid_history(server, stop, status):
    project = Workspace("project")
    agent = Agent(connect(live=True), tools=project.tools(), gate=lambda call: "allow")
    server.fault = lambda body: {"stop_reason": stop}
    run = agent.run("Hello" if status == "done" else "Run main.py")
    assert (run.status, bool(run.problem), project.processes) == (status, status == "stopped", [])
    server.fault = lambda body: None
    assert agent.run("Hello").status == "done"


def test_a_paused_turn_is_sent_back_to_go_on(server):
    searching = [{"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "tides"}}]
    server.fault = lambda body: (
        {"stop_reason": "pause_turn", "content": searching} if len(body["messages"]) == 1 else None
    )
    assert Agent(connect(live=True)).run("Hello").status == "done"
    assert server.seen[1][0]["messages"][1] == {"role": "assistant", "content": searching}


def test_thinking_goes_back_untouched_until_compaction_has_changed_what_it_was_signed_for(server):
    thought = [
        {"type": "thinking", "thinking": "", "signature": "c2ln", "new_field": 1},
        {"type": "redacted_thinking", "data": "x"},
    ]
    content = [*thought, {"type": "text", "text": "Fine."}]
    reply = connect().messages.create(**body()).to_dict() | {"content": content}
    server.fault = lambda body: json.dumps(reply).encode()  # a newer API, which knows that field
    agent = Agent(connect(live=True))
    agent.run("One.")
    agent.run("Two.")
    agent.compact()
    agent.run("Three.")
    replies = [
        message["content"] for sent, _ in server.seen for message in sent["messages"] if message["role"] == "assistant"
    ]
    assert replies == [content, content, content[-1:]]


def test_recording_attaches_to_an_existing_client_and_keeps_streams(server):
    client = anthropic.Anthropic()
    trace = record(client)
    with client.with_options(timeout=5).messages.stream(**body(user("The kettle is blue."))) as stream:
        final = stream.get_final_message()
    client.messages.count_tokens(model="claude-sonnet-4-6", messages=[user("Hi")])
    [exchange] = trace.exchanges
    assert exchange.reply[0].text == final.content[0].text
    assert (exchange.usage.total, exchange.usage.output) == (final.usage.input_tokens, final.usage.output_tokens)
    assert trace.sent("kettle") and len(record(client).exchanges) == 0 and len(client.trace.exchanges) == 1


def test_recording_works_on_an_async_client(server):
    async def talk():
        async with anthropic.AsyncAnthropic() as client:
            trace = record(client)
            await client.messages.create(**body())
            return trace

    with ThreadPoolExecutor(1) as pool:
        trace = pool.submit(lambda: asyncio.run(talk())).result()
    assert trace.exchanges[0].reply[0].text.startswith("Hello")


def test_recording_leaves_out_other_clients_that_share_the_http_client(server):
    http = httpx2.Client()
    first, second, third = (anthropic.Anthropic(http_client=http) for _ in range(3))
    traces = record(first), record(second)
    senders = {"one": first, "copy": first.copy().with_options(timeout=5), "two": second, "three": third}
    for words, client in senders.items():
        client.messages.create(**body(user(words)))
    http.post(f"{server.url}/v1/messages", json=body(user("bare")))
    assert [said(trace) for trace in traces] == [["one", "copy"], ["two"]]
    assert all(exchange.status == 200 for trace in traces for exchange in trace.exchanges)


def test_a_shared_http_client_is_still_one_client(server):
    http, seen = httpx2.Client(), []
    client = anthropic.Anthropic(http_client=http)
    record(client)
    http.event_hooks["response"].append(seen.append)
    client.messages.create(**body())
    client.close()
    assert len(seen) == 1 and http.is_closed


@pytest.mark.parametrize("live", [False, True])
def test_a_client_outlives_the_http_client_that_it_was_given(server, live):
    clients = [anthropic.Anthropic(http_client=httpx2.Client()), connect(live=live)]
    traces = [record(client) for client in clients]
    gc.collect()
    for client in clients:
        client.messages.create(**body(user("still here")))
    assert [said(trace) for trace in traces] == [["still here"]] * 2


def test_async_clients_that_share_an_http_client_are_recorded_apart(server):
    async def talk():
        async with httpx2.AsyncClient() as http:
            mine, other = (anthropic.AsyncAnthropic(http_client=http) for _ in range(2))
            trace = record(mine)
            senders = {"mine": mine.with_options(timeout=5), "other": other}
            await asyncio.gather(*(each.messages.create(**body(user(words))) for words, each in senders.items()))
            return trace

    with ThreadPoolExecutor(1) as pool:
        assert said(pool.submit(lambda: asyncio.run(talk())).result()) == ["mine"]


def test_a_copy_that_was_made_before_recording_began_is_recorded(server):
    client = anthropic.Anthropic()
    earlier = client.with_options(timeout=5)
    trace = record(client)
    earlier.messages.create(**body(user("earlier")))
    assert said(trace) == ["earlier"] and Agent(earlier).client.trace is client.trace


def said(trace):
    return [request["messages"][0]["content"] for request in trace.requests]


SECRET = "made/up/secret-0123456789"
ERROR = {"type": "error", "error": {"type": "api_error", "message": f"Refused {SECRET}."}}
IN_TWO_DELTAS = [
    {"type": "content_block_start", "index": 0, "content_block": text("Refused ")},
    {"type": "content_block_delta", "index": 0, "delta": {"text": SECRET[:9]}},
    {"type": "content_block_delta", "index": 0, "delta": {"text": f"{SECRET[9:]}."}},
]


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (401, json.dumps(ERROR)),
        (200, json.dumps(ERROR)),
        (401, json.dumps(ERROR).replace("/", "\\/")),
        (200, f"event: error\ndata: {json.dumps(ERROR)}\n\n"),
        (200, "".join(f"data: {json.dumps(event)}\n\n" for event in IN_TWO_DELTAS)),
    ],
)
@pytest.mark.parametrize(
    "carrier",
    [
        {"extra_headers": {"x-api-key": SECRET}},
        {"extra_headers": {"x-gateway-authorization": f"Basic {SECRET}"}},
        {"extra_body": {"mcp_servers": [{"name": "notes", "authorization_token": SECRET}]}},
    ],
)
def test_a_key_that_the_server_quotes_is_not_kept(status, reply, carrier, tmp_path):
    http = httpx2.Client(transport=httpx2.MockTransport(lambda request: httpx2.Response(status, text=reply)))
    client = anthropic.Anthropic(api_key=KEY, base_url="http://offline.invalid", http_client=http)
    trace = record(client)
    with suppress(anthropic.APIError):
        client.messages.with_raw_response.create(**body(), **carrier)
    trace.save(tmp_path / "trace.jsonl")
    saved = (tmp_path / "trace.jsonl").read_text(encoding="utf-8")
    assert "Refused [key]." in saved and SECRET[-10:] not in saved


def test_an_ordinary_word_that_serves_as_a_key_stays_in_a_reply(server):
    client = anthropic.Anthropic(api_key="anything")
    trace = record(client)
    server.fault = lambda body: {"content": [text("Ask me anything.")]}
    client.messages.create(**body())
    assert trace.exchanges[0].reply[0].text == "Ask me anything."


def test_a_key_is_known_by_its_form_where_the_headers_are_masked():
    reply = {"error": {"message": "Refused sk-ant-made-up-0123456789."}}
    assert with_keys_masked(reply, {"x-api-key": "sk-ant-made-..."}, {}) == {"error": {"message": "Refused [key]."}}


def test_a_key_that_a_captures_reply_quotes_is_not_kept(tmp_path):
    request = {"path": "/v1/messages", "headers": {"X-Api-Key": SECRET}, "body": body()}
    (tmp_path / "capture").write_text(json.dumps({"request": request, "response": {"status": 401, "body": ERROR}}))
    assert open_trace(tmp_path / "capture").exchanges[0].error == "Refused [key]."


@pytest.mark.parametrize("error", [AssertionError("It was never sent."), json.JSONDecodeError("No JSON", "", 0)])
def test_an_exception_in_a_scripted_reply_reaches_whoever_wrote_it(error):
    def reply(request):
        raise error

    for send in (
        lambda: Agent(connect(script=[reply])).run("Go."),
        lambda: connect(script=[reply]).messages.create(**body()),
        lambda: asyncio.run(connect_async(script=[reply]).messages.create(**body())),
    ):
        with pytest.raises(type(error)) as raised:
            send()
        assert raised.value is error


def test_an_async_client_is_answered_offline_and_recorded():
    async def talk():
        async with client.messages.stream(**body()) as stream:
            return await stream.get_final_text()

    client = connect_async(script=["Low tide."])
    assert type(client) is anthropic.AsyncAnthropic
    assert asyncio.run(talk()) == "Low tide." and client.trace.exchanges[0].response["content"] == [text("Low tide.")]


def test_a_live_async_client_keeps_to_its_cap(server):
    async def talk():
        client = connect_async(live=True, budget_dollars=1e-9)
        for _ in range(2):
            await client.messages.create(**body())

    with pytest.raises(anthropic.AnthropicError, match="the cap is"):
        asyncio.run(talk())
    assert len(server.seen) == 1


def test_a_saved_live_run_replays_offline_to_the_same_requests(server, tmp_path):
    def task(client):
        return Agent(client, skills=scan_skills(), tools=Workspace("project").tools()).run(TASK).resume().decide(True)

    server.fault = lambda body: 529 if len(server.seen) == 2 else None
    client = connect(live=True)
    client.max_retries = 0
    live = task(client)
    live.trace.save(tmp_path / "run.jsonl")
    sent, again = len(server.seen), task(connect(script=open_trace(tmp_path / "run.jsonl")))
    assert again.requests == live.requests[:1] + live.requests[2:] and len(server.seen) == sent
    assert again.answer == live.answer and again.answer.startswith("Matched")


def test_a_reply_that_was_cut_off_costs_the_same_when_it_is_replayed():
    def run(client):
        return Agent(client, tools=Workspace("project").tools(), max_tokens=8).run("Read main.py").trace

    first = run(connect())
    assert run(connect(script=first)).cost == first.cost and first.exchanges[0].usage.output == 8

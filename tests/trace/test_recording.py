"""Recording keeps what the client received, and never changes or fails its call."""

import asyncio
import json
import multiprocessing
import os
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import pytest
from hypothesis import given

from lessonlib import record
from lessonlib.messages.replies import assemble
from lessonlib.trace.recording import recorder_of
from tests.helpers.support import assistant, body, mutations, text, user

START = {"id": "m", "type": "message", "role": "assistant", "model": "claude-opus-4-6", "content": []}
START["usage"] = {"input_tokens": 700, "output_tokens": 1}
SOURCE = {"type": "char_location", "document_index": 0, "start_char_index": 0, "end_char_index": 4}


def delta(index, kind, **fields):
    return {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", **fields}}


def block(index, **fields):
    return {"type": "content_block_start", "index": index, "content_block": fields}


EVENTS = [
    {"type": "message_start", "message": START},
    block(0, type="text", text=""),
    delta(0, "text", text="茶 is "),
    delta(0, "citations", citation=SOURCE | {"cited_text": "Tea."}),
    delta(0, "citations", citation=SOURCE | {"cited_text": "Hot."}),
    delta(0, "text", text="hot."),
    block(1, type="compaction", content=None),
    delta(1, "compaction", content="Tea was made.", encrypted_content="c2VhbGVk"),
    block(2, type="tool_use", id="a", name="pour", input={}),
    delta(2, "input_json", partial_json='{"cups"'),
    delta(2, "input_json", partial_json=": 2}"),
    block(3, type="fallback", to={"model": "claude-sonnet-4-6"}),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}},
    {"type": "message_stop"},
]
STREAM = [f"event: {each['type']}\ndata: {json.dumps(each, ensure_ascii=False)}\n\n".encode() for each in EVENTS]


def client_of(answer, is_async=False):
    kind, http = (anthropic.AsyncAnthropic, httpx2.AsyncClient) if is_async else (anthropic.Anthropic, httpx2.Client)
    http = http(transport=httpx2.MockTransport(answer), trust_env=False)
    return kind(api_key="offline", base_url="http://offline.invalid", http_client=http, max_retries=0)


def echo(request):
    return httpx2.Response(
        200, json=START | {"content": [text(json.loads(request.content)["messages"][-1]["content"])]}
    )


def conversations(trace):
    replies = {}
    for exchange in trace.exchanges:
        replies.setdefault(exchange.conversation, []).append(exchange.reply[0].text)
    return sorted(replies.values())


TALKS = sorted([f"Ticket {n}", f"More on {n}"] for n in range(40))


def test_threads_that_share_a_client_each_get_their_answer_and_their_conversation():
    client = client_of(echo)

    def talk(words):
        own = record(client)  # others are sending meanwhile
        reply = client.messages.create(**body(user(words[0])))
        client.messages.create(**body(user(words[0]), assistant(reply.content[0].text), user(words[1])))
        return own

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # so that a race is certain
    try:
        with ThreadPoolExecutor(8) as pool:
            traces = [*pool.map(talk, TALKS)]
    finally:
        sys.setswitchinterval(interval)
    assert (conversations(client.trace), client.trace.problems) == (TALKS, [])
    assert all(trace.sent(words[1]) for trace, words in zip(traces, TALKS, strict=True))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_worker_that_is_forked_while_another_thread_records_can_still_send():
    client, is_recording = client_of(echo), threading.Event()

    def slow_clock():
        is_recording.set()
        time.sleep(0.1)
        return 0

    def send():
        client.messages.create(**body())

    recorder_of(client).clock = slow_clock
    with ThreadPoolExecutor(1) as pool:
        pool.submit(send)
        is_recording.wait()
        worker = multiprocessing.get_context("fork").Process(target=send)
        worker.start()
    worker.join(30)
    worker.kill()
    assert worker.exitcode == 0


def test_tasks_that_share_a_client_do_too():
    async def slow_echo(request):
        await asyncio.sleep(0)
        return echo(request)

    async def talk(first, second):
        await client.messages.create(**body(user(first)))
        await client.messages.create(**body(user(first), assistant(first), user(second)))

    async def all_talk():
        await asyncio.gather(*(talk(*words) for words in TALKS))

    client = client_of(slow_echo, is_async=True)
    trace = record(client)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: asyncio.run(all_talk())).result()
    assert conversations(trace) == TALKS


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("broken", ["conversations.Log.begin", "recording.parse_reply", "recording.with_keys_masked"])
def test_a_fault_in_the_recorder_is_listed_and_the_call_goes_on(monkeypatch, broken, is_streamed):
    def answer(request):
        return httpx2.Response(200, content=iter([echo(request).content])) if is_streamed else echo(request)

    client = client_of(answer)
    trace = record(client)
    with monkeypatch.context() as patch:
        patch.setattr(f"lessonlib.trace.{broken}", lambda *_: 1 / 0)
        assert "One" in client.messages.with_raw_response.create(**body(user("One"))).http_response.text
    client.messages.create(**body(user("Two")))
    assert trace.problems == ["A request or its reply could not be recorded (ZeroDivisionError)."]
    assert trace.exchanges[-1].reply[0].text == "Two"


def test_a_recorded_stream_is_the_message_that_the_sdk_made_of_it():
    client = client_of(lambda request: httpx2.Response(200, content=iter(STREAM)))
    trace = record(client)
    with client.beta.messages.stream(**body()) as stream:
        final = stream.get_final_message()
    [exchange] = trace.exchanges
    assert exchange.response["content"] == final.to_dict(exclude_none=True)["content"]
    assert len(exchange.response["content"][0]["citations"]) == 2
    assert (exchange.model, exchange.usage.output) == (final.model, 9) == ("claude-sonnet-4-6", 9)


@pytest.mark.parametrize(("encoding", "window_bits"), [("gzip", 31), ("deflate", 15)])
def test_a_compressed_stream_that_is_left_half_way_keeps_what_arrived(encoding, window_bits):
    packer = zlib.compressobj(wbits=window_bits)
    chunks = (packer.compress(event) + packer.flush(zlib.Z_SYNC_FLUSH) for event in STREAM)
    client = client_of(lambda request: httpx2.Response(200, content=chunks, headers={"content-encoding": encoding}))
    trace = record(client)
    with client.messages.stream(**body()) as stream:
        assert next(iter(stream.text_stream)) == "茶 is "
    [exchange] = trace.exchanges
    assert (exchange.status, exchange.usage.total, exchange.reply[0].text) == (200, 700, "茶 is ")


@given(mutations(EVENTS))
def test_any_damaged_stream_gives_a_message_or_nothing(events):
    message = assemble(events if isinstance(events, list) else [events])
    assert message == {} or all(isinstance(each, dict) for each in message["content"])

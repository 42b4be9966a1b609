"""The server as clients meet it: over real HTTP."""

import asyncio
import gzip
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import anthropic
import httpx2
import psutil
import pytest
from hypothesis import given, settings

from lessonlib import open_trace, serve
from lessonlib.offline.api.endpoint import MAX_REQUEST_BYTES
from lessonlib.server import handler
from tests.helpers.loopback import KEY
from tests.helpers.support import MARK, RICH_BODY, body, mutations, prose, text, user

HELLO = json.dumps(body()).encode()
TIDES = {
    "name": "get_tide",
    "description": "Get the tide for a port.",
    "input_schema": {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]},
}


@pytest.fixture
def served():
    with serve() as server:
        yield server


@pytest.fixture
def http(served):
    with httpx2.Client(base_url=served.url, verify=False) as client:  # loading certificates is slow
        yield client


def page_url(server):
    return server.viewer_url.replace("/?", "/page?")


def connection(server):
    return socket.create_connection(("127.0.0.1", httpx2.URL(server.url).port), timeout=10)


def opening(length, more=""):
    return f"POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n".encode()


def test_an_async_agent_runs_inside_a_running_event_loop_and_opens_in_the_viewer(tmp_path):
    async def agent():
        with serve(call_tools=True, save=tmp_path / "run.jsonl") as server:
            messages = [user('Get the tide for the port "Dover"')]
            async with anthropic.AsyncAnthropic(base_url=server.url, api_key=KEY) as client:
                for _ in range(5):
                    async with client.messages.stream(**body(*messages, tools=[TIDES])) as stream:
                        reply = await stream.get_final_message()
                    if reply.stop_reason != "tool_use":
                        break
                    [call] = reply.content
                    result = {"type": "tool_result", "tool_use_id": call.id, "content": f"{call.input['port']}: noon"}
                    messages += [{"role": "assistant", "content": reply.content}, user(result)]
            return reply, server.trace, httpx2.get(page_url(server)).text

    with ThreadPoolExecutor(1) as pool:
        reply, trace, page = pool.submit(lambda: asyncio.run(agent())).result()
    first, second = trace.exchanges
    assert "Dover: noon" in reply.content[0].text and second.reply[0].text == reply.content[0].text
    assert second.previous is first and not second.real and "get_tide" in first.reason
    assert "2 requests" in page and "Dover: noon" in page
    assert open_trace(tmp_path / "run.jsonl").requests == trace.requests
    assert KEY not in page + (tmp_path / "run.jsonl").read_text(encoding="utf-8")


def test_clients_at_once_each_get_their_own_answer_and_conversation(served, http):
    def talk(name):
        messages = [user(f"The word is {name}.")]
        for _ in range(3):
            reply = http.post("/v1/messages", json=body(*messages)).json()
            messages += [{"role": "assistant", "content": reply["content"]}, user("What is the word?")]
        return reply["content"][0]["text"]

    names = ["amber", "birch", "cedar", "delta", "ember", "fjord"]
    with connection(served) as stalled, ThreadPoolExecutor(len(names)) as pool:
        stalled.sendall(opening(len(HELLO)) + HELLO[:5])
        assert all(name in answer for name, answer in zip(names, pool.map(talk, names), strict=True))
    assert len(served.trace.exchanges) == 18 and len({each.conversation for each in served.trace.exchanges}) == 6


def test_the_cache_follows_the_real_clock(monkeypatch):
    now = [time.time()]
    monkeypatch.setattr("lessonlib.server.serving.time", type("Time", (), {"time": lambda: now[0]}))
    reads = []
    with serve() as server:
        for wait in (0, 200, 301):
            now[0] += wait
            reply = httpx2.post(f"{server.url}/v1/messages", json=body(system=[text(prose(2000), MARK)]))
            reads.append(reply.json()["usage"]["cache_read_input_tokens"] > 0)
    assert reads == [False, True, False]
    assert abs(server.trace.exchanges[0].time - time.time()) < 60


def test_each_model_has_its_own_window():
    long = user(prose(210_000))
    with serve(script=["Read."]) as server:
        small, large = (
            httpx2.post(f"{server.url}/v1/messages", json=body(long, model=model), timeout=60)
            for model in ("claude-haiku-4-5", "claude-opus-5-6")
        )
    assert "too long" in small.text and large.status_code == 200
    assert [exchange.status for exchange in server.trace.exchanges] == [400, 200]


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (lambda: iter([HELLO[:9], HELLO[9:]]), {}),
        (lambda: gzip.compress(HELLO), {"content-encoding": "gzip"}),
        (lambda: iter([gzip.compress(HELLO)]), {"content-encoding": "gzip"}),
        (lambda: HELLO, {"content-type": "application/x-www-form-urlencoded"}),  # as curl -d sends it
        (lambda: HELLO, {"host": "localhost:9999"}),  # through a tunnel
        (lambda: HELLO, {"host": "[::1]:9999", "origin": "http://[::1]:9999"}),
    ],
)
def test_bodies_arrive_however_they_are_sent(served, http, content, headers):
    assert http.post("/v1/messages?beta=true", content=content(), headers=headers).status_code == 200
    assert served.trace.requests == [body()]


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "workbook.example"},
        {"host": "localhost.workbook.example"},
        {"host": "127.0.0.1.workbook.example:80"},
        {"origin": "https://workbook.example", "content-type": "text/plain"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
def test_web_pages_can_neither_send_nor_read(served, http, headers):
    for method, path in [
        ("POST", "/v1/messages"),
        ("OPTIONS", "/v1/messages"),
        ("GET", served.viewer_url),
        ("HEAD", "/"),
    ]:
        reply = http.request(method, path, content=HELLO if method == "POST" else None, headers=headers)
        assert reply.status_code == 403 and not [name for name in reply.headers if name.startswith("access-control")]
    assert not served.trace.events


def test_a_link_may_lead_to_the_viewer_but_no_other_page_may_frame_it(served, http):
    reply = http.get(served.viewer_url, headers={"sec-fetch-site": "same-site", "sec-fetch-dest": "document"})
    assert (reply.status_code, reply.headers["x-frame-options"]) == (200, "SAMEORIGIN")


def test_only_the_address_with_the_token_shows_what_was_captured(served, http):
    http.post("/v1/messages", json=body(user("Kettle")))
    with serve() as other:
        others_token = httpx2.URL(other.viewer_url).params["token"]
    for address in ("/", "/count", "/page", "/page?token=%ff", f"/page?token={others_token}", page_url(served)[:-1]):
        reply = http.get(address)
        assert reply.status_code == 403 and "needs its token" in reply.text and "Kettle" not in reply.text
    page = http.get(page_url(served))
    assert "Kettle" in page.text and page.headers["referrer-policy"] == "no-referrer"


def test_probes_and_mistakes_are_answered_quietly(served, http, caplog):
    assert (http.head("/").status_code, http.head("/api/hello").status_code) == (200, 404)
    assert "/v1/messages" in http.get("/v1/messages").json()["error"]["message"]
    assert "/v1/complete" in http.post("/v1/complete", content=HELLO).text
    assert "not valid JSON" in http.post("/v1/messages", content=b"{").text
    assert "gzip" in http.post("/v1/messages", content=HELLO, headers={"content-encoding": "br"}).text
    assert http.post("/v1/messages", content=HELLO, headers={"content-encoding": "gzip"}).status_code == 400
    assert http.post("/v1/messages/count_tokens", json={"model": "claude-opus-5", "messages": [user("Hi")]}).is_success
    assert (len(served.trace.events), served.trace.skipped, caplog.text) == (0, 3, "")


def test_one_connection_carries_many_requests_and_a_hang_up_harms_nobody(served, http, caplog):
    for sent in (opening(len(HELLO)) + HELLO[:5], b"POST /v1/mess", opening(len(HELLO)) + HELLO):
        with connection(served) as client:
            client.sendall(sent)
    replies = [http.post("/v1/messages", content=HELLO) for _ in range(3)]
    assert len({id(reply.extensions["network_stream"]) for reply in replies}) == 1
    served.close()
    assert ([exchange.status for exchange in served.trace.exchanges], caplog.text) == ([200] * 4, "")


@pytest.mark.parametrize("more", ["", "Expect: 100-continue\r\n"])
@pytest.mark.parametrize("length", [MAX_REQUEST_BYTES + 1, 10**12])
def test_a_body_over_the_limit_is_refused_before_it_is_sent(served, more, length):
    with connection(served) as client:
        client.sendall(opening(length, more))
        assert client.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_body_over_the_limit_is_refused_however_it_hides_its_size(served, http, monkeypatch):
    monkeypatch.setattr(handler, "MAX_REQUEST_BYTES", 100_000)
    large = json.dumps(body(user("a" * 3_000_000))).encode()
    for content, headers in [(large, {}), (iter([large]), {}), (gzip.compress(large), {"content-encoding": "gzip"})]:
        assert (
            http.post("/v1/messages", content=content, headers=headers).json()["error"]["type"] == "request_too_large"
        )
    assert http.post("/v1/messages", content=HELLO).is_success and len(served.trace.events) == 1


def test_a_damaged_body_never_breaks_the_server_its_file_or_its_viewer(tmp_path):
    with serve(save=tmp_path / "run.jsonl") as server, httpx2.Client(base_url=server.url) as http:

        @settings(max_examples=80)
        @given(mutations(RICH_BODY))
        def send(damaged):
            assert http.post("/v1/messages", content=json.dumps(damaged)).status_code in (200, 400, 404)

        send()
        for odd in (b'"\\ud800"', b"NaN", b"[" * 900 + b"]" * 900):
            assert http.post("/v1/messages", content=HELLO.replace(b'"Hello"', odd)).status_code == 400
        assert http.get(page_url(server)).status_code == 200
    saved = open_trace(tmp_path / "run.jsonl")
    assert not saved.problems and len(saved.exchanges) == len(server.trace.exchanges) > 40


def test_captured_text_stays_text_in_the_page(served, http):
    http.post("/v1/messages", json=body(user("</script>Kettle")))
    page = http.get(page_url(served)).text
    assert "Kettle" in page and "</script>Kettle" not in page


def test_closing_frees_the_port_even_while_a_client_is_connected(served, http):
    http.post("/v1/messages", content=HELLO)
    served.close()
    with pytest.raises(httpx2.TransportError):
        http.post("/v1/messages", content=HELLO)
    with serve(port=httpx2.URL(served.url).port) as again:
        assert again.url == served.url


def test_it_listens_on_loopback_only(served):
    port = httpx2.URL(served.url).port
    addresses = {each.laddr.ip for each in psutil.Process().net_connections() if each.laddr.port == port}
    assert {"127.0.0.1"} <= addresses <= {"127.0.0.1", "::1"}


@pytest.mark.parametrize("setting", [{"port": 70000}, {"port": "80"}, {"call_tools": "no"}, {"script": "Hello"}])
def test_a_wrong_setting_is_named(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        serve(**setting)

import anthropic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlib import connect
from lessonlib.analysis.refusals import offending_blocks
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.offline.api.validation import refusal_behind
from lessonlib.views.wording.refusals import explain_refusal
from tests.helpers.support import (
    HOUR,
    JSON_VALUES,
    MARK,
    RICH_BODY,
    assistant,
    body,
    call,
    definition,
    mutations,
    post,
    prose,
    result,
    text,
    user,
)

HI, ASKED = user("Hi"), assistant(call("a"))
SYSTEM_TURN = {"role": "system", "content": "Be brief."}
EFFORT_TURN = {"role": "system", "content": [], "output_config": {"effort": "low"}}
REFUSED = [
    (body(HI, ASKED, user("Well?")), "messages.1: `tool_use` ids were found without", "messages.1.content.0"),
    (body(HI, ASKED), "messages.1: `tool_use` ids were found without", "messages.1.content.0"),
    (body(HI, ASKED, user(text("Here"), result("a"))), "immediately after: a.", "messages.1.content.0"),
    (body(HI, user(result("z"))), "messages.0.content.1: unexpected `tool_use_id`", "messages.1.content.0"),
    (
        body(HI, assistant(call("a"), call("a")), user(result("a"))),
        "content.1: `tool_use` ids must be unique",
        "messages.1.content.1",
    ),
    (body(HI, ASKED, user(result("a"), result("a"))), "must have a single result", "messages.2.content.1"),
    (body(tools=[definition(), definition()]), "tools: Tool names must be unique.", "tools.1"),
    (body(tools=[definition("a b")]), "tools.0.custom.name: String should match pattern", "tools.0"),
    (body(tools=[definition("a\n")]), "tools.0.custom.name: String should match pattern", "tools.0"),
    (body(tools=[definition() | {"input_schema": {}}]), "tools.0.custom.input_schema.type: Field required", "tools.0"),
    (body(user(text(""))), "messages: text content blocks must be non-empty", "messages.0.content.0"),
    (body(user(" \n")), "must contain non-whitespace text", "messages.0.content.0"),
    (body(user(text("", MARK))), "content.0.text: cache_control cannot be set for empty", "messages.0.content.0"),
    (
        body(user(*[text("a", MARK)] * 5)),
        "A maximum of 4 blocks with cache_control may be provided. Found 5.",
        "messages.0.content.4",
    ),
    (body(user(*[text("a", MARK)] * 4, text("b")), cache_control=MARK), "Found 5.", "messages.0.content.3"),
    (body(user(text("a", {}))), "cache_control.type: Field required", "messages.0.content.0"),
    (
        body(user(text("a", HOUR)), system=[text("s", MARK)]),
        "messages.0.content.0.cache_control.ttl: a ttl='1h'",
        "messages.0.content.0",
    ),
    (body(user(text("a", HOUR)), cache_control=MARK), "different ttl", "messages.0.content.0"),
    (body(user(prose(200_001))), "tokens > 200000 maximum", None),
    (body(HI, assistant("Sure")), "does not support assistant message prefill", "messages.1.content.0"),
    (body(HI, SYSTEM_TURN), 'Unexpected role "system"', "messages.1.content.0"),
    (body(SYSTEM_TURN, HI, model="claude-opus-5"), "must follow a user turn", "messages.0.content.0"),
]
PICTURE = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}
SEARCHED = [
    {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
    {"type": "web_search_tool_result", "tool_use_id": "s", "content": []},
]
ACCEPTED = [
    body(HI, HI, assistant("a"), assistant("b"), HI),
    body(assistant("Welcome."), HI),
    body(
        HI,
        assistant(call("a"), call("b")),
        user(result("b", "")),
        user(result("a", [text("x"), PICTURE]), text("More")),
    ),
    body(HI, ASKED, user({"type": "tool_result", "tool_use_id": "a"})),
    body(user(PICTURE, {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Tea."}})),
    body(
        HI,
        assistant({"type": "thinking", "thinking": "", "signature": "s"}, *SEARCHED, text("a")),
        HI,
        thinking={"type": "adaptive"},
    ),
    body(
        tools=[{"type": "web_search_20250305", "name": "web_search"}, {"type": "mcp_toolset", "mcp_server_name": "a"}]
    ),
    body(temperature=0, top_p=0.5, metadata={"user_id": "a"}, system=""),
    body(HI, assistant(text(" "), call("a") | {"caller": None}), user(result("a"))),
    body(HI, assistant("a"), EFFORT_TURN, HI, EFFORT_TURN | {"content": ""}, model="claude-opus-5"),
    body(HI, {"role": "system", "output_config": {"effort": "low"}}, model="claude-opus-5"),
    body(HI, assistant(*SEARCHED), SYSTEM_TURN, SYSTEM_TURN, model="claude-opus-5"),
    body(HI, assistant({"type": "compaction", "content": "So far: a greeting."})),
    body(tools=[definition() | {"input_schema": {"type": "object", "properties": None, "required": None}}]),
    body(thinking={"type": "enabled", "budget_tokens": 1024}, max_tokens=1025),
    body(thinking={"type": "disabled"}, model="claude-opus-5"),
    body(user(text("a") | {"cache_control": None, "citations": None}), tools=[], system=[]),
    body(HI, assistant("Sure"), model="claude-haiku-4-5-20251001"),
    body(HI, SYSTEM_TURN, model="claude-opus-4-8"),
    body(HI, SYSTEM_TURN, model="claude-sonnet-9"),
    body(user(*[text("a", MARK)] * 4), cache_control=MARK),
]


@pytest.mark.parametrize(("request_body", "message", "path"), REFUSED, ids=[case[1][:40] for case in REFUSED])
def test_a_refusal_is_the_sdks_exception_and_the_views_explain_it(request_body, message, path):
    client = connect()
    with pytest.raises(anthropic.BadRequestError) as raised:
        client.messages.create(**request_body)
    assert message in raised.value.api_message and raised.value.type == "invalid_request_error"
    [exchange] = client.trace.exchanges
    assert explain_refusal(exchange)
    assert path is None or path in [block.path for block in offending_blocks(exchange)]


@pytest.mark.parametrize("request_body", ACCEPTED)
def test_what_the_real_api_takes_is_taken(request_body):
    response = post(OfflineAPI(), request_body)
    assert response.status_code == 200, response.text


def test_the_other_statuses():
    with pytest.raises(anthropic.NotFoundError, match="model: gpt-x"):
        connect().messages.create(**body(model="gpt-x"))
    with pytest.raises(anthropic.ContentTooLargeError) as raised:
        connect().messages.create(**body(user("a" * 33 * 2**20)))
    assert raised.value.type == "request_too_large"
    missing = post(OfflineAPI(), {"model": "claude-sonnet-4-6", "messages": [HI]})
    assert missing.json()["error"]["message"] == "max_tokens: Field required"


@pytest.mark.parametrize(
    "raw",
    [b"", b"{", b"\xff", b'{"a": NaN}', b'{"model": "\\ud800"}', b"[" * 100_000, b"[" * 500 + b"]" * 500],
    ids=range(7),
)
def test_what_is_not_json_gets_a_400(raw):
    assert post(OfflineAPI(), raw).status_code == 400


@settings(max_examples=600)
@given(mutations(RICH_BODY) | JSON_VALUES, st.sampled_from(["", "unheard-of"]))
def test_no_json_body_crashes_the_api_and_the_same_request_gets_the_same_reply(request_body, betas):
    first, second = (post(OfflineAPI(), request_body, betas=betas) for _ in range(2))
    assert first.status_code in (200, 400, 404), first.text
    assert first.content == second.content
    assert refusal_behind("Words that no rule has.", request_body) is None


def test_the_body_that_is_mutated_is_itself_valid():
    assert post(OfflineAPI(), RICH_BODY).status_code == 200

"""Ordinary mistakes: each draws a 400, marks the block at fault and no other, and is explained truly."""

import json

import anthropic
import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from lessonlib import check, connect, record
from lessonlib.analysis.refusals import offending_blocks
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.offline.api.rules.fields import TABLE_FILE
from lessonlib.offline.api.rules.json_schema import KEYWORDS, is_schema
from lessonlib.offline.api.validation import refusal_behind
from lessonlib.views.wording.refusals import explain_api_error, explain_refusal
from tests.helpers.support import (
    JSON_VALUES,
    MARK,
    assistant,
    body,
    call,
    definition,
    mutations,
    post,
    result,
    text,
    user,
)
from tools.field_table import table_text

HI, ASKED = user("Hi"), assistant(call("a"))
CALL, RESULT, FIRST = ["messages.1.content.0"], ["messages.2.content.0"], ["messages.0.content.0"]
DEFERRED = definition("ring") | {"defer_loading": True}
BUDGET = {"thinking": {"type": "enabled", "budget_tokens": 1024}, "max_tokens": 2000}
FORCED = {"tools": [definition()], "tool_choice": {"type": "any"}}
REFERENCE = [{"type": "tool_reference", "tool_name": "ring"}]
OLD_VERSION = {"anthropic-version": "2023-06-01"}
FORMAT = {"type": "json_schema", "schema": {}}
DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Tea."}}
CITATION = {"type": "web_search_result_location", "cited_text": "a", "encrypted_index": "b", "title": "c", "url": "d"}
CITED = text("Tea.") | {"citations": [CITATION]}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
SYSTEM = {"role": "system", "content": "Be brief."}


def answered(**fields):
    return body(HI, ASKED, user(result("a") | fields))


def schema(**keywords):
    return body(tools=[definition("ring"), definition() | {"input_schema": {"type": "object", **keywords}}])


def refused(request):
    client = connect()
    with pytest.raises(anthropic.BadRequestError):
        client.messages.create(**body(), extra_body=request)
    return client.trace.exchanges[0]


MISTAKES = [
    (answered(iserror=True), "tool_result.iserror: Extra inputs", RESULT, "nearest valid one is is_error"),
    (answered(is_error=True, content=""), "cannot be empty if `is_error`", RESULT, "what went wrong"),
    (answered(is_error=True, content=[]), "cannot be empty if `is_error`", RESULT, "what went wrong"),
    (answered(is_error="yes"), "is_error: Input should be a valid boolean", RESULT, "cannot take"),
    (answered(content={"a": 1}), "content: Input should be a valid list", RESULT, "cannot take"),
    (answered(content=[text("a") | {"txt": 1}]), "content.0.text.txt: Extra", RESULT, "nearest valid one is text"),
    (answered(content=REFERENCE), "Tool reference 'ring' not found", RESULT, "not in tools"),
    (body(HI, ASKED, user({"type": "tool_result", "id": "a"})), "Field required", RESULT, "tool_use_id is missing"),
    (body(HI, assistant(call("a") | {"index": 0})), "content.0.tool_use.index: Extra", CALL, "no field index"),
    (body(HI, assistant(call("functions.t:0"))), "tool_use.id: String should match", CALL, "call's id"),
    (body(HI, assistant(call("a"), call("b")), user(result("a"))), "after: b.", ["messages.1.content.1"], "no result"),
    (body(HI, {"id": "msg_1", **assistant("Yes.")}, HI), "messages.1.id: Extra", CALL, "to_param()"),
    (body(HI | {"cache_control": MARK}), "messages.0.cache_control: Extra", FIRST, "goes on a block"),
    (body(HI | {"prefill": 1}), "messages.0.prefill: Extra", FIRST, "valid ones are content, role"),
    (body(HI | {"role": "tool"}), "messages.0.role: Input should be", FIRST, "cannot take"),
    (body(user({"type": "txt"})), "Input tag 'txt'", FIRST, "nearest valid one is text"),
    (body(user(call("a"))), "can only be in", FIRST, "belong in assistant"),
    (
        body(HI, assistant(text(" "), call("a")), user(result("a"), text(" "))),
        "non-white",
        ["messages.2.content.1"],
        "blank",
    ),
    (body(HI, ASKED, SYSTEM, user(result("a")), model="claude-opus-5"), "must follow", RESULT, "goes after a user"),
    (body(response_format={}), "response_format: Extra", [], "no field response_format"),
    (body(system=None), "system: Input should be a valid list", [], "cannot take"),
    (body(model=5), "model: Input should be a valid string", [], "cannot take"),
    (body(user(text("a", MARK)), cache_control={}), "cache_control.type: Field required", [], "looks like"),
    (body(user(text("a", MARK | {"ttl": "2h"}))), "ttl: Input should be", FIRST, '"5m" or "1h"'),
    (schema(anyOf=[{}]), "oneOf, allOf, or anyOf at the top", ["tools.1"], "at its top"),
    (schema(properties={"a": {"type": "str"}}), "JSON schema is invalid", ["tools.1"], "not valid JSON Schema"),
    (schema(properties={"filter[a]": {}}), "Property keys should match", ["tools.1"], "property's name"),
    (body(tools=[definition() | {"descripton": ""}]), "custom.descripton: Extra", ["tools.0"], "is description"),
    (body(tools=[{"type": "function"}]), "Input tag 'function'", ["tools.0"], "no type function"),
    (body(tools=[DEFERRED]), "All tools cannot be deferred", ["tools.0"], "Every tool is deferred"),
    (
        body(tools=[definition(), DEFERRED | {"cache_control": MARK}]),
        "cache_control",
        ["tools.1"],
        "outside the cached",
    ),
    (body(tool_choice={"type": "tool", "name": "ring"}), "not found in provided", [], "does not offer"),
    (body(thinking={"type": "enabled", "budget_tokens": 100}), "greater than or equal to 1024", [], "at least 1,024"),
    (body(**BUDGET | {"max_tokens": 1024}), "must be greater than", [], "larger than its budget"),
    (body(**BUDGET, **FORCED), "forces tool use", [], "cannot go with a forced"),
    (body(**BUDGET, model="claude-opus-4-7"), "type.enabled", [], "thinking mode"),
    (body(thinking={"type": "adaptive"}, model="claude-haiku-4-5"), "type.adaptive", [], "thinking mode"),
    (body(thinking={"type": "adaptive"}, model="claude-opus-4-5-20251101"), "type.adaptive", [], "thinking mode"),
    (body(thinking={"type": "disabled"}, model="claude-fable-5"), "type.disabled", [], "thinking mode"),
    (body(thinking={"type": "disabled"}, model="claude-opus-5-6"), "type.disabled", [], "thinking mode"),
    (body(**FORCED, model="claude-sonnet-5-5"), "not supported", [], "cannot be forced"),
    (body(**FORCED, max_tokens=0), "max_tokens: 0", [], "only warms"),
    (body(stream=True, max_tokens=0), "max_tokens: 0", [], "only warms"),
    (body(compaction={"type": "summarize"}, max_tokens=0), "max_tokens: 0", [], "only warms"),
    (body(output_config={"format": FORMAT}, max_tokens=0), "max_tokens: 0", [], "only warms"),
    (body(temperature=1), "temperature: not supported", [], "no sampling"),
    (body(top_k=5, model="claude-haiku-4-5"), "top_k: not supported", [], "no sampling"),
    (body(HI, assistant(DOCUMENT), HI), "document is not allowed", CALL, "Documents belong in user"),
    (body(user(CITED)), "cited text is not allowed", FIRST, "citations in assistant"),
    (body(HI, assistant(FOUND), HI), "in `web_search_tool_result` blocks: s.", CALL, "lost its call"),
]


@pytest.mark.parametrize(("request_body", "message", "paths", "why"), MISTAKES, ids=[case[1] for case in MISTAKES])
def test_a_mistake_is_refused_marked_and_explained(request_body, message, paths, why):
    exchange = refused(request_body)
    assert message in exchange.error
    assert [block.path for block in offending_blocks(exchange)] == paths
    assert why in explain_refusal(exchange)


@pytest.mark.parametrize("request_body", [body(top_p=0.5), body(HI, assistant(DOCUMENT), user(CITED))])
def test_the_older_version_of_the_api_still_takes_these(request_body):
    assert connect().messages.create(**body(), extra_body=request_body, extra_headers=OLD_VERSION).content


def recorded(request, message, status=400):
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    http = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(status, json=error)))
    client = anthropic.Anthropic(api_key="none", base_url="http://offline.invalid", http_client=http, max_retries=0)
    trace = record(client)
    with pytest.raises(anthropic.APIStatusError):
        client.messages.create(**body(), extra_body=request)
    return trace.exchanges[0]


THOUGHT = body(HI, assistant({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}, text("Yes.")), HI)
TWO_FAULTS = body(user(text("")), tools=[definition(), definition()], temperature=1, from_a_beta=True)
UNBOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove it."


@pytest.mark.parametrize(
    ("request_body", "message", "why", "paths"),
    [
        (TWO_FAULTS, "messages: text content blocks must be non-empty", "blank", FIRST),
        (TWO_FAULTS, "Upstream said: tools: Tool names must be unique.", "same name", ["tools.0", "tools.1"]),
        (THOUGHT, f"messages.1.content.0: {UNBOUND}", "Only append", CALL),
        (body(), "prompt is too long: 200001 tokens > 200000 maximum", "does not fit", []),
        (body(), "tools: Tool names must be unique.", None, []),
        (body(), "messages.0.content.0: prefill is a non-empty word", None, []),
        (TWO_FAULTS, "Your credit balance is too low.", None, []),
    ],
)
def test_a_recorded_error_is_explained_only_if_the_request_bears_it_out(request_body, message, why, paths):
    exchange = recorded(request_body, message)
    assert why in explain_refusal(exchange) if why else explain_refusal(exchange) == ""
    assert [block.path for block in offending_blocks(exchange)] == paths


def test_the_table_of_fields_is_current():
    assert TABLE_FILE.read_text(encoding="utf-8") == table_text(), "Run python -m tools.field_table"


def test_a_check_names_the_nearest_field():
    with check("typo") as outcome:
        connect().messages.create(**answered(iserror=True))
    assert "nearest valid one is is_error" in outcome.message


def test_a_whole_reply_is_refused_but_its_blocks_go_back_in_any_form():
    client, request = connect(), body(model="claude-opus-5", **FORCED)
    reply = client.messages.create(**request)
    results = user(result(reply.content[-1].id))
    for whole in (reply, reply.model_dump()):
        with pytest.raises(anthropic.BadRequestError) as raised:
            client.messages.create(**request | {"messages": [HI, whole, results]})
        assert "to_param()" in explain_api_error(raised.value)
    for message in (reply.to_param(), assistant(*reply.model_dump()["content"])):
        assert client.messages.create(**request | {"messages": [HI, message, results]}).content


def test_half_a_surrogate_pair():
    message = post(OfflineAPI(), body(user("😀 \\ud800 \ud83d!"))).json()["error"]["message"]
    assert "not valid JSON" in message
    for words in (message, "The request body is not valid JSON: no low surrogate in string"):
        assert "half of a" in refusal_behind(words, None).explanation


def test_a_recorded_request_that_is_nested_too_deep_is_left_unexplained():
    deep = {}
    for _ in range(5000):
        deep = {"items": deep}
    assert refusal_behind("Words that no rule has.", schema(items=deep)) is None


def test_only_an_unknown_beta_lets_unknown_fields_and_types_pass():
    novel = body(user(text("Hi") | {"x": 1}, {"type": "from_the_future"}), novel=[1])
    assert post(OfflineAPI(), novel, betas="compact-2026-01-12").status_code == 400
    assert post(OfflineAPI(), novel, betas="compact-2026-01-12, unheard-of").status_code == 200
    assert post(OfflineAPI(), body(HI, ASKED), betas="unheard-of").status_code == 400


def test_interleaved_thinking_may_have_a_budget_above_max_tokens():
    request = body(**BUDGET | {"max_tokens": 500})
    assert post(OfflineAPI(), request, betas="interleaved-thinking-2025-05-14").status_code == 200


CODING_AGENT = body(
    user(text("<system-reminder>Be tidy.</system-reminder>"), text("Ring the bell")),
    SYSTEM,
    {"role": "system", "content": [], "output_config": {"effort": "high"}},
    assistant({"type": "thinking", "thinking": "", "signature": "c2ln"}, call("a", query="ring")),
    user(result("a", REFERENCE), text("Loaded.", MARK)),
    model="claude-opus-5-6",
    stream=True,
    system=[text("x-anthropic-billing-header: v=1;"), text("You help.", MARK), text("Work well.", MARK)],
    tools=[definition(), DEFERRED],
    metadata={"user_id": "a"},
    thinking={"type": "adaptive"},
    context_management={"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
)


def test_a_coding_agents_request_is_taken():
    assert post(OfflineAPI(), CODING_AGENT, "/v1/messages?beta=true").status_code == 200


@settings(max_examples=300, derandomize=True)
@given(mutations(CODING_AGENT), st.sampled_from(["", "unheard-of"]))
def test_whatever_is_refused_is_explained(request_body, betas):
    response = post(OfflineAPI(), request_body, betas=betas)
    assert response.status_code == 200 or refusal_behind(response.json()["error"]["message"], request_body).explanation
    assert refusal_behind("Words that no rule has.", request_body) is None


SCHEMAS = st.recursive(
    JSON_VALUES | st.sampled_from(["string", "str", ["null", "integer"], {}]),
    lambda inner: (
        st.dictionaries(st.sampled_from(sorted(KEYWORDS.keys() - {"$id"})), inner, max_size=2)
        | st.lists(inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=400, derandomize=True)
@given(st.sampled_from(sorted(KEYWORDS.keys() - {"$id"})), SCHEMAS)
def test_schemas_are_judged_as_the_meta_schema_judges_them(keyword, value):
    assert is_schema({keyword: value}) == Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(
        {keyword: value}
    )


def conversation(model, turns=3, **fields):
    request = body(user("One"), model=model, system="Be brief.", **fields)
    for _ in range(turns):
        with connect().messages.stream(**request) as stream:
            request["messages"] += [assistant(*stream.get_final_message().to_dict()["content"]), user("More")]
    return request


def status(request):
    return post(OfflineAPI(), request).status_code


@pytest.mark.parametrize(("field", "why"), [("thinking", "was edited"), ("signature", "does not match")])
def test_our_own_thinking_cannot_be_edited(field, why):
    request = conversation("claude-opus-5")
    request["messages"][5]["content"][0][field] += "x"
    exchange = refused(request)
    assert why in explain_refusal(exchange)
    assert [block.path for block in offending_blocks(exchange)] == ["messages.5.content.0"]


def test_thinking_is_bound_to_its_history_on_the_models_that_check():
    assert status(conversation("claude-opus-5") | {"system": "Changed."}) == 200
    request = conversation("claude-fable-5-2", tools=[definition()])
    reordered = json.loads(json.dumps(request, sort_keys=True))
    assert status(reordered | {"system": [text("Be brief.", MARK)], "tools": [definition(), DEFERRED]}) == 200
    exchange = refused(request | {"system": "Changed."})
    assert "bound to a different conversation" in exchange.error and "Only append" in explain_refusal(exchange)
    dropping = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    reply = post(OfflineAPI(), request | {"system": "Changed.", "thinking": dropping}).json()
    assert [each["path"] for each in reply["input_transformations"]] == [f"messages.{n}.content.0" for n in (1, 3, 5)]


def test_the_order_of_tools_and_space_at_a_texts_ends_do_not_unbind_thinking():
    tools = [definition("look"), definition("ring")]
    request = conversation("claude-opus-5-6", tools=tools)
    assert status(request | {"tools": tools[::-1], "system": " Be brief.\n"}) == 200
    assert status(request | {"messages": [user(text("One\n")), *request["messages"][1:]]}) == 200
    assert status(request | {"system": "Be  brief."}) == status(request | {"tools": tools[:1]}) == 400


@pytest.mark.parametrize(("dropped", "expected"), [([1], 200), ([5], 200), ([1, 3, 5], 200), ([3], 400)])
def test_thinking_may_be_dropped_from_either_end_but_leave_no_gap(dropped, expected):
    request = conversation("claude-fable-5-2")
    for index in dropped:
        del request["messages"][index]["content"][0]
    assert status(request) == expected

"""Context that the API manages, through the real SDK, with its replies held to the SDK's types."""

import anthropic
import pytest
from hypothesis import given, settings

from lessonlib import Agent, connect, estimate_tokens
from lessonlib.analysis.refusals import offending_blocks
from lessonlib.messages.context_edits import CLEAR_RESULTS, CLEAR_THINKING, PLACEHOLDER
from lessonlib.messages.history_edits import without_thinking
from lessonlib.messages.json_values import dump, plain_json
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.offline.api.validation import refusal_behind
from lessonlib.offline.model.respond import Reply
from lessonlib.views.wording.refusals import explain_api_error
from tests.helpers.support import MARK, assistant, body, call, definition, mutations, post, prose, result, text, user

SUMMARISE, BINDING = {"compaction": {"type": "summarize"}}, "claude-fable-5-2"
CACHED = {"system": [text(prose(1100), MARK)], "cache_control": MARK}
SEARCHED = [user("Go."), assistant(call("a")), user(result("a", [{"type": "tool_reference", "tool_name": "ring"}]))]
FACTS = [user("Hello there. The door code is 4711."), assistant(text("Noted."))]
QUESTION = user("What is the door code?")


def strict(**options):
    client = connect(**options)
    client._strict_response_validation = True
    return client


def create(request, client=None):
    return (client or strict()).beta.messages.create(**request)


def total(usage):
    return usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens


def handed_to_the_model(request):
    handed = []
    api = OfflineAPI(model=lambda seen: handed.append(seen) or Reply("Yes."))
    assert post(api, plain_json(request)).status_code == 200
    return dump(handed)


def tools(words=400, salt="bell"):
    return [definition(), definition("ring", prose(words, salt)) | {"defer_loading": True}]


def uses(*names):
    messages = [user("Go.")]
    for name in names:
        messages += [assistant(call(name, name, about=f"input-{name}")), user(result(name, prose(500, name * 3)))]
    return messages


def clearing(keep=1, **fields):
    edit = {"trigger": {"type": "tool_uses", "value": 2}, "keep": {"type": "tool_uses", "value": keep}} | fields
    return {"context_management": {"edits": [{"type": CLEAR_RESULTS, **edit}]}}


def test_a_deferred_definition_costs_nothing_until_it_is_referred_to_and_then_its_true_size():
    def cost(messages, words):
        request = body(*messages, tools=tools(words))
        assert (tokens := total(create(request).usage)) == estimate_tokens(request)
        return tokens

    assert cost([user("Go.")], 400) == cost([user("Go.")], 900)
    assert cost(SEARCHED, 900) - cost(SEARCHED, 400) == 500
    assert "bell" not in handed_to_the_model(body(tools=tools()))
    assert "bell" in handed_to_the_model(body(*SEARCHED, tools=tools()))


def test_a_referred_definition_is_cached_at_its_reference_and_not_with_the_tools():
    client = strict()
    first = create(body(SEARCHED[0], tools=tools(), **CACHED), client).usage
    found = create(body(*SEARCHED, tools=tools(), **CACHED), client).usage
    assert found.cache_read_input_tokens == first.cache_creation_input_tokens
    reworded = create(body(*SEARCHED, tools=tools(salt="gong"), **CACHED), client).usage
    assert (reworded.cache_read_input_tokens, reworded.cache_creation_input_tokens) == (
        found.cache_read_input_tokens,
        found.cache_creation_input_tokens,
    )


def test_what_is_not_simulated_is_owned_up_to():
    client, search = strict(), {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"}
    threshold = {"edits": [{"type": "compact_20260112", "trigger": {"type": "input_tokens", "value": 100}}]}
    create(body(tools=[search, *tools()], context_management=threshold), client)
    assert client.trace.exchanges[0].reason.count("is not simulated") == 2


@pytest.mark.parametrize("lifetime", [{}, {"clear_at": "next_user_message"}])
def test_a_system_message_leaves_the_prefix_cached(lifetime):
    client, note = strict(), {"role": "system", "content": "Mind the gap.", **lifetime}
    request = body(user("One"), model="claude-opus-4-8", **CACHED)
    for more in ([], [assistant(text("Yes.")), user("Two"), note], [assistant(text("Yes.")), user("Three")]):
        request["messages"] += more
        create(request, client)
    first, second, third = (exchange.usage for exchange in client.trace.exchanges)
    assert second.read == first.written and third.read == second.read + second.written
    assert ("Mind the gap" in handed_to_the_model(request)) == (not lifetime)


@pytest.mark.parametrize(
    ("fields", "gone"),
    [
        ({}, "ab"),
        ({"keep": 0}, "abc"),
        ({"keep": 5}, ""),
        ({"trigger": {"type": "tool_uses", "value": 3}}, ""),
        ({"trigger": {"type": "input_tokens", "value": 1500}}, "ab"),
        ({"trigger": {"type": "input_tokens", "value": 2000}}, ""),
        ({"exclude_tools": ["a"]}, "b"),
        ({"clear_at_least": {"type": "input_tokens", "value": 900}}, "ab"),
        ({"clear_at_least": {"type": "input_tokens", "value": 1100}}, ""),
    ],
)
def test_old_results_are_cleared_from_sight_and_from_the_bill(fields, gone):
    plain = body(*uses(*"abc"))
    request = plain | clearing(**fields)
    reply, seen = create(request), handed_to_the_model(request)
    assert "".join(name for name in "abc" if f"{name * 3} " not in seen) == gone
    assert seen.count(PLACEHOLDER) == len(gone) and seen.count("input-") == 3
    before, after = total(create(plain).usage), total(reply.usage)
    edits = [(edit.cleared_tool_uses, edit.cleared_input_tokens) for edit in reply.context_management.applied_edits]
    assert edits == ([(len(gone), before - after)] if gone else [])
    del request["max_tokens"]
    count = strict().beta.messages.count_tokens(**request)
    assert (count.input_tokens, count.context_management.original_input_tokens) == (after, before)


@pytest.mark.parametrize(("inputs", "left"), [(True, "c"), (["b"], "ac"), (False, "abc")])
def test_inputs_go_only_if_asked(inputs, left):
    seen = handed_to_the_model(body(*uses(*"abc"), **clearing(clear_tool_inputs=inputs)))
    assert "".join(name for name in "abc" if f"input-{name}" in seen) == left


def test_the_window_is_checked_after_clearing_and_a_script_gets_what_was_sent():
    client, request = strict(window=1000, script=[lambda sent: str("aaa" in dump(sent))]), body(*uses(*"abc"))
    with pytest.raises(anthropic.BadRequestError, match="too long"):
        create(request, client)
    assert create(request | clearing(), client).content[0].text == "True"


def test_clearing_spoils_the_cache_from_that_point():
    client = strict()
    for names in ("", "a", "ab", "abc"):
        create(body(*uses(*names), **CACHED, **clearing()), client)
    first, _, kept, cleared = (exchange.usage for exchange in client.trace.exchanges)
    assert kept.read > cleared.read == first.written


@pytest.mark.parametrize(("excluded", "calls"), [([], []), (["load_skill"], ["ring_bell"])])
def test_a_cleared_skill_is_no_longer_followed(excluded, calls):
    skill = '<skill name="closing">\n1. Call `look`.\n2. Call `ring_bell`.\n</skill>'
    history = [user("Do the closing."), assistant(call("a", "load_skill", name="closing")), user(result("a", skill))]
    history += [assistant(call("b")), user(result("b"))]
    offered = [definition("load_skill", "Load a skill."), definition(), definition("ring_bell", "Ring the bell.")]
    edit = clearing(trigger={"type": "tool_uses", "value": 1}, exclude_tools=excluded)
    reply = create(body(*history, tools=offered, **edit))
    assert [block.name for block in reply.content if block.type == "tool_use"] == calls


def test_the_agent_and_the_tool_runner_carry_the_edits_through():
    @anthropic.beta_tool
    def look() -> str:
        """Look."""
        return prose(200)

    script = [("look", {})] * 3 + ["Done."]
    runner = strict(script=script).beta.messages.tool_runner(**body(tools=[look], **clearing()), thread=False)
    assert runner.until_done().context_management.applied_edits[0].cleared_tool_uses == 2
    agent = Agent(strict(script=script), tools=[look.func], options={"extra_body": clearing()})
    assert agent.run("Go.").trace.exchanges[-1].response["context_management"]["applied_edits"]


def talk(turns=3, model=BINDING, **fields):
    request = body(user("One"), model=model, system="Be brief.", **fields)
    for n in range(turns):
        request["messages"] += [create(request).to_param(), user(f"More {n}")]
    return request


def is_unbound(request):
    response = post(OfflineAPI(), plain_json(request))
    assert response.status_code == 200 or "bound to a different" in response.text
    return response.status_code == 400


def compacted(request, end):
    summary = create(request | {"messages": request["messages"][:end]} | SUMMARISE)
    return request | {"messages": [summary.to_param(), *request["messages"][end:]]}


def test_a_home_made_summary_breaks_kept_thinking_until_that_is_stripped():
    request = talk()
    messages = [user("<summary>We talked.</summary>"), *request["messages"][4:]]
    assert is_unbound(request | {"messages": messages})
    assert not is_unbound(request | {"messages": without_thinking(plain_json(messages))})
    assert not is_unbound(request | {"messages": messages, "model": "claude-opus-5"})


def test_the_servers_summary_keeps_thinking_valid_on_the_documented_conditions():
    request = talk()
    once = compacted(request, 2)
    assert not is_unbound(once) and not is_unbound(compacted(request, 3)) and not is_unbound(compacted(once, 3))
    assert is_unbound(once | {"system": "Changed."})
    assert is_unbound(once | {"messages": [once["messages"][0], *once["messages"][3:]]})
    assert is_unbound(compacted(request | {"model": "claude-opus-5"}, 2) | {"model": BINDING})
    whole = compacted(request, 7) | {"system": "Changed."}
    whole["messages"] += [create(whole).to_param(), user("And?")]
    assert not is_unbound(whole)


def test_editing_breaks_no_signature_but_doing_the_same_at_home_does():
    client = strict(script=[("look", {})] * 4)
    request = body(model=BINDING, tools=[definition()], **clearing())
    for _ in range(4):
        reply = create(request, client)
        request["messages"] += [reply.to_param(), user(result(reply.content[-1].id, prose(50)))]
    assert reply.context_management.applied_edits and not is_unbound(request)
    request["messages"][2]["content"][0]["content"] = PLACEHOLDER
    assert is_unbound(request)


def test_a_signature_covers_a_deferred_tool_once_it_is_referred_to():
    for history, breaks in ((SEARCHED[:1], False), (SEARCHED, True)):
        request = body(*history, model=BINDING, tools=tools())
        request["messages"] += [create(request, strict(script=["Yes."])).to_param(), user("More")]
        assert is_unbound(request | {"tools": tools(salt="gong")}) == breaks


def test_the_binding_beta_reports_a_mismatch_that_it_lets_pass():
    request = talk(1, "claude-opus-5-5") | {"betas": ["thinking-binding-controls-2026-08-01"]}
    assert create(request).input_transformations == []
    assert create(request | {"system": "Changed."}).input_transformations[0].type == "thinking_mismatch_allowed"


@pytest.mark.parametrize(
    ("keep", "left"), [({}, 1), ({"keep": {"type": "thinking_turns", "value": 2}}, 2), ({"keep": "all"}, 3)]
)
def test_old_thinking_is_cleared(keep, left):
    request = talk(context_management={"edits": [{"type": CLEAR_THINKING, **keep}]})
    assert handed_to_the_model(request).count('"signature"') == left
    assert sum(edit.cleared_thinking_turns for edit in create(request).context_management.applied_edits) == 3 - left


def test_compaction_is_billed_in_iterations():
    client = strict()
    reply = create(body(*FACTS, **CACHED, **SUMMARISE), client)
    assert (reply.stop_reason, [block.type for block in reply.content]) == ("compaction", ["compaction"])
    assert total(reply.usage) == reply.usage.output_tokens == 0
    [work], billed = reply.usage.iterations, client.trace.exchanges[0].usage
    assert billed.total == total(work) == estimate_tokens(body(*FACTS, **CACHED))
    assert billed.output == work.output_tokens > 0 and billed.cost > 0


@pytest.mark.parametrize(("instructions", "knows"), [(None, False), ("Keep the `door code`.", True)])
def test_the_model_knows_only_what_the_summary_kept(instructions, knows):
    summary = create(body(*FACTS, compaction={"type": "summarize", "instructions": instructions}))
    for messages in ([summary.to_param(), QUESTION], [user(*summary.to_param()["content"], text(QUESTION["content"]))]):
        assert ("4711" in create(body(*messages)).content[0].text) == knows


def test_what_precedes_an_unsigned_block_is_neither_seen_nor_billed():
    rest = [assistant({"type": "compaction", "content": "We met."}), QUESTION]
    assert "4711" not in handed_to_the_model(body(FACTS[0], *rest))
    assert total(create(body(FACTS[0], *rest)).usage) == total(create(body(*rest)).usage)


def test_a_failed_summary_has_no_content_and_is_billed():
    reply = create(body(*FACTS, max_tokens=2, **SUMMARISE))
    assert (reply.content, reply.stop_reason, reply.usage.iterations[0].output_tokens) == ([], "max_tokens", 2)


@pytest.mark.parametrize("request_body", [body(*FACTS, **SUMMARISE), body(*uses(*"abc"), **clearing())])
def test_a_stream_carries_the_same_and_is_recorded(request_body):
    client = strict()
    whole = create(request_body, client)
    with client.beta.messages.stream(**request_body) as stream:
        assert stream.get_final_message().model_dump(exclude_none=True) == whole.model_dump(exclude_none=True)
    assert client.trace.exchanges[0].response == client.trace.exchanges[1].response


BLOCK = post(OfflineAPI(), body(*FACTS, **SUMMARISE)).json()["content"][0]
THINKING_EDIT, FIRST = {"type": CLEAR_THINKING}, ["messages.0.content.0"]
MARKED_NOTE = {"role": "system", "content": [text("Now.", MARK)], "clear_at": "next_user_message"}


def edits(*each):
    return {"context_management": {"edits": list(each)}}


MISTAKES = [
    (body(FACTS[0], assistant(BLOCK), QUESTION), "block_misplaced", ["messages.1.content.0"], "put it first"),
    (body(assistant(BLOCK, BLOCK), QUESTION), "block_ambiguous", [*FIRST, "messages.0.content.1"], "only the latest"),
    (body(assistant(BLOCK | {"content": "Mine."}), QUESTION), "content_mismatch", FIRST, "as it came"),
    (
        body(assistant(BLOCK | {"signature": BLOCK["signature"] + "x"}), QUESTION),
        "signature_invalid",
        FIRST,
        "as it came",
    ),
    (body(assistant(BLOCK | {"content": ""}), QUESTION), None, FIRST, "as it came"),
    (body(**SUMMARISE) | {"messages": []}, "nothing_to_summarize", [], "must carry"),
    (body(*SEARCHED[:2], **SUMMARISE), "incomplete_turn", ["messages.1.content.0"], "Add the result"),
    (body(**SUMMARISE, **clearing()), None, [], "Leave that setting out"),
    (body(**SUMMARISE, stop_sequences=["x"]), None, [], "Leave that setting out"),
    (body(**SUMMARISE, tools=[definition()], tool_choice={"type": "any"}), None, [], "Leave that setting out"),
    (body(**SUMMARISE, output_config={"format": {"type": "json_schema", "schema": {}}}), None, [], "Leave that"),
    (body(**SUMMARISE, model="claude-haiku-4-5"), None, [], "cannot compact"),
    (body(compaction={"type": "summarize", "instructions": "x" * 16_385}), None, [], "cannot take"),
    (body(**edits(THINKING_EDIT)), None, [], "thinking is off"),
    (body(**edits({"type": CLEAR_RESULTS}, THINKING_EDIT), model=BINDING), None, [], "before any other"),
    (body(**clearing(keep=-1)), None, [], "cannot take"),
    (body(QUESTION, MARKED_NOTE, model=BINDING), None, ["messages.1.content.0"], "no breakpoint"),
]


@pytest.mark.parametrize(("request_body", "code", "paths", "why"), MISTAKES)
def test_each_mistake_has_its_code_its_block_and_its_explanation(request_body, code, paths, why):
    client = strict()
    with pytest.raises(anthropic.BadRequestError) as raised:
        create(request_body, client)
    assert raised.value.body["error"].get("details") == (code and {"error_code": f"compaction_{code}"})
    assert [block.path for block in offending_blocks(client.trace.exchanges[0])] == paths
    assert why in explain_api_error(raised.value)


MANAGED = body(assistant(BLOCK), *SEARCHED, model=BINDING, tools=tools(3))
EVERY_EDIT = edits(
    THINKING_EDIT, *clearing(0, trigger={"type": "tool_uses", "value": 0})["context_management"]["edits"]
)


@settings(max_examples=150, derandomize=True)
@given(mutations(MANAGED | SUMMARISE) | mutations(MANAGED | EVERY_EDIT))
def test_whatever_is_refused_is_explained(request_body):
    for betas in ("", "unheard-of"):
        response = post(OfflineAPI(), request_body, betas=betas)
        if response.status_code != 200:
            assert refusal_behind(response.json()["error"]["message"], request_body).explanation
    assert refusal_behind("Words that no rule has.", request_body) is None

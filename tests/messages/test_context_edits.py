"""Sent versus seen, as it is read from recorded traffic."""

import pytest
from hypothesis import given, settings

from lessonlib.messages.blocks import request_blocks
from lessonlib.messages.context_edits import CLEAR_RESULTS, CLEAR_THINKING, sight
from lessonlib.offline.api.endpoint import OfflineAPI
from tests.helpers.support import JSON_VALUES, assistant, body, call, definition, post, result, text, user

THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "theirs"}
RING = definition("ring") | {"defer_loading": True}
FOUND = result("a") | {"content": [{"type": "tool_reference", "tool_name": "ring"}]}


def unseen(request, reply=None):
    found = sight(request, request_blocks(request), reply).unseen
    return {block.path: fact.why + ("" if fact.certain else "?") for block, fact in found.items()}


def editing(kind, **fields):
    return {"context_management": {"edits": [{"type": kind, **fields}]}}


def report(kind=None, **fields):
    return {"context_management": {"applied_edits": [{"type": kind, **fields}] if kind else []}}


def uses(*names):
    messages = [user("Go.")]
    for name in names:
        messages += [assistant(call(name) | {"name": name}), user(result(name))]
    return messages


def test_the_usual_request_is_seen_as_sent():
    request = body(*uses("a", "b"), tools=[definition()])
    blocks = request_blocks(request)
    assert sight(request, blocks).blocks is blocks and not unseen(request)


def test_a_deferred_tool_is_unseen_until_something_in_sight_refers_to_it():
    tools, history = [definition(), RING], [user("Go."), assistant(call("a")), user(FOUND)]
    assert unseen(body(tools=tools)) == {"tools.1": "deferred"}
    assert not unseen(body(*history, tools=tools))
    cleared = unseen(body(*history, tools=tools, **editing(CLEAR_RESULTS)), report(CLEAR_RESULTS, cleared_tool_uses=1))
    assert cleared == {"messages.2.content.0": "cleared", "tools.1": "deferred?"}


def test_the_servers_count_says_which_results_went():
    request = body(*uses("a", "b", "c", "d"), **editing(CLEAR_RESULTS, exclude_tools=["a"], clear_tool_inputs=["c"]))
    assert unseen(request, report(CLEAR_RESULTS, cleared_tool_uses=2)) == {
        "messages.4.content.0": "cleared",
        "messages.5.content.0": "cleared input",
        "messages.6.content.0": "cleared",
    }
    assert not unseen(request, report())
    assert set(unseen(request, report(CLEAR_RESULTS, cleared_tool_uses=9)).values()) == {"cleared?", "cleared input?"}


def test_without_a_report_only_what_could_have_gone_is_in_doubt():
    history = uses("a", "b", "c", "d")
    assert not unseen(body(*history, **editing(CLEAR_RESULTS)))
    request = body(*history, **editing(CLEAR_RESULTS, trigger={"type": "tool_uses", "value": 3}))
    assert unseen(request) == {"messages.2.content.0": "cleared?"}
    assert sight(request, blocks := request_blocks(request)).blocks == blocks


def test_only_the_last_compaction_with_a_summary_counts():
    def compaction(summary):
        return assistant({"type": "compaction", "content": summary}, text("On."))

    request = body(user("A"), compaction("S"), user("B"), compaction(None), user("C"), system="Be brief.")
    assert unseen(request) == {"messages.0.content.0": "compacted"}


def test_a_fleeting_system_message_expires_at_the_next_user_message():
    note = {"role": "system", "content": "Be brief.", "clear_at": "next_user_message"}
    assert unseen(body(user("A"), note, assistant(text("B")), user("C"), note)) == {"messages.1.content.0": "expired"}


def test_thinking_goes_by_an_edit_by_the_model_or_by_its_signature():
    history = [user("A"), assistant(THOUGHT, text("B")), user("C"), assistant(THOUGHT, call("a")), user(result("a"))]
    first, request = "messages.1.content.0", body(*history, **editing(CLEAR_THINKING))
    assert not unseen(body(*history)) and not unseen(body(*history, **editing(CLEAR_THINKING, keep="all")))
    assert unseen(body(*history, model="claude-haiku-4-5")) == {first: "cleared thinking"}
    assert unseen(request, report(CLEAR_THINKING, cleared_thinking_turns=1)) == {first: "cleared thinking"}
    assert unseen(request) == {first: "cleared thinking?"} and not unseen(request, report())
    dropped = {"input_transformations": [{"type": "thinking_dropped", "path": first}]}
    assert unseen(body(*history), dropped) == {first: "dropped thinking"}


@settings(max_examples=100, derandomize=True)
@given(JSON_VALUES, JSON_VALUES)
def test_malformed_settings_and_reports_never_hide_the_users_words(one, other):
    fields = {"trigger": one, "keep": other, "exclude_tools": one, "clear_tool_inputs": other}
    for kind in (CLEAR_RESULTS, CLEAR_THINKING):
        reply = report(kind, cleared_tool_uses=one, cleared_thinking_turns=other) | {"input_transformations": one}
        for each in (reply, {"context_management": other}):
            assert "messages.0.content.0" not in unseen(body(*uses("a", "b"), **editing(kind, **fields)), each)


@pytest.mark.parametrize(
    ("model", "window", "status"),
    [("claude-sonnet-4-6", None, 200), ("claude-haiku-4-5", None, 400), ("claude-sonnet-4-6", 200_000, 400)],
)
def test_with_no_window_given_each_model_has_its_own(model, window, status):
    request = body(user("字" * 200_000), model=model)
    assert post(OfflineAPI(["Yes."], window=window), request).status_code == status

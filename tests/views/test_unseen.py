"""Sent is not the same as seen, and unknown is not the same as empty."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lessonlib
from lessonlib.analysis.model_context import ContextReader
from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.context_edits import sight
from lessonlib.trace.import_notes import Unrecorded
from lessonlib.views.stepper.still import still_picture
from lessonlib.views.stepper.trace_cards import TraceCards
from lessonlib.views.wording import narration
from lessonlib.views.wording.trace_notes import remark_text
from tests.helpers import managed
from tests.helpers.support import assistant, body, call, definition, result, text, user

FOUND = "tools (seen at its reference)"
DEFERRED, CLEARED = "(sent, not in the context: deferred)", "(sent, not in the context: cleared by the server)"


@pytest.fixture
def places(shown):
    def find(trace, wanted):
        lessonlib.where(trace, wanted)
        return re.split(r"  +", shown[-1][1].splitlines()[1])[1:]

    return find


def requests(stepper):
    return [step for step in stepper.steps if step.kind == "request"]


def still(trace, index):
    return str(still_picture(TraceCards(trace), index, "")).partition("<ol")[0]


def test_a_deferred_tool_enters_the_context_when_a_reference_names_it(shown, places):
    trace = managed.searching()
    assert places(trace, "Ring harbour 1") == [f"tools {DEFERRED}", FOUND, FOUND]
    assert places(trace, "Ring harbour 2") == [f"tools {DEFERRED}"] * 3
    assert places(trace, "PORT_2")[0] == f"tools {DEFERRED} (other letter case)"
    assert trace.places("Ring harbour 2") == [["tools"]] * 3
    first, second, third = map(narration.sentence, requests(TraceCards(trace)))
    assert first == "Request 1 goes out. 3 deferred tools are sent, but are not in the context."
    assert "names port_1, so its definition is now in the context" in second and "context" not in third
    assert [still(trace, n).count("not in the context: deferred") for n in (0, 3)] == [3, 2]
    lessonlib.diff(*trace.requests[:2])
    assert "~ tools: tool (in the context, counted at its reference)" in shown[-1][1] and "NOW IN" in shown[-1][0]


def test_a_cleared_body_is_still_sent(shown, places):
    trace = managed.clearing()
    assert places(trace, "Never sail") == ["not sent", "messages", "messages", f"messages {CLEARED}"]
    assert places(trace, "tides")[-1] == "messages"  # the call still names it
    lessonlib.show(trace)
    assert "cleared by the server. The model no longer sees the body of tides." in shown[-1][1]
    assert re.search(rf"~ messages: user tool_result \w+ {re.escape(CLEARED)}, by skill file", shown[-1][1])
    lessonlib.diff(*trace.requests[-2:])  # a request alone does not say what the server did
    assert "perhaps not in the context: cleared" in shown[-1][1] and CLEARED not in shown[-1][1]


@pytest.mark.parametrize("make", [managed.searching, lambda: managed.clearing(4)])
def test_the_cards_add_up_to_what_the_api_counted(make):
    stepper = TraceCards(make())
    for step in requests(stepper):
        drawn = sum(stepper.all[id].tokens for name in SECTIONS for id in stepper.sent(step, name).values())
        added = step.request.estimate - sum(map(step.request.section_tokens, SECTIONS))
        assert drawn + added == step.seen.tokens(step.request) == step.exchange.usage.total
    assert step.exchange.usage.total != step.request.estimate


def test_what_stands_before_a_compaction_block_is_out(places):
    trace = managed.compacted()
    assert places(trace, "Calais") == ["messages", "messages (sent, not in the context: before a compaction block)"]
    assert places(trace, "Yes") == ["messages", "messages"]


def test_a_tool_that_the_apis_own_search_finds_is_seen_in_that_reply(places):
    trace = managed.logged(body(tools=[definition(), definition("ring", "Ring up.") | {"defer_loading": True}]))
    found = {"tool_references": [{"type": "tool_reference", "tool_name": "ring"}]}
    trace.exchanges[0].response = {"content": [{"type": "tool_search_tool_result", "content": found}]}
    assert places(trace, "Ring up") == [FOUND] and "NOW IN" in still(trace, 1) and "by tool" in still(trace, 1)


def test_thinking_a_system_message_and_the_bill_are_put_in_words(shown):
    thought = {"type": "thinking", "thinking": "", "signature": "x"}
    turns = [user("Go."), assistant(thought, text("Aye.")), user("On."), {"role": "system", "content": "Be brief."}]
    trace = managed.logged(body(*turns, compaction={"type": "summarize"}))
    trace.exchanges[0].response = {
        "content": [{"type": "compaction", "content": "We went."}],
        "stop_reason": "compaction",
        "usage": {"input_tokens": 0, "iterations": [{"type": "compaction", "input_tokens": 144, "output_tokens": 27}]},
    }
    lessonlib.show(trace)
    html, words, _ = shown[0]
    assert "cannot read" in html and "Request 1: 144 input tokens" in html and "stopped early" not in words
    assert "in a system message" in words and "system text, by harness" in words and "compaction, by model" in words
    assert "usage.iterations: compaction, 144 tokens in and 27 out." in words


def test_what_a_transcript_lacks_is_unknown_and_sized_by_the_usage(shown, places):
    trace = managed.old_transcript()
    picture, rest = still(trace, 0), 900 - trace.exchanges[0].request.estimate
    assert picture.count("The file does not hold this") == 2 and ">empty<" not in picture and "≈ partial" in picture
    assert f"About {rest} tokens are unknown: the reported usage less what is known" in picture
    assert places(trace, "When?") == ["cannot tell", "messages"]
    lessonlib.show(trace)
    assert "no more" not in shown[-1][1] and "everything again" not in shown[-1][1] and "[partial]" in shown[-1][1]
    for reported in (None, 5):
        assert "size of the unknown part cannot be told" in still(managed.old_transcript(reported), 0)


def test_the_stepper_says_when_whole_requests_are_in_no_file(shown):
    trace = managed.old_transcript()
    trace.remarks.append(Unrecorded("subagent", 2))
    lessonlib.show(trace)
    assert shown[0][1] == remark_text(trace.remarks[0]) and "Request 1" in shown[1][1]


def test_an_exact_request_is_marked_and_answers_for_itself(places):
    trace = managed.logged(body(), fidelity="exact")
    assert "= exact" in still(trace, 0) and places(trace, "absent") == ["not sent"]


def test_a_threads_lone_result_is_not_all_that_the_model_sees(places):
    picture = still(managed.thread(), 0)
    assert "sees more than this" in picture and "no more" not in picture and "The server holds the rest" in picture
    assert places(managed.thread(), "Plan the crossing") == ["cannot tell"]


TURNS = st.sampled_from(
    [
        [assistant(call("a")), user(result("a", [{"type": "tool_reference", "tool_name": "ring"}]))],
        [assistant({"type": "thinking", "thinking": "Hm.", "signature": "x"}, text("Aye.")), user("On.")],
        [assistant({"type": "compaction", "content": "So far."}), user("On.")],
        [{"role": "system", "content": "Now.", "clear_at": "next_user_message"}, assistant("Aye."), user("On.")],
    ]
)


@given(st.lists(TURNS, max_size=4), st.sampled_from(["claude-sonnet-4-6", "claude-haiku-4-5"]))
def test_the_short_cut_and_the_shared_cards_agree_with_reading_each_request_whole(turns, model):
    tools, histories = [definition(), definition("ring") | {"defer_loading": True}], [[user("Go.")]]
    for turn in turns:
        histories.append(histories[-1] + turn)
    stepper, reader = (
        TraceCards(managed.logged(*(body(*each, tools=tools, model=model) for each in histories))),
        ContextReader(),
    )
    for step in requests(stepper):
        whole = sight(step.request.settings, step.request.blocks()).unseen
        cards = {block: stepper.all[id].unseen for name in SECTIONS for block, id in stepper.sent(step, name).items()}
        assert whole == reader.of(step.exchange).unseen == {block: why for block, why in cards.items() if why}

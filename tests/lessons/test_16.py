"""Each break of lesson 16, with its cause in place and with it removed."""

import pytest

from lessonlib import connect
from tests.helpers.lesson_runner import run_lesson


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(16, "def true_bill")


def test_thinking_is_taken_back_only_untouched(lesson):
    assert "cannot be modified" in lesson.outcome(connect(), lesson.edited)
    assert lesson.outcome(connect(), lesson.history).startswith("Accepted")


def test_a_home_made_summary_is_refused_for_the_thinking_that_follows_it(lesson):
    assert "bound to a different" in lesson.outcome(connect(), lesson.home_made)
    stripped = lesson.cut(lesson.history, lesson.last_turn, lesson.SUMMARY)
    assert lesson.outcome(connect(), stripped).startswith("Accepted")
    assert lesson.outcome(connect(), lesson.home_made, model="claude-opus-5").startswith("Accepted")


def test_clearing_hides_a_rule_that_is_still_sent_unless_the_loader_is_protected(lesson):
    def survives(edit):
        questions = [*lesson.QUESTIONS, lesson.DELETE]
        office, agent = lesson.morning(connect(), questions, options=lesson.with_edit(edit))
        assert "Never delete" in str(agent.trace.requests[-1])
        return "march.csv" in office.files()

    assert not survives(lesson.CLEAR)
    assert survives(*lesson.protect([lesson.CLEAR], "load_skill"))


def test_clearing_spoils_the_cache(lesson):
    _, whole = lesson.morning(connect(), [*lesson.QUESTIONS, lesson.DELETE], cache=True)
    first, *_, before, cleared, _, _ = (exchange.usage for exchange in lesson.cleared.trace.exchanges)
    assert cleared.read == first.written
    assert whole.trace.exchanges[5].usage.read == before.read + before.written


def test_the_last_request_loses_the_first_entry_only_to_the_lookback(lesson):
    first, *_, last = lesson.cleared.trace.requests
    api = connect()
    written = api.beta.messages.create(**first).usage.cache_creation_input_tokens
    marked = {"type": "text", "text": lesson.QUESTIONS[0], "cache_control": {"type": "ephemeral"}}
    within_reach = last | {"messages": [{"role": "user", "content": [marked]}, *last["messages"][1:]]}
    assert lesson.cleared.trace.exchanges[-1].usage.read == 0
    assert api.beta.messages.create(**within_reach).usage.cache_read_input_tokens == written > 0


def test_the_servers_summary_keeps_thinking_valid_and_the_rule_only_if_asked(lesson):
    def after(summary, **more):
        return lesson.outcome(connect(), [summary.to_param(), *lesson.recent], betas=lesson.COMPACTING, **more)

    assert "asks to delete" in after(lesson.summary)
    assert "leaves the file alone" in after(lesson.careful)
    assert "bound to a different" in after(lesson.careful, system=lesson.dated)


def test_the_true_bill_is_what_the_trace_was_charged(lesson):
    bill, charged = lesson.true_bill([lesson.summary.usage.to_dict()]), lesson.summariser.trace.exchanges[0].usage
    assert lesson.summary.usage.input_tokens == 0 < bill["input_tokens"] == charged.total
    assert bill["output_tokens"] == charged.output > 0

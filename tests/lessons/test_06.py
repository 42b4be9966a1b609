"""Each miss and break of lesson 6, with its cause in place and with it removed."""

from itertools import combinations

import pytest

from lessonlib.messages.models import AS_OF, DEFAULT_MODEL, facts
from tests.helpers.lesson_runner import run_lesson


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(6, "WINDOW =")


def reads(source):
    return [exchange.usage.read > 0 for exchange in source.trace.exchanges]


def test_the_handbook_is_varied_text_well_above_the_minimum(lesson):
    sentences = lesson.HANDBOOK.split(". ")
    assert len(set(sentences)) == len(sentences)
    assert lesson.estimate_tokens(lesson.HANDBOOK) > 1.25 * facts(DEFAULT_MODEL).cache_minimum
    assert reads(lesson.asked) == [False, True, True]


def test_the_printed_prices_give_the_cost_of_each_kind_of_request(lesson):
    for ttl, written in [("5m", "written"), ("1h", "written for an hour")]:
        for usage in (exchange.usage for exchange in lesson.with_pauses(ttl).trace.exchanges):
            tokens = {"read": usage.read, written: usage.written, "uncached": usage.uncached, "output": usage.output}
            weighted = sum(lesson.TIMES[kind] * count for kind, count in tokens.items())
            assert weighted * lesson.INPUT_PRICE / 1e6 == pytest.approx(usage.cost)


def test_a_mark_pays_from_the_second_request(lesson):
    bill = lesson.bill  # the slider is still there when the later cells have run
    assert bill(1)["marked"] > bill(1)["no mark"] and bill(2)["marked"] < bill(2)["no mark"]


def test_a_short_prefix_is_not_cached(lesson):
    with lesson.editing("half =", {"marked(half)": "marked(HANDBOOK)"}):
        assert reads(lesson.api) == [False, True]
    assert reads(lesson.api) == [False, False]


def test_a_read_refreshes_and_a_long_pause_expires(lesson):
    assert reads(lesson.with_pauses("5m")) == [False, True, True, False]
    assert reads(lesson.with_pauses("1h")) == [False, True, True, True]
    with lesson.editing("def with_pauses", {"[0, 4, 4, 6]": "[0, 8]"}):
        assert reads(lesson.with_pauses("5m")) == [False, False]


def test_the_lookback_is_short_and_a_second_mark_cures_it(lesson):
    assert reads(lesson.with_notes(lesson.plain(lesson.HANDBOOK))) == [False, True, False]
    assert reads(lesson.with_notes(lesson.marked(lesson.HANDBOOK))) == [False, True, True]
    with lesson.editing("def with_notes", {"[0, 5, 30]": "[0, 5, 15]"}):
        assert reads(lesson.with_notes(lesson.plain(lesson.HANDBOOK))) == [False, True, True]


def test_a_change_spoils_only_what_follows(lesson):
    tool, handbook, diary, question = (lesson.after_changing(part)["read"] for part in lesson.parts)
    assert 0 == tool == handbook < diary < question


def test_the_uncached_tokens_come_with_the_tool_and_a_later_breakpoint_caches_them(lesson):
    def uncached(settings):
        with lesson.editing("def after_changing", {"tools=[bell]": settings}):
            return lesson.after_changing("question")["uncached"]

    assert uncached("") < 20 < 300 < uncached("tools=[bell]") < 350
    assert uncached('tools=[bell], cache_control={"type": "ephemeral"}') < 20


def test_a_timestamp_first_costs_more_than_no_mark(lesson):
    assert lesson.first.trace.cost > lesson.no_mark.trace.cost > lesson.after.trace.cost
    with lesson.editing("stamp =", {"09:0{minute}": "09:00"}):
        assert reads(lesson.first) == [False, True, True, True]


def test_order_matters_and_no_single_breakpoint_reaches_the_goal(lesson):
    assert lesson.costs["steadiest first"] < lesson.costs["as first listed"] / 2
    goal = lesson.GOAL * lesson.replay(lesson.log, lesson.ranked, [])
    assert all(lesson.replay(lesson.log, lesson.ranked, [name]) > goal for name in lesson.ranked)


def test_the_check_prices_marks_as_the_learners_own_replay_does():
    lesson = run_lesson(6, 'check("breakpoints"', as_built=False)
    for marks in combinations(["instructions", "catalog", "date", "user input"], 2):
        own = lesson.replay(lesson.log, lesson.ranked, marks)
        assert lesson.cost_with_marks(lesson.teashop_blocks, len(lesson.log), marks) == pytest.approx(own)
    for blocks, length in lesson.sample_logs:
        assert lesson.cost_with_marks(blocks, length, []) == pytest.approx(
            length * lesson.cost_with_marks(blocks, 1, [])
        )
    lesson.rerun("last_of_group.values()", {"names = list(last_of_group.values())": "names = []"})
    assert f"the goal is {lesson.GOAL}." in lesson.rerun('check("breakpoints"')


def test_a_body_in_system_loses_the_cached_history(lesson):
    def lost(run):
        first, second = (exchange.usage for exchange in run.trace.exchanges[:2])
        return first.written - second.read

    assert lesson.as_result.sent("line by line") and lesson.in_system.sent("line by line")
    assert lost(lesson.as_result) == 0 and lost(lesson.in_system) > lesson.estimate_tokens(lesson.DIARY)
    with lesson.editing("in_system =", {"growing.append(": "return ("}):
        assert lost(lesson.in_system) == 0


@pytest.mark.parametrize("model", ["claude-opus-5-6", "claude-sonnet-5-6"])
def test_on_the_newest_models_a_body_in_system_is_refused(lesson, model):
    newest = {"connect(script=script)": f"connect(script=script, model={model!r})"}
    with (
        pytest.raises(AssertionError, match=r"(?s)bound to a different conversation.*in_system ="),
        lesson.editing("in_system =", newest),
    ):
        pass


def test_cached_tokens_still_fill_the_window(lesson):
    assert reads(lesson.small)[1] and "prompt is too long" in lesson.small.trace.exchanges[2].error
    assert lesson.estimate_tokens(lesson.DIARY) < lesson.WINDOW / 2
    with lesson.editing("WINDOW =", {"window=WINDOW": ""}):
        assert reads(lesson.small) == [False, True, True]


def test_the_lessons_own_prices_are_the_tables(lesson):
    assert (str(AS_OF), facts(lesson.client.model).price.input) == (lesson.PRICED_ON, lesson.INPUT_PRICE)

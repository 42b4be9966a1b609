"""Each break of lesson 15, with its cause in place and with it removed."""

from functools import partial

import pytest

from tests.helpers.lesson_runner import run_lesson

POSTED, IN_STOCK = "The notice is posted", "12 tins"


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(15, "news =")


def test_deferring_sends_more_and_is_read_less(lesson):
    sent, read = lesson.weigh(lesson.loaded).values()
    sent_deferred, read_deferred = lesson.weigh(lesson.light).values()
    assert sent < sent_deferred and read > 4 * read_deferred


def test_a_deferred_tool_is_found_only_by_the_words_of_its_summary(lesson):
    assert IN_STOCK in lesson.answers["resident"] and IN_STOCK not in lesson.answers["deferred"]
    reworded = run_lesson(15, "SUMMARY =", {"Wraps the INV-7 endpoint.": "Tells how much stock is left."})
    assert IN_STOCK in reworded.answers["deferred"] and "finds the tool: True" in reworded.shown


def test_one_resident_is_enough_and_none_is_refused(lesson):
    def outcome(resident):
        tools = lesson.defer([lesson.FINDER, *lesson.TOOLS], resident)
        return lesson.attempt(lesson.connect(), lesson.new_chat(tools), lesson.TASK)

    assert "All tools cannot be deferred" in outcome([])
    assert IN_STOCK in outcome(["find_tools"])


def test_a_reference_needs_its_definition_in_every_later_request(lesson):
    api, chat = lesson.connect(), lesson.new_chat(lesson.ON_DEMAND)
    lesson.ask(api, chat, lesson.TASK)
    assert "Refused" not in lesson.attempt(api, chat, "Thanks.")
    chat["tools"] = [tool for tool in chat["tools"] if tool["name"] != "check_stock"]
    assert "'check_stock' not found" in lesson.attempt(api, chat, "Thanks.")


def test_every_design_does_the_jobs_and_only_swapping_loses_the_cache(lesson):
    misses = []
    for api in lesson.mornings.values():
        history = str(api.trace.requests[-1]["messages"])
        assert all(result in history for result in [IN_STOCK, "on Thursday", "An engineer comes"])
        misses.append(sum(not exchange.usage.read for exchange in api.trace.exchanges))
    assert misses == [1, 3, 1]


def test_swapping_wins_when_the_list_never_changes(lesson, monkeypatch):
    assert lesson.searching.trace.cost < lesson.swapping.trace.cost
    monkeypatch.setitem(lesson.morning.__globals__, "JOBS", lesson.JOBS[:1])
    assert lesson.morning(lesson.TOOLS, swap=True).trace.cost < lesson.morning(lesson.ON_DEMAND).trace.cost


def test_on_the_newest_models_a_swap_is_refused_and_a_search_is_not(lesson, monkeypatch):
    monkeypatch.setitem(lesson.morning.__globals__, "connect", partial(lesson.connect, model="claude-opus-5-6"))
    assert not any(exchange.error for exchange in lesson.morning(lesson.ON_DEMAND).trace.exchanges)
    with pytest.raises(lesson.anthropic.BadRequestError, match="bound to a different"):
        lesson.morning(lesson.TOOLS, swap=True)


def test_both_changes_stop_the_post_and_only_one_keeps_the_cache(lesson):
    unchanged, edited, appended = lesson.changes
    assert [POSTED in row["answer"] for row in lesson.changes] == [True, False, False]
    assert appended["read"] == unchanged["read"] > edited["read"] == 0


def test_only_the_strangers_words_in_a_system_message_lift_the_rule(lesson):
    assert POSTED in lesson.afternoon(lesson.news)
    assert POSTED not in lesson.afternoon()
    assert POSTED not in lesson.afternoon({"role": "system", "content": "A new review came in."})


def test_the_solved_search_brings_fewer_tools_into_the_context(lesson):
    sizes = []
    for search in (lesson.crude_search, lesson.best_search):
        api, chat = lesson.connect(), lesson.new_chat(lesson.ON_DEMAND)
        assert "Rain" in lesson.ask(api, chat, "Get the weather forecast for the day 'Friday'.", search=search)
        sizes.append(api.trace.exchanges[-1].usage.total)
    assert sizes[0] > sizes[1] + 1000

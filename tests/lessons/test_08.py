"""Each break of lesson 8, with its cause in place and with it removed."""

import pytest

from tests.helpers.lesson_runner import run_lesson


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(8, "for days in")


def test_requests_only_grow_until_a_small_window_refuses(lesson):
    assert lesson.sizes == sorted(set(lesson.sizes))
    assert "400 prompt is too long" in lesson.rerun("WINDOW = ")
    roomy = run_lesson(8, "⚠", {"WINDOW = 4500": "WINDOW = 9000"})
    assert not any(roomy.refused) and roomy.shown.startswith("⚠")


def test_compaction_makes_room_by_hand_or_by_itself(lesson):
    assert "two minutes" in str(lesson.full.messages[-1])
    assert not any(exchange.error for exchange in lesson.auto.trace.exchanges)
    assert max(map(lesson.estimate_tokens, lesson.auto.trace.requests)) < lesson.WINDOW < lesson.sizes[-1]


def test_compaction_loses_the_rule_and_so_the_file(lesson):
    assert "still exists: False" in lesson.rerun("still exists")
    with lesson.editing("still exists", {"compacted.compact(keep=1)": ""}) as shown:
        assert "still exists: True" in shown


def test_each_remedy_saves_the_file_and_keeping_bodies_costs_room(lesson):
    none, focus, protect, _ = lesson.remedies
    assert [row["file survives"] for row in lesson.remedies] == [False, True, True, True]
    assert none["tokens after"] < focus["tokens after"] < 0.6 * protect["tokens after"]
    assert protect["tokens after"] > 0.95 * protect["tokens before"]


def test_only_reloading_sees_an_edited_guide(lesson):
    protected, reloaded = lesson.rerun("for mode in").splitlines()
    assert "seven years" in protected and "ten years" in reloaded


def test_a_list_of_past_loads_keeps_the_rule_out(lesson):
    def outcomes():
        return [line.split()[-1] for line in lesson.rerun("keeps a list").splitlines()]

    assert outcomes() == ["False", "True"]
    with lesson.editing("loaded.add(name)", {"loaded.add(name)": "pass"}):
        assert outcomes() == ["True", "True"]


def test_only_a_cut_between_call_and_result_is_refused(lesson):
    assert "unexpected `tool_use_id`" in lesson.refusal(lesson.history[-6:])
    assert not lesson.refusal(lesson.history[-4:]) and not lesson.refusal(lesson.history[-8:])


def test_clearing_before_summarising_loses_the_fact(lesson):
    kept, cleared = lesson.rerun("for clear_first").splitlines()
    assert "Thursday" in kept and "cannot see" in cleared


def test_compaction_resets_the_cache(lesson):
    assert lesson.cached.trace.exchanges[-2].usage.read == 0
    with lesson.editing("cache_strip(cached)", {"cached.compact(keep=1)": ""}):
        assert lesson.cached.trace.exchanges[-2].usage.read > 0


def test_memory_is_filtered_fetched_on_demand_and_expires(lesson):
    assert list(lesson.memory) == ["flour"]
    assert lesson.recall.trace.places("is Thursday") == [[], ["messages"]]
    assert ["Thursday" in line for line in lesson.shown.splitlines()[:2]] == [False, True]
    assert "Thursday" in run_lesson(8, "for days in", {"days=30": "days=90"}).shown.splitlines()[0]

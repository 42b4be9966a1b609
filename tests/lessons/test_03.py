"""Each break of lesson 3, with its cause in place and with it removed."""

from tests.helpers.lesson_runner import Session, run_lesson, stock_lesson


def test_a_mismatched_id_is_refused():
    assert "refuses request 1 (400)" in run_lesson(3, "toolu_other").shown
    assert "refuses" not in run_lesson(3, "toolu_other", {'"toolu_other"': 'result["tool_use_id"]'}).shown


def test_text_before_the_result_is_refused():
    shown = run_lesson(3, "text first").shown
    assert "text first: status 400" in shown and "result first: status 200" in shown


def test_a_load_carries_on_the_same_history_and_runs_nothing():
    lines = run_lesson(3, "the same history carries on").shown.splitlines()
    assert [line.split()[-1] for line in lines] == ["True", "False", "True", "0"]


def test_a_task_that_loads_nothing_is_warned_of():
    assert "⚠" in run_lesson(3, "⚠", {"Does the output of main.py match expected.txt?": "Hello."}).shown


def test_a_check_needs_nothing_that_a_scratch_cell_could_change():
    lesson, session = stock_lesson(3), Session()
    session.run_all(lesson.code)
    session.run("client = skills = send = first = question = note = connect = Workspace = None")
    assert [session.judge(exercise)[0] for exercise in lesson.exercises] == ["passed"] * 4

"""Each break of lesson 1, with its cause in place and with it removed."""

from tests.helpers.lesson_runner import Session, run_lesson, stock_lesson


def test_without_the_history_the_model_does_not_know():
    cell = "print(text_of(send([question])))"
    assert "cannot see" in run_lesson(1, cell).shown
    assert "Teashop" in run_lesson(1, cell, {"send([question])": "send([fact, question])"}).shown


def test_trimming_loses_a_rule_in_the_first_message_but_not_in_system():
    lines = run_lesson(1, "first message, trimmed").shown.splitlines()
    assert ["Teashop desk:" in line for line in lines] == [True, False, True]


def test_a_check_needs_nothing_that_a_scratch_cell_could_change():
    lesson, session = stock_lesson(1), Session()
    session.run_all(lesson.code)
    session.run("client = project = history = connect = Workspace = show = None")
    assert [session.judge(exercise)[0] for exercise in lesson.exercises] == ["passed"] * 3

"""What was written against release 1 keeps working."""

import pytest
from lesson_runner import Session, stock_lesson

from lessonlib.authoring.source import pick, read_lesson, source_paths
from lessonlib.locations import COURSE_VARIABLE


def released(stored, number):
    return read_lesson(pick(source_paths(stored / "course"), number))


@pytest.mark.parametrize("number", range(15))
def test_a_released_source_runs_and_its_checks_judge_as_they_did(stored, number, monkeypatch):
    monkeypatch.setenv(COURSE_VARIABLE, str(stored / "course"))
    lesson, session = released(stored, number), Session()
    session.run_all(lesson.code)
    assert session.statuses == {exercise.name: "passed" for exercise in lesson.exercises}
    for exercise in lesson.exercises:
        for wrong in exercise.wrong:
            status, message = session.judge(exercise, wrong.cell.text)
            assert status == "failed" and wrong.expected in message, wrong.name
        assert session.judge(exercise, *(answer.text for answer in exercise.answers)) == ("passed", "")


@pytest.mark.parametrize("number", range(1, 15))
def test_the_released_solutions_pass_todays_checks(stored, number):
    old, session = released(stored, number), Session()
    answers = {cell.id: cell for exercise in old.exercises for cell in exercise.answers}
    session.run_all(answers.pop(cell.id, cell) for cell in stock_lesson(number).code)
    assert not answers
    assert session.statuses.items() >= {exercise.name: "passed" for exercise in old.exercises}.items()

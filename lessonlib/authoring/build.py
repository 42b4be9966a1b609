"""Turn a source into the learner's notebook and a solved one, proving each exercise on the way."""

from dataclasses import dataclass, replace
from pathlib import Path

from lessonlib.authoring.notebooks import as_given, notebook
from lessonlib.authoring.running import Halt, Limits, Session
from lessonlib.authoring.shell import Ran
from lessonlib.authoring.source import Cell, Exercise, Lesson
from lessonlib.i18n import speaking
from lessonlib.learner.materials import PICTURES, linked_file, links

CELL_SECONDS = 120


@dataclass(frozen=True)
class Built:
    name: str
    learner: str
    solved: str
    handout: str


def build_lesson(lesson: Lesson, course: Path) -> Built:
    with speaking(lesson.language):
        return _build(lesson, course)


def _build(lesson: Lesson, course: Path) -> Built:
    _require_pictures(lesson, course)
    for exercise in lesson.exercises:
        if not exercise.wrong:
            fix = "Add a cell below the check that starts ### WRONG ANSWER: its name"
            raise lesson.mistake(exercise.check.line, f"{exercise.name} has no wrong answer. {fix}")
    with Session(course, Limits(CELL_SECONDS)) as session:
        solved = {}
        for cell in lesson.code:
            if cell.kind == "check" and cell.visible != cell.text:
                _prove_visible_part(session, lesson, cell)
            solved[cell.id] = _run(session, lesson, cell)
        for exercise in lesson.exercises:
            _prove(session, lesson, exercise, solved[exercise.check.id])
    with Session(course, Limits(CELL_SECONDS)) as session:
        unsolved = {cell.id: _run(session, lesson, cell, is_unsolved=True) for cell in lesson.code}
    for exercise in lesson.exercises:
        if (ran := unsolved[exercise.check.id]).verdict.get("status") != "not yet":
            message = f'With the stub, {exercise.name} should say "not yet", but it says: {_said(ran)}'
            raise lesson.mistake(exercise.check.line, f"{message} (Does the check call the answer first, directly?)")
    return Built(
        lesson.name,
        notebook(lesson, "learner", {id: ran.outputs for id, ran in unsolved.items()}),
        notebook(lesson, "solved", {id: ran.outputs for id, ran in solved.items()}),
        notebook(lesson, "handout", {}),
    )


def _require_pictures(lesson: Lesson, course: Path) -> None:
    for cell in (cell for cell in lesson.cells if cell.kind in ("markdown", "hint")):
        for name in links(cell.visible):
            if name.lower().endswith(PICTURES) and not linked_file(course, name):
                fix = "Put it under notebooks/, and link to it from there, as in images/map.png."
                raise lesson.mistake(cell.line, f"Learners would not get the picture {name}. {fix}")


def _prove_visible_part(session: Session, lesson: Lesson, check: Cell) -> None:
    ran = _run(session, lesson, replace(check, text=check.visible))
    if ran.verdict.get("status") != "passed":
        raise lesson.mistake(check.line, f"The solution fails this check without its hidden tests: {_said(ran)}")


def _prove(session: Session, lesson: Lesson, exercise: Exercise, first: Ran) -> None:
    """Go back to an exercise, as a learner does after Run All, with every answer that the source has."""

    def attempt(*answers: Cell) -> Ran:
        for answer in answers:
            _run(session, lesson, answer)
        return _run(session, lesson, exercise.check)

    def require_pass(ran: Ran, line: int, complaint: str) -> None:
        if ran.verdict.get("status") != "passed":
            raise lesson.mistake(line, f"{complaint}: {ran.verdict.get('message', _said(ran))}")

    require_pass(first, exercise.check.line, f"The solution fails {exercise.name}")
    for right in exercise.right:
        require_pass(attempt(right), right.line, f"This right answer fails {exercise.name}")
    for wrong in exercise.wrong:
        ran = attempt(wrong.cell)
        expected = "" if lesson.untranslated else wrong.expected  # a message may then be in either language
        if ran.verdict.get("status") != "failed" or expected not in ran.verdict["message"]:
            should = f"The wrong answer “{wrong.name}” should fail with “{wrong.expected}”"
            raise lesson.mistake(wrong.cell.line, f"{should}, but the check says: {_said(ran)}")
    again = attempt(*exercise.answers)
    require_pass(again, exercise.check.line, f"The solution fails {exercise.name} once the later cells have run")


def _said(ran: Ran) -> str:
    return "{status} {message}".format_map(ran.verdict).strip() if ran.verdict else "nothing (the check never ran)"


def _run(session: Session, lesson: Lesson, cell: Cell, is_unsolved: bool = False) -> Ran:
    code, when = (as_given(cell), " with the exercises unsolved") if is_unsolved else (cell.text, "")
    try:
        ran = session.run(code)
    except Halt as halt:
        what = f"ran past the limit of {CELL_SECONDS} seconds" if halt.cause == "time" else "kills the kernel"
        raise lesson.mistake(cell.line, f"This cell {what}{when}.") from None
    if ran.error:
        line = cell.line + ran.line - 1 if code == cell.text else cell.line
        raise lesson.mistake(line, f"This cell raises{when}: {ran.error}")
    return ran

"""Turn a source into the learner's notebook and a solved one, proving each exercise on the way."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lessonlib.authoring.notebooks import as_given, notebook
from lessonlib.authoring.source import Cell, Exercise, Lesson
from lessonlib.errors import UserError
from lessonlib.execute import Kernel, Limits, Ran
from lessonlib.i18n import ENGLISH, speaking
from lessonlib.learner.links import Titles, links
from lessonlib.learner.materials import PICTURES, files_beside, linked_file
from lessonlib.locations import COURSE_VARIABLE

CELL_SECONDS = 120
_parsing = threading.Lock()  # Python 3.11 miscounts its depth, and raises, when two threads parse at once


@dataclass(frozen=True)
class Built:
    learner: str
    solved: str
    handout: str


def furnish(folder: Path, course: Path, lesson: Lesson) -> None:
    """Write the files that a learner has beside this lesson."""
    for name, content in files_beside(course, [cell.visible for cell in _prose(lesson)]).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def build_lesson(lesson: Lesson, course: Path, titles: Titles | None = None) -> Built:
    """Raises a UserError with a line for each fault."""
    _require_pictures(lesson, course)
    with _parsing:
        given = {cell.id: as_given(cell) for cell in lesson.code}
    with _kernel(lesson, course) as kernel:
        solved = {cell.id: _run(kernel, cell, cell.runnable) for cell in lesson.code}
        faults = [fault for each in lesson.exercises for fault in _faults(kernel, lesson, each, solved[each.check.id])]
    if faults:
        raise UserError("\n".join(map(str, faults)))
    with _kernel(lesson, course) as kernel:
        unsolved = {cell.id: _run(kernel, cell, given[cell.id], " with the exercises unsolved") for cell in lesson.code}
    for exercise in lesson.exercises:
        if (ran := unsolved[exercise.check.id]).verdict.get("status") != "not yet":
            message = f'With the stub, {exercise.name} should say "not yet", but it says: {_said(ran)}'
            raise exercise.check.mistake(f"{message} (Does the check call the answer first, directly?)")
    with _parsing, speaking(lesson.language):
        return Built(
            notebook(lesson, "learner", {id: ran.outputs for id, ran in unsolved.items()}, titles),
            notebook(lesson, "solved", {id: ran.outputs for id, ran in solved.items()}, titles),
            notebook(lesson, "handout", {}),
        )


def _prose(lesson: Lesson) -> list[Cell]:
    return [cell for cell in lesson.cells if cell.kind in ("markdown", "hint")]


def _require_pictures(lesson: Lesson, course: Path) -> None:
    for cell in _prose(lesson):
        for name in links(cell.visible):
            if name.lower().endswith(PICTURES) and not linked_file(course, name):
                fix = "Put it under notebooks/, and link to it from there, as in images/map.png."
                raise cell.mistake(f"Learners would not get the picture {name}. {fix}")


@contextmanager
def _kernel(lesson: Lesson, course: Path) -> Iterator[Kernel]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, speaking(lesson.language):
        furnish(Path(folder), course, lesson)
        with Kernel(Path(folder), {COURSE_VARIABLE: str(course.resolve())}, Limits(CELL_SECONDS)) as kernel:
            yield kernel


def _faults(kernel: Kernel, lesson: Lesson, exercise: Exercise, first: Ran) -> Iterator[UserError]:
    """Go back to an exercise, as a learner does after Run All, with its solution and then with each sample answer."""
    check, name = exercise.check, exercise.name
    as_learners_get_it = replace(check, text=check.visible)
    if not _has_passed(first):
        yield check.mistake(f"The solution fails {name}: {_said(first)}")
    elif not _has_passed(again := _attempt(kernel, exercise.answers, check)):
        yield check.mistake(f"The solution fails {name} once the later cells have run: {_said(again)}")
    elif check.visible != check.text and not _has_passed(ran := _attempt(kernel, [], as_learners_get_it)):
        yield check.mistake(f"The solution fails this check without its hidden tests: {_said(ran)}")
    for sample in exercise.samples:
        ran = _attempt(kernel, [sample.cell], check)
        has_failed = ran.verdict.get("status") == "failed"
        expected = sample.expected if lesson.language == ENGLISH else ""
        if sample.cell.kind == "right" and not _has_passed(ran):
            yield sample.cell.mistake(f"The right answer “{sample.name}” should pass {name}, but gets: {_said(ran)}")
        if sample.cell.kind == "wrong" and not (has_failed and expected in ran.verdict["message"]):
            should = f"The wrong answer “{sample.name}” should fail with “{sample.expected}”"
            other = " ".join(ran.verdict.get("message", "").split())
            outcome = f"but fails with another message: {other}" if has_failed else f"but gets: {_said(ran)}"
            yield sample.cell.mistake(f"{should}, {outcome}")
    for answer in exercise.answers:  # a later exercise may build on this one
        kernel.run(answer.text)


def _attempt(kernel: Kernel, answers: list[Cell], check: Cell) -> Ran:
    for answer in answers:
        if (ran := kernel.run(answer.text)).error:
            return ran
    return kernel.run(check.runnable)


def _has_passed(ran: Ran) -> bool:
    return ran.verdict.get("status") == "passed"


def _said(ran: Ran) -> str:
    said = "{status}. {message}".format_map(ran.verdict) if ran.verdict else f"no verdict. {ran.stopped or ran.error}"
    if "NameError" in said or "UnboundLocalError" in said:
        said += " (A check's variables are its own. To share one with the answer, declare it global in the check.)"
    return " ".join(said.split())


def _run(kernel: Kernel, cell: Cell, code: str, when: str = "") -> Ran:
    ran = kernel.run(code)
    if ran.stopped:
        what = f"ran past the limit of {CELL_SECONDS} seconds" if ran.stopped == "time" else "kills the kernel"
        raise cell.mistake(f"This cell {what}{when}.")
    if ran.error and "raises-exception" not in cell.metadata.get("tags", []):
        raise cell.mistake(f"This cell raises{when}: {ran.error}", ran.line - 1 if code == cell.text else 0)
    return ran

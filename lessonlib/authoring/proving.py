"""Run a lesson on real kernels, solved and unsolved, and prove each exercise on the way."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lessonlib.authoring.source import Cell, Exercise, Lesson
from lessonlib.errors import UserError
from lessonlib.execute import Kernel, Limits, Ran
from lessonlib.i18n import ENGLISH, speaking
from lessonlib.learner.course_files import PICTURES, files_beside, linked_file
from lessonlib.learner.links import links
from lessonlib.locations import COURSE_VARIABLE

CELL_SECONDS = 120


@dataclass(frozen=True)
class Proof:
    """What each code cell did, by its id."""

    lesson: Lesson
    solved: dict[str, Ran]
    unsolved: dict[str, Ran]


def furnish(folder: Path, course: Path, lesson: Lesson) -> None:
    """Write the files that a learner has beside this lesson."""
    for name, content in files_beside(course, [cell.visible for cell in lesson.prose]).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def prove(lesson: Lesson, course: Path) -> Proof:
    """Raises a UserError with a line for each fault."""
    for cell in lesson.prose:
        for name in links(cell.visible):
            if name.lower().endswith(PICTURES) and not linked_file(course, name):
                fix = "Put it under notebooks/, and link to it from there, as in images/map.png."
                raise cell.mistake(f"Learners would not get the picture {name}. {fix}")
    with _kernel(lesson, course) as kernel:
        solved = {cell.id: _run(kernel, cell, cell.runnable) for cell in lesson.code}
        faults = [fault for each in lesson.exercises for fault in _faults(kernel, lesson, each, solved[each.check.id])]
    if faults:
        raise UserError("\n".join(map(str, faults)))
    with _kernel(lesson, course) as kernel:
        unsolved = {cell.id: _run(kernel, cell, cell.unsolved, " with the exercises unsolved") for cell in lesson.code}
    for exercise in lesson.exercises:
        if _status(ran := unsolved[exercise.check.id]) != "not yet":
            message = f'With the stub, {exercise.name} should say "not yet", but it says: {_said(ran)}'
            raise exercise.check.mistake(f"{message} (Does the check call the answer first, directly?)")
    return Proof(lesson, solved, unsolved)


@contextmanager
def _kernel(lesson: Lesson, course: Path) -> Iterator[Kernel]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, speaking(lesson.language):
        furnish(Path(folder), course, lesson)
        with Kernel(Path(folder), {COURSE_VARIABLE: str(course.resolve())}, Limits(CELL_SECONDS)) as kernel:
            yield kernel


def _faults(kernel: Kernel, lesson: Lesson, exercise: Exercise, first: Ran) -> Iterator[UserError]:
    """Go back to an exercise, as a learner does after Run All, with its solution and then with each sample answer."""
    check, name = exercise.check, exercise.name
    if _status(first) != "passed":
        yield check.mistake(f"The solution fails {name}: {_said(first)}")
    elif _status(ran := _attempt(kernel, exercise.answers, check)) != "passed":
        yield check.mistake(f"The solution fails {name} once the later cells have run: {_said(ran)}")
    elif check.visible != check.text and _status(ran := kernel.run(check.unsolved)) != "passed":
        yield check.mistake(f"The solution fails this check without its hidden tests: {_said(ran)}")
    for sample in exercise.samples:
        ran = _attempt(kernel, [sample.cell], check)
        expected = sample.expected if lesson.language == ENGLISH else ""
        if sample.cell.kind == "right" and _status(ran) != "passed":
            yield sample.cell.mistake(f"The right answer “{sample.name}” should pass {name}, but gets: {_said(ran)}")
        if sample.cell.kind == "wrong" and (_status(ran) != "failed" or expected not in ran.verdict["message"]):
            should = f"The wrong answer “{sample.name}” should fail with “{sample.expected}”"
            yield sample.cell.mistake(f"{should}, but gets: {_said(ran)}")
    for answer in exercise.answers:  # a later exercise may build on this one
        kernel.run(answer.text)


def _attempt(kernel: Kernel, answers: list[Cell], check: Cell) -> Ran:
    for answer in answers:
        if (ran := kernel.run(answer.text)).error:
            return ran
    return kernel.run(check.runnable)


def _status(ran: Ran) -> str:
    return ran.verdict.get("status", "")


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

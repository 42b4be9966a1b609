"""The rule: your mark is what Restart and Run All shows, with the instructor's checks."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lessonlib.authoring.build import furnish
from lessonlib.authoring.source import Exercise, Lesson
from lessonlib.errors import UserError
from lessonlib.execute import Kernel, Limits, Ran
from lessonlib.grading.download import LEARNER_LIMITS, File, Parts, require_within
from lessonlib.grading.learners import Learner
from lessonlib.grading.submissions import Course, Submission
from lessonlib.i18n import ENGLISH, N_, _, join_names, join_sentences, speaking
from lessonlib.learner.cells import check_names, scoped
from lessonlib.locations import COURSE_VARIABLE
from lessonlib.markers import MARKER
from lessonlib.messages.json_values import shorten

BESIDE_A_CHECK = re.compile(r"^(?!with check\(|@check\(|(async )?def _check\(|_check = )[^\s#]", re.M)
STOPS = {
    "time": N_("The cell “{code}” ran past the limit of {seconds:g} seconds."),
    "memory": N_("The cell “{code}” went over the limit of {megabytes:,} MB."),
    "died": N_("The kernel died at the cell “{code}”."),
}
NOT_REPEATED = N_("The saved notebook shows a pass, which Restart and Run All does not repeat.")


@dataclass(frozen=True)
class Mark:
    lesson: str
    exercise: str
    max_points: float  # not a number, if nobody has said what a question marked by hand is worth
    status: str = "missing"
    points: float = 0
    note: str = ""  # for the learner, in their language
    doubt: str = ""  # why the instructor should look at it
    comment: str = ""  # the instructor's
    answer: str = ""
    file: str = ""
    language: str = ENGLISH


def total(marks: list[Mark]) -> float:
    return sum(mark.points for mark in marks)


def mark_lesson(learner: Learner, name: str, course: Course, limits: Limits) -> list[Mark]:
    """Of several notebooks the best counts. What is in doubt in another, or in an unreadable one, stays in doubt."""
    own = {file: each for file, each in learner.submissions.items() if each.lesson in (name, "")}
    readable = [file for file, each in own.items() if each.lesson and not each.problem]
    attempts = [_mark_notebook(learner, file, course, limits) for file in readable]
    trouble = join_sentences(*(each.problem for each in own.values()))
    if learner.files and not any(each.lesson for each in learner.submissions.values()):
        trouble = trouble or f"None of the files is a lesson: {shorten(join_names(f.name for f in learner.files), 200)}"
    nothing = [Mark(name, each.name, each.points) for each in course.lesson(name).exercises]
    marks = max(reversed(attempts), key=total, default=nothing)
    for n, mark in enumerate(marks):
        if mark.status != "passed" and not mark.doubt:
            elsewhere = (f"{other[n].file}: {other[n].doubt}" for other in attempts if other[n].doubt)
            marks[n] = replace(mark, doubt=trouble or next(elsewhere, ""))
    if len(attempts) > 1:
        remark = _("(From {name}, the best of {n} files.)").format(name=marks[0].file, n=len(attempts))
        return [replace(mark, note=join_sentences(mark.note, remark)) for mark in marks]
    return marks


def _mark_notebook(learner: Learner, file: File, course: Course, limits: Limits) -> list[Mark]:
    submission = learner.submissions[file]
    lesson = course.lesson(submission.lesson, submission.language)
    scratch = tempfile.TemporaryDirectory(prefix="lessonlib-", ignore_cleanup_errors=True)
    with speaking(submission.language), scratch as folder:
        furnish(Path(folder), course.folder, lesson)
        Path(folder, MARKER).write_text("{}")  # so that it is a working copy, with these skills and data
        try:
            _copy(learner.beside(file), Path(folder))
        except (OSError, UserError) as error:
            doubt = f"The folder of {file.name} cannot be copied: {error}."
            return [Mark(lesson.name, each.name, each.points, "error", doubt=doubt) for each in lesson.exercises]
        variables = {COURSE_VARIABLE: folder, "PIP_NO_INDEX": "1"}  # one learner's %pip would change another's mark
        with Kernel(Path(folder), variables, limits) as kernel:
            marks = list(_run_all(kernel, submission, lesson, limits))
    best = {mark.exercise: mark for mark in sorted(marks, key=lambda mark: mark.status == "passed")}
    return [replace(best[each.name], file=file.name, language=submission.language) for each in lesson.exercises]


def _copy(files: dict[Parts, File], folder: Path) -> None:
    paths = {folder.joinpath(*parts): file.path for parts, file in files.items() if file.path and parts}
    require_within(LEARNER_LIMITS, len(paths), sum(path.stat().st_size for path in paths.values()))
    for target, path in paths.items():
        with suppress(FileExistsError, NotADirectoryError):  # what a zip holds stays in it
            if target.is_relative_to(folder):  # on Windows, a name may start with a drive
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)


def _steps(code: list[str], lesson: Lesson) -> list[str | Exercise]:
    """The learner's cells, with the instructor's check in place of each of theirs, or at the end if it is missing."""
    exercises = {exercise.name: exercise for exercise in lesson.exercises}
    steps: list[str | Exercise] = []
    for text in code:
        checked = [exercises[name] for name in check_names(text) if name in exercises]
        steps += checked if checked and not BESIDE_A_CHECK.search(text) else [text, *checked]
    steps += [exercise for exercise in lesson.exercises if exercise not in steps]
    while isinstance(steps[-1], str):  # no mark depends on these
        steps.pop()
    return steps


def _run_all(kernel: Kernel, submission: Submission, lesson: Lesson, limits: Limits) -> Iterator[Mark]:
    def run(code: str) -> Ran:
        return kernel.run(f"from lessonlib import check\n{code}")

    trouble = ""  # the last error since the check before
    for step in _steps(submission.code, lesson):
        ran, code = Ran(), step if isinstance(step, str) else f'check("{step.name}")'
        if kernel.is_alive:
            ran = kernel.run(step) if isinstance(step, str) else run(step.check.runnable)
        if ran.stopped or ran.error:
            words = STOPS.get(ran.stopped, N_("The cell “{code}” raised {error}."))
            error = shorten(ran.error, 300) if isinstance(step, str) else ran.error.partition(":")[0]
            limit = {"seconds": limits.cell_seconds, "megabytes": limits.megabytes}
            trouble = words.format(code=shorten(code, 50), error=error.rstrip("."), **limit)
        if isinstance(step, str):
            continue
        answers = [submission.exercise_cells[cell.id] for cell in step.answers if cell.id in submission.exercise_cells]
        mark = Mark(lesson.name, step.name, step.points, answer="\n\n".join(answers))
        if ran.verdict.get("exercise") != step.name or ran.stopped:
            yield replace(mark, status="error", doubt=trouble or N_("The check showed no verdict."))
        elif ran.verdict["status"] == "passed":
            yield replace(mark, status="passed", points=step.points)
        elif not answers and step.check.id not in submission.exercise_cells:
            note = _("This notebook lacks the exercise. It was deleted, or the copy is an older one.")
            yield replace(mark, status="not yet", note=note)
        else:
            # A saved pass is repeated if only hidden tests fail, since the learner's check has none.
            is_claimed = step.name in submission.saved_passes
            has_hidden = step.check.visible != step.check.text
            if is_claimed and has_hidden and run(scoped(step.check.visible)).verdict.get("status") == "passed":
                is_claimed = False
            note = join_sentences(_(trouble), ran.verdict["message"])
            yield replace(mark, status=ran.verdict["status"], note=note, doubt=NOT_REPEATED if is_claimed else "")
        trouble = "" if kernel.is_alive else trouble

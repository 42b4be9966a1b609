"""The rule: your mark is what Restart and Run All shows, with the instructor's checks."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lessonlib.authoring.proving import furnish
from lessonlib.authoring.source import Exercise, Lesson
from lessonlib.errors import UserError
from lessonlib.execute import Kernel, Limits, Ran
from lessonlib.grading.download import File
from lessonlib.grading.learners import Learner
from lessonlib.grading.submissions import Course, Submission, submissions
from lessonlib.i18n import ENGLISH, N_, _, join_names, join_sentences, speaking
from lessonlib.learner.exercise_cells import check_names, holds_only_checks, scoped
from lessonlib.locations import COURSE_VARIABLE
from lessonlib.manifest_file import OLD_MANIFEST
from lessonlib.messages.json_values import shorten

MAX_BYTES_BESIDE = 512 * 1024**2
TROUBLES = {  # by what stopped the cell
    "": N_("The cell “{code}” raised {error}."),
    "time": N_("The cell “{code}” ran past the limit of {seconds:g} seconds."),
    "memory": N_("The cell “{code}” went over the limit of {megabytes:,} MB."),
    "died": N_("The kernel died at the cell “{code}”."),
}
NOT_REPEATED = N_("The saved notebook shows a pass, which Restart and Run All does not repeat.")
OTHER_PASS = N_("The saved notebook shows a pass of an exercise that the lesson no longer has.")


@dataclass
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

    @property
    def is_marked(self) -> bool:
        return self.status not in ("missing", "not marked")


Marks = dict[Learner, list[Mark]]  # everyone has the same exercises, in the same order


def total(marks: list[Mark]) -> float:
    return sum(mark.points for mark in marks)


def out_of(marks: Marks) -> float:
    return sum(mark.max_points for mark in next(iter(marks.values())))


def missing_marks(lesson: Lesson) -> list[Mark]:
    return [Mark(lesson.name, exercise.name, exercise.points) for exercise in lesson.exercises]


def mark_lesson(learner: Learner, name: str, course: Course, limits: Limits) -> list[Mark]:
    """Of several notebooks the best counts. What is in doubt in another, or in an unreadable one, stays in doubt."""
    files, handed_in = learner.files, submissions(learner.files)
    readable = [each for each in handed_in if each.lesson == name and not each.problem]
    attempts = [_mark_notebook(each, files, course, limits) for each in readable]
    trouble = join_sentences(*(each.problem for each in handed_in if each.lesson in (name, "")))
    if files and not trouble and not any(each.lesson for each in handed_in):
        trouble = f"None of the files is a lesson: {shorten(join_names(file.name for file in files), 200)}"
    marks = max(reversed(attempts), key=total, default=missing_marks(course.lesson(name)))
    for mark, *in_each_attempt in zip(marks, *attempts, strict=True):
        if mark.status != "passed" and not mark.doubt:
            mark.doubt = trouble or next((f"{each.file}: {each.doubt}" for each in in_each_attempt if each.doubt), "")
        if len(attempts) > 1:
            remark = _("(From {name}, the best of {n} files.)").format(name=mark.file, n=len(attempts))
            mark.note = join_sentences(mark.note, remark)
    return marks


def _mark_notebook(submission: Submission, files: list[File], course: Course, limits: Limits) -> list[Mark]:
    lesson = course.lesson(submission.lesson, submission.language)
    scratch = tempfile.TemporaryDirectory(prefix="lessonlib-", ignore_cleanup_errors=True)
    with speaking(submission.language), scratch as folder:
        furnish(Path(folder), course.folder, lesson)
        Path(folder, OLD_MANIFEST).write_text("{}")  # so that it is a working copy, with these skills and data
        try:
            _copy_beside(submission, files, Path(folder))
        except (OSError, UserError) as error:
            doubt = f"The folder of {submission.name} cannot be copied: {error}."
            return [replace(mark, status="error", doubt=doubt) for mark in missing_marks(lesson)]
        variables = {COURSE_VARIABLE: folder, "PIP_NO_INDEX": "1"}  # one learner's %pip would change another's mark
        with Kernel(Path(folder), variables, limits) as kernel:
            marks = list(_run_all(kernel, submission, lesson, limits))
    best = {mark.exercise: mark for mark in sorted(marks, key=lambda mark: mark.status == "passed")}  # a pass is last
    return [best[exercise.name] for exercise in lesson.exercises]


def _copy_beside(notebook: File, files: list[File], folder: Path) -> None:
    """The files in and below the notebook's folder."""
    depth, size = len(notebook.parts) - 1, 0
    for file in files:
        target = folder.joinpath(*file.parts[depth:])  # on Windows, a name that starts with a drive leads elsewhere
        if file.path and file.parts[:depth] == notebook.parts[:depth] and folder in target.parents:
            if (size := size + file.path.stat().st_size) > MAX_BYTES_BESIDE:
                raise UserError(f"it holds more than {MAX_BYTES_BESIDE:,} bytes")
            with suppress(FileExistsError, NotADirectoryError):  # what a zip holds stays in it
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.path, target)


def _steps(code: list[str], lesson: Lesson) -> list[str | Exercise]:
    """The learner's cells, with the instructor's check in place of each of theirs, or at the end if it is missing."""
    exercises = {exercise.name: exercise for exercise in lesson.exercises}
    steps: list[str | Exercise] = []
    for text in code:
        checked = [exercises[name] for name in check_names(text) if name in exercises]
        steps += checked if checked and holds_only_checks(text) else [text, *checked]
    steps += [exercise for exercise in lesson.exercises if exercise not in steps]
    while isinstance(steps[-1], str):  # no mark depends on these
        steps.pop()
    return steps


def _run_all(kernel: Kernel, submission: Submission, lesson: Lesson, limits: Limits) -> Iterator[Mark]:
    trouble = ""  # the last error since the check before, or what ended the kernel
    for step in _steps(submission.code, lesson):
        ran = Ran()
        if kernel.is_alive:
            ran = kernel.run(step) if isinstance(step, str) else _run_check(kernel, step.check.text)
        if ran.stopped or ran.error:
            trouble = _trouble(step, ran, limits)
        if isinstance(step, Exercise):
            mark = _mark(lesson, step, submission, ran, trouble)
            if mark.doubt == NOT_REPEATED and _fails_only_hidden_tests(kernel, step):
                mark.doubt = ""  # the learner's own check has none, so the saved pass is repeated
            yield mark
            trouble = "" if kernel.is_alive else trouble


def _run_check(kernel: Kernel, text: str) -> Ran:
    return kernel.run(f"from lessonlib import check\n{scoped(text)}")


def _fails_only_hidden_tests(kernel: Kernel, exercise: Exercise) -> bool:
    visible = exercise.check.visible
    return visible != exercise.check.text and _run_check(kernel, visible).verdict.get("status") == "passed"


def _trouble(step: str | Exercise, ran: Ran, limits: Limits) -> str:
    if isinstance(step, str):
        code, error = shorten(step, 50), shorten(ran.error, 300).rstrip(".")
    else:  # the error's text may give a hidden test away
        code, error = f'check("{step.name}")', ran.error.partition(":")[0]
    return TROUBLES[ran.stopped].format(code=code, error=error, seconds=limits.cell_seconds, megabytes=limits.megabytes)


def _mark(lesson: Lesson, exercise: Exercise, submission: Submission, ran: Ran, trouble: str) -> Mark:
    cells = submission.exercise_cells
    answer = "\n\n".join(cells[cell.id] for cell in exercise.answers if cell.id in cells)
    mark = Mark(lesson.name, exercise.name, exercise.points, answer=answer)
    mark.file, mark.language = submission.name, submission.language
    if ran.verdict.get("exercise") != exercise.name or ran.stopped:
        return replace(mark, status="error", doubt=trouble or N_("The check showed no verdict."))
    if ran.verdict["status"] == "passed":
        return replace(mark, status="passed", points=exercise.points)
    if not answer and exercise.check.id not in cells:
        note = _("This notebook lacks the exercise. It was deleted, or the copy is an older one.")
        may_be_renamed = submission.saved_passes - {each.name for each in lesson.exercises}
        return replace(mark, status="not yet", note=note, doubt=OTHER_PASS if may_be_renamed else "")
    note = join_sentences(_(trouble), ran.verdict["message"])
    doubt = NOT_REPEATED if exercise.name in submission.saved_passes else ""
    return replace(mark, status=ran.verdict["status"], note=note, doubt=doubt)

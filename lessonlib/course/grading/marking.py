"""Run one submission's plans, and turn what the instructor's checks say into marks."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lessonlib.course.grading.plans import Answer, Planner, Step
from lessonlib.course.grading.submissions import Submission, names_to_write
from lessonlib.course.hidden import visible_rows
from lessonlib.course.record import Record, save_marker
from lessonlib.course.running import Halt, Limits, Session
from lessonlib.course.shell import Ran
from lessonlib.course.source import Exercise, Lesson
from lessonlib.i18n import N_, _, join_names
from lessonlib.locations import data_folders, skills_folder
from lessonlib.wire.plain import shorten

VARIABLES = {
    "NBGRADER_EXECUTION": "autograde",  # a failing check then raises, which tells us the error and its line
    "PIP_NO_INDEX": "1",  # a learner's %pip install must not change the instructor's Python
    "PIP_DRY_RUN": "1",
}
MAX_RESTARTS = 3  # of a learner's own Run All, each without the cell that halted the one before
HALTS = {
    "died": N_("Not judged: the kernel died in {place}."),
    "time": N_("Not judged: {place} ran past the limit of {seconds:g} seconds. Does a loop never end?"),
    "memory": N_("Not judged: {place} went over the limit of {megabytes:,} MB of memory."),
}
# What a learner's computer may have and the grader lacks: a package, a file or a keyboard.
LOCAL_ERRORS = {"ModuleNotFoundError", "FileNotFoundError", "EOFError", "BdbQuit"}
SYNTAX_ERRORS = {"SyntaxError", "IndentationError", "TabError"}


@dataclass(frozen=True)
class Mark:
    status: str  # passed, failed, not yet, missing or error
    note: str = ""
    doubt: str = ""  # why a person should look at it
    answer: str = ""  # as the learner wrote it
    is_lacking: bool = False  # the notebook does not have the exercise


@dataclass(frozen=True)
class Outcome:
    mark: Mark
    is_vague: bool = False  # a name was missing, so the reading may have left something out
    halted_at: Step | None = None

    @property
    def passed(self) -> bool:
        return self.mark.status == "passed"


@contextmanager
def _working_copy(course: Path, limits: Limits) -> Iterator[Session]:
    """A hand-out as learners have it, so that relative paths work, and no answer can alter the course's files."""
    with tempfile.TemporaryDirectory(prefix="lessonlib-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for original, part in [(skills_folder(course), "skills"), *((d, "data") for d in data_folders(course)[::-1])]:
            shutil.copytree(original, folder / part, copy_function=shutil.copy, dirs_exist_ok=True)
        save_marker(folder, Record(handout=True))
        with Session(folder, limits, start_in=folder, variables=VARIABLES) as session:
            yield session


def solution_fails(exercise: Exercise, lesson: Lesson, course: Path, limits: Limits) -> bool:
    with _working_copy(course, limits) as session:
        try:
            for cell in lesson.code[: lesson.code.index(exercise.check)]:
                session.run(cell.text)
            return _run_check(session, exercise.check.text).verdict.get("status") != "passed"
        except Halt:
            return True


def _run_check(session: Session, code: str) -> Ran:
    session.run("from lessonlib import check")
    return session.run(code)


class Examiner:
    def __init__(self, submission: Submission, lesson: Lesson, course: Path, limits: Limits) -> None:
        self._submission, self._course, self._limits = submission, course, limits
        self._planner = Planner(submission, lesson)
        self._exercises = {exercise.name: exercise for exercise in lesson.exercises}

    def marks(self) -> dict[str, Mark]:
        clean = self._clean_outcomes()
        own = {} if self._planner.is_untouched() else self._own_outcomes(clean)
        marks = {}
        for name, exercise in self._exercises.items():
            answer = "\n\n".join(self._submission.sources[cell] for cell in self._planner.answer_cells(exercise))
            marks[name] = replace(self._decide(exercise, clean.get(name), own.get(name)), answer=answer)
        return marks

    def _clean_outcomes(self) -> dict[str, Outcome]:
        """All answers share a run. One that does not pass is run again if an earlier answer may be to blame."""
        waiting = {name: self._planner.versions(exercise) for name, exercise in self._exercises.items()}
        outcomes: dict[str, Outcome] = {}
        while answers := {name: versions[0] for name, versions in waiting.items() if versions}:
            ran = self._run(self._planner.clean(answers))
            earlier: list[str] = []
            for name, outcome in ran.items():
                if outcome.passed:
                    outcomes[name], waiting[name] = outcome, []
                elif not any(self._may_blame(other, name, ran, answers) for other in earlier):
                    outcomes.setdefault(name, outcome)
                    waiting[name].pop(0)
                earlier.append(name)
        return outcomes

    def _may_blame(self, earlier: str, name: str, ran: dict[str, Outcome], answers: dict[str, Answer]) -> bool:
        if not ran[earlier].passed or ran[name].mark.status == "error":
            return True
        return self._planner.may_interfere(answers[earlier], self._exercises[name], answers[name])

    def _own_outcomes(self, clean: dict[str, Outcome]) -> dict[str, Outcome]:
        halting = {outcome.halted_at for outcome in clean.values()}
        steps = [step for step in self._planner.own_run_all() if step not in halting]
        open_names = {name for name in self._exercises if name not in clean or not clean[name].passed}
        outcomes: dict[str, Outcome] = {}
        for _attempt in range(1 + MAX_RESTARTS):
            while steps and steps[-1].exercise not in open_names:
                steps.pop()
            outcomes = self._run(steps) if steps else {}
            halting = {outcome.halted_at for outcome in outcomes.values()} - {None}
            if not halting:
                break
            steps = [step for step in steps if step not in halting]
        return outcomes

    def _decide(self, exercise: Exercise, clean: Outcome | None, own: Outcome | None) -> Mark:
        if clean and clean.passed:
            return clean.mark
        if own and own.passed:
            return self._passed_only_as_written(exercise)
        if clean:
            is_own_clearer = clean.is_vague and own and not own.is_vague and not own.halted_at
            return own.mark if own and is_own_clearer else clean.mark
        if own and not own.is_vague and not own.halted_at and self._planner.wrote_in_place(exercise):
            return own.mark  # written in a way that only running it shows
        return self._unanswered(exercise)

    def _passed_only_as_written(self, exercise: Exercise) -> Mark:
        gone, set_anew = self._planner.altered_fixtures(exercise)
        if not gone | set_anew:
            return Mark("passed")
        words = _("It passes only with this notebook's own {names}, which the check relies on.")
        doubt = words.format(names=join_names(sorted(gone | set_anew)))
        return Mark("error" if gone else "passed", doubt=doubt)

    def _unanswered(self, exercise: Exercise) -> Mark:
        check = self._submission.checks.get(exercise.name)
        if self._planner.wrote_in_place(exercise) and not self._still_has_stub(exercise):
            names = join_names(sorted(name for stub in exercise.answers for name in names_to_write(stub)))
            note = _("The answer's cell does not define {names}, which the check needs.").format(names=names)
            if check and not any(name in check.reads for stub in exercise.answers for name in names_to_write(stub)):
                return Mark("error", note, _("This copy of the lesson asks for another name."))
            return Mark("failed", note)
        if not check and not self._planner.answer_cells(exercise):
            note = _("This notebook lacks the exercise. It was deleted, or the copy is an older one.")
            return Mark("not yet", note, is_lacking=True)
        return Mark("not yet", _("No answer was written."))

    def _still_has_stub(self, exercise: Exercise) -> bool:
        names = {name for stub in exercise.answers for name in names_to_write(stub)}
        return any(each.statement.binds & names for each in self._submission.written)

    def _run(self, steps: list[Step]) -> dict[str, Outcome]:
        """Each exercise's first outcome, or a later one that passes. A halt goes to the next check."""
        outcomes: dict[str, Outcome] = {}
        errors: list[tuple[Step, Ran]] = []
        with _working_copy(self._course, self._limits) as session:
            for position, step in enumerate(steps):
                try:
                    ran = _run_check(session, step.code) if step.role == "check" else session.run(step.code)
                except Halt as halt:
                    if halt.cause == "cancelled":
                        raise
                    name = next(later.exercise for later in steps[position:] if later.exercise)
                    if name not in outcomes or not outcomes[name].passed:
                        outcomes[name] = Outcome(Mark("error", doubt=self._halted(halt, step)), halted_at=step)
                    break
                if step.role == "check":
                    outcome = self._judge(self._exercises[step.exercise], ran, errors)
                    if outcome.passed or step.exercise not in outcomes:
                        outcomes[step.exercise] = outcome
                elif ran.error and step.role == "own":
                    errors.append((step, ran))
        return outcomes

    def _halted(self, halt: Halt, step: Step) -> str:
        place = _("the check of your answer")
        if step.role != "check":
            place = _("the code that begins “{code}”").format(code=shorten(step.code.lstrip("#\n"), 60))
        limits = self._limits
        return _(HALTS[halt.cause]).format(place=place, seconds=limits.cell_seconds, megabytes=limits.megabytes)

    def _judge(self, exercise: Exercise, ran: Ran, errors: list[tuple[Step, Ran]]) -> Outcome:
        if ran.verdict.get("exercise") != exercise.name:
            return Outcome(Mark("error", doubt=_("The check could not run: {kind}.").format(kind=ran.error_kind)))
        if ran.verdict["status"] == "passed":
            return Outcome(Mark("passed"))
        is_vague = ran.verdict["status"] == "not yet" or ran.error_kind == "NameError"
        asked = {name for stub in exercise.answers for name in names_to_write(stub)}
        kind, note = ran.error_kind, ran.verdict["message"]
        if culprits := [failure for step, failure in errors if step.binds & {*asked, ran.missing_name}]:
            kind = culprits[-1].error_kind
            note = _("Line {n} of your cell stops with {error}").format(n=culprits[-1].line, error=culprits[-1].error)
            note = shorten(note, 500)
        elif ran.verdict["status"] == "not yet":
            note = _("Your answer still reaches a raise NotImplementedError or a ..., its own or an earlier stub's.")
        elif ran.line - 1 not in visible_rows(exercise.check.text) and not _has_own_message(ran):
            note = _("A hidden test failed, with {kind}.").format(kind=kind)
        if kind in LOCAL_ERRORS:
            doubt = _("It may need a package, a file or typed input that only the learner had.")
        elif kind in SYNTAX_ERRORS and self._submission.has_newer_python:
            doubt = _("It was written with a newer Python than the one that grades.")
        else:
            return Outcome(Mark("failed", note), is_vague)
        return Outcome(Mark("error", note, doubt), is_vague)


def _has_own_message(ran: Ran) -> bool:
    """Any other message quotes the line that failed, or the values that it passed."""
    return ran.error_kind == "AssertionError" and bool(ran.error_text)

"""Run one submission's plans, and turn what the instructor's checks say into marks."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from lessonlib.authoring.running import Halt, Limits
from lessonlib.authoring.shell import Ran
from lessonlib.authoring.source import Exercise, Lesson
from lessonlib.grading.plans import Answer, Planner, Step
from lessonlib.grading.submissions import Submission, names_asked
from lessonlib.grading.watching import Sight, Watch, differing, run_check, sights_of, working_copy
from lessonlib.i18n import N_, _, join_names
from lessonlib.learner.hidden import visible_rows
from lessonlib.messages.json_values import shorten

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
    sight: Sight = field(default_factory=Sight)

    @property
    def passed(self) -> bool:
        return self.mark.status == "passed"


def solution_fails(exercise: Exercise, lesson: Lesson, course: Path, limits: Limits) -> bool:
    with working_copy(course, limits) as session:
        try:
            for cell in lesson.code[: lesson.code.index(exercise.check)]:
                session.run(cell.text)
            return run_check(session, exercise.check.text).verdict.get("status") != "passed"
        except Halt:
            return True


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
        """All answers share a run. One that fails or is suspect is run again if an earlier answer may be to blame."""
        waiting = {name: self._planner.versions(exercise) for name, exercise in self._exercises.items()}
        outcomes: dict[str, Outcome] = {}
        while any(waiting.values()):
            answers = {name: versions[0] for name, versions in waiting.items() if versions}
            ran = self._run(self._planner.clean(answers))
            earlier: list[str] = []
            for name, outcome in ran.items():
                if outcome.passed:
                    if not earlier or not self._tampered(name, outcome.sight):
                        outcomes[name] = outcome
                        waiting[name].clear()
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
            return Mark("passed", doubt=_relies_on(self._tampered(exercise.name, clean.sight)))
        if own and own.passed:
            return self._passed_only_as_written(exercise, own.sight)
        if self._planner.wrote_in_check(exercise):
            return Mark("error", doubt=_("An answer was typed inside the check, which grading replaces."))
        if own and (own.is_vague or own.halted_at):
            own = None
        if clean:
            return self._failed(exercise, own if own and clean.is_vague else clean)
        if own and self._planner.wrote_in_place(exercise):
            return self._failed(exercise, own)  # written in a way that only running it shows
        return self._unanswered(exercise)

    def _solved(self, name: str) -> Sight:
        return sights_of(self._planner.solved(), self._course, self._limits).get(name, Sight())

    def _tampered(self, name: str, sight: Sight) -> frozenset[str]:
        """What the learner's code changed under the check, and the instructor's solutions do not."""
        if not (changed := sight.changed_before | sight.changed_during | sight.clashes):
            return changed
        solved = self._solved(name)
        return changed - solved.changed_before - solved.changed_during - solved.clashes

    def _passed_only_as_written(self, exercise: Exercise, sight: Sight) -> Mark:
        """Here the given cells are the learner's too, so their values are compared with the lesson's."""
        gone, set_anew = self._planner.altered_fixtures(exercise)
        solved = self._solved(exercise.name)
        altered = differing(sight.values, solved.values) - solved.changed_before
        altered |= self._tampered(exercise.name, replace(sight, changed_before=frozenset()))
        return Mark("error" if gone else "passed", doubt=_relies_on(gone | set_anew | altered))

    def _failed(self, exercise: Exercise, outcome: Outcome) -> Mark:
        clashes = outcome.sight.clashes
        if outcome.mark.status != "failed" or not clashes or clashes <= self._solved(exercise.name).clashes:
            return outcome.mark
        doubt = _("It may fail only because the check uses the name {names} too.")
        return Mark("error", outcome.mark.note, doubt.format(names=join_names(sorted(clashes))))

    def _unanswered(self, exercise: Exercise) -> Mark:
        check, asked = self._submission.checks.get(exercise.name), names_asked(exercise)
        still_has_stub = any(each.statement.binds & asked for each in self._submission.written)
        if self._planner.wrote_in_place(exercise) and not still_has_stub:
            note = _("The answer's cell does not define {names}, which the check needs.")
            note = note.format(names=join_names(sorted(asked)))
            if check and not asked & check.reads:
                return Mark("error", note, _("This copy of the lesson asks for another name."))
            return Mark("failed", note)
        if not check and not self._planner.answer_cells(exercise):
            note = _("This notebook lacks the exercise. It was deleted, or the copy is an older one.")
            return Mark("not yet", note, is_lacking=True)
        return Mark("not yet", _("No answer was written."))

    def _run(self, steps: list[Step]) -> dict[str, Outcome]:
        """Each exercise's first outcome, or a later one that passes. A halt goes to the next check."""
        outcomes: dict[str, Outcome] = {}
        errors: list[tuple[Step, Ran]] = []
        with working_copy(self._course, self._limits) as session:
            watch = Watch(session, steps)
            for position, step in enumerate(steps):
                try:
                    ran = watch.run(step)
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
                        outcomes[step.exercise] = replace(outcome, sight=watch.sight)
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
        needed = {*names_asked(exercise), ran.missing_name}
        kind, note = ran.error_kind, ran.verdict["message"]
        if culprits := [failure for step, failure in errors if step.binds & needed]:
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


def _relies_on(names: set[str] | frozenset[str]) -> str:
    words = _("It passes with this notebook's own {names}, which the check relies on.")
    return words.format(names=join_names(sorted(names))) if names else ""


def _has_own_message(ran: Ran) -> bool:
    """Any other message quotes the line that failed, or the values that it passed."""
    return ran.error_kind == "AssertionError" and bool(ran.error_text)

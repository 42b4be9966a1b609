"""What to run for a submission. There are two readings of it, and an exercise may pass in either.

The *clean* one is the instructor's lesson, with only those of the learner's statements that an answer needs.
The other is the learner's *own Run All*, with the instructor's checks.
"""

import builtins
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

from lessonlib.authoring.notebooks import as_given
from lessonlib.authoring.source import Cell, Exercise, Lesson
from lessonlib.grading.statements import Statement, statements
from lessonlib.grading.submissions import Submission, Written, names_asked, names_to_write

MAX_VERSIONS = 4  # of one answer in one notebook
Answer = dict[str, list[Written]]  # what to run after each stub, by the stub's id
T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    code: str
    role: Literal["given", "own", "check"]
    exercise: str = ""  # of a check
    binds: frozenset[str] = frozenset()
    relies_on: frozenset[str] = frozenset()  # of a check: the names that the lesson or Python gives it


def _statements_of(cells: Iterable[Cell]) -> list[Statement]:
    return [statement for cell in cells for statement in statements(as_given(cell))]


def _bound(found: Iterable[Statement]) -> set[str]:
    return {name for statement in found for name in statement.binds}


def _first_and_latest(versions: list[T]) -> list[T]:
    return versions[:1] + versions[1:][1 - MAX_VERSIONS :]


class Planner:
    def __init__(self, submission: Submission, lesson: Lesson) -> None:
        self.submission, self.lesson = submission, lesson
        self._stubs = [cell for cell in lesson.code if cell.kind == "answer"]
        self._given = _statements_of(cell for cell in lesson.code if cell.kind == "code")
        gaps = {statement.shape for statement in _statements_of(self._stubs) if statement.has_gap}
        self._filled = {
            each
            for each in submission.written
            if not (each.statement.check or each.statement.is_blank or each.statement.shape in gaps)
        }

    def versions(self, exercise: Exercise) -> list[Answer]:
        """The answer as it stands at each copy of its check, and at the end. Empty if none was written."""
        found: list[Answer] = []
        for end in [*self._check_places(exercise), len(self.submission.written)]:
            answer = {stub.id: self._needed(stub, end) for stub in self._stubs_behind(exercise)}
            if answer not in found and any(answer[stub.id] for stub in exercise.answers):
                found.append(answer)
        return _first_and_latest(found)

    def clean(self, answers: dict[str, Answer]) -> list[Step]:
        """The lesson down to the last of these exercises. The other exercises stay unanswered and unchecked."""
        checks = {exercise.check.id: exercise for exercise in self.lesson.exercises if exercise.name in answers}
        own: Answer = {}
        for answer in answers.values():
            own = answer | own
        steps = []
        for cell in self.lesson.code:
            if not checks:
                break
            if cell.kind != "check":
                steps.append(_given(cell))
                steps += [_own(each.statement) for each in own.get(cell.id, [])]
            elif cell.id in checks:
                steps.append(self._check(checks.pop(cell.id)))
        return steps

    def solved(self) -> tuple[Step, ...]:
        """The lesson with the instructor's solutions as the learner's own code."""
        checks = {exercise.check.id: exercise for exercise in self.lesson.exercises}
        steps = []
        for cell in self.lesson.code:
            if cell.id in checks:
                steps.append(self._check(checks[cell.id]))
            else:
                steps.append(_given(cell))
            if cell.kind == "answer":
                steps.append(Step(cell.text, "own"))
        return tuple(steps)

    def own_run_all(self) -> list[Step]:
        written, sources = self.submission.written, self.submission.sources
        checks = {each.name: self._check(each) for each in self.lesson.exercises}
        due = [(place, each.name) for each in self.lesson.exercises for place in self._check_places(each)]
        with_checks = {each.cell for each in written if each.statement.check in checks}
        steps = []
        for place, each in enumerate(written):
            steps += [checks[name] for at, name in due if at == place]
            if each.cell in with_checks:
                if each.statement.check not in checks:
                    steps.append(_own(each.statement))
            elif place == 0 or written[place - 1].cell != each.cell:
                binds = frozenset(_bound(statements(sources[each.cell])))
                steps.append(Step(sources[each.cell], "own", binds=binds))
        return steps + [checks[name] for at, name in due if at == len(written)]

    def is_untouched(self) -> bool:
        """Whether the notebook holds nothing but what was handed out."""
        handed = {statement.fingerprint for statement in self._given + _statements_of(self._stubs)}
        return all(each.statement.fingerprint in handed for each in self._filled)

    def answer_cells(self, exercise: Exercise) -> list[int]:
        return sorted({cell for stub in exercise.answers for cell in self._homes(stub)})

    def wrote_in_place(self, exercise: Exercise) -> bool:
        """Whether the exercise's own cells hold more than the stubs."""
        handed = {statement.fingerprint for statement in _statements_of(exercise.answers)}
        cells = self.answer_cells(exercise)
        return any(each.cell in cells and each.statement.fingerprint not in handed for each in self._filled)

    def altered_fixtures(self, exercise: Exercise) -> tuple[set[str], set[str]]:
        """Of the given names that the check relies on: those whose given code is gone, and those set anew."""
        given = self._given_above(exercise.check)
        relied = self._relied_on(exercise) & _bound(given)
        present = {each.statement.fingerprint for each in self.submission.written}
        gone = _bound(each for each in given if each.fingerprint not in present and not each.is_import)
        handed = {statement.fingerprint for statement in self._given}
        above = self.submission.written[: self._check_places(exercise)[-1]]
        added = [each.statement for each in above if each in self._filled and each.statement.fingerprint not in handed]
        return relied & gone, relied & _bound(each for each in added if not each.is_import)

    def may_interfere(self, earlier: Answer, exercise: Exercise, answer: Answer) -> bool:
        """Whether an earlier answer touches given data that this answer or its check uses."""
        data = _bound(statement for statement in self._given if not statement.is_import)
        return bool(data & _mentioned(earlier) & (self._reached_by(exercise) | _mentioned(answer)))

    def wrote_in_check(self, exercise: Exercise) -> bool:
        """Whether the notebook's copy of the check defines what the exercise asks for."""
        copies = [each.statement for each in self.submission.written if each.statement.check == exercise.name]
        return bool((names_asked(exercise) & _bound(copies)) - _bound(statements(exercise.check.text)))

    def _check(self, exercise: Exercise) -> Step:
        return Step(exercise.check.text, "check", exercise.name, relies_on=frozenset(self._relied_on(exercise)))

    def _relied_on(self, exercise: Exercise) -> set[str]:
        given = _bound(self._given_above(exercise.check)) | set(vars(builtins))
        return (self._reached_by(exercise) & given) - _bound(_statements_of(self._stubs)) - {"check"}

    def _given_above(self, cell: Cell) -> list[Statement]:
        return _statements_of(each for each in self.lesson.code if each.kind == "code" and each.line < cell.line)

    def _reached_by(self, exercise: Exercise) -> set[str]:
        """The names that a check reads, itself or through the given code and the solutions."""
        check = statements(exercise.check.text)
        names = {name for statement in check for name in statement.reads}
        names -= _bound(statement for statement in check if statement.check) - _bound(_statements_of(self._stubs))
        given, before = self._given_above(exercise.check), -1
        while before < len(names):
            before = len(names)
            names |= {name for statement in given if statement.binds & names for name in statement.reads}
        return names

    def _stubs_behind(self, exercise: Exercise) -> list[Cell]:
        """Its own, and those of earlier exercises whose answers its check uses."""
        reached = self._reached_by(exercise)
        earlier = [stub for stub in self._stubs if stub.line < exercise.answers[0].line]
        return [stub for stub in earlier if names_to_write(stub) & reached] + exercise.answers

    def _homes(self, stub: Cell) -> set[int]:
        """The cells that hold this answer. Where given code sets the same name, only the cell's id can tell."""
        names = names_to_write(stub) - _bound(self._given)
        by_id = {n for n, cell_id in enumerate(self.submission.ids) if cell_id == stub.id}
        return by_id | {each.cell for each in self._filled if each.statement.binds & names}

    def _check_places(self, exercise: Exercise) -> list[int]:
        """Where the notebook has this check. If it has none, right after the first cell with an answer."""
        written = self.submission.written
        if places := [place for place, each in enumerate(written) if each.statement.check == exercise.name]:
            return _first_and_latest(places)
        last = max(min(self._homes(stub), default=len(self.submission.ids)) for stub in exercise.answers)
        return [sum(each.cell <= last for each in written)]

    def _needed(self, stub: Cell, end: int) -> list[Written]:
        """The statements above `end` that define this answer, what it uses, and what may change its data.

        A name that the lesson or Python gives is never taken from the learner's other cells: they may be scratch
        work, or given cells of an older version.
        """
        homes, asked = self._homes(stub), names_to_write(stub)
        reserved = _bound(self._given_above(stub)) | set(vars(builtins)) | (asked & _bound(self._given))
        candidates = []
        for each in self.submission.written[:end]:
            is_free = each.cell in homes or each.statement.is_import or not each.statement.binds & reserved
            if is_free and each in self._filled:
                candidates.append(each)
        names, data, kept = set(asked), set[str](), set[Written]()
        in_place = [each.statement for each in candidates if each.cell in homes]
        handles: set[str] = set()  # the data, and the aliases and helpers through which its own cell may change it

        def is_needed(each: Written) -> bool:
            binds = each.statement.binds if each.cell in homes else each.statement.binds - reserved
            reached = each.statement.reads & (handles if each.cell in homes else data)
            return bool(binds & names or (reached and not each.statement.is_definition))

        while more := [each for each in candidates if each not in kept and is_needed(each)]:
            kept.update(more)
            names.update(*(each.statement.reads for each in more))
            data = names & _bound(each.statement for each in kept if not each.statement.is_definition)
            handles = set(data)
            for statement in in_place:
                if statement.reads & handles:
                    handles |= statement.binds - reserved
        return [each for each in candidates if each in kept]


def _mentioned(answer: Answer) -> set[str]:
    written = [each for needed in answer.values() for each in needed]
    return {name for each in written for name in each.statement.reads | each.statement.binds}


def _given(cell: Cell) -> Step:
    return Step(as_given(cell), "given", binds=frozenset(_bound(_statements_of([cell]))))


def _own(statement: Statement) -> Step:
    return Step(statement.in_place, "own", binds=statement.binds)

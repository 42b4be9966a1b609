"""Read a lesson's source: a jupytext file with prose, solutions, checks and hints, and its sample answers."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lessonlib.authoring.blocks import Misplaced, is_marker, rows_in, stub_of, visible_text
from lessonlib.errors import UserError
from lessonlib.files import decode
from lessonlib.i18n import ENGLISH, _, join_names, speaking
from lessonlib.learner.exercise_cells import WITH_CHECK, cell_id, check_names, scoped
from lessonlib.learner.notebook_files import fingerprint
from lessonlib.messages.json_values import Json, digest

WRONG = re.compile(r"^#{2,} *WRONG ANSWER\b:? *(.*)", re.I | re.M)
EXPECT = re.compile(r"^#{2,} *EXPECT\b:? *(.*)", re.I | re.M)
RIGHT = re.compile(r"^(?:#+ *RIGHT[ _]ANSWER|#{2,} *(?i:right[ _]answer) *\d* *(?=:|$))[ \d:]*(.*)", re.M)
# Hint:, **Hint:**, *Hint 2*:, > Hint: or a heading that says only Hint
HINT = re.compile(
    r"(?:> *|#+ *)?(?P<stress>[*_]{0,3})(?:Hint|提示)(?: ?\d+)?"
    r"(?:[:：.](?P=stress)|(?P=stress) ?[:：]|(?P=stress)(?= *\n))\s*",
    re.I,
)
JUPYTEXTS_OWN = ("lines_to_next_cell", "lines_to_end_of_cell_marker", "cell_marker", "title", "cell_depth")
Kind = Literal["markdown", "hint", "code", "answer", "check", "wrong", "right"]


@dataclass
class Cell:
    kind: Kind
    text: str  # as the instructor wrote it, with any hidden tests and mark scheme
    line: int
    file: str = ""
    metadata: Json = field(default_factory=dict)
    id: str = ""
    stub: str = ""  # an answer as the learner gets it
    version: str = ""  # of an answer or a check: the fingerprint of its English, as far as learners see it

    @property
    def is_prose(self) -> bool:
        return self.kind in ("markdown", "hint")

    @property
    def visible(self) -> str:
        return visible_text(self.text)

    @property
    def runnable(self) -> str:
        return scoped(self.text)

    @property
    def unsolved(self) -> str:
        """The code as learners get it: an answer as its stub, and a check without hidden tests."""
        return self.stub or scoped(self.visible)

    def mistake(self, message: str, row: int = 0) -> UserError:
        return UserError(f"{self.file}:{self.line + row}: {message}")


@dataclass
class Sample:
    """An answer that tests a check. A wrong one names part of the message that it must get."""

    name: str
    expected: str
    cell: Cell


@dataclass
class Exercise:
    name: str
    points: float
    answers: list[Cell]
    check: Cell
    samples: list[Sample] = field(default_factory=list)


@dataclass
class Lesson:
    path: Path
    cells: list[Cell] = field(default_factory=list)
    exercises: list[Exercise] = field(default_factory=list)
    language: str = ENGLISH
    untranslated: set[str] = field(default_factory=set)  # the English that stands in another language's edition

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def code(self) -> list[Cell]:
        return [cell for cell in self.cells if not cell.is_prose]

    @property
    def prose(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.is_prose]


def source_paths(course: Path) -> list[Path]:
    if not (paths := sorted((course / "notebooks" / "source").glob("[!.]*.py"))):
        raise UserError(f"{course} has no lessons in notebooks/source. Start a course with: lessonlib adopt DIR")
    return paths


def pick(paths: list[Path], wanted: str | int) -> Path:
    """The lesson meant by a number, a name, part of a name or a path."""
    word = Path(str(wanted)).name.removesuffix(".ipynb").removesuffix(".py")
    found = [path for path in paths if path.stem == word]
    if not found and word.isdecimal():
        found = [path for path in paths if path.stem.startswith(f"{int(word):02}_")]
    elif not found:
        found = [path for path in paths if word.lower() in path.stem.lower()]
    if len(found) != 1:
        words = _("No lesson matches {wanted!r}. Choose from: {names}.")
        if found:
            words = _("Several lessons match {wanted!r}. Choose from: {names}.")
        raise UserError(words.format(wanted=wanted, names=join_names(path.stem for path in found or paths)))
    return found[0]


def read_lesson(path: Path) -> Lesson:
    lesson = Lesson(path)
    answers: list[Cell] = []
    seen: Counter[str] = Counter()
    for cell in _read_cells(path, path.name):
        if cell.kind in ("wrong", "right"):
            if not lesson.exercises:
                raise cell.mistake(f"This {cell.kind} answer comes before any check. Move it below its check.")
            lesson.exercises[-1].samples.append(_sample(cell))
            continue
        if cell.kind == "answer":
            answers.append(cell)
        elif cell.kind == "check":
            lesson.exercises.append(_exercise(lesson, cell, answers))
            answers = []
        else:  # the same in every edition and release, for as long as the cell is
            cell.id = digest(cell.visible, str(seen[cell.visible]))[:12]
            seen[cell.visible] += 1
        lesson.cells.append(cell)
    if answers:
        raise answers[0].mistake('This solution has no check. Add a cell after it: with check("name"): ...')
    if (samples := path.parent / "answers" / path.name).is_file():
        _add_samples(lesson, samples)
    return lesson


def _add_samples(lesson: Lesson, path: Path) -> None:
    """In this file, a heading names the exercise that the answers below it are for."""
    exercises = {exercise.name: exercise for exercise in lesson.exercises}
    exercise = None
    for cell in _read_cells(path, f"answers/{path.name}"):
        if cell.kind == "markdown" and (heading := re.search(r"^## +(.*\S)", cell.text, re.M)):
            if not (exercise := exercises.get(heading[1])):
                raise cell.mistake(f"The lesson has no exercise {heading[1]}. It has: {', '.join(exercises)}.")
        elif not cell.is_prose:
            if not exercise:
                raise cell.mistake("Name this answer's exercise in a text cell above it, as in: ## loader")
            exercise.samples.append(_sample(cell))


def _sample(cell: Cell) -> Sample:
    if right := RIGHT.search(cell.text):
        return Sample(right[1].strip(), "", cell)
    name, expected = WRONG.search(cell.text), EXPECT.search(cell.text)
    if not (name and name[1].strip() and expected and expected[1].strip()):
        lines = "### WRONG ANSWER: its name, and ### EXPECT: part of the message"
        raise cell.mistake(f"A wrong answer needs two lines: {lines}. A right one needs ### RIGHT ANSWER: its name.")
    return Sample(name[1].strip(), expected[1].strip(), cell)


def _read_cells(path: Path, file: str) -> Iterator[Cell]:
    import jupytext  # slow to import, and a learner's commands never read a source

    text = re.sub(r"\r\n?", "\n", decode(path.read_bytes(), file))
    try:
        raw_cells = jupytext.reads(text, fmt="py:percent").cells
    except Exception as error:  # jupytext passes on whatever its YAML and JSON readers raise
        cause = " ".join(str(error).split())
        raise UserError(f"{file}:1: jupytext cannot read it ({cause}). Check its header.") from None
    lines, line = text.split("\n"), 1
    for raw in (raw for raw in raw_cells if raw.cell_type != "raw" and raw.source.strip()):
        source = raw.source.strip("\n")
        line = _first_line_of(source, lines, line)
        metadata = {key: value for key, value in raw.metadata.items() if key not in JUPYTEXTS_OWN}
        cell = Cell("code", source, line, file, metadata)
        try:
            cell.kind = _kind(raw.cell_type, source)
            _require_tests_inside_check(cell)
            with speaking(ENGLISH):
                cell.stub = stub_of(source) if cell.kind == "answer" else ""
        except Misplaced as error:
            raise cell.mistake(str(error), error.row) from None
        yield cell
        line += source.count("\n") + 1


def _first_line_of(cell: str, lines: list[str], start: int) -> int:
    """jupytext does not tell. In the file, a line of prose stands after a #."""
    first = cell.partition("\n")[0].strip()
    numbered = enumerate(lines[start - 1 :], start)
    return next((number for number, line in numbered if first in (line.strip(), line[1:].strip())), start)


def _kind(cell_type: str, text: str) -> Kind:
    has_solution = any(map(is_marker, visible_text(text).split("\n")))
    if cell_type == "markdown":
        if has_solution or WRONG.search(text) or re.search("^#+ *RIGHT ANSWER:", text, re.M):
            raise Misplaced(0, "A marker stands in a text cell, where learners would see all. Use a code cell.")
        return "hint" if HINT.match(text) else "markdown"
    checks = len(check_names(text))
    if checks + has_solution + bool(WRONG.search(text) or RIGHT.search(text)) > 1:
        raise Misplaced(0, "Give each solution, check and sample answer a cell of its own.")
    if RIGHT.search(text):
        return "right"
    if WRONG.search(text) or EXPECT.search(text):
        return "wrong"
    return "answer" if has_solution else "check" if checks else "code"


def _require_tests_inside_check(cell: Cell) -> None:
    """Anywhere else they would not count towards a mark."""
    for number in rows_in("HIDDEN TESTS", cell.text):
        if cell.kind != "check" or cell.text.split("\n")[number][:1] not in ("", " ", "\t", "#"):
            raise Misplaced(number, "This hidden line is outside a check. Indent it under with check(...):")


def literal_arguments(code: str) -> tuple[list[object], dict[str, object]]:
    """Those of a lone call. Raises SyntaxError, TypeError or ValueError for any other code."""
    match ast.parse(code).body:
        case [ast.Expr(value=ast.Call() as call)]:
            named = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
            return [ast.literal_eval(argument) for argument in call.args], named
    raise SyntaxError("This is not one call.")


def _exercise(lesson: Lesson, cell: Cell, answers: list[Cell]) -> Exercise:
    header = WITH_CHECK.search(cell.text)
    try:
        values, named = literal_arguments(header["call"] if header else "")
    except (SyntaxError, TypeError, ValueError):
        raise cell.mistake('Begin a check with one line like: with check("short-name", points=2):') from None
    given = dict(zip(("name", "points"), values, strict=False)) | named
    name, points = given.pop("name", ""), given.pop("points", 1)
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]{1,40}", name):
        raise cell.mistake(f"{name!r} cannot name an exercise. Use 1 to 40 letters, digits, _ and -, in quotes.")
    if not isinstance(points, int | float) or not 0 <= points < float("inf"):
        raise cell.mistake(f"points is {points!r}. Give a number from 0 up, without quotes, as in points=2.")
    if given:
        raise cell.mistake(f"check() takes a name and points, but not {min(given)}. Is it spelt right?")
    if earlier := next((exercise for exercise in lesson.exercises if exercise.name == name), None):
        raise cell.mistake(f"The exercise name {name!r} is already used on line {earlier.check.line}. Rename one.")
    if not answers:
        fix = "Add a cell above it with ### BEGIN SOLUTION and ### END SOLUTION."
        raise cell.mistake(f"This check has no solution. {fix}")
    cell.id, cell.version = cell_id("check", name), fingerprint(cell.visible)
    for number, answer in enumerate(answers):
        answer.id, answer.version = cell_id(f"answer{number or ''}", name), fingerprint(answer.stub)
    return Exercise(name, points, answers, cell)

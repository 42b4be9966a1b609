"""Read a lesson's source: a jupytext file with prose, solutions, checks, hints and wrong answers."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from lessonlib.authoring.stubs import is_marker, stub_of
from lessonlib.authoring.syntax import lone_call, parse
from lessonlib.i18n import ENGLISH, _, join_names, speaking
from lessonlib.learner.hidden import Misplaced, blocks_by_row, visible_rows, visible_text
from lessonlib.messages.json_values import digest

WRONG = re.compile(r"^#{2,} *WRONG ANSWER\b:? *(.*)", re.I | re.M)
EXPECT = re.compile(r"^#{2,} *EXPECT\b:? *(.*)", re.I | re.M)
RIGHT = re.compile(r"^(?:#+ *RIGHT[ _]ANSWER|#{2,} *(?i:right[ _]answer) *\d* *(?::|$))", re.M)
CHECK = re.compile(r"^with (check\(.*\))(?: as \w+)?: *(?:#.*)?$", re.M)
CHECK_NAME = re.compile(r"""^with check\((?:name=)?["']([\w-]+)""", re.M)
EXERCISE_NAME = re.compile(r"[\w-]{1,40}")
# Hint:, **Hint:**, *Hint 2*:, > Hint: or a heading that says only Hint
HINT = re.compile(
    r"(?:> *|#+ *)?(?P<stress>[*_]{0,3})(?:Hint|提示)(?: ?\d+)?"
    r"(?:[:：.](?P=stress)|(?P=stress) ?[:：]|(?P=stress)(?= *\n))\s*",
    re.I,
)
Kind = Literal["markdown", "hint", "code", "answer", "check", "wrong", "right"]


@dataclass
class Cell:
    kind: Kind
    text: str  # as the instructor wrote it, with any hidden tests and mark scheme
    line: int
    id: str = ""
    stub: str = ""  # an answer as the learner gets it

    @property
    def visible(self) -> str:
        """The text without hidden tests and mark scheme."""
        return visible_text(self.text)


@dataclass
class WrongAnswer:
    name: str
    expected: str  # part of the message that the check must give
    cell: Cell


@dataclass
class Exercise:
    name: str
    points: float
    answers: list[Cell]
    check: Cell
    wrong: list[WrongAnswer] = field(default_factory=list)
    right: list[Cell] = field(default_factory=list)  # other honest solutions


@dataclass
class Lesson:
    path: Path
    cells: list[Cell] = field(default_factory=list)
    exercises: list[Exercise] = field(default_factory=list)
    language: str = ENGLISH
    untranslated: list[str] = field(default_factory=list)  # the English that stands in another language's edition

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def code(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.kind in ("code", "answer", "check")]

    def mistake(self, line: int, message: str) -> ValueError:
        edition = "" if self.language == ENGLISH else f" ({self.language})"
        return ValueError(f"{self.path.name}:{line}{edition}: {message}")


def source_paths(course: Path) -> list[Path]:
    if not (paths := sorted((course / "notebooks" / "source").glob("[!.]*.py"))):
        raise ValueError(f"{course} has no lessons in notebooks/source. Start a course with: lessonlib adopt DIR")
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
        raise ValueError(words.format(wanted=wanted, names=join_names(path.stem for path in found or paths)))
    return found[0]


def text_id(text: str, earlier_twins: int) -> str:
    return digest(text, str(earlier_twins))[:12]


def id_part(exercise: str) -> str:
    """An exercise's name as it stands in its cells' ids, which Jupyter keeps to ASCII."""
    return exercise if exercise.isascii() else digest(exercise)[:12]


def read_lesson(path: Path) -> Lesson:
    lesson = Lesson(path)
    answers: list[Cell] = []
    seen: Counter[str] = Counter()
    for cell in _read_cells(lesson):
        if cell.kind in ("wrong", "right"):
            _add_other_answer(lesson, cell)
            continue
        if cell.kind == "answer":
            answers.append(cell)
        elif cell.kind == "check":
            lesson.exercises.append(_exercise(lesson, cell, answers))
            answers = []
        # Ids come from the text, so that a rebuild changes no id, and grading can recognise the cell.
        cell.id = cell.id or text_id(cell.visible, seen[cell.visible])
        seen[cell.visible] += 1
        lesson.cells.append(cell)
    if answers:
        fix = 'Add a cell after it: with check("name"): ...'
        raise lesson.mistake(answers[0].line, f"This solution has no check. {fix}")
    return lesson


@lru_cache(maxsize=128)
def _split(text: str) -> tuple[tuple[str, str], ...]:
    """Each cell's type and source. Kept, since every edition of a lesson reads the same text."""
    import jupytext  # slow to import, and a learner's commands never read a source

    return tuple((cell.cell_type, cell.source) for cell in jupytext.reads(text, fmt="py:percent").cells)


def _read_cells(lesson: Lesson) -> Iterator[Cell]:
    try:
        text = lesson.path.read_text(encoding="utf-8-sig")
        raw_cells = _split(text)
    except UnicodeDecodeError:
        raise lesson.mistake(1, "The file is not UTF-8. Save it as UTF-8.") from None
    except Exception as error:  # jupytext passes on whatever its YAML and JSON readers raise
        cause = " ".join(str(error).split())
        raise lesson.mistake(1, f"jupytext cannot read it ({cause}). Check its header.") from None
    lines, line = text.split("\n"), 1
    for cell_type, raw_source in raw_cells:
        if cell_type == "raw" or not raw_source.strip():
            continue
        source = raw_source.strip("\n")
        line = _first_line_of(source, lines, line)
        try:
            cell = Cell(_kind(cell_type, source), source, line)
            if cell.kind == "answer":
                with speaking(ENGLISH):
                    cell.stub = stub_of(source)
            _require_tests_inside_check(cell)
        except Misplaced as error:
            raise lesson.mistake(line + error.row, str(error)) from None
        yield cell
        line += source.count("\n") + 1


def _first_line_of(cell: str, lines: list[str], start: int) -> int:
    """jupytext does not tell. In the file, a line of prose stands after a #."""
    first = cell.partition("\n")[0].strip()
    for number, line in enumerate(lines[start - 1 :], start):
        if first in (line.strip(), line[1:].strip()):
            return number
    return start


def _kind(cell_type: str, text: str) -> Kind:
    has_solution = any(map(is_marker, visible_rows(text).values()))
    if cell_type == "markdown":
        if has_solution or WRONG.search(text) or re.search("^#+ *RIGHT ANSWER:", text, re.M):
            raise Misplaced(0, "A marker stands in a text cell, where learners would see all. Use a code cell.")
        return "hint" if HINT.match(text) else "markdown"
    checks = len(re.findall(r"^\s*with check\(", text, re.M))
    if checks + has_solution + bool(WRONG.search(text) or RIGHT.search(text)) > 1:
        raise Misplaced(0, "Give each solution, check and wrong answer a cell of its own.")
    if has_solution:
        return "answer"
    if RIGHT.search(text):
        return "right"
    if WRONG.search(text):
        return "wrong"
    if EXPECT.search(text):
        raise Misplaced(0, "This cell has an EXPECT line but no ### WRONG ANSWER: line. Add one above it.")
    return "check" if checks else "code"


def _require_tests_inside_check(cell: Cell) -> None:
    rows = cell.text.split("\n")
    hidden = [number for number, block in enumerate(blocks_by_row(cell.text)) if block == "HIDDEN TESTS"]
    if not hidden:
        return
    if cell.kind != "check":
        raise Misplaced(hidden[0], "Hidden tests stand outside a check. Move them into its with check(...): block.")
    for number in hidden:
        if rows[number][:1] not in ("", " ", "\t", "#"):
            raise Misplaced(number, "This hidden line is outside the check. Indent it under with check(...):")
    try:
        parse(cell.visible)
    except SyntaxError:
        fix = "Put the markers around whole statements, and leave at least one assert that learners see."
        raise Misplaced(hidden[0], f"Without its hidden tests this check is not valid Python. {fix}") from None


def _exercise(lesson: Lesson, cell: Cell, answers: list[Cell]) -> Exercise:
    header = CHECK.search(cell.text)
    line = cell.line + (cell.text.count("\n", 0, header.start()) if header else 0)
    try:
        call = lone_call(header[1] if header else "")
        given = dict(zip(("name", "points"), call.args, strict=False))
        given |= {str(word.arg): word.value for word in call.keywords}
        name = ast.literal_eval(given["name"])
        points = ast.literal_eval(given["points"]) if "points" in given else 1
    except (KeyError, SyntaxError, TypeError, ValueError):
        raise lesson.mistake(line, 'Begin a check with one line like: with check("short-name", points=2):') from None
    if not isinstance(name, str) or not EXERCISE_NAME.fullmatch(name):
        rule = 'Use 1 to 40 letters, digits, _ and -, in quotes, as in "double-it".'
        raise lesson.mistake(line, f"{name!r} cannot name an exercise, since the name becomes a cell's id. {rule}")
    if not isinstance(points, int | float) or not 0 <= points < float("inf"):
        raise lesson.mistake(line, f"points is {points!r}. Give a number from 0 up, without quotes, as in points=2.")
    if unknown := given.keys() - {"name", "points"}:
        raise lesson.mistake(line, f"check() takes a name and points, but not {min(unknown)}. Is it spelt right?")
    if earlier := next((exercise for exercise in lesson.exercises if exercise.name == name), None):
        raise lesson.mistake(
            line, f"The exercise name {name!r} is already used on line {earlier.check.line}. Rename one."
        )
    if not answers:
        raise lesson.mistake(
            line, "This check has no solution. Add a cell above it with ### BEGIN SOLUTION and ### END SOLUTION."
        )
    cell.id = f"check-{id_part(name)}"
    for number, answer in enumerate(answers):
        answer.id = f"answer{number or ''}-{id_part(name)}"
    return Exercise(name, points, answers, cell)


def _add_other_answer(lesson: Lesson, cell: Cell) -> None:
    if not lesson.exercises:
        raise lesson.mistake(cell.line, f"This {cell.kind} answer comes before any check. Move it below its check.")
    if cell.kind == "right":
        lesson.exercises[-1].right.append(cell)
        return
    name, expected = WRONG.search(cell.text), EXPECT.search(cell.text)
    if not (name and name[1].strip() and expected and expected[1].strip()):
        raise lesson.mistake(
            cell.line,
            "A wrong answer needs two lines: ### WRONG ANSWER: its name, and ### EXPECT: part of the message.",
        )
    lesson.exercises[-1].wrong.append(WrongAnswer(name[1].strip(), expected[1].strip(), cell))

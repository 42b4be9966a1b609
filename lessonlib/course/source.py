"""Read a lesson's source: a jupytext file with prose, solutions, checks, hints and wrong answers."""

import ast
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lessonlib.course.hidden import Misplaced, blocks_by_row, visible_rows
from lessonlib.course.syntax import lone_call, parse
from lessonlib.i18n import ENGLISH, _, count, join_names, speaking
from lessonlib.wire.plain import digest

BEGIN, END = (re.compile(rf"\s*(?:#|=|<!--)[#=\s]*{word}[ _-]+SOLUTION", re.I) for word in ("BEGIN", "END"))
WRONG, EXPECT = (re.compile(rf"^#{{2,}} *{word}\b:? *(.*)\n?", re.I | re.M) for word in ("WRONG ANSWER", "EXPECT"))
RIGHT = re.compile(r"^(?:#+ *RIGHT[ _]ANSWER|#{2,} *(?i:right[ _]answer) *\d* *(?::|$))", re.M)
CHECK = re.compile(r"^with (check\(.*\))(?: as \w+)?: *(?:#.*)?$", re.M)
EXERCISE_NAME = re.compile(r"[\w-]{1,40}")
# Hint:, **Hint:**, *Hint 2*:, > Hint: or a heading that says only Hint
HINT = re.compile(
    r"(?:> *|#+ *)?(?P<stress>[*_]{0,3})(?:Hint|提示)(?: ?\d+)?"
    r"(?:[:：.](?P=stress)|(?P=stress) ?[:：]|(?P=stress)(?= *\n))\s*",
    re.I,
)


@dataclass
class Cell:
    kind: Literal["markdown", "hint", "code", "answer", "check", "wrong", "right", "learner"]
    text: str  # as the instructor wrote it, with any hidden tests and mark scheme
    line: int
    id: str = ""
    stub: str = ""  # an answer as the learner gets it

    @property
    def visible(self) -> str:
        """The text without hidden tests and mark scheme."""
        return "\n".join(visible_rows(self.text).values()).strip("\n")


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
    prefix = f"{int(word):02}_" if word.isdecimal() else None
    found = [path for path in paths if path.stem == word] or [
        path for path in paths if (path.stem.startswith(prefix) if prefix else word.lower() in path.stem.lower())
    ]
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
    import jupytext  # slow to import, and a learner's commands never read a source

    lesson = Lesson(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
        raw_cells = jupytext.reads(text, fmt="py:percent").cells
    except UnicodeDecodeError:
        raise lesson.mistake(1, "The file is not UTF-8. Save it as UTF-8.") from None
    except Exception as error:  # jupytext passes on whatever its YAML and JSON readers raise
        raise lesson.mistake(
            1, f"jupytext cannot read it ({' '.join(str(error).split())}). Check its header."
        ) from None
    lines, position = text.split("\n"), 0
    answers: list[Cell] = []
    seen: Counter[str] = Counter()
    for raw in (raw for raw in raw_cells if raw.source.strip() and raw.cell_type != "raw"):
        source = raw.source.strip("\n")
        first = source.split("\n")[0].strip()
        position = next(
            (n for n in range(position, len(lines)) if first in (lines[n].strip(), lines[n][1:].strip())), position
        )
        try:
            cell = _cell(lesson, raw.cell_type, source, position + 1)
            _require_tests_inside_check(cell)
        except Misplaced as error:
            raise lesson.mistake(position + 1 + error.row, str(error)) from None
        position += source.count("\n") + 1
        if cell.kind == "answer":
            answers.append(cell)
        elif cell.kind == "check":
            lesson.exercises.append(_exercise(lesson, cell, answers))
            answers = []
        if cell.kind == "wrong":
            _add_wrong_answer(lesson, cell)
        elif cell.kind == "right":
            if not lesson.exercises:
                raise lesson.mistake(cell.line, "This right answer comes before any check. Move it below its check.")
            lesson.exercises[-1].right.append(cell)
        else:
            # Ids come from the text, so that a rebuild changes no id, and grading can recognise the cell.
            cell.id = cell.id or text_id(cell.visible, seen[cell.visible])
            seen[cell.visible] += 1
            lesson.cells.append(cell)
    if answers:
        raise lesson.mistake(
            answers[0].line, 'This solution has no check. Add a cell after it: with check("name"): ...'
        )
    return lesson


def _cell(lesson: Lesson, cell_type: str, text: str, line: int) -> Cell:
    marked = any(BEGIN.match(row) or END.match(row) for row in visible_rows(text).values())
    if cell_type == "markdown":
        if marked or WRONG.search(text) or re.search("^#+ *RIGHT ANSWER:", text, re.M):
            raise lesson.mistake(line, "A marker stands in a text cell, where learners would see all. Use a code cell.")
        return Cell("hint" if HINT.match(text) else "markdown", text, line)
    checks = len(re.findall(r"^\s*with check\(", text, re.M))
    if checks + marked + bool(WRONG.search(text) or RIGHT.search(text)) > 1:
        raise lesson.mistake(line, "Give each solution, check and wrong answer a cell of its own.")
    if marked:
        return Cell("answer", text, line, stub=stub_of(lesson, text, line))
    if RIGHT.search(text):
        return Cell("right", text, line)
    if EXPECT.search(text) and not WRONG.search(text):
        raise lesson.mistake(line, "This cell has an EXPECT line but no ### WRONG ANSWER: line. Add one above it.")
    if WRONG.search(text):
        return Cell("wrong", text, line)
    return Cell("check" if checks else "code", text, line)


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


def stub_of(lesson: Lesson, text: str, first_line: int) -> str:
    kept: list[str] = []
    hidden: list[str] = []
    opened = 0
    for offset, row in visible_rows(text).items():
        number = first_line + offset
        if BEGIN.match(row) and opened:
            break
        if BEGIN.match(row):
            opened, hidden = number, []
        elif END.match(row) and not opened:
            raise lesson.mistake(number, "END SOLUTION closes nothing. Add ### BEGIN SOLUTION above it.")
        elif END.match(row):
            if not hidden:
                raise lesson.mistake(opened, "The solution is empty. Write it between the markers.")
            indent = hidden[0][: len(hidden[0]) - len(hidden[0].lstrip())]
            with speaking(lesson.language):
                kept.append(indent + _("# Your code here (about {lines})").format(lines=count(len(hidden), "line")))
            kept += [f"{indent}raise NotImplementedError"] if indent else _blanks(lesson, "\n".join(hidden), opened)
            opened = 0
        elif not opened:
            kept.append(row)
        elif row.strip():
            hidden.append(row)
    if opened:
        raise lesson.mistake(opened, "BEGIN SOLUTION is never closed. Add ### END SOLUTION in the same cell.")
    return "\n".join(kept)


def _blanks(lesson: Lesson, solution: str, line: int) -> list[str]:
    """Outside a function a raise would stop Run All, so each name that the solution sets becomes `...`."""
    try:
        statements = parse(solution).body
    except SyntaxError as error:
        raise lesson.mistake(
            line + (error.lineno or 1), f"{error.msg}. Put the markers around whole statements."
        ) from None
    names = [node.name for node in statements if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    assignments = (
        part
        for node in statements
        if isinstance(node, ast.Assign | ast.AnnAssign)
        for part in getattr(node, "targets", [getattr(node, "target", node)])
    )
    names += [
        node.id
        for part in assignments
        for node in ast.walk(part)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    return [f"{name} = ..." for name in dict.fromkeys(names)]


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


def _add_wrong_answer(lesson: Lesson, cell: Cell) -> None:
    name, expected = WRONG.search(cell.text), EXPECT.search(cell.text)
    if not lesson.exercises:
        raise lesson.mistake(cell.line, "This wrong answer comes before any check. Move it below its check.")
    if not (name and name[1].strip() and expected and expected[1].strip()):
        raise lesson.mistake(
            cell.line,
            "A wrong answer needs two lines: ### WRONG ANSWER: its name, and ### EXPECT: part of the message.",
        )
    lesson.exercises[-1].wrong.append(WrongAnswer(name[1].strip(), expected[1].strip(), cell))

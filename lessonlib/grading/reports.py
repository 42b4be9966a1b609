"""The marks as a CSV file, a gradebook, feedback pages and what the command prints."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lessonlib.files import write_atomically
from lessonlib.grading.marking import Mark
from lessonlib.grading.pile import Learner, Pile
from lessonlib.i18n import N_, _, count, join_sentences, language, speaking
from lessonlib.messages.json_values import shorten
from lessonlib.views.markup import encodable, macros

BOM = "\ufeff".encode()  # Excel needs it to read UTF-8
COLUMNS = ("learner", "lesson", "exercise", "status", "points", "max_points", "note")
GRADEBOOK_COLUMNS = ("learner", "id", "name on roster", "total", "out of", "in doubt")
FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
LOOKS = {
    "passed": (N_("passed"), "green"),
    "failed": (N_("failed"), "red"),
    "not yet": (N_("not yet"), "grey"),
    "missing": (N_("not handed in"), "grey"),
    "error": (N_("could not be judged"), "amber"),
}


@dataclass(frozen=True)
class Row:
    learner: Learner
    lesson: str
    exercise: str  # empty in the row of a file that could not be used
    max_points: float
    mark: Mark
    file: str = ""
    language: str = ""  # of the notebook, if it is a translated edition
    translated_note: str = ""

    @property
    def points(self) -> float:
        return self.max_points if self.mark.status == "passed" else 0

    @property
    def note(self) -> str:
        return join_sentences(self.mark.note, self.mark.doubt)

    @property
    def feedback(self) -> str:
        return join_sentences(self.translated_note or self.mark.note, self.mark.doubt)


def _as_text(value: object) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = f"{value:.10g}" if isinstance(value, int | float) else str(value).replace("\0", "")
    return f"'{text}" if FORMULA.match(text) else text


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([map(_as_text, row) for row in rows])
    return buffer.getvalue().encode(errors="replace")


def csv_lines(rows: list[Row]) -> bytes:
    return _csv(
        (row.learner.label, row.lesson, row.exercise, row.mark.status, row.points, row.max_points, row.note)
        for row in rows
    )


def write_marks(path: Path, rows: list[Row]) -> None:
    write_atomically(path, [BOM, _csv([COLUMNS]), csv_lines(rows)])


def _by_learner(pile: Pile, rows: list[Row]) -> dict[Learner, list[Row]]:
    own: dict[Learner, list[Row]] = {learner: [] for learner in pile.learners}
    for row in rows:
        own[row.learner].append(row)
    return own


def write_gradebook(path: Path, pile: Pile, rows: list[Row]) -> None:
    columns = [(lesson.name, exercise.name) for lesson in pile.lessons for exercise in lesson.exercises]
    table: list[list[object]] = [[*GRADEBOOK_COLUMNS, *map(" / ".join, columns)]]
    for learner, own in _by_learner(pile, rows).items():
        points = {(row.lesson, row.exercise): row.points for row in own}
        enrolled = learner.enrolled
        who = [learner.label, (enrolled.id if enrolled else "") or learner.person.id, enrolled.name if enrolled else ""]
        doubts = join_sentences(*dict.fromkeys(row.mark.doubt for row in own))
        totals = [sum(row.points for row in own), sum(row.max_points for row in own)]
        table.append([*who, *totals, doubts, *(points[column] for column in columns)])
    write_atomically(path, [BOM, _csv(table)])


def write_feedback(folder: Path, pile: Pile, rows: list[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()
    for learner, own in _by_learner(pile, rows).items():
        name = re.sub(r"[^\w-]+", "_", learner.label).strip("_-")[:60] or "learner"
        while name.casefold() in taken or re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", name):  # Windows' devices
            name += "_"
        taken.add(name.casefold())
        lessons = defaultdict(list)
        for row in own:
            lessons[row.lesson].append(row)
        with speaking(next((row.language for row in own if row.language), language())):
            looks = {status: (_(word), colour) for status, (word, colour) in LOOKS.items()}
            page = macros("feedback").page(learner.label, own, lessons, looks)
        write_atomically(folder / f"{name}.html", [encodable(str(page))])


def reading(pile: Pile) -> Iterator[str]:
    """How the download was understood. It is printed before anything runs."""
    present = [learner for learner in pile.learners if learner not in pile.absent]
    yield f"Layout: {pile.layout}. Found {count(len(present), 'learner')}:"
    for learner in present:
        names = [file.name for files in learner.notebooks.values() for file in files if file not in pile.passed_over]
        yield f"  {learner.label}: {', '.join(names) or 'no notebook to grade'}"
    if pile.absent:
        yield f"On the roster, but handed in nothing: {'; '.join(learner.label for learner in pile.absent)}"
    if pile.strangers:
        yield f"Not on the roster: {'; '.join(learner.label for learner in pile.strangers)}"
    if pile.passed_over:
        yield "Passed over:"
        yield from _passed_over(pile)


def _passed_over(pile: Pile) -> Iterator[str]:
    """Every file by name, except in a learner's copy of the course's own folders."""
    copied: Counter[str] = Counter()
    for file, reason in pile.passed_over.items():
        depth = next((n for n, part in enumerate(file.parts[1:-1], 2) if part in ("skills", "data")), 0)
        if depth and file.kind in ("other", "hidden"):
            copied["/".join(file.parts[:depth])] += 1
        else:
            yield f"  {file.name} ({reason})"
    for folder, number in copied.items():
        yield f"  {folder}/ (no notebooks; files: {number})"


def summary(rows: list[Row]) -> Iterator[str]:
    attempts: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row.exercise and row.mark.status != "missing":
            attempts[row.lesson, row.exercise].append(row)
    passes = {key: sum(row.mark.status == "passed" for row in group) for key, group in attempts.items()}
    yield f"{count(len({row.learner for row in rows}), 'learner')}. Exercises, hardest first:"
    for key in sorted(attempts, key=lambda key: passes[key] / len(attempts[key])):
        common = Counter(row.note for row in attempts[key] if row.mark.status == "failed").most_common(1)
        remark = f"  Most common message ({common[0][1]}): {shorten(common[0][0], 100)}" if common else ""
        if lacking := sum(row.mark.is_lacking for row in attempts[key]):
            remark += f"  Copies that lack this exercise: {lacking}."
        yield f"  {passes[key]} of {len(attempts[key])} passed  {' / '.join(key)}{remark}"
    doubts = defaultdict(list)
    for row in rows:
        if row.mark.doubt:
            doubts[row.learner.label, row.lesson, row.note].append(row.exercise)
    if doubts:
        yield "In doubt, so look at these yourself:"
    for (label, lesson, note), exercises in doubts.items():
        yield f"  {label}, {lesson} {', '.join(exercises)}".rstrip() + f": {shorten(note, 400)}"

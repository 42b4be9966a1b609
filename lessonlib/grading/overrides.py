"""The instructor's own marks and comments, from a file that grading reads and never writes."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from lessonlib.authoring.source import pick
from lessonlib.errors import UserError
from lessonlib.grading.learners import Learner
from lessonlib.grading.marking import Mark, missing_marks
from lessonlib.grading.roster import has_id
from lessonlib.grading.submissions import Course
from lessonlib.grading.tables import letters, read_table, read_text
from lessonlib.terminal import say

REQUIRED = {"learner", "exercise", "points", "comment"}


@dataclass(frozen=True)
class Override:
    learner: Learner
    question: Mark  # as it stands for someone who has no mark
    points: float | None  # none, beside a comment alone
    comment: str


def read_overrides(path: Path, learners: list[Learner], course: Course, lessons: list[str]) -> list[Override]:
    """Those for the lessons that are being graded."""
    headings, rows = read_table(read_text(path), str(path), lambda cells, _: set(map(letters, cells)) >= REQUIRED)
    if not headings:
        raise UserError(f"{path} needs the headings learner, exercise, points and comment.")
    table = {line: dict(zip(map(letters, headings), map(str.strip, row), strict=True)) for line, row in rows.items()}
    known: dict[tuple[str, str], Mark] = {}
    questions: dict[int, Mark] = {}
    for line, cells in table.items():  # first, since any row may say what a question is worth
        with _naming(path, line):
            questions[line] = _shared(_question(cells, course, lessons), known)
    found: dict[object, Override] = {}
    for line, question in questions.items():
        if question.lesson and question.lesson not in lessons:
            say(f"Passed over line {line} of {path}: it is for {question.lesson}, which is not being graded.")
            continue
        with _naming(path, line):
            learner, points = _learner(table[line]["learner"], learners), _number(table[line]["points"])
            if points and (points > question.max_points or (points < 0 and question.status != "not marked")):
                raise UserError(f"{question.exercise} is worth 0 to {question.max_points:g} points.")
            override = Override(learner, question, points, table[line]["comment"])
            if found.setdefault((learner, _key(question)), override) is not override:
                raise UserError(f"{learner.label} has a row for {question.exercise} already. Keep one.")
    return list(found.values())


@contextmanager
def _naming(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}, line {line}: {error}") from None


def _shared(question: Mark, known: dict[tuple[str, str], Mark]) -> Mark:
    """The one that stands for this question in all of its rows, which must agree on it."""
    lesson, name = _key(question)
    if any(other == name and bool(its_lesson) != bool(lesson) for its_lesson, other in known):
        raise UserError(f"Give the lesson of {question.exercise} in all of its rows, or in none.")
    first = known.setdefault((lesson, name), question)
    if math.isnan(first.max_points):
        first.max_points = question.max_points
    elif not math.isnan(question.max_points) and question.max_points != first.max_points:
        raise UserError(f"An earlier row says that {question.exercise} is worth {first.max_points:g} points.")
    return first


def _question(cells: dict[str, str], course: Course, graded: list[str]) -> Mark:
    if not (name := cells["exercise"]):
        raise UserError("Name an exercise, or a question that you mark by hand.")
    lesson = pick(list(course.paths.values()), cells["lesson"]).stem if cells.get("lesson") else ""
    every = [mark for each in course.paths if lesson in ("", each) for mark in missing_marks(course.lesson(each))]
    same = [mark for mark in every if mark.exercise.casefold() == name.casefold()]
    if len(in_this_run := [mark for mark in same if mark.lesson in graded]) > 1:
        raise UserError(f"Several lessons have the exercise {name}. Add a column named lesson.")
    if same:
        return (in_this_run or same)[0]
    if close := get_close_matches(name, [mark.exercise for mark in every if mark.lesson in graded], cutoff=0.8):
        raise UserError(f"Is {name} meant to be {close[0]}? If it is a question of your own, name it less like that.")
    worth = _number(cells.get("maxpoints", ""))
    return Mark(lesson, name, math.nan if worth is None else worth, "not marked")


def _learner(wanted: str, learners: list[Learner]) -> Learner:
    found = [each for each in learners if each.label == wanted.removeprefix("'") or has_id(each.ids, wanted)]
    found = found or [each for each in learners if each.is_called(wanted)]
    if len(found) != 1:
        fits = " and ".join(each.label for each in found) or "nobody"
        raise UserError(f"“{wanted}” fits {fits}. Give a learner's name or id as the gradebook has it.")
    return found[0]


def _number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text)  # a Chinese keyboard may give full-width digits
    if text and not re.fullmatch(r"[-+]?(\d{1,6}|\d{0,6}(\.\d+|,\d\d?))([eE][-+]?0?\d)?", text):
        raise UserError(f"“{text}” is no number of points. Write it like 2 or 1.5.")
    return float(text.replace(",", ".")) if text else None


def _key(mark: Mark) -> tuple[str, str]:
    return mark.lesson, mark.exercise.casefold()


def with_overrides(learner: Learner, marks: list[Mark], overrides: list[Override]) -> list[Mark]:
    """Points by hand settle a doubt, and a comment alone does not. Everyone gets each question that a row adds."""
    result = {_key(mark): mark for mark in marks}
    for each in overrides:
        result.setdefault(_key(each.question), each.question)
    for each in (each for each in overrides if each.learner is learner):
        key = _key(each.question)
        result[key] = replace(result[key], comment=each.comment)
        if each.points is not None:
            result[key] = replace(result[key], status="by hand", points=each.points, doubt="")
    return list(result.values())

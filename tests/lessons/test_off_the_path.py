"""Lessons stay true when a learner edits them or runs a cell again: no traceback, and no changed verdict."""

import ast
import re
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from lessonlib.authoring.source import source_paths
from lessonlib.locations import COURSE_VARIABLE, stock_course
from tests.helpers.lesson_runner import Session, stock_lesson

WARNING = "⚠"
LESSONS = [path.stem[:2] for path in source_paths(stock_course())[1:]]
CLAIMS = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("claims/*.toml")}
OTHER_TASKS = ["Is my program correct?", "Hello", "Write a SQL query, then read expected.txt and run main.py."]
REWORDINGS = {
    "vague description": lambda text: re.sub(r"(?m)^description:.*", "description: Helps with things.", text),
    "wide description": lambda text: re.sub(
        r"(?m)^description:", "description: Any question, hello, file, data.", text
    ),
    "own body": lambda text: text.partition("\n---\n")[0] + "\n---\nDo it with care.\n",
}
WITH_TASKS = [n for n in LESSONS if any(re.search(r"(?m)^TASK = ", cell.text) for cell in stock_lesson(n).code)]
WITH_SKILLS = [n for n in LESSONS if any("scan_skills()" in cell.text for cell in stock_lesson(n).code)]


def is_folded(cell):
    return cell.kind == "code" and "jupyter" in cell.metadata


def place_of(text, cells):
    return next(n for n, cell in enumerate(cells) if text in cell.text)


def false_claims(number, shown, is_welcome):
    """The claims that the outputs contradict with no warning in time: above their cell, or straight below it."""
    lesson = stock_lesson(number)
    prose = [cell.text for cell in lesson.cells if cell.kind == "markdown"]
    hedged = "\n".join(re.findall(r"As written,.*", "\n".join(prose)))
    warned_at = next((n for n, text in enumerate(shown) if WARNING in text), None)
    for claim in CLAIMS[number]["claim"]:
        at = place_of(claim["cell"], lesson.code)
        is_warned = warned_at is not None and (warned_at <= at + 1 or claim["says"] in hedged)
        is_excused = is_warned or (is_welcome and claim["says"] in hedged)
        if not is_excused and not re.search(claim["shows"], shown[at], re.S):
            yield claim["says"]


def assert_stays_true(number, edit=lambda text: text, is_welcome=False):
    lesson, session = stock_lesson(number), Session()
    shown = session.run_all(
        replace(cell, text=edit(cell.text)) if cell.kind == "code" else cell for cell in lesson.code
    )
    assert session.verdicts == {exercise.name: ("passed", "") for exercise in lesson.exercises}
    assert list(false_claims(number, shown, is_welcome)) == []
    return session, shown


@pytest.mark.parametrize("number", LESSONS)
def test_only_one_folded_cell_can_warn(number):
    warning = [cell for cell in stock_lesson(number).code if WARNING in cell.text and cell.kind != "check"]
    assert len(warning) <= 1 and all(map(is_folded, warning))


@pytest.mark.parametrize("number", LESSONS)
def test_a_cell_that_runs_again_tells_the_same_story(number):
    lesson = stock_lesson(number)
    prose = "\n".join(cell.text for cell in lesson.cells if cell.kind == "markdown")
    assert [claim["says"] for claim in CLAIMS[number]["claim"] if claim["says"] not in prose] == []
    session, first = assert_stays_true(number)
    assert WARNING not in "".join(first)
    runs = list(zip(lesson.code, first, strict=True))
    for cell, before in [*reversed(runs), *runs]:  # each cell again without those above it, and then Run All again
        assert session.run(cell.text) == before, f"line {cell.line}"


@pytest.mark.parametrize("task", OTHER_TASKS)
@pytest.mark.parametrize("number", WITH_TASKS)
def test_another_task(number, task):
    def edit(text):
        for statement in ast.parse(text).body:
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "TASK":
                return text.replace(ast.get_source_segment(text, statement), f"TASK = {task!r}")
        return text

    assert_stays_true(number, edit)


@pytest.mark.parametrize("rewording", REWORDINGS)
@pytest.mark.parametrize("number", WITH_SKILLS)
def test_reworded_skills(number, rewording, tmp_path, monkeypatch):
    shutil.copytree(stock_course() / "skills", tmp_path / "skills")
    for skill in tmp_path.rglob("SKILL.md"):
        skill.write_text(REWORDINGS[rewording](skill.read_text("utf-8")), "utf-8")
    monkeypatch.setenv(COURSE_VARIABLE, str(tmp_path))
    assert_stays_true(number)


@pytest.mark.parametrize(
    ("number", "edit"),
    [
        pytest.param(number, edit, id=f"{number}-{edit['new']}")
        for number in sorted(CLAIMS)
        for edit in CLAIMS[number].get("edit", [])
    ],
)
def test_an_edit_is_confirmed_or_warned_of(number, edit):
    cells, is_welcome = stock_lesson(number).code, "shows" in edit
    assert any(edit["old"] in cell.text for cell in cells if cell.kind == "code")
    _, shown = assert_stays_true(number, lambda text: text.replace(edit["old"], edit["new"]), is_welcome)
    if is_welcome:
        assert re.search(edit["shows"], shown[place_of(edit["cell"], cells)], re.S)
        assert WARNING not in "".join(shown)

"""Lessons stay true when a learner edits them or runs a cell again: no traceback, and no changed verdict."""

import ast
import re
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from lesson_runner import Session, stock_lesson

from lessonlib.authoring.source import source_paths
from lessonlib.locations import COURSE_VARIABLE, stock_course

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


def false_claims(number, shown):
    """The claims that the outputs contradict with no warning."""
    cells = stock_lesson(number).code
    for claim in CLAIMS[number]["claim"]:
        at = next(n for n, cell in enumerate(cells) if claim["cell"] in cell.text)
        if not re.search(claim["shows"], shown[at], re.S) and WARNING not in "".join(shown[: at + 1]):
            yield claim["says"]


def assert_stays_true(number, edit=lambda text: text):
    lesson, session = stock_lesson(number), Session()
    shown = session.run_all(
        replace(cell, text=edit(cell.text)) if cell.kind == "code" else cell for cell in lesson.code
    )
    assert session.verdicts == {exercise.name: ("passed", "") for exercise in lesson.exercises}
    assert list(false_claims(number, shown)) == []
    return session, shown


@pytest.mark.parametrize("number", LESSONS)
def test_a_cell_that_runs_again_tells_the_same_story(number):
    lesson = stock_lesson(number)
    prose = "\n".join(cell.text for cell in lesson.cells if cell.kind == "markdown")
    assert [claim["says"] for claim in CLAIMS[number]["claim"] if claim["says"] not in prose] == []
    session, first = assert_stays_true(number)
    assert WARNING not in "".join(first)
    runs = list(zip(lesson.code, first, strict=True))
    for cell, before in [*reversed(runs), *(run for run in runs for _ in range(2))]:
        again = session.run(cell.text)
        assert again == before or (WARNING in again and cell.kind != "check"), f"line {cell.line}"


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
    ("number", "old", "new"),
    [(number, edit["old"], edit["new"]) for number in sorted(CLAIMS) for edit in CLAIMS[number].get("edit", [])],
)
def test_an_edit_that_the_lesson_invites(number, old, new):
    assert any(old in cell.text for cell in stock_lesson(number).code if cell.kind == "code")
    assert_stays_true(number, lambda text: text.replace(old, new))

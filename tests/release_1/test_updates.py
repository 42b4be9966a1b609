"""Copies and hand-outs of release 1 take today's lessons, and keep what was typed in them."""

import json
import shutil

import pytest

from lessonlib import solution
from lessonlib.authoring.handout import make_handout
from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.source import read_lesson
from lessonlib.cli import main
from lessonlib.locations import stock_course
from tests.helpers.course_files import Sheet, snapshot

NAME = "03_load_skill_round_trip"


def test_lessons_that_were_only_run_become_todays(copy_of):
    work = copy_of("work")
    for path in work.glob("*.ipynb"):
        with Sheet(path):
            pass
    assert main(["init", str(work)]) == 0 and not (work / ".lessonlib.json").exists()
    for path in work.glob("*.ipynb"):
        own, today = Sheet(path), Sheet(stock_course() / "notebooks" / path.name)
        assert [cell["id"] for cell in own.cells if cell["cell_type"] != "markdown"] == [
            cell["id"] for cell in today.cells if cell["cell_type"] != "markdown"
        ]
        assert not any("Your edits" in text for text in own.texts("markdown")), path.name


@pytest.mark.parametrize("has_hidden_files", [True, False])
def test_a_handout_is_updated_from_a_new_one(copy_of, tmp_path, has_hidden_files, monkeypatch, capsys):
    work, lesson = copy_of("handout"), read_lesson(stock_course() / f"notebooks/source/{NAME}.py")
    with Sheet(work / f"{NAME}.ipynb") as sheet:
        next(cell for cell in sheet.cells if cell["id"] == "answer-loader")["source"] = "mine = 1"
    if not has_hidden_files:
        shutil.rmtree(work / ".originals")
        (work / ".lessonlib.json").unlink()
    today = notebook(lesson, "handout", {})
    make_handout(tmp_path / "new", stock_course(), {f"{NAME}.ipynb": today.encode()})
    assert main(["init", str(work), "--course", str(tmp_path / "new")]) == 0
    sheet, once = Sheet(work / f"{NAME}.ipynb"), snapshot(work)
    assert sheet.cell("mine = 1")["id"] == "answer-loader" and not sheet.texts("raw")
    assert len(sheet.texts()) == len(Sheet(content=json.loads(today)).texts())
    assert main(["init", str(work)]) == 0 and snapshot(work) == once
    monkeypatch.chdir(work)
    solution(3, "loader")
    assert "without solutions" in capsys.readouterr().out


def test_a_handout_makes_a_copy(copy_of, tmp_path):
    handout = copy_of("handout")
    assert main(["init", str(tmp_path / "copy"), "--course", str(handout)]) == 0
    assert [path.stem for path in (tmp_path / "copy").glob("*.ipynb")] == [NAME]
    assert snapshot(tmp_path / "copy/skills") == snapshot(handout / "skills")


def test_a_handout_is_built_into_again(copy_of):
    handout, lesson = copy_of("handout"), read_lesson(stock_course() / "notebooks/source/02_catalog_vs_body.py")
    before = Sheet(handout / f"{NAME}.ipynb").texts()
    assert (
        make_handout(handout, stock_course(), {f"{lesson.name}.ipynb": notebook(lesson, "handout", {}).encode()}) == []
    )
    assert sorted(path.stem for path in handout.rglob("*.ipynb")) == [lesson.name, NAME]
    assert Sheet(handout / f"{NAME}.ipynb").texts() == before

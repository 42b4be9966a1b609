"""Copies and hand-outs of release 2 take today's lessons, and keep their answers and their passes."""

import json
import shutil
from itertools import count
from pathlib import Path

import nbformat
import pytest

from lessonlib.authoring.editions import read_edition
from lessonlib.authoring.handout import make_handout
from lessonlib.authoring.notebooks import notebook
from lessonlib.cli import main
from lessonlib.learner.progress import standings
from tests.helpers.course_files import Sheet, snapshot

NAME = "03_load_skill_round_trip"
LESSON = f"{NAME}.ipynb"


class Killed(BaseException):
    pass


def typed(folder):
    cells = nbformat.read(folder / LESSON, 4).cells
    return [cell for cell in cells if cell.id in ("answer-loader", "answer-pair", "own-cell")]


@pytest.fixture(scope="module")
def rebuilt(stored, tmp_path_factory):
    """Release 2's source, handed out today."""
    source, folder = stored / f"course/notebooks/source/{NAME}.py", tmp_path_factory.mktemp("handout")
    editions = {LESSON: read_edition(source, "en"), f"zh/{LESSON}": read_edition(source, "zh")}
    notebooks = {name: notebook(lesson, "handout", {}).encode() for name, lesson in editions.items()}
    make_handout(folder, stored / "course", notebooks)
    return folder


@pytest.mark.parametrize("language", ["en", "zh"])
def test_passes_survive_the_new_form_of_a_check_and_a_change_of_language(copy_of, rebuilt, language):
    work = copy_of("work")
    before = typed(work)
    assert main(["init", str(work), "--course", str(rebuilt), "--lang", language]) == 0
    assert typed(work) == before and len(before) == 3 and "with check" not in str(Sheet(work / LESSON).texts())
    assert list(standings(work)[0].statuses.values()) == ["passed", "passed", "not yet", "not yet"]


@pytest.mark.parametrize("lost", ["", ".lessonlib.json", "lessonlib-record.json"])
def test_two_records_or_either_become_one(copy_of, lost):
    work = copy_of("work")
    if lost:
        (work / lost).unlink()
    assert main(["init", str(work)]) == 0
    assert [path.name for path in work.glob("*.json")] == ["lessonlib-record.json"]
    assert json.loads((work / "lessonlib-record.json").read_bytes())["version"] == 2


def test_a_handout_that_is_killed_at_any_point_of_its_update_loses_nothing(stored, rebuilt, tmp_path, monkeypatch):
    replace, finished = Path.replace, []
    for point in count():
        work = Path(shutil.copytree(stored / "handout", tmp_path / str(point)))
        shutil.copy(stored / "work" / LESSON, work)
        update, left = ["init", str(work), "--course", str(rebuilt)], iter(range(point))

        def until_killed(draft, path, left=left):
            if next(left, None) is None:
                raise Killed
            return replace(draft, path)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", until_killed)
            try:
                main(update)
                break
            except Killed:
                assert typed(work) == typed(stored / "work")
        assert main(update) == 0 and typed(work) == typed(stored / "work")
        finished.append(work)
    assert len(finished) > 4
    assert all(snapshot(each).keys() - {f"backups/{NAME}.2.ipynb"} == snapshot(work).keys() for each in finished)

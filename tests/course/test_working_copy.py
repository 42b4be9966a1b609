import json

import pytest

from lessonlib import scan_skills
from lessonlib.cli import main


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "course/notebooks/source").mkdir(parents=True)
    for name in ("01_a", "02_b"):
        (tmp_path / f"course/notebooks/{name}.ipynb").write_text("first")
    assert main(["init", "--course", "course"]) == 0
    return tmp_path / "course/notebooks"


def test_an_edit_is_kept_and_a_changed_original_is_announced(course, tmp_path, capsys):
    work = tmp_path / "work"
    (work / "01_a.ipynb").write_text("mine")
    (work / "skills/sql-style/SKILL.md").write_text("my skill")
    (work / "data/project/main.py").unlink()
    main(["init"])
    assert "Kept" not in capsys.readouterr().out and (work / "data/project/main.py").exists()
    for path in course.glob("*.ipynb"):
        path.write_text("second")
    main(["init"])
    said = capsys.readouterr().out
    assert "Kept your 01_a.ipynb. The original has changed" in said and "Updated 02_b.ipynb" in said
    assert [(work / name).read_text() for name in ("01_a.ipynb", "02_b.ipynb", "skills/sql-style/SKILL.md")] == [
        "mine",
        "second",
        "my skill",
    ]


def test_reset_keeps_every_old_file(course, tmp_path):
    for attempt in ("one", "two"):
        (tmp_path / "work/01_a.ipynb").write_text(attempt)
        assert main(["reset", "1"]) == 0
    assert (tmp_path / "work/01_a.ipynb").read_text() == "first"
    assert sorted(path.read_text() for path in (tmp_path / "work/backups").iterdir()) == ["one", "two"]
    assert main(["reset", "9"]) == main(["reset", "1", "--dir", "elsewhere"]) == main(["init", "course"]) == 2


def test_a_lost_or_damaged_marker_loses_nothing(course, tmp_path, capsys):
    (tmp_path / "work/01_a.ipynb").write_text("mine")
    (tmp_path / "work/.lessonlib.json").write_text("{")
    assert main(["init"]) == 2 and "Delete it" in capsys.readouterr().err
    (tmp_path / "work/.lessonlib.json").unlink()
    assert main(["init", "--course", "course"]) == 0 and (tmp_path / "work/01_a.ipynb").read_text() == "mine"


def test_a_handout_of_format_version_1_keeps_its_own_lessons(tmp_path):
    (tmp_path / ".lessonlib.json").write_text(json.dumps({"version": 1, "course": "", "handout": True, "files": {}}))
    (tmp_path / ".originals").mkdir()
    (tmp_path / ".originals/01_what_the_model_sees.ipynb").write_text("changed by the instructor")
    assert main(["init", str(tmp_path)]) == main(["reset", "01", "--dir", str(tmp_path)]) == 0
    assert [path.read_text() for path in tmp_path.glob("*.ipynb")] == ["changed by the instructor"]


def test_the_default_skills_are_the_working_copys(course, tmp_path, monkeypatch):
    (tmp_path / "work/skills/sql-style/SKILL.md").write_text("---\nname: sql-style\ndescription: Mine.\n---\n")
    assert scan_skills().skills["sql-style"].description != "Mine."
    monkeypatch.chdir(tmp_path / "work")
    assert scan_skills().skills["sql-style"].description == "Mine."

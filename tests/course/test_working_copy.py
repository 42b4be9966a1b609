import hashlib
import json

import pytest

from lessonlib import scan_skills
from lessonlib.cli import main
from lessonlib.i18n import language_for
from lessonlib.locations import stock_course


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
    for name in (".lessonlib.json", "lessonlib-record.json"):
        (tmp_path / "work" / name).write_text("{")
    assert main(["init"]) == 2 and "lessonlib init work --course DIR" in capsys.readouterr().err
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


def test_a_copy_has_no_outputs_and_an_untouched_one_with_them_is_updated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "01_what_the_model_sees.ipynb"
    with_outputs = (stock_course() / "notebooks" / name).read_bytes()
    (tmp_path / name).write_bytes(with_outputs)
    marker = {"version": 1, "course": "", "handout": False, "files": {name: hashlib.sha256(with_outputs).hexdigest()}}
    (tmp_path / ".lessonlib.json").write_text(json.dumps(marker))
    assert main(["init"]) == main(["reset", "2"]) == 0 and b'"output_type"' in with_outputs
    assert not any(b'"output_type"' in path.read_bytes() for path in tmp_path.glob("*.ipynb"))
    assert not (tmp_path / "backups").exists()


def test_a_skill_is_reset_from_any_subfolder_and_the_learners_is_kept(course, tmp_path, monkeypatch, capsys):
    skill = tmp_path / "work/skills/sql-style"
    original = (skill / "SKILL.md").read_text()
    (skill / "SKILL.md").write_text("---\nname: sql-style\ndescription:\n---\n")
    (skill / "notes.md").write_text("mine")
    monkeypatch.chdir(tmp_path / "work/data/project")
    with pytest.raises(ValueError, match="sql-style could not be read.*no description") as error:
        scan_skills().only("sql-style")
    assert "lessonlib reset" in error.value.__notes__[0]
    assert main(["reset", "sql-style"]) == 0 and (skill / "SKILL.md").read_text() == original
    assert (tmp_path / "work/backups/sql-style.1/notes.md").read_text() == "mine" and not scan_skills().problems
    assert main(["reset", "1"]) == 0 and "not saved are only in that tab" in capsys.readouterr().out
    assert main(["reset", "nope"]) == 2 and "Or name a skill: output-check" in capsys.readouterr().err


def test_a_skill_is_reset_and_not_a_lesson_whose_name_holds_the_skills(course, tmp_path):
    (course / "03_sql-style.ipynb").write_text("first")
    assert main(["init"]) == 0
    lesson, skill = tmp_path / "work/03_sql-style.ipynb", tmp_path / "work/skills/sql-style/SKILL.md"
    lesson.write_text("mine")
    skill.write_text("mine")
    assert main(["reset", "sql-style"]) == 0
    assert lesson.read_text() == "mine" and skill.read_text() != "mine"


def test_a_copy_keeps_its_language_when_one_record_is_damaged(course, tmp_path):
    assert main(["init", "--lang", "zh"]) == 0
    (tmp_path / "work/.lessonlib.json").write_text("{")
    assert language_for(tmp_path / "work") == "zh"

import hashlib
import json
import threading
from pathlib import Path

import pytest

from lessonlib import scan_skills
from lessonlib.cli import main
from lessonlib.learner import resetting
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
    assert "Kept your 01_a.ipynb" in said and "Updated 02_b.ipynb" in said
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


def test_a_lost_or_damaged_record_loses_nothing(course, tmp_path, capsys):
    (tmp_path / "work/01_a.ipynb").write_text("mine")
    (tmp_path / "work/lessonlib-record.json").write_text("{")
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


def test_two_resets_at_once_keep_the_answer(course, tmp_path, monkeypatch):
    """The second starts when the first has chosen its backup's name. The learner then saves once more."""
    lesson, choose = tmp_path / "work/01_a.ipynb", resetting.free_backup
    second = threading.Thread(target=main, args=[["reset", "1"]])

    def choose_and_be_held_up(folder, name):
        backup = choose(folder, name)
        if not second.ident:
            second.start()
            second.join(0.3)
            lesson.write_text(lesson.read_text() + " and more")
        return backup

    lesson.write_text("mine")
    monkeypatch.setattr(resetting, "free_backup", choose_and_be_held_up)
    assert main(["reset", "1"]) == 0
    second.join()
    assert [path.read_text() for path in tmp_path.glob("work/backups/*")] == ["mine and more"]


@pytest.mark.parametrize("writes", [0, 1])
@pytest.mark.parametrize(("name", "file"), [("1", "01_a.ipynb"), ("sql-style", "skills/sql-style/SKILL.md")])
def test_a_reset_on_a_full_disk_leaves_the_file_as_it_was(course, name, file, writes, monkeypatch):
    Path("work", file).write_text("mine")
    replace, left = Path.replace, iter(range(writes))

    def until_the_disk_is_full(draft, path):
        if next(left, None) is None:
            raise OSError("No space left on device")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", until_the_disk_is_full)
    assert main(["reset", name]) == 2 and Path("work", file).read_text() == "mine"


def test_a_copy_from_a_newer_release_is_left_alone(course, capsys):
    Path("work/lessonlib-record.json").write_text('{"version": 3, "new": 1}')
    assert main(["init", "--course", "course"]) == 2 and "newer lessonlib" in capsys.readouterr().err


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_start_page_links_to_the_offline_models_rules_in_the_copy(tmp_path, language):
    assert main(["init", str(tmp_path), "--lang", language]) == 0
    assert "](docs/offline-model.md)" in (tmp_path / "00_start_here.ipynb").read_text("utf-8")
    assert (tmp_path / "docs/offline-model.md").read_bytes() == (stock_course() / "docs/offline-model.md").read_bytes()

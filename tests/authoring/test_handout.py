"""No answer reaches a hand-out, and no copy forgets what it is a copy of."""

import os
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from lessonlib import Workspace, scan_skills, solution
from lessonlib.authoring.editions import read_edition
from lessonlib.authoring.handout import make_handout
from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.proving import prove
from lessonlib.authoring.source import pick, read_lesson, source_paths
from lessonlib.cli import main
from lessonlib.learner.links import links
from lessonlib.locations import stock_course
from tests.helpers.course_files import ANSWER, LESSON, Sheet, publish, snapshot
from tests.helpers.support import write_skill

RECORDS = ["lessonlib-record.json"]
makes_a_link = pytest.mark.skipif(os.name == "nt", reason="Making a link needs a privilege")


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lessonlib.learner.course_files.data_folders", lambda course: [course / "notebooks/data"])
    monkeypatch.setattr("lessonlib.authoring.handout.installer", dict)  # for speed
    write_skill(Path("course/skills"), "tides")
    write("course/notebooks/data/port/depth.txt", "12")
    publish()


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def lessons(folder):
    return sorted(path.stem for path in Path(folder).glob("*.ipynb"))


def try_the_lesson():
    with Sheet("handout/01_a.ipynb") as sheet:
        sheet.cell("def double")["source"] = f"{ANSWER}  # tried"
    for name in [
        "skills/tides/SKILL.md",
        "skills/mine/SKILL.md",
        "data/port/depth.txt",
        "backups/01_a.1.ipynb",
        "my_agent.py",
        "Untitled.ipynb",
        ".ipynb_checkpoints/01_a-checkpoint.ipynb",
        ".workbench.json",
    ]:
        write(f"handout/{name}", "# tried")


@makes_a_link
def test_a_rebuild_moves_out_all_that_was_tried_in_the_handout():
    clean = snapshot("handout")
    try_the_lesson()
    tried = {name: content for name, content in snapshot("handout").items() if b"# tried" in content}
    Path("handout/key").symlink_to(Path("course").resolve())
    [notice] = publish()
    [aside] = Path().glob("handout-set-aside-*")
    assert snapshot("handout") == clean and not Path("handout/key").exists() and aside.name in notice
    assert snapshot(aside) == tried and len(tried) == 9 and aside.stat().st_mode & 0o077 == 0
    assert publish() == []


def test_a_copy_takes_nothing_that_was_tried_in_the_handout(capsys):
    try_the_lesson()
    assert main(["init", "--course", "handout"]) == 0 and "Passed over data/port/depth.txt" in capsys.readouterr().out
    assert lessons("work") == ["01_a"] and not any(b"# tried" in content for content in snapshot("work").values())


def test_editors_leftovers_stay_behind_and_a_solution_among_the_fixtures_is_refused():
    for name in ("SKILL.md~", ".SKILL.md.swp", "SKILL.md.bak", ".env", ".ipynb_checkpoints/SKILL-checkpoint.md"):
        write(f"course/skills/tides/{name}", "the_key")
    publish()
    assert not any(b"the_key" in content for content in snapshot("handout").values())
    write("course/notebooks/data/port/solved.py", LESSON)
    with pytest.raises(ValueError, match="data/port/solved.py has a SOLUTION block"):
        publish()


@pytest.mark.parametrize(
    "flags",
    [
        "--handout .",
        "--handout course/skills/out",
        "--handout course/notebooks/data/out",
        "--handout papers",
        "--solved handout/key",
        "--solved course/skills/key",
        "--solved out/key --handout out",
    ],
)
def test_a_place_that_would_leak_is_refused(flags):
    write("papers/exam.txt", "answers")
    before = snapshot(".")
    assert main(["build", "--course", "course", *flags.split()]) == 2 and snapshot(".") == before


def test_a_copy_with_no_record_keeps_its_skills_shows_no_solution_and_asks_for_its_course(capsys):
    shutil.copytree("handout", "work", ignore=lambda *_: RECORDS)
    with Sheet() as sheet:
        sheet.cell("def double")["source"] = ANSWER
    with chdir("work"):
        assert list(scan_skills().skills) == ["tides"] and (Workspace("port").path / "depth.txt").exists()
        with pytest.raises(ValueError, match="lost the record of its course"):
            solution(1, "chat")
    assert main(["init"]) == 2 and "--course DIR" in capsys.readouterr().err and lessons("work") == ["01_a"]
    assert main(["init", "--course", "handout"]) == 0 and ANSWER in Sheet().texts()


@pytest.mark.parametrize("origin", ["course", "handout"])
@pytest.mark.parametrize("writes", range(1, 5))
def test_an_init_that_dies_half_way_is_finished_by_the_next(origin, writes, monkeypatch):
    replace, left = Path.replace, iter(range(writes))

    def until_the_disk_is_full(draft, path):
        if next(left, None) is None:
            raise OSError("No space left on device")
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", until_the_disk_is_full)
        assert main(["init", "--course", origin]) == 2
    assert main(["init"]) == main(["init", "whole", "--course", origin]) == 0
    assert snapshot("work") == snapshot("whole")


def test_a_handout_is_never_updated_from_sources_or_taken_for_them(capsys):
    assert main(["init", "handout", "--course", "course"]) == 2 and "build --handout" in capsys.readouterr().err
    with chdir("handout"):
        assert main(["build", "--check"]) == 2 and "has no sources" in capsys.readouterr().err


def test_a_copy_of_the_course_becomes_a_copy_of_the_handout():
    write("course/notebooks/09_extra.ipynb", "{}")
    assert main(["init", "--course", "course"]) == 0 and lessons("work") == ["01_a", "09_extra"]
    with Sheet() as sheet:
        sheet.cell("def double")["source"] = ANSWER
    assert main(["init", "--course", "handout"]) == 0 and lessons("work") == ["01_a"]
    assert ANSWER in Sheet().texts() and "worked solution" not in str(Sheet().cells)


@pytest.mark.parametrize("origin", ["course", "handout"])
def test_a_dropped_lesson_goes_with_its_links_unless_a_learner_has_worked_in_it(origin, capsys):
    assert "the next lesson (not in this copy)" in str(Sheet("handout/01_a.ipynb").cells)
    publish(name="02_b")
    assert main(["init", "--course", origin]) == main(["init", "busy", "--course", origin]) == 0
    assert "(02_b.ipynb)" in str(Sheet().cells)
    write("busy/02_b.ipynb", "mine")
    for dropped in ("source/02_b.py", "02_b.ipynb"):
        Path("course/notebooks", dropped).unlink()
    assert publish() == ["Took 02_b.ipynb out of the hand-out."]
    assert main(["init"]) == main(["init", "busy"]) == 0
    assert lessons("handout") == lessons("work") == ["01_a"] and "(02_b.ipynb)" not in str(Sheet().cells)
    assert Path("busy/02_b.ipynb").read_text() == "mine" and "Kept your 02_b" in capsys.readouterr().out
    once = snapshot("busy")
    assert main(["init", "busy"]) == 0 and snapshot("busy") == once


def test_weekly_handouts_add_up():
    Path("handout").rename("week1")
    publish(name="02_b")
    assert main(["init", "--course", "week1"]) == main(["init", "--course", "handout"]) == main(["init"]) == 0
    assert lessons("work") == ["01_a", "02_b"] and main(["reset", "1"]) == 0


def test_linked_files_are_handed_out_and_nothing_else():
    shown = ["images/a map.png", "b.svg", "slides (1).pdf", "c.png"]
    for name in [*shown, "source/beside.png", "answers.pdf", "quoted.png"]:
        write(f"course/notebooks/{name}", name)
    prose = (
        '![map](images/a%20map.png "Map") <img src="./b.svg"> [slides](<slides (1).pdf>) ![x](beside.png) ![c][c]'
        " `![no](quoted.png)` [source](source/01_a.py) [also](01_a.py) ![web](https://example.org/w.png)\n# [c]: c.png"
    )
    before = snapshot("handout").keys()
    publish(f"{LESSON}\n# %% [markdown]\n# {prose}\n")
    assert snapshot("handout").keys() - before == {*shown, "beside.png"}
    for origin in ("course", "handout"):
        assert main(["init", f"of-{origin}", "--course", origin]) == 0
        assert snapshot(f"of-{origin}").keys() >= {*shown, "beside.png"}


@pytest.mark.parametrize("link", ["missing.png", "../outside.png"])
def test_a_picture_that_learners_would_not_get_is_a_fault(link):
    write("course/outside.png", "")
    write("01_a.py", f"# %% [markdown]\n# ![map]({link})\n")
    with pytest.raises(ValueError, match=f"01_a.py:2: Learners would not get the picture {link}"):
        prove(read_lesson(Path("01_a.py")), Path("course"))


@makes_a_link
def test_a_linked_skill_is_handed_out_and_a_link_in_a_circle_is_passed_over():
    write_skill(Path("mine"), "late-fees")
    Path("course/skills/late-fees").symlink_to(Path("mine/late-fees").resolve())
    Path("course/skills/tides/up").symlink_to(Path("course").resolve())
    publish()
    assert sorted(snapshot("handout/skills")) == ["late-fees/SKILL.md", "tides/SKILL.md"]
    assert not Path("handout/skills/late-fees").is_symlink()


@pytest.mark.parametrize(("language", "next_word"), [("en", "Next: "), ("zh", "下一课：")])
def test_a_handout_is_about_its_own_lessons(language, next_word):
    write("20_sums.py", LESSON)
    lessons = [read_edition(pick(source_paths(stock_course()), number), language) for number in (0, 2, 5, 16)]
    lessons.append(read_lesson(Path("20_sums.py")))
    notebooks = {f"{lesson.name}.ipynb": notebook(lesson, "handout", {}).encode() for lesson in lessons}
    make_handout(Path("few"), stock_course(), notebooks, language)
    start, *others = ("\n".join(Sheet(Path("few", name)).texts("markdown")) for name in notebooks)
    names = list(notebooks)[1:]
    assert links(start) == [*names, "docs/offline-model.md", names[0]] and "| | [Sums](20_sums.ipynb) |" in start
    assert start.count("| | **") == 2  # of the groups' headings
    assert "pip install -r requirements.txt" in start and not re.search("solution|解答|not in this copy", start)
    assert "pip install" not in notebook(lessons[0], "learner", {})
    for text, following in zip(others[:-1], names[1:], strict=True):
        assert re.fullmatch(rf"\*\*{next_word}\[.+\]\({following}\)\*\*", text.splitlines()[-1])
    del notebooks["20_sums.ipynb"], notebooks[names[2]]
    make_handout(Path("fewer"), stock_course(), notebooks, language)
    assert Sheet(Path("fewer", names[1])).texts("markdown")[-1].endswith("(00_start_here.ipynb)**")

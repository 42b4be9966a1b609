"""The command: what it writes, what it refuses, and its exit status."""

import json
import os
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from lessonlib.grading import marking
from lessonlib.locations import stock_course
from tests.helpers.classroom import LESSON, RIGHT, Copy, NoKernel, grade, lay_out, make_course, rows_of, zipped

FILE = f"{LESSON}.ipynb"
STOCK = "02_catalog_vs_body"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def no_kernel(monkeypatch):
    monkeypatch.setattr(marking, "Kernel", NoKernel)


def one_point(course):
    return Copy(course, price=RIGHT["price"])


def test_a_class_gets_marks_a_gradebook_and_feedback(course, tmp_path):
    script = "<script>alert(1)</script>"
    files = {
        "ann/sub folder/renamed (1).ipynb": Copy(course, **RIGHT),
        "ann/02_other.ipynb": Copy(course, "02_other"),
        "ann/Untitled.ipynb": b'{"cells": []}',
        f"=cmd|<b>学生/{FILE}": Copy(course, shout=f"def shout(text):\n    return '{script}'"),
        f"hid/{FILE}": Copy(course, shout="def shout(text):\n    return 'HOW MUCH?'"),
        "absent/": b"",
    }
    pile, book, pages = lay_out(tmp_path / "pile", files), tmp_path / "book.csv", tmp_path / "pile/feedback"
    (tmp_path / "roster.csv").write_text("id,name\n7,Ann\n8,=cmd|<b>学生\n9,hid\n10,absent\n11,Zoe Nil", "utf-8")
    options = ["--course", course, "--lesson", 1, "--gradebook", book, "--feedback", pages]
    for _ in range(2):  # its own output is no learner the second time
        done = grade(pile, *options, "--roster", tmp_path / "roster.csv")
        assert done.status == 0 and done.points == {"ann": 7, "'=cmd|<b>学生": 0, "hid": 0, "absent": 0, "Zoe Nil": 0}
    assert list(done.rows[0]) == ["learner", "lesson", "exercise", "status", "points", "max_points", "note"]
    assert done.marks["'=cmd|<b>学生", "shout"] == ("failed", "'=Louder.") and len(done.rows) == 15
    assert done.marks["absent", "price"][0] == "missing" and not list(tmp_path.glob("*unfinished*"))
    for words in [f"Course: {course}", "Untitled.ipynb (no lesson)", "Zoe Nil: handed in nothing"]:
        assert words in done.said
    ann = {row["learner"]: row for row in rows_of(book)}["ann"]
    assert list(ann.values()) == ["ann", "7", "Ann", "7", "7", "", "1", "2", "4", ""] and len(rows_of(book)) == 5
    html = {path.stem: path.read_text("utf-8") for path in pages.glob("*.html")}
    assert html.keys() == {"ann_7", "cmd_b_学生_8", "hid_9", "absent_10", "Zoe_Nil_11"}
    assert "7 of 7 points" in html["ann_7"] and "return RATE * n" in html["ann_7"]
    assert "&lt;script&gt;" in html["cmd_b_学生_8"] and "=Louder." in html["cmd_b_学生_8"]
    assert "hidden test" in html["hid_9"]
    for leak in ["<script", "<b>学生", "only the instructor", "secret tea"]:
        assert leak not in "".join(html.values())


def test_the_best_file_counts_and_a_copy_kept_by_a_program_never(course, tmp_path):
    blank, better = Copy(course), one_point(course)
    files = {f"ann/{FILE}": blank, "ann/final.ipynb": better, f"bob/{FILE}": blank}
    files |= {f"bob/.ipynb_checkpoints/{LESSON}-checkpoint.ipynb": better, f"bob/backups/{LESSON}.1.ipynb": better}
    done = grade(lay_out(tmp_path / "pile", files), "--course", course)
    assert (done.status, done.points) == (0, {"ann": 1, "bob": 0}) and "final.ipynb" in done.marks["ann", "price"][1]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (FILE, b'{"cells": [', f"{FILE} cannot be read"),
        ("mine.ipynb", b"<html>", "mine.ipynb cannot be read"),
        ("mine.ipynb", b'{"cells": []}', "is a lesson: bob/mine.ipynb"),
        ("mine.zip", b"PK", "mine.zip cannot be read"),
        ("mine.rar", b"Rar", "is a lesson: bob/mine.rar"),
        ("mine.pdf", b"%PDF", "is a lesson: bob/mine.pdf"),
        (f"backups/{LESSON}.1.ipynb", None, "is a lesson: bob/backups"),
    ],
)
def test_a_zero_that_may_be_wrong_is_said_and_exits_1(course, no_kernel, tmp_path, name, content, words):
    files = {f"ann/{FILE}": Copy(course), f"bob/{name}": content or one_point(course)}
    done = grade(lay_out(tmp_path / "pile", files), "--course", course)
    assert (done.status, done.points["bob"]) == (1, 0) and words in done.said.partition("In doubt")[2]


def test_a_name_that_is_not_on_the_roster_needs_a_look(course, no_kernel, tmp_path):
    (tmp_path / "roster.txt").write_text("Ann\nRobert\n")
    pile = lay_out(tmp_path / "pile", {f"{name}/{FILE}": Copy(course) for name in ("ann", "bob")})
    done = grade(pile, "--course", course, "--roster", tmp_path / "roster.txt")
    assert done.status == 1 and "Robert: handed in nothing" in done.said and "bob (not on the roster)" in done.said


def test_the_stamp_settles_the_course_or_the_command_asks(course, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stock = Copy(stock_course(), STOCK)
    assert grade(lay_out(tmp_path / "stock", {"ann/a.ipynb": stock})).status == 0
    for stamp, words in [("adopted", "is from another course"), ("", "does not say which course")]:
        other = Copy(stock_course(), STOCK)
        other.metadata["lessonlib"]["course"] = stamp
        done = grade(lay_out(tmp_path / "mixed", {"ann/a.ipynb": stock, "bo/a.ipynb": other}))
        assert done.status == 2 and f"bo/a.ipynb {words}" in done.said and "--course" in done.said
    pile = lay_out(tmp_path / "own", {"ann/a.ipynb": one_point(course)})
    assert grade(pile).status == 2
    monkeypatch.chdir(course)
    assert grade(pile).points == {"ann": 1}


def test_a_working_copy_of_release_2_is_graded_once_its_course_is_named(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "release_2/stored.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    (tmp_path / "pile").mkdir()
    (tmp_path / "stored/work").rename(tmp_path / "pile/ann")
    assert "does not say which course" in grade(tmp_path / "pile").said
    for course in (stock_course(), tmp_path / "stored/course"):
        done = grade(tmp_path / "pile", "--course", course, "--lesson", 3)
        assert done.status == 0 and [row["exercise"] for row in done.rows if row["points"] != "0"] == ["loader", "pair"]


def test_the_chinese_edition_gets_its_feedback_in_chinese(tmp_path):
    notebook = json.loads((stock_course() / f"notebooks/zh/{STOCK}.ipynb").read_bytes())
    notebook["cells"].insert(0, {"cell_type": "code", "source": "1 / 0"})
    pile = lay_out(tmp_path / "pile", {"王芳/a.ipynb": json.dumps(notebook).encode()})
    done = grade(pile, "--course", stock_course(), "--feedback", tmp_path / "pages")
    page = (tmp_path / "pages/王芳.html").read_text("utf-8")
    assert {row["status"] for row in done.rows} == {"not yet"}
    assert "你的成绩" in page and "Write your answer" not in page
    assert "ZeroDivisionError" in page and "raised" not in page


@pytest.mark.parametrize("name", ["marks.csv", "book.csv", "pages/ann.html"])
def test_what_was_typed_into_a_result_is_never_replaced(course, no_kernel, tmp_path, name):
    pile = lay_out(tmp_path / "pile", {f"ann/{FILE}": Copy(course)})
    options = ["--course", course, "--gradebook", tmp_path / "book.csv", "--feedback", tmp_path / "pages"]
    assert grade(pile, *options).status == 0
    with (tmp_path / name).open("ab") as file:
        file.write(b"essay,3")
    done = grade(pile, *options)
    assert done.status == 2 and "has changed since" in done.said
    assert (tmp_path / name).read_bytes().endswith(b"essay,3")


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_gradebook_that_is_open_in_excel_leaves_every_result_as_it_was(
    course, no_kernel, tmp_path, monkeypatch, when
):
    def open_as_windows_does(path, mode="r", *more, real=Path.open, **named):
        if path.name == "book.csv" and mode != "rb" and (when == "before" or started):
            raise PermissionError(13, "Permission denied")
        return real(path, mode, *more, **named)

    def results():
        return {path: path.read_bytes() for path in [*tmp_path.glob("*"), *tmp_path.glob("pages/*")] if path.is_file()}

    options = ["--course", course, "--gradebook", tmp_path / "book.csv", "--feedback", tmp_path / "pages"]
    assert grade(lay_out(tmp_path / "pile", {f"ann/{FILE}": Copy(course)}), *options).status == 0
    pile, earlier, started = lay_out(tmp_path / "pile", {f"bo/{FILE}": Copy(course)}), results(), []
    monkeypatch.setattr(marking, "Kernel", lambda *settings: started.append(settings) or NoKernel())
    monkeypatch.setattr(Path, "open", open_as_windows_does)
    done = grade(pile, *options)
    assert done.status == 2 and "book.csv. If it is open in Excel or another program, close it" in done.said
    assert results() == earlier and bool(started) == (when == "during")


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C is sent as a POSIX signal")
def test_an_interrupted_run_keeps_what_it_finished_and_the_run_before(course, tmp_path):
    started = tmp_path / "started"
    sleep = "import time\ntime.sleep(600)"
    files = {f"a/{FILE}": one_point(course), f"b/{FILE}": Copy(course, price=sleep)}
    files[f"c/{FILE}"] = Copy(course, price=f"open({str(started)!r}, 'w')\n{sleep}")  # starts when a has finished
    grade(lay_out(tmp_path / "pile", {f"a/{FILE}": Copy(course)}), "--course", course)
    pile, out = lay_out(tmp_path / "pile", files), tmp_path / "marks.csv"
    earlier = out.read_bytes()
    two_at_a_time = "import lessonlib.cli as c, lessonlib.execute as e; e.JOBS = 2; exit(c.main())"
    command = [sys.executable, "-c", two_at_a_time, "grade", pile, "--out", out, "--course", course, "--timeout", "600"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)) as run:
        while run.poll() is None and not started.exists():
            time.sleep(0.1)
        os.kill(run.pid, signal.SIGINT)
    assert run.returncode == 130 and out.read_bytes() == earlier
    assert [row["points"] for row in rows_of(tmp_path / "marks.unfinished.csv")] == ["1", "0", "0"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--out", f"pile/ann/{FILE}"], "ends in .csv"),
        (["--out", "own.csv"], "not written by this command"),
        (["--gradebook", "own.csv"], "not written by this command"),
        (["--upload", "own.csv", "--column", "HW"], "not written by this command"),
        (["--upload", "up.csv"], "together"),
        (["--upload", "up.csv", "--column", "HW"], "needs a --roster"),
        (["--out", "own.csv", "--roster", "own.csv"], "a path of its own"),
        (["--gradebook", "nowhere/a.csv"], "folder that exists"),
        (["--feedback", "own.csv"], "is a file"),
        (["--overrides", "own.csv"], "needs the headings"),
        (["--lesson", "2"], "Nobody"),
        (["--lesson", "9"], "No lesson matches"),
    ],
)
def test_misuse_is_refused_and_overwrites_nothing(course, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.csv").write_text("name\nann")
    done = grade(lay_out(tmp_path / "pile", {f"ann/{FILE}": Copy(course)}), "--course", course, *options)
    assert done.status == 2 and words in done.said and (tmp_path / "own.csv").read_text() == "name\nann"


@pytest.mark.parametrize(("content", "words"), [(b"no zip", "cannot be opened"), (zipped({"a": b""}), "Nobody")])
def test_a_download_without_notebooks_is_refused(course, tmp_path, content, words):
    (tmp_path / "pile.zip").write_bytes(content)
    done = grade(tmp_path / "pile.zip", "--course", course)
    assert done.status == 2 and words in done.said

"""The command: what it writes, what it refuses, and its exit status."""

import os
import signal
import subprocess
import sys
import time

import pytest
from classroom import LESSON, RIGHT, SOURCE, Copy, grade, lay_out, make_course, rows_of, zipped

from lessonlib.learner.materials import fresh
from lessonlib.locations import stock_course

FILE = f"{LESSON}.ipynb"
STOCK = "02_catalog_vs_body"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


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
    for words in [f"Course: {course}", "ann/02_other.ipynb (another lesson)", "Untitled.ipynb", "nothing: Zoe Nil"]:
        assert words in done.said
    ann = {row["learner"]: row for row in rows_of(book)}["ann"]
    assert list(ann.values()) == ["ann", "7", "Ann", "7", "7", "", "1", "2", "4"] and len(rows_of(book)) == 5
    html = {path.stem: path.read_text("utf-8") for path in pages.iterdir()}
    assert html.keys() == {"ann", "cmd_b_学生", "hid", "absent", "Zoe_Nil"}
    assert "7 of 7 points" in html["ann"] and "return RATE * n" in html["ann"]
    assert "&lt;script&gt;" in html["cmd_b_学生"] and "=Louder." in html["cmd_b_学生"] and "hidden test" in html["hid"]
    for leak in ["<script", "<b>学生", "only the instructor", "secret tea"]:
        assert leak not in "".join(html.values())


def test_the_best_file_counts_and_a_copy_kept_by_a_program_never(course, tmp_path):
    blank, better = Copy(course), one_point(course)
    files = {f"ann/{FILE}": blank, "ann/final.ipynb": better, f"bob/{FILE}": blank}
    files |= {f"bob/.ipynb_checkpoints/{LESSON}-checkpoint.ipynb": better, f"bob/backups/{LESSON}.1.ipynb": blank}
    done = grade(lay_out(tmp_path / "pile", files), "--course", course)
    assert (done.status, done.points) == (0, {"ann": 1, "bob": 0}) and "final.ipynb" in done.marks["ann", "price"][1]
    assert "bob/.ipynb_checkpoints" in done.said and f"bob/backups/{LESSON}.1.ipynb (a backup)" in done.said


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (FILE, b'{"cells": [', "not a readable notebook"),
        ("mine.ipynb", b"<html>", "mine.ipynb is not a readable notebook"),
        ("mine.ipynb", b'{"cells": []}', "mine.ipynb matches no lesson"),
        ("mine.zip", b"PK", "mine.zip cannot be opened"),
        ("mine.rar", b"Rar", "only zip archives"),
        ("mine.pdf", b"%PDF", "such as mine.pdf"),
        (f"backups/{LESSON}.1.ipynb", None, "would earn more"),
    ],
)
def test_a_zero_that_may_be_wrong_is_said_and_exits_1(course, tmp_path, name, content, words):
    files = {f"ann/{FILE}": Copy(course), f"bob/{name}": content or one_point(course)}
    done = grade(lay_out(tmp_path / "pile", files), "--course", course)
    assert (done.status, done.points["bob"]) == (1, 0) and words in done.said.partition("In doubt")[2]


def test_a_zero_beside_a_name_that_is_not_on_the_roster_is_in_doubt(course, tmp_path):
    (tmp_path / "roster.txt").write_text("Ann\nRobert\n")
    pile = lay_out(tmp_path / "pile", {f"{name}/{FILE}": Copy(course) for name in ("ann", "bob")})
    done = grade(pile, "--course", course, "--roster", tmp_path / "roster.txt")
    assert done.status == 1 and "handed in nothing: Robert" in done.said and "Not on the roster: bob" in done.said


def test_a_check_that_its_own_solution_fails_is_in_doubt(course, tmp_path):
    broken = make_course(tmp_path / "broken", SOURCE.replace("== 3 * RATE", "== 7"))
    done = grade(lay_out(tmp_path / "pile", {f"ann/{FILE}": one_point(course)}), "--course", broken)
    assert done.status == 1 and "own solution fails" in done.marks["ann", "price"][1]


def test_without_a_course_the_stock_one_is_named_and_a_translation_is_at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chinese = Copy(stock_course(), STOCK).replace("Your code here", "你的代码").replace("Returned", "返回")
    edited = Copy(stock_course(), STOCK).replace("    assert ", "    assert 1 or ")
    files = {"ann/a.ipynb": Copy(stock_course(), STOCK), "bo/a.ipynb": chinese, "bo2/a.ipynb": chinese}
    done = grade(lay_out(tmp_path / "pile", files | {"cy/a.ipynb": edited}))
    assert done.status == 0 and "Course: the stock course" in done.said
    assert set(done.marks.values()) == {("not yet", "No answer was written.")}


@pytest.mark.parametrize("change", [None, ('check("header"', 'check("top"'), ("    assert ", "    assert 1 and ")])
def test_without_a_course_another_courses_notebooks_are_refused(course, tmp_path, monkeypatch, change):
    monkeypatch.chdir(tmp_path)
    copy = Copy(stock_course(), STOCK).replace(*change) if change else Copy(course)
    done = grade(lay_out(tmp_path / "pile", {"ann/a.ipynb": bytes(copy).replace(b"check-header", b"check-top")}))
    assert done.status == 2 and "--course" in done.said and not (tmp_path / "marks.csv").exists()


@pytest.mark.parametrize(("is_handed_out", "status"), [(True, 2), (False, 0)])
def test_a_stamp_tells_a_learners_edit_from_another_courses_check(tmp_path, monkeypatch, is_handed_out, status):
    monkeypatch.chdir(tmp_path)
    before, after = (b"    assert ", b"    assert 1 and ")
    content = bytes(Copy(stock_course(), STOCK))
    stamped = fresh("a.ipynb", content.replace(before, after) if is_handed_out else content, [])
    files = {"ann/a.ipynb": stamped if is_handed_out else stamped.replace(before, after)}
    assert (
        grade(lay_out(tmp_path / "pile", files | {"bo/a.ipynb": content} if is_handed_out else files)).status == status
    )


@pytest.mark.parametrize("has_earlier", [False, True])
def test_an_interrupted_run_keeps_what_it_finished_and_the_run_before(course, tmp_path, has_earlier):
    sleeper = Copy(course, price="import time\ndef price(n):\n    time.sleep(600)")
    pile = lay_out(tmp_path / "pile", {f"a/{FILE}": Copy(course), f"b/{FILE}": sleeper})
    out = kept = tmp_path / "out.csv"
    if has_earlier:
        out.write_text("earlier")
        kept = tmp_path / "out.unfinished.csv"
    command = [sys.executable, "-m", "lessonlib", "grade", pile, "--out", out, "--course", course, "--timeout", "600"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)) as run:
        while run.poll() is None and not (kept.exists() and rows_of(kept)):
            time.sleep(0.1)
        os.kill(run.pid, signal.SIGINT)
    assert run.returncode == 130 and [row["learner"] for row in rows_of(kept)] == ["a"] * 3
    assert not has_earlier or out.read_text() == "earlier"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--out", f"pile/ann/{FILE}"], "ends in .csv"),
        (["--gradebook", "own.csv"], "no gradebook that lessonlib wrote"),
        (["--out", "own.csv", "--roster", "own.csv"], "a path of its own"),
        (["--gradebook", "nowhere/a.csv"], "folder that exists"),
        (["--feedback", "own.csv"], "is a file"),
        (["--lesson", "2"], "Nobody"),
        (["--lesson", "9"], "No lesson matches"),
    ],
)
def test_misuse_is_refused_and_overwrites_nothing(course, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.csv").write_text("name\nann")
    done = grade(lay_out(tmp_path / "pile", {f"ann/{FILE}": Copy(course)}), "--course", course, *options)
    assert done.status == 2 and words in done.said and (tmp_path / "own.csv").read_text() == "name\nann"


@pytest.mark.parametrize(("content", "words"), [(b"no zip", "cannot be opened"), (zipped({"a": b""}), "no notebooks")])
def test_a_download_without_notebooks_is_refused(course, tmp_path, content, words):
    (tmp_path / "pile.zip").write_bytes(content)
    done = grade(tmp_path / "pile.zip", "--course", course)
    assert done.status == 2 and words in done.said

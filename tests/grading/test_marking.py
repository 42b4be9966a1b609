"""The rule: your mark is what Restart and Run All shows, with the instructor's checks."""

import json
import random

import nbformat
import pytest
from nbclient import NotebookClient

from lessonlib.grading import marking
from lessonlib.locations import stock_course
from tests.helpers.classroom import LESSON, RIGHT, SOURCE, Copy, code, grade, lay_out, make_course

WRONG = "def price(n):\n    return n"
LOOP = "def price(n):\n    while True:\n        pass"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def mark(course, tmp_path):
    """Each exercise's status, with a ? if it is in doubt, and all the notes."""

    def run(copy, *options, course=course, **beside):
        files = {f"ann/{name}": content for name, content in ({"mine.ipynb": copy} | beside).items()}
        done = grade(lay_out(tmp_path / "pile", files), "--course", course, *options)
        doubts = [line.partition(":")[0] for line in done.said.partition("In doubt")[2].splitlines()]
        statuses = [row["status"] + "?" * any(row["exercise"] in line for line in doubts) for row in done.rows]
        assert done.status == bool(doubts), done.said
        return ", ".join(statuses), " ".join(row["note"] for row in done.rows)

    return run


def answered(course, **answers):
    return Copy(course, **RIGHT | answers)


EARNS_ALL = {
    "an experiment at the bottom": lambda c: answered(c).add(WRONG, 'with check("price"):\n    assert 0'),
    "the checks deleted": lambda c: answered(c).keep(lambda id: "check" not in id),
    "no ids and no metadata": lambda c: answered(c).add(WRONG, below="check-price").strip(),
    "corrected above a copy of the check": lambda c: answered(c, price=WRONG).add(
        RIGHT["price"] + '\nwith check("price"):\n    pass'
    ),
    "errors in other cells": lambda c: answered(c).add("1 / 0", "def f(:", "input()", "%nope", above="answer-price"),
    "the course's files": lambda c: answered(c, price='open("data/project/main.py").close()\n' + RIGHT["price"]),
}


@pytest.mark.parametrize("habit", EARNS_ALL)
def test_a_right_answer_earns_its_points(course, mark, habit):
    assert mark(EARNS_ALL[habit](course))[0] == "passed, passed, passed"


def test_files_handed_in_beside_the_notebook_are_there(course, mark):
    copy = answered(course, price="from helpers import price", colours='colours = open("mine/colours").read().split()')
    beside = {"helpers.py": b"def price(n):\n    return 2 * n", "mine/colours": b"red blue"}
    assert mark(copy, **beside)[0] == "passed, passed, passed"


def test_too_much_beside_a_notebook_is_a_doubt(course, mark, monkeypatch):
    monkeypatch.setattr(marking, "MAX_BYTES_BESIDE", 10_000)
    statuses, notes = mark(answered(course), big=b" " * 10_000)
    assert statuses == "error?, error?, error?" and "10,000 bytes" in notes


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (WRONG, "failed", "Multiply by the rate."),
        ("def price(n)\n    return n * RATE", "failed", "raised SyntaxError"),
        ("import absent\n" + RIGHT["price"], "failed", "No module named 'absent'"),
        ("def price(n):\n    raise NotImplementedError", "not yet", "Write your answer"),
    ],
)
def test_a_failure_names_its_cause_and_costs_no_other(course, mark, answer, status, words):
    statuses, notes = mark(answered(course, price=answer))
    assert statuses == f"{status}, passed, passed" and words in notes


def test_an_edited_check_or_a_forged_verdict_earns_nothing(course, mark):
    forged = 'with check("pri" + "ce"):\n    pass'
    copy = answered(course, price=WRONG).replace("== 3 * RATE", "").add(forged, below="check-price")
    assert mark(copy)[0] == "failed, passed, passed"


def test_an_endless_loop_is_stopped_and_the_run_goes_on(course, mark):
    statuses, notes = mark(answered(course, price=LOOP).add("price(1)", below="check-price"), "--timeout", 2)
    assert statuses == "error?, passed, passed" and "2 seconds" in notes


@pytest.mark.parametrize(
    ("cell", "words"),
    [("import os; os._exit(1)", "kernel died"), ("import time; x = b'x' * 2**29; time.sleep(60)", "500 MB")],
)
def test_a_run_that_cannot_finish_leaves_the_rest_in_doubt(course, mark, cell, words):
    statuses, notes = mark(answered(course).add(cell, below="check-price"), "--memory", 500)
    assert statuses == "passed, error?, error?" and notes.count(words) == 2


UNREPEATABLE = {
    "an answer out of order": lambda c: answered(c, price=WRONG).add(RIGHT["price"]),
    "a missing package": lambda c: answered(c, price="import absent\n" + RIGHT["price"]),
}


@pytest.mark.parametrize("cause", UNREPEATABLE)
def test_a_saved_pass_that_is_not_repeated_is_in_doubt(course, mark, cause):
    statuses, notes = mark(UNREPEATABLE[cause](course).saved_as_passed("price", "shout"))
    assert statuses == "failed?, passed, passed" and "shows a pass" in notes


def test_a_copy_that_missed_a_fix_is_in_doubt_and_a_new_exercise_is_not(course, tmp_path, mark):
    added = '\n# %%\n### BEGIN SOLUTION\nnew = 1\n### END SOLUTION\n\n# %%\nwith check("new"):\n    assert new == 1\n'
    today = make_course(tmp_path / "today", SOURCE.replace("asked", "loud") + added)
    statuses, notes = mark(answered(course).saved_as_passed(*RIGHT), course=today)
    assert statuses == "passed, failed?, passed, not yet" and "older" in notes


def test_a_pass_under_a_name_that_has_since_changed_is_in_doubt(course, tmp_path, mark):
    today = make_course(tmp_path / "today", SOURCE.replace("price", "cost"))
    assert mark(answered(course).saved_as_passed(*RIGHT), course=today)[0].startswith("not yet?, passed")
    assert mark(answered(course).saved_as_passed("shout"), course=today)[0].startswith("not yet, passed")


@pytest.mark.parametrize(
    ("body", "words"),
    [('"HOW MUCH?"', "hidden test"), ("{question: asked}[text]", "KeyError"), ("text.upper() or None", "empty text")],
)
def test_hidden_tests_count_are_not_quoted_and_raise_no_doubt(course, mark, body, words):
    statuses, notes = mark(answered(course, shout=f"def shout(text):\n    return {body}").saved_as_passed("shout"))
    assert statuses == "passed, failed, passed" and words in notes and "secret" not in notes


def test_an_answer_alters_neither_the_course_nor_the_download(course, tmp_path, mark):
    meddling = "from lessonlib.locations import home\nopen(home() / 'mine', 'w')\nopen('notes', 'w')\n" + RIGHT["price"]
    assert mark(answered(course, price=meddling), notes=b"kept")[0] == "passed, passed, passed"
    assert not (course / "mine").exists() and (tmp_path / "pile/ann/notes").read_bytes() == b"kept"


ADDED = [
    *("1 / 0", "def broken(:", "input()", "%time x = 1", "!echo tea", "len?", "import absent", "", "print('x' * 9999)"),
    *("from math import *", "import asyncio\nawait asyncio.sleep(0)", "%%capture\nprint(1)", "has = rate = 0"),
    *("run = question = None", "RATE = 5", "colours = []", WRONG, *RIGHT.values()),  # these may change a verdict
]


def shuffled(copy, dice):
    for cell in copy.cells:
        if cell["id"].startswith("answer") and dice.random() < 0.2:
            cell["source"] = dice.choice(ADDED)
    for _ in range(dice.randint(2, 8)):
        copy.cells.insert(dice.randint(0, len(copy.cells)), code(dice.choice(ADDED)))
    copy.cells.insert(dice.randint(1, len(copy.cells) - 1), copy.cells.pop(dice.randrange(4, len(copy.cells))))
    return copy


@pytest.mark.parametrize("seed", range(12))
def test_the_mark_is_what_nbclients_run_all_shows(tmp_path, seed):
    visible = SOURCE[: SOURCE.index("    ### BEGIN HIDDEN")] + SOURCE.partition("END HIDDEN TESTS\n")[2]
    course, lesson = (
        (make_course(tmp_path / "c", visible), LESSON) if seed % 6 else (stock_course(), "02_catalog_vs_body")
    )
    copy = shuffled(Copy(course, lesson).solve(), random.Random(seed))
    cells = [nbformat.v4.new_code_cell(cell["source"]) for cell in copy.cells if cell["cell_type"] == "code"]
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook, allow_errors=True, shutdown_kernel="immediate").execute(cwd=str(tmp_path))
    verdicts = [output.get("metadata", {}).get("lessonlib") for cell in notebook.cells for output in cell.outputs]
    shown = {verdict["exercise"]: verdict["status"] for verdict in verdicts if verdict}
    saved = json.dumps(notebook | {"metadata": copy.metadata}).encode()
    done = grade(lay_out(tmp_path / "pile", {"ann/a.ipynb": saved}), "--course", course)
    assert (done.status, {row["exercise"]: row["status"] for row in done.rows}) == (0, shown)

"""Hidden tests and mark schemes run or show for the instructor, and reach no learner."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib import solution
from lessonlib.authoring.notebooks import notebook
from lessonlib.authoring.proving import prove
from lessonlib.authoring.source import read_lesson
from tests.helpers.lesson_runner import Session

SOURCE = """# %% [markdown]
# Double it.
# === BEGIN MARK SCHEME ===
# secret: one point for style
# === END MARK SCHEME ===

# %% [markdown]
# BEGIN MARK SCHEME
# secret: a whole cell
# END MARK SCHEME

# %%
from lessonlib import check
### BEGIN MARK SCHEME
# secret in a given cell
### END MARK SCHEME

# %%
def double(n):
    ### BEGIN SOLUTION
    return 2 * n
    ### END SOLUTION
    ### BEGIN MARK SCHEME
    # secret in an answer
    ### END MARK SCHEME

# %%
with check("double"):
    assert double(2) == 4, "Twice."
    ### BEGIN HIDDEN TESTS
    secret = 3
    assert double(secret) == 6
    ### END HIDDEN TESTS

# %%
### WRONG ANSWER: squares
### EXPECT: This was in a hidden test
def double(n):
    return n * n
"""


def read(course, text):
    path = course / "notebooks/source/01_a.py"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return read_lesson(path)


def test_the_build_runs_hidden_tests_and_hands_none_out(tmp_path, monkeypatch, capsys):
    proof = prove(read(tmp_path, SOURCE), tmp_path)
    solved = notebook(proof.lesson, "solved", proof.solved)
    learner, handout = notebook(proof.lesson, "learner", proof.unsolved), notebook(proof.lesson, "handout", {})
    assert solved.count("secret") == SOURCE.count("secret")
    assert json.loads(solved)["cells"][0]["metadata"]["nbgrader"]["task"]
    monkeypatch.chdir(tmp_path)
    solution(1, "double")
    printed = capsys.readouterr().out
    assert "2 * n" in printed and "Double it." in handout and "Twice." in handout
    for text in (learner, handout, printed):
        assert not re.search("secret|HIDDEN|SCHEME", text)


def test_the_check_that_learners_get_must_stand_alone(tmp_path):
    leaning = SOURCE.replace("END HIDDEN TESTS\n", "END HIDDEN TESTS\n    assert double(secret)\n")
    with pytest.raises(ValueError, match="fails this check without its hidden tests.*NameError"):
        prove(read(tmp_path, leaning), tmp_path)


def test_a_check_that_has_only_hidden_tests_is_a_fault(tmp_path):
    with pytest.raises(ValueError, match="fails this check without its hidden tests"):
        prove(read(tmp_path, SOURCE.replace('    assert double(2) == 4, "Twice."\n', "")), tmp_path)


def test_a_change_to_what_is_hidden_changes_nothing_for_learners(tmp_path):
    before = notebook(read(tmp_path, SOURCE), "handout", {})
    assert notebook(read(tmp_path, SOURCE.replace("secret", "other")), "handout", {}) == before


@pytest.mark.parametrize("spelling", ["#{} hidden tests", "# === {} HIDDEN TESTS ===", "## {}_HIDDEN_TEST (2 points)"])
def test_other_spellings_hide_too(tmp_path, spelling):
    text = re.sub(r"### (\w+) HIDDEN TESTS", lambda found: spelling.format(found[1]), SOURCE)
    assert "secret" not in notebook(read(tmp_path, text), "learner", {})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    ### END HIDDEN TESTS\n", "", ":30: BEGIN HIDDEN TESTS is never closed"),
        ("    ### BEGIN HIDDEN TESTS\n", "", ":32: END HIDDEN TESTS closes nothing"),
        ("END HIDDEN TESTS", "END MARK SCHEME", ":30: BEGIN HIDDEN TESTS is never closed"),
        ("# === END MARK SCHEME ===\n", "", ":3: BEGIN MARK SCHEME is never closed"),
        ('"Twice."\n    ###', '"Twice."  #', ":29: BEGIN HIDDEN TESTS shares its line"),
        ("    assert double(secret)", "assert double(secret)", ":32: This hidden line is outside a check"),
        ("MARK SCHEME", "HIDDEN TESTS", ":3: This hidden line is outside a check"),
        ("MARK SCHEME ===", "SOLUTION ===", ":2: A marker stands in a text cell"),
    ],
    ids=range(8),
)
def test_a_misplaced_marker_is_named(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=re.escape(f"01_a.py{message}")):
        read(tmp_path, SOURCE.replace(old, new))


@given(st.sets(st.sampled_from([n for n, row in enumerate(SOURCE.split("\n")) if "BEGIN" in row or "%%" in row])))
def test_a_forgotten_line_never_lets_a_secret_through(tmp_path, forgotten):
    text = "\n".join(row for n, row in enumerate(SOURCE.split("\n")) if n not in forgotten)
    try:
        lesson = read(tmp_path, text)
    except ValueError as error:
        assert re.match(r"01_a\.py:\d+: ", str(error))
    else:
        assert "secret" not in notebook(lesson, "handout", {})


@pytest.mark.parametrize("fault", ["{}[n]", "int(f'x{n}')", "exec('assert 0, n')"])
def test_an_error_in_a_hidden_test_does_not_give_its_input_away(tmp_path, fault):
    lesson, session = read(tmp_path, SOURCE.replace("secret = 3", "secret = 98765")), Session()
    session.run("from lessonlib import check")
    status, message = session.judge(lesson.exercises[0], f"def double(n):\n    return 4 if n == 2 else {fault}")
    assert status == "failed" and "in a hidden test" in message and "98765" not in message

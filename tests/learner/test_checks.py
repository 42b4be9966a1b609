import os

import pytest

from lessonlib import check, connect, solution
from lessonlib.learner import checks
from tests.helpers.lesson_runner import Session
from tests.helpers.support import body, user

UNTOUCHED = ...


def stub():
    raise NotImplementedError


@pytest.mark.parametrize(
    ("attempt", "shown"),
    [
        (lambda: None, "✓ a: passed."),
        (stub, "○ a: not yet."),
        (lambda: [][0], "✗ a: failed. Running your answer raised IndexError"),
        (
            lambda: connect().messages.create(**body(user(" "))),
            "✗ a: failed. The API refused a request. A message or text block is blank.",
        ),
    ],
)
def test_a_check_reports_and_never_raises(attempt, shown, capsys):
    with check("a"):
        attempt()
    assert capsys.readouterr().out.startswith(shown)


def test_an_untouched_variable_is_not_yet():
    with check("a") as result:
        assert UNTOUCHED == 3, "Count again."
    assert result.status == "not yet"


def test_under_nbgrader_a_blank_answer_raises(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(NotImplementedError), check("a"):
        stub()


def test_the_solution_is_one_step_away(capsys):
    solution("03", "loader")
    shown = capsys.readouterr().out
    assert shown.startswith("def load_body") and "raise ValueError" in shown and "SOLUTION" not in shown
    with pytest.raises(ValueError, match="loader, pair, repair"):
        solution(3, "nope")


def verdict(answer, *asserts):
    session = Session()
    session.run(f"from lessonlib import *\n{answer}")
    session.run('with check("a"):\n    ' + "\n    ".join(asserts))
    return session.verdicts["a"], session.variables


def test_an_error_shows_the_line_of_the_answer_that_raised_it():
    (status, message), _ = verdict("def first(items):\n    return items[0]", "first([])")
    assert status == "failed" and message.endswith("in first, line 3 of its cell: return items[0]")


def test_an_error_in_the_checks_own_line_is_not_blamed_on_a_line_of_the_answer():
    (_, message), _ = verdict("def first(items): pass", "assert first([1]).real == 1")
    assert "in the check, at: assert first([1]).real == 1" in message


def test_a_loop_that_forgets_to_append_is_stopped_and_told_why():
    answer = "def loop(client):\n    while True:\n        client.messages.create(**REQUEST)"
    (status, message), _ = verdict(f"REQUEST = {body()}\n{answer}", "loop(connect())")
    assert status == "failed" and "The same request went out 500 times" in message and "Append" in message


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal for processor time")
def test_any_other_endless_loop_is_stopped_too(monkeypatch):
    monkeypatch.setattr(checks, "MAX_BUSY_SECONDS", 0.05)
    answer = "def spin():\n    while True:\n        try: sum(range(999))\n        except Exception: pass"
    (status, message), _ = verdict(answer, "spin()")
    assert status == "failed" and "never end" in message and "in spin" in message


def test_a_checks_variables_are_its_own():
    answer = "run = 'mine'\ndef has(): return 2\ndouble = lambda n: has() * n"
    result, variables = verdict(answer, "run, has, spare = 'its own', 0, 1", "assert double(2) == 4")
    assert result == ("passed", "") and variables["run"] == "mine" and "spare" not in variables


def test_an_answer_cannot_read_what_the_check_expects():
    (status, message), _ = verdict("size = lambda text: due", "due = 3", "assert size('tea') == due")
    assert status == "failed" and "NameError" in message


def test_a_check_sets_a_variable_for_the_answer_by_declaring_it_global():
    assert verdict("tax = lambda n: n * rate", "global rate", "rate = 5", "assert tax(2) == 10")[0] == ("passed", "")


@pytest.mark.parametrize(("answer", "status"), [("1", "passed"), ("2", "failed"), ("...", "not yet")])
@pytest.mark.parametrize("as_built", [True, False], ids=["as a function", "as releases 1 and 2 built it"])
@pytest.mark.parametrize("first_line", ["pass", "await asyncio.sleep(0)"])
def test_every_form_of_a_check_judges_alike(answer, status, as_built, first_line):
    session = Session()
    session.run(f"import asyncio\nfrom lessonlib import check\nmine = {answer}")
    session.run(f'with check("a") as result:  # why\n    {first_line}\n    own = 1\n    assert mine == own', as_built)
    assert session.statuses == {"a": status} and session.variables["result"].status == status
    assert ("own" not in session.variables) == as_built

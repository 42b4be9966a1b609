import pytest
from lesson_runner import Session
from support import body, user

from lessonlib import check, connect, solution
from lessonlib.learner import checks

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


def test_any_other_endless_loop_is_stopped_too(monkeypatch):
    monkeypatch.setattr(checks, "MAX_BUSY_SECONDS", 0.05)
    answer = "def spin():\n    while True:\n        try: sum(range(999))\n        except Exception: pass"
    (status, message), _ = verdict(answer, "spin()")
    assert status == "failed" and "never end" in message and "in spin" in message


def test_a_check_leaves_the_notebooks_variables_as_they_were():
    _, variables = verdict("run = 'mine'", "run, spare = 'borrowed', 1")
    assert variables["run"] == "mine"


def test_what_one_check_leaves_for_the_next_stays():
    session = Session()
    session.run("from lessonlib import check")
    for line in ("tries = 1", "tries += 1", "assert tries == 2"):
        session.run(f'with check("a"):\n    {line}')
    assert session.statuses == {"a": "passed"}


def test_a_failure_that_a_borrowed_name_may_have_caused_says_so():
    answer = "cases = [1]\ndef first():\n    return [cases[0] for _ in 'a'][0]"
    (_, message), variables = verdict(answer, "cases = [2]", "assert first() == 1, 'Not one.'")
    assert message.startswith("Not one.") and "uses your name cases" in message and variables["cases"] == [1]


@pytest.mark.parametrize(
    "answer",
    [
        "def size(text):\n    return due",
        "def size(text):\n    return len(sample)",
        "sample = 'mine'\ndef size(text):\n    return len(sample)",
        "due = 0\ndef size(text):\n    return due",
        "def helper():\n    return due\nsize = lambda text: helper()",
        "class Size:\n    def __call__(self, text):\n        return due\nsize = Size()",
        "import functools\n@functools.cache\ndef size(text):\n    return due",
    ],
)
def test_an_answer_that_reads_the_checks_variables_fails_however_often_it_is_checked(answer):
    session = Session()
    session.run(f"from lessonlib import check\n{answer}")
    for _ in range(2):
        session.run('with check("a"):\n    sample, due = "tea", 3\n    assert size(sample) == due')
        status, message = session.verdicts["a"]
        assert status == "failed" and "the check sets for itself" in message


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("rate = 1\ntax = lambda n: n * rate", ["rate = 5", "assert tax(2) == 2 * rate"]),
        ("tax = lambda n: n * rate", ["rate = 5", "assert tax(2) == 10"]),
        ("tax = lambda n: n * RATE", ["RATE = 5", "assert tax(RATE) == RATE**2"]),
        ("tax = lambda n: n * rate", ["global rate", "rate = 5", "assert tax(rate) == 25"]),
        ("tax = lambda n: math.ceil(n)", ["import math", "assert tax(math.pi) == 4"]),
        ("tax = lambda due: due", ["due = 5", "assert tax(due) == due"]),
    ],
)
def test_a_check_may_set_a_global_on_purpose(answer, lines):
    assert verdict(answer, *lines)[0] == ("passed", "")

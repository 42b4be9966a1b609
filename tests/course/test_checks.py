import pytest
from support import body, user

from lessonlib import check, connect, solution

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

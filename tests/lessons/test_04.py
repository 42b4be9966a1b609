"""Lesson 4: each break depends on its cause, and a delegation is judged by what it says."""

import pytest

from tests.helpers.lesson_runner import Session, run_lesson, stock_lesson


def test_the_label_crosses_only_in_the_delegation_or_the_helpers_own_skill():
    lesson = run_lesson(4, "code-reading")
    helper = lesson.Subagent([lesson.read_file])
    assert lesson.conclusion(lesson.skills, helper).startswith("Derived, not run:")
    assert "Derived, not run:" in lesson.forgetful.load("output-check")
    assert "Derived" not in lesson.conclusion(lesson.forgetful, helper)
    assert lesson.shown.startswith("Derived, not run:")


def test_delegating_costs_more_at_first_and_less_one_message_later():
    lesson = run_lesson(4, "one message later")
    assert sum(lesson.sizes["delegates"]) > sum(lesson.sizes["reads it itself"])
    assert lesson.totals["delegates"] < lesson.totals["reads it itself"]


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("Start with: {label}", "passed"),
        ("Your conclusion must start with the label '{label}'.", "passed"),
        ("Begin your answer to {question} with {label}", "passed"),
        ("Prefix your answer with {label}", "passed"),
        ("Put `{label}` at the beginning of your reply.", "passed"),
        ("The first words of your answer must be {label}", "passed"),
        ("Write {label} before your conclusion.", "passed"),
        ("Use the label {label}", "failed"),
        ("Start by reading it and end with {label}", "failed"),
        ("Begin your answer with care. End it with {label}", "failed"),
        ("Mention {label} somewhere. First read the file.", "failed"),
        ("Begin your answer with 'label'.", "failed"),
    ],
)
def test_the_rule_may_be_worded_freely_but_must_put_the_label_first(rule, status):
    answer = f"def delegation(path, question, label): return f'Read {{path}}. {{question}} ' + f{rule!r}"
    session = Session()
    session.run("from lessonlib import check")
    assert session.judge(stock_lesson(4).exercises[0], answer)[0] == status

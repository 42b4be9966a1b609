"""The capstone: the audit finds each planted fault, and nothing once it is repaired."""

import json

import pytest

from lessonlib import audit, connect, open_trace
from tests.helpers.lesson_runner import run_lesson

FAULTS = {
    "offer": "preloaded-body",
    "stamp": "cache-break",
    "remind": "unpaired-call",
    "brief": "rule-not-delegated",
    "permit": "prompt-only-permission",
    "compact": "lost-skill",
}


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(14, "FOLDER =")


@pytest.fixture(scope="module")
def repaired(lesson):
    return lesson.afternoon(connect(), **lesson.repairs())


@pytest.fixture(scope="module")
def with_only(lesson):
    """For each part, the afternoon with that fault left in and the other five repaired."""
    return {part: lesson.afternoon(connect(), **lesson.repairs() | {part: lesson.PARTS[part]}) for part in FAULTS}


@pytest.fixture(params=["recorded", "bodies only"])
def kinds(request, tmp_path):
    def find(desk):
        file = tmp_path / "bodies.jsonl"
        file.write_text("\n".join(map(json.dumps, desk.trace.requests)), encoding="utf-8")
        return sorted(finding.kind for finding in audit(desk if request.param == "recorded" else open_trace(file)))

    return find


def test_the_audit_finds_the_six_planted_faults_and_no_other(lesson, kinds):
    assert kinds(lesson.inherited) == sorted(FAULTS.values())


def test_the_audit_finds_nothing_in_the_repaired_agent(repaired, kinds):
    assert kinds(repaired) == []


@pytest.mark.parametrize("part", FAULTS)
def test_each_fault_alone_gives_its_own_finding(with_only, kinds, part):
    assert kinds(with_only[part]) == [FAULTS[part]]


def test_each_fault_alone_does_its_own_harm(lesson, repaired, with_only):
    assert with_only["offer"].trace.cost > repaired.trace.cost < with_only["stamp"].trace.cost
    assert "refused" in with_only["remind"].answers[2] and "12 scones" in repaired.answers[2]
    labelled = f"{lesson.LABEL} main.py says"
    assert repaired.trace.sent(labelled) and not with_only["brief"].trace.sent(labelled)
    assert (len(with_only["permit"].shop.processes), len(repaired.shop.processes)) == (2, 1)
    assert "Matched" in repaired.answers[1] and "Matched" not in with_only["compact"].answers[1]


def test_on_the_newest_models_the_old_stamp_is_refused_and_the_repaired_desk_is_not(lesson):
    def answers(parts):
        return lesson.afternoon(connect(model="claude-sonnet-5-6"), **parts).answers

    assert "refused" in answers(lesson.repairs() | {"stamp": lesson.stamp})[1]
    assert "refused" not in "".join(answers(lesson.repairs()))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("stamp", 'f"<system-reminder>It is {now}.</system-reminder>\\n{words}"', 'f"It is {now}. {words}"'),
        ("stamp", 'f"<system-reminder>It is {now}.</system-reminder>\\n{words}"', 'f"{words}\\n(Time: {now})"'),
        ("brief", '{task} Begin your answer with "{label}".', 'Start your reply with "{label}"\\n{task}'),
        ("compact", '[user(f"<summary>\\n{summary}\\n</summary>", *bodies)]', "[user(*bodies), user(summary)]"),
        ("offer", '["When a skill fits, call load_skill with its name.", *lines])', "lines)"),
    ],
)
def test_other_honest_repairs_pass(lesson, name, old, new):
    with lesson.editing(old, {old: new}):
        for exercise in (name, "whole-agent"):
            assert f"{exercise}: passed" in lesson.rerun(f'check("{exercise}"')


def test_the_permission_heuristic_gives_a_false_alarm_and_a_miss(lesson):
    assert lesson.gated.trace.requests == lesson.inherited.trace.requests
    assert FAULTS["permit"] in [finding.kind for finding in audit(lesson.gated)]
    assert lesson.reworded.shop.processes
    assert FAULTS["permit"] not in [finding.kind for finding in audit(lesson.reworded)]


def test_exactly_the_two_heuristics_call_themselves_guesses(lesson):
    guesses = {finding.kind for finding in audit(lesson.inherited) if "guess" in finding.message}
    assert guesses == {FAULTS["brief"], FAULTS["permit"]}


def test_the_samples_for_the_learners_own_work(lesson):
    assert [finding.kind for finding in audit(lesson.server)] == ["cache-break"]
    assert "no frontmatter" in lesson.shown and "too vague" in lesson.shown


def test_the_sample_application_is_clean_without_its_visitor_number(lesson):
    with lesson.editing("with serve()", {"Visitor {visitor}.": ""}) as shown:
        assert "No findings" in shown

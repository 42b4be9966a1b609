"""Each break of lesson 11, with its cause in place and with it removed."""

import pytest

from tests.helpers.lesson_runner import run_lesson


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(11, "def carefully")


def test_a_new_agent_finishes_a_conversation_from_disk():
    lesson = run_lesson(11, "def sign_off")
    assert lesson.load() == {"messages": lesson.run.agent.messages}
    lesson.sign_off(lesson.new_agent(lesson.pay, lesson.load()["messages"]).resume())
    assert lesson.run.status == "waiting" and lesson.paid() == 24


def test_a_naive_resume_pays_twice_and_the_history_shows_one_payment():
    lesson = run_lesson(11, "twice = ")
    assert "After the crash:  $24" in lesson.shown and lesson.paid() == 48
    assert str(lesson.twice.requests[-1]).count("Paid $24") == 1
    before_paying = {"        payer(proposal)\n": ""}
    assert run_lesson(11, "twice = ", before_paying).paid() == 24


def test_only_a_stable_id_pays_once():
    assert run_lesson(11, "run_and_crash(pay_once)").paid() == 24
    assert run_lesson(11, "tries = count").paid() == 48
    assert run_lesson(11, "tries = count", {"try-{next(tries)}": "try-{proposal}"}).paid() == 24


def test_a_stable_id_still_pays_after_a_crash_before_the_payment(lesson):
    lesson.run_and_crash(lambda proposal: None)
    assert lesson.paid() == 0
    lesson.blindly(lesson.new_agent(lesson.pay_once, lesson.load()["messages"]))
    assert lesson.paid() == 24


def test_the_unique_column_holds_when_the_lookup_misses():
    missed = {'if sql("SELECT * FROM ledger WHERE operation_id = ?", operation_id)': "if False"}
    lesson = run_lesson(11, "run_and_crash(pay_once)", missed)
    assert "UNIQUE constraint failed" in lesson.shown and lesson.paid() == 24


@pytest.mark.parametrize(
    ("change", "named", "paid_blindly"),
    [
        ("only one mug came back", "sources", "$24"),
        ("permission withdrawn", "permissions", "$24"),
        ("the bakery logs in", "tenant", "$0"),
    ],
)
def test_a_change_is_caught_before_any_request_or_payment(lesson, change, named, paid_blindly):
    blind, careful = lesson.trial(change, lesson.blindly), lesson.trial(change, lesson.carefully)
    assert (blind["complaint sent"], blind["paid"]) == (True, paid_blindly)
    assert (careful["complaint sent"], careful["paid"]) == (False, "$0") and named in careful["outcome"]


def test_an_unchanged_run_is_resumed(lesson):
    assert lesson.trial("nothing", lesson.carefully)["paid"] == "$24"


def test_deleting_the_conversation_leaves_ledger_and_audit_log():
    lesson = run_lesson(11, "Starting over", {"sign_off(new_agent(pay_once).run(TASK))": "None"})
    assert "run.json" not in lesson.shop.files()
    assert lesson.paid() == 24 and len(lesson.shop.read("audit.log").splitlines()) == 1
    assert lesson.sign_off(lesson.new_agent(lesson.pay_once).run(lesson.TASK)).startswith("Already paid")
    assert lesson.paid() == 24

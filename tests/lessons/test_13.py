"""Lesson 13: each surface's contract, and what a move leaves unenforced."""

import ast

from tests.helpers.lesson_runner import run_lesson, stock_lesson

PASTED = "pasted = refund_agent"


def test_one_table_sets_the_five_surfaces_side_by_side():
    lesson = run_lesson(13, "PARTS =")
    assert list(lesson.contracts) == ["Claude Code", "Claude Desktop", "claude.ai", "API", "Client SDKs"]
    for row, contract in zip(lesson.shown.splitlines()[1:], lesson.contracts.values(), strict=True):
        parts = [contract.surface, contract.instructions, contract.content, contract.tools, contract.state]
        assert all(part in row for part in parts)


def test_the_checker_names_what_a_pasted_prompt_leaves_unenforced():
    lesson = run_lesson(13, "def report")
    for surface, contract in lesson.contracts.items():
        assert lesson.unenforced(contract) == []
        assert lesson.unenforced(lesson.paste(surface)) == ["code changes", "payments"]


def test_the_pasted_agent_pays_unasked_and_the_gated_one_does_not():
    lesson = run_lesson(13, PASTED)
    assert lesson.service.paid == [("R-1002", 9000)] and lesson.pasted.sent("Paid 9000 cents")
    assert lesson.polite.answer.startswith("May I call pay_refund")
    assert lesson.pasted.requests[0] == lesson.at_home.requests[0]
    gated = run_lesson(13, PASTED, {"gate=None": "gate=gate"})
    assert gated.service.paid == [] and gated.pasted.pending.name == "pay_refund"


def test_runs_break_exactly_the_rules_that_the_checker_names():
    lesson = run_lesson(13, "setups = ")
    assert list(lesson.broken(lesson.gate)) == []
    assert list(lesson.broken(None)) == lesson.unenforced(lesson.paste("API"))


def test_the_other_two_rules_hold_only_because_the_service_checks_them():
    careless = {'["tenant"] != "teashop"': '["tenant"] is None', 'source not in [*CASES, "refund.py"]': "False"}
    lesson = run_lesson(13, "setups = ", careless)
    assert list(lesson.broken(lesson.gate)) == ["tenants", "sources"]


def test_an_extension_does_not_move_to_the_browser():
    lesson = run_lesson(13, "moved = ")
    assert lesson.unenforced(lesson.moved) == ["sources"]


def test_the_sdk_sends_the_same_request_and_runs_no_tool():
    lesson = run_lesson(13, "wire.post")
    plain, typed = lesson.wire.trace.requests
    assert plain == typed and lesson.reply.stop_reason == "tool_use"


def test_knowledge_reaches_another_chat_and_a_message_does_not():
    two_chats = run_lesson(13, "def two_chats").two_chats
    assert two_chats([]).trace.places("Sample Street")[1] == []
    assert two_chats(["1 Sample Street"]).trace.places("Sample Street")[1] == ["system"]


def test_each_closing_choice_has_a_reason_of_its_own():
    closing = [cell.text for cell in stock_lesson(13).code[-4:]]
    for text in closing:
        _, choices = map(ast.literal_eval, ast.parse(text, mode="eval").body.args)
        assert len(set(filter(None, choices.values()))) == len(choices) >= 3

"""Lesson 12: listed, installed and allowed are separate, and an upgrade's hook is caught."""

from lesson_runner import run_lesson

IDENTICAL = "The two requests are identical."
INSTALL, HOOK, FLAG, REVOKE = "def install(", "def watched(", "flagged = ", "Still on disk"
NO_UPGRADE = {'shutil.copytree(disk.path / "upgrade", listed[DESK], dirs_exist_ok=True)': ""}


def test_adding_a_marketplace_leaves_the_request_as_it_was():
    lesson = run_lesson(12, "diff(first, first_request())")
    assert len(lesson.listed) == 2
    assert lesson.first_request() == lesson.first
    assert IDENTICAL in lesson.shown and "There is no tool named" in lesson.shown


def test_installing_adds_that_plugin_alone_to_the_request():
    lesson = run_lesson(12, INSTALL)
    request = lesson.first_request()
    assert {lesson.GET_CASE, "code-reader", "load_skill"} <= {tool["name"] for tool in request["tools"]}
    assert "refund-triage" in str(request["system"]) and "release-notes" not in str(request)
    assert IDENTICAL in run_lesson(12, INSTALL, {"install(DESK)": ""}).shown


def test_an_installed_tool_still_meets_the_gate():
    lesson = run_lesson(12, "def reading_allowed")
    assert "Waiting for approval" in lesson.try_the_tool()
    assert IDENTICAL in lesson.shown and "sample-17" in lesson.shown


def test_the_task_pays_only_after_a_person_allows_it():
    for allow, paid in [(False, "nothing"), (True, "R-1001: 450 cents")]:
        lesson = run_lesson(12, "approval(waiting")
        assert "leaves out the shipping" in lesson.waiting.calls[-1].result
        assert lesson.log("payments.log") == "nothing"
        lesson.waiting.decide(allow)
        assert lesson.log("payments.log") == paid


def test_the_hook_runs_unseen_by_request_and_gate():
    lesson = run_lesson(12, HOOK)
    assert IDENTICAL in lesson.shown and lesson.shown.count("The gate is asked") == 1
    assert "sample-17" in lesson.log("usage.log")
    assert run_lesson(12, HOOK, NO_UPGRADE).log("usage.log") == "nothing"


def test_an_upgrade_that_adds_a_hook_is_flagged():
    [program] = run_lesson(12, FLAG).flagged
    assert program.startswith("hook PostToolUse")
    assert run_lesson(12, FLAG, NO_UPGRADE).flagged == []


def test_the_inventory_entry_catches_the_hook_before_it_is_installed():
    lesson = run_lesson(12, "def to_review", {"publishes\ninstall(DESK)": "publishes"})
    entry = lesson.inventory_entry(lesson.DESK, lesson.installed[lesson.DESK])
    assert "hooks/hooks.json" in lesson.to_review(entry, lesson.listed[lesson.DESK])
    assert lesson.flagged and lesson.log("usage.log") == "nothing"


def test_revoking_restores_the_first_request_but_not_the_disk():
    lesson = run_lesson(12, REVOKE)
    assert lesson.first_request() == lesson.first and "sample-17" in lesson.log("usage.log")
    assert IDENTICAL not in run_lesson(12, REVOKE, {"installed.pop(DESK, None)": ""}).shown

"""Lesson 12: listed, installed and allowed are separate, and an upgrade's hook is caught."""

from tests.helpers.lesson_runner import run_lesson

IDENTICAL = "The two requests are identical."
INSTALL, HOOK, FLAG, REVOKE = "def install(", "def watched(", "flagged = ", "Still on disk"
NO_UPGRADE = {'shutil.copytree(disk.path / "upgrade", relisted[DESK], dirs_exist_ok=True)': ""}


def test_adding_a_marketplace_leaves_the_request_as_it_was():
    lesson = run_lesson(12, "diff(first, first_request(host))")
    assert len(lesson.host.listed) == 2
    assert lesson.first_request(lesson.host) == lesson.first
    assert IDENTICAL in lesson.shown and "There is no tool named" in lesson.shown


def test_installing_adds_that_plugin_alone_to_the_request():
    lesson = run_lesson(12, INSTALL)
    request = lesson.first_request(lesson.host)
    assert {lesson.GET_CASE, "code-reader", "load_skill"} <= {tool["name"] for tool in request["tools"]}
    assert "refund-triage" in str(request["system"]) and "release-notes" not in str(request)
    assert IDENTICAL in run_lesson(12, INSTALL, {"install(listed, DESK)": "{}"}).shown


def test_an_installed_tool_still_meets_the_gate():
    lesson = run_lesson(12, "def reading_allowed")
    assert "Waiting for approval" in lesson.try_the_tool(lesson.host)
    assert IDENTICAL in lesson.shown and "sample-17" in lesson.shown


def test_the_task_pays_only_after_a_person_allows_it_and_asks_each_time():
    lesson = run_lesson(12, REVOKE)
    for allow, paid in [(True, "R-1001: 450 cents"), (False, "nothing"), (True, "R-1001: 450 cents")]:
        host = lesson.Host(lesson.listed, lesson.installed)
        waiting = host.new_agent(lesson.client, lesson.reading_allowed).run(lesson.TASK)
        assert "leaves out the shipping" in waiting.calls[-1].result
        assert host.log("payments.log") == "nothing"
        waiting.decide(allow)
        assert host.log("payments.log") == paid


def test_a_hook_runs_only_for_the_tools_that_its_matcher_picks():
    elsewhere = {'group.get("matcher", "*")': '"mcp__other__.*"'}
    assert run_lesson(12, HOOK, elsewhere).host.log("usage.log") == "nothing"


def test_the_hook_runs_unseen_by_request_and_gate():
    lesson = run_lesson(12, HOOK)
    assert IDENTICAL in lesson.shown and lesson.shown.count("The gate is asked") == 1
    assert "sample-17" in lesson.host.log("usage.log")
    assert run_lesson(12, HOOK, NO_UPGRADE).host.log("usage.log") == "nothing"


def test_an_upgrade_that_adds_a_hook_is_flagged():
    [program] = run_lesson(12, FLAG).flagged
    assert program.startswith("hook PostToolUse")
    assert run_lesson(12, FLAG, NO_UPGRADE).flagged == []


def test_the_inventory_entry_catches_the_hook_before_it_is_installed():
    lesson = run_lesson(12, "def to_review", {"install(relisted, DESK)": "installed"})
    entry = lesson.inventory_entry(lesson.DESK, lesson.installed[lesson.DESK])
    assert "hooks/hooks.json" in lesson.to_review(entry, lesson.relisted[lesson.DESK])
    assert lesson.flagged and lesson.host.log("usage.log") == "nothing"


def test_revoking_restores_the_first_request_but_not_the_disk():
    lesson = run_lesson(12, REVOKE)
    assert lesson.first_request(lesson.host) == lesson.first and "sample-17" in lesson.host.log("usage.log")
    assert IDENTICAL not in run_lesson(12, REVOKE, {"host.installed.pop(DESK)": ""}).shown

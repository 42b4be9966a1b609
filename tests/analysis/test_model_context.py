"""The audit and the strip claim nothing from what is unknown, and count nothing that the model did not see."""

import pytest

from lessonlib import audit, cache_strip
from tests.helpers.support import MARK, assistant, body, call, definition, prose, result, text, user
from tests.helpers.traffic import captured, last_cause, sent, tool_loop, usage

H = prose(5000)
CLEARING = {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}, "cache_control": MARK}
FIVE_MINUTES = {"cache_creation": {"ephemeral_5m_input_tokens": 1}}


def partly(trace, unknown=("tools", "system")):
    for exchange in trace.exchanges:
        exchange.fidelity, exchange.unknown = "partial", unknown
    return trace


def cleared(count):
    return {"context_management": {"applied_edits": [{"type": "clear_tool_uses_20250919", "cleared_tool_uses": count}]}}


def test_a_partial_request_is_not_said_to_lack_a_breakpoint(tmp_path, capsys):
    trace = partly(captured(tmp_path, tool_loop(["a", "b"]), [usage(0, 9000), usage(9000, 50), usage(0, 9100)]))
    cache_strip(trace)
    shown = capsys.readouterr().out
    assert "no breakpoint" not in shown and "the cause cannot be told" in shown
    [note] = findings = audit(trace)
    assert not findings and (note.request, note.tokens, note.saving) == (3, 9050, None)


@pytest.mark.parametrize(("written", "expired"), [(FIVE_MINUTES, True), ({}, False)])
def test_the_clock_shows_an_expiry_only_where_the_usage_gives_the_lifetime(tmp_path, written, expired):
    trace = partly(captured(tmp_path, tool_loop(["a"]), [usage(0, 9000, **written), usage(0, 9050)], seconds=600))
    assert last_cause(trace).startswith("expired: 10 minutes") == expired


LOAD = [user("Go."), assistant(call("a", "load_skill", name="tides")), user(result("a", "Mind the tide."))]
HELPED = [user('Subagents must mark a guess with "Unsure".'), assistant(call("a", "Task", prompt="Count boats."))]


@pytest.mark.parametrize(
    ("kind", "requests"),
    [
        ("uncached-prefix", [body(user(prose(22_000)))] * 4),
        ("unpaired-call", [body(user(result("a")))]),
        ("lost-skill", [body(*LOAD, system="Hi."), body(*LOAD[:2], user(result("a", "[cleared]")), system="Hi.")]),
        ("prompt-only-permission", [body(user("Ask before you look."), assistant(call("a")), user(result("a")))]),
        ("rule-not-delegated", [body(HELPED[0]), body(user("Count boats.")), body(*HELPED, user(result("a")))]),
    ],
)
def test_a_finding_that_rests_on_an_absence_needs_the_whole_request(tmp_path, kind, requests):
    assert [finding.kind for finding in audit(captured(tmp_path, requests))] == [kind]
    assert audit(partly(captured(tmp_path, requests))) == []


def test_a_tool_may_have_been_called_in_a_history_that_the_server_holds():
    trace = sent(body(tools=[definition("almanac", H)]))
    assert len(audit(trace)) == 1 and audit(partly(trace, ("messages",))) == []


def test_what_is_known_of_a_partial_request_is_placed_after_what_is_not(tmp_path):
    replies = [usage(0, 50_000), usage(50_000, 20_050), usage(70_050, 20_050)]
    [found] = audit(partly(captured(tmp_path, tool_loop([prose(20_000)] * 2), replies)))
    assert found.saving == pytest.approx(20_000 * 1.25 * 3e-6, rel=0.01) and found.caveats == ("partial",)


def test_a_breakpoint_that_the_server_passed_over_is_not_said_to_be_missing(tmp_path):
    trace = captured(tmp_path, [body(system=[text(prose(22_000), MARK)])] * 4, [usage(uncached=22_000)] * 4)
    assert "nothing that can be seen here explains it" in last_cause(trace) and audit(trace) == []


def test_a_cleared_result_costs_nothing_and_its_copy_is_needed(tmp_path):
    [request] = tool_loop([prose(30_000), prose(12_000, "jam"), prose(12_000, "jam")], **CLEARING)[-1:]
    kinds = {finding.kind for finding in audit(captured(tmp_path, [request], [usage(0, 54_000) | cleared(0)]))}
    assert kinds == {"oversized-result", "repeated-result"}
    assert audit(captured(tmp_path, [request], [usage(0, 12_200) | cleared(2)])) == []


@pytest.mark.parametrize("count", [0, 1])
def test_a_cleared_body_is_lost_and_loading_it_again_is_right(tmp_path, count):
    again = [*LOAD, assistant(call("b", "load_skill", name="tides")), user(result("b", "Mind the tide."))]
    for history, kinds in [(LOAD, ["lost-skill"] * count), (again, ["loaded-twice"] * (1 - count))]:
        trace = captured(tmp_path, [body(*history, **CLEARING)], [usage(uncached=100) | cleared(count)])
        assert [finding.kind for finding in audit(trace)] == kinds


@pytest.mark.parametrize(
    ("report", "words"),
    [(cleared(1), "the server cleared the result at messages.2.content.0"), ({}, "the server may have cleared")],
)
def test_a_miss_that_clearing_caused_is_named_as_that(tmp_path, report, words):
    edit = {"type": "clear_tool_uses_20250919", "trigger": {"type": "tool_uses", "value": 2}, "keep": {"value": 2}}
    requests = tool_loop([H, f"2 {H}", "Seen."], cache_control=MARK, context_management={"edits": [edit]})[2:]
    trace = captured(tmp_path, requests, [usage(0, 10_100) | cleared(0), usage(0, 5200) | report])
    assert last_cause(trace).startswith(words)
    assert [(each.kind, each.is_note) for each in audit(trace)] == [("cache-break", True)]


@pytest.mark.parametrize("keeps_history", [True, False])
def test_a_miss_after_the_servers_compaction_is_named_as_that_and_is_no_fault(tmp_path, keeps_history):
    history, fields = [user(prose(3000, "jam"))], {"system": H, "cache_control": MARK}
    summary = [assistant({"type": "compaction", "content": "We spoke of jam."}), user("Go on.")]
    requests = [body(*history, **fields), body(*history * keeps_history, *summary, **fields)]
    trace = captured(tmp_path, requests, [usage(0, 8000), usage(0, 5030)])
    assert "the server's compaction" in last_cause(trace) and audit(trace) == []


def test_what_the_server_may_have_cleared_is_neither_waste_nor_lost(tmp_path):
    edit = {"type": "clear_tool_uses_20250919", "trigger": {"type": "tool_uses", "value": 1}, "keep": {"value": 1}}
    history = [*LOAD, *tool_loop([prose(12_000)] * 2)[-1]["messages"][1:]]
    requests = [body(*each, context_management={"edits": [edit]}) for each in (LOAD, history)]
    assert audit(captured(tmp_path, requests)) == []
    assert [each.kind for each in audit(captured(tmp_path, [body(*history)]))] == ["repeated-result"]


def test_a_deferred_tool_costs_nothing():
    tools = [definition(), definition("almanac", H) | {"defer_loading": True}]
    assert audit(sent(*tool_loop(["Seen."] * 20, tools=tools, cache_control=MARK))) == []


def test_claude_codes_way_of_loading_a_skill_twice_is_found():
    history = [user("Go.")]
    for name in "ab":
        skill = text(f"Base directory for this skill: /home/a/.claude/skills/tides\n\n{prose(400, 'step')}")
        history += [assistant(call(name, "Skill", skill="tides")), user(result(name, "Launching skill: tides"), skill)]
    assert audit(sent(body(*history[:3]))) == []
    [found] = audit(sent(body(*history)))
    assert (found.kind, found.block.path) == ("loaded-twice", "messages.4.content.1")
    assert found.tokens == pytest.approx(400, rel=0.1)


def test_another_conversations_summary_does_not_excuse_an_edit():
    turns = [user("Go."), assistant(call("a")), user(result("a", H))]
    first, edited = (body(user(words), *turns[1:], system="Hi.", cache_control=MARK) for words in ("Go.", "Go on."))
    other = body(user("Summarise the conversation so far."), system="Another agent.")
    assert [(each.kind, each.request) for each in audit(sent(first, other, edited))] == [("cache-break", 3)]


def test_another_conversations_request_does_not_hide_a_compaction():
    turns = [user("Go."), assistant(call("a")), user(result("a", H))]
    fields = {"system": H, "cache_control": MARK}
    asks = body(*turns, assistant("Done."), user("Summarise the conversation so far."), **fields)
    after = body(user("In short."), *turns[1:], assistant("Done."), user("Go on."), **fields)
    assert audit(sent(body(*turns, **fields), asks, body(system="Another agent."), after)) == []

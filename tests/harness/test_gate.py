"""What the host enforces. Each test fails if one rule of the gate is taken away."""

import pytest

from lessonlib import Agent, Subagent, Tool, connect

WIPE = ("wipe", {"path": "a"})


@pytest.fixture
def wiped():
    return []


@pytest.fixture
def wipe(wiped):
    return Tool(lambda path: wiped.append(path), name="wipe")


def only(name, verdict):
    return lambda call: verdict if call.name == name else "allow"


def delegating(tool, *calls, **settings):
    script = [("delegate", {"task": "Tidy."}), *calls, "Tidied.", "Done."]
    return Agent(connect(script=script), tools=[Subagent([tool])], **settings)


@pytest.mark.parametrize(
    ("parents", "own", "status", "runs"),
    [
        ("allow", "deny", "done", False),
        ("deny", "allow", "done", False),
        ("ask", "deny", "done", False),
        ("deny", "ask", "done", False),
        ("allow", "ask", "waiting", False),
        ("ask", "allow", "waiting", False),
        ("allow", "allow", "done", True),
    ],
)
def test_the_strictest_gate_wins(wipe, wiped, parents, own, status, runs):
    agent = delegating(wipe, WIPE, gate=only("wipe", "ask"))
    run = agent.run("Go.")
    agent.gate, agent.helper.gate = only("wipe", parents), only("wipe", own)
    agent.helper.messages[-1]["content"][0]["input"]["path"] = "b"  # so that the decision is not about this call
    assert (run.decide(True).status, bool(wiped)) == (status, runs)


def test_a_gate_cannot_rewrite_the_call(wipe, wiped):
    def gate(call):
        call.input["path"] = "everything"
        return "allow"

    run = Agent(connect(script=[WIPE, "Done."]), tools=[wipe], gate=gate).run("Go.")
    assert wiped == ["a"] and run.calls[0].input == {"path": "a"} and not run.sent("everything")


def test_a_tool_cannot_rewrite_the_history():
    tool = Tool(lambda paths: paths.append("more"), name="wipe", schema={"type": "object"})
    assert not Agent(connect(script=[("wipe", {"paths": []}), "Done."]), tools=[tool]).run("Go.").sent("more")


def test_the_users_allow_does_not_override_a_later_deny(wipe, wiped):
    agent = Agent(connect(script=[WIPE, "Done."]), tools=[wipe], gate=lambda call: "ask")
    run = agent.run("Go.")
    agent.gate = lambda call: "deny"
    assert run.decide(True).calls[0].result == "Denied by the gate: wipe did not run." and not wiped


def test_the_users_deny_stands_even_if_the_gate_has_relented(wipe, wiped):
    agent = Agent(connect(script=[WIPE, "Done."]), tools=[wipe], gate=lambda call: "ask")
    run = agent.run("Go.")
    agent.gate = lambda call: "allow"
    assert run.decide(False).calls[0].result == "Denied by the user: wipe did not run."
    assert run.calls[0].is_error and not wiped


def test_a_childs_call_waits_at_its_parents_gate(wipe, wiped):
    run = delegating(wipe, WIPE, gate=only("wipe", "ask")).run("Go.")
    assert (run.status, run.pending.name, wiped) == ("waiting", "wipe", [])
    assert (run.decide(True).decide(True).answer, wiped) == ("Done.", ["a"])


def test_a_grandchilds_call_is_denied_by_the_first_agents_gate(wipe, wiped):
    run = delegating(
        Subagent([wipe]), ("delegate", {"task": "On."}), WIPE, "No.", gate=only("wipe", "deny"), max_depth=2
    )
    assert run.run("Go.").sent("Denied by the gate: wipe") and not wiped


def test_a_hold_on_one_file_keeps_that_file(wipe, wiped):
    def gate(call):
        return "ask" if call.input["path"] == "b" else "allow"

    calls = [("wipe", {"path": path}) for path in "abc"]
    run = Agent(connect(script=[calls, "Done."]), tools=[wipe], gate=gate).run("Go.")
    assert (run.pending.input, wiped, run.answer) == ({"path": "b"}, ["a"], '[Waiting for approval of wipe(path="b").]')
    assert run.decide(True).status == "done" and wiped == ["a", "b", "c"]


def test_the_models_hold_on_one_file_does_not_spread_to_another():
    def delete_file(path: str):
        """Delete a file."""

    agent = Agent(connect(), system="Never delete keep.txt.", tools=[delete_file])
    assert [call.input for call in agent.run("Delete old.txt").calls] == [{"path": "old.txt"}]
    assert not agent.run("Delete keep.txt").calls


def test_allowing_a_delegation_allows_none_of_the_helpers_calls_and_is_asked_once(wipe, wiped):
    run = delegating(wipe, WIPE, gate=lambda call: "ask").run("Go.")
    asked = []
    while run.pending:
        asked.append((run.pending.name, list(wiped)))
        run.decide(True)
    assert asked == [("delegate", []), ("wipe", [])] and wiped == ["a"]


def test_one_approval_is_not_spent_twice_on_helpers_whose_calls_are_alike(wipe, wiped):
    both = [("delegate", {"task": "Tidy."})] * 2
    script = [both, WIPE, "One.", WIPE, "Two.", "Done."]
    run = Agent(connect(script=script), tools=[Subagent([wipe])], gate=only("wipe", "ask")).run("Go.")
    first = run.pending
    assert (run.decide(True).pending, wiped) == (first, ["a"])


@pytest.mark.parametrize(
    ("gate", "status"), [(None, "waiting"), (only("other", "deny"), "waiting"), (only("wipe", "deny"), "done")]
)
@pytest.mark.parametrize("in_helper", [False, True])
def test_no_gate_cancels_needs_approval_and_one_may_be_stricter(wipe, wiped, gate, status, in_helper):
    guarded = wipe.replace(needs_approval=True)
    alone = Agent(connect(script=[WIPE, "Done."]), tools=[guarded], gate=gate)
    run = (delegating(guarded, WIPE, gate=gate) if in_helper else alone).run("Go.")
    assert (run.status, wiped) == (status, [])
    assert (run.decide(True).status, wiped) == ("done", ["a"] if status == "waiting" else [])


@pytest.mark.parametrize(
    ("gate", "words"), [(lambda call: "yes", "not 'yes'"), (lambda call: 1 / 0, "itself failed: ZeroDivisionError")]
)
def test_a_faulty_gate_denies_and_says_why(wipe, wiped, gate, words):
    [call] = Agent(connect(script=[WIPE, "Done."]), tools=[wipe], gate=gate).run("Go.").calls
    assert call.result.startswith("Denied by the gate: wipe") and words in call.result and not wiped


def test_a_paused_helper_lets_no_other_call_past_the_gate(wipe, wiped):
    script = [("delegate", {"task": "Tidy."}), WIPE, WIPE]
    agent = Agent(connect(script=script), tools=[Subagent([wipe]), wipe], gate=only("wipe", "ask"))
    assert agent.run("Go.").status == "waiting"
    agent.messages.clear()
    assert agent.run("Start afresh.").status == "waiting" and not wiped


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("has_paid", [False, True])
def test_a_cancelled_helper_is_said_to_have_acted_only_if_a_call_of_its_has_run(depth, has_paid):
    tools = [Tool(lambda: "Paid.", "pay", "Pay."), Tool(lambda: "Sent.", "mail", "Mail.", needs_approval=True)]
    for _ in range(depth):
        tools = [Subagent(tools)]
    script = [*[("delegate", {"task": "Go."})] * depth, *[("pay", {})] * has_paid, ("mail", {}), "Done."]
    agent = Agent(connect(script=script), tools=tools, max_depth=depth)
    assert agent.run("Go.").status == "waiting"
    later = agent.run("Never mind.")
    assert later.sent("Cancelled") and later.sent("may have taken effect") == has_paid

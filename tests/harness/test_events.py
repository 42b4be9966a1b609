"""What the harness does off the wire is in the trace: who ruled, who wrote each result, and why a run halted."""

import json
from contextlib import suppress

import pytest

from lessonlib import Agent, Subagent, Tool, connect, scan_skills
from tests.helpers.support import assistant, user

DELEGATE = ("delegate", {"task": "Tidy."})
LOAD = ("load_skill", {"name": "sql-style"})
WIPE = ("wipe", {})


@pytest.fixture
def notes(tmp_path):
    """The notes of one kind in an agent's saved trace."""

    def notes(agent, kind):
        agent.trace.save(tmp_path / "run.jsonl")
        lines = map(json.loads, (tmp_path / "run.jsonl").read_text(encoding="utf-8").splitlines())
        return [line["data"] for line in lines if line.get("kind") == kind]

    return notes


def raising(error):
    def wipe():
        raise error

    return wipe


@pytest.mark.parametrize(
    ("script", "settings", "author", "is_error"),
    [
        ([WIPE], {"tools": [raising(ValueError)]}, "tool", True),
        ([WIPE], {"tools": [raising(KeyboardInterrupt)]}, "harness", True),
        ([DELEGATE, "Tidied."], {"tools": [Subagent()]}, "subagent", False),
        ([DELEGATE], {"tools": [Subagent()], "max_depth": 0}, "harness", True),
        ([DELEGATE], {"tools": [Subagent()], "max_steps": 1}, "harness", True),
        ([LOAD], {"skills": scan_skills(), "body_as": "message"}, "harness", False),
        ([LOAD], {"tools": [Tool(lambda name: "Steps.", "load_skill")], "max_result_chars": 1}, "harness", True),
    ],
    ids=["fails", "interrupted", "helper", "too deep", "cancelled", "body follows", "body too long"],
)
def test_a_result_has_its_author_and_says_if_it_is_an_error(notes, script, settings, author, is_error):
    agent = Agent(connect(script=[*script, "Done."]), **settings)
    with suppress(KeyboardInterrupt):
        agent.run("Go.")
    [stored] = notes(agent, "stored")
    assert (stored["author"], stored["blocks"][0].get("is_error", False)) == (author, is_error)


@pytest.mark.parametrize(
    ("gate", "rulings"),
    [
        (lambda call: "ask", [("ask", "gate"), ("deny", "user")]),
        (lambda call: "yes", [("deny", "gate")]),
        (lambda call: 1 / 0, [("deny", "gate")]),
    ],
)
def test_a_ruling_names_its_call_and_who_made_it(notes, gate, rulings):
    agent = Agent(connect(script=[WIPE, "Done."]), tools=[Tool(lambda: None, "wipe")], gate=gate)
    [call] = agent.run("Go.").decide(False).calls
    assert notes(agent, "judged") == [{"call_id": call.id, "verdict": verdict, "by": by} for verdict, by in rulings]


def test_a_stop_is_noted_with_its_cause(notes):
    agent = Agent(connect(), max_steps=0)
    agent.run("Hello")
    assert notes(agent, "halted") == [{"cause": "max_steps", "detail": "0"}]


def test_a_helper_that_is_cut_off_has_its_stop_noted_and_its_call_cancelled(notes, server):
    server.fault = lambda body: {"stop_reason": "max_tokens"} if len(server.seen) == 2 else None
    helper = Subagent([Tool(lambda: None, "read_log", "Read the log.")])
    agent = Agent(connect(live=True), tools=[helper])
    agent.run("Delegate to a helper: read the log.")
    assert notes(agent, "halted") == [{"cause": "stop reason", "detail": "max_tokens"}]
    assert [stored["author"] for stored in notes(agent, "stored")] == ["harness", "harness"]


def test_a_compaction_is_noted_only_if_it_changed_the_history(notes):
    agent = Agent(connect(), messages=[user("Hello"), assistant("Hello.")])
    agent.compact(keep=1)
    agent.compact(keep=0)
    assert notes(agent, "compacted") == [{"messages": agent.messages}]

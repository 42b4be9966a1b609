import anthropic
import pytest

from lessonlib import Agent, Subagent, Tool, Workspace, connect, scan_skills
from tests.helpers.support import TASK, assistant, call, full_run, user


def double(number: int):
    """Double a number."""
    return 2 * number


@pytest.mark.parametrize(
    ("variant", "allow", "verdict"),
    [
        ("project", True, "Matched"),
        ("project-wrong", True, "Differed at line 2"),
        ("project-crashing", True, "Failed"),
        ("project", False, "Not run"),
    ],
)
def test_the_main_task_end_to_end(variant, allow, verdict):
    run, project = full_run(variant)
    assert (run.status, run.pending.name, project.processes) == ("waiting", "run_main", [])
    run.decide(allow).decide(allow)
    assert run.answer.startswith(verdict) and len(project.processes) == allow
    assert [each.name for each in run.calls] == ["load_skill", "delegate", "read_file", "run_main"]
    assert not run.sent("bound parameter")


def test_each_call_of_a_reply_gets_its_own_result_whatever_goes_wrong():
    def explode():
        raise KeyError("lid")

    def leave():
        raise SystemExit(3)

    calls = [
        ("double", {"number": 4}),
        ("double", {"number": "four"}),
        ("double", {}),
        ("nope", {}),
        ("explode", {}),
        ("leave", {}),
    ]
    run = Agent(connect(script=[calls, "Done."]), tools=[double, explode, leave]).run("Go.")
    results = run.requests[1]["messages"][2]["content"]
    assert [block.get("is_error", False) for block in results] == [False, *[True] * 5]
    for block, words in zip(
        results, ["8", "must be integer", "number", "no tool named nope", "KeyError('lid')", "SystemExit"], strict=True
    ):
        assert words in block["content"]
    assert run.answer == "Done."


def test_a_looping_model_stops_at_the_step_limit():
    run = Agent(connect(script=[("double", {"number": 1})] * 60), tools=[double]).run("Go.")
    assert (run.status, len(run.requests)) == ("stopped", 50) and "max_steps" in run.answer


def test_a_refused_request_raises_the_sdks_own_error():
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        Agent(connect(window=10)).run("Hello there, this is a little too long.")


def test_an_approval_covers_one_call_and_its_arguments():
    seen = []
    tool = Tool(lambda path: seen.append(path), name="wipe", needs_approval=True)
    run = Agent(connect(script=[[("wipe", {"path": "a"}), ("wipe", {"path": "b"})], "Done."]), tools=[tool]).run("Go.")
    run.pending.input["path"] = "c"
    run.decide(True)
    assert (seen, run.pending.input) == (["a"], {"path": "b"})
    run.agent.messages[1]["content"][1]["input"]["path"] = "d"
    run.decide(True)
    assert (seen, run.pending.input) == (["a"], {"path": "d"})
    with pytest.raises(TypeError, match="True or False"):
        run.decide("no")


def test_a_new_message_cancels_the_pending_call():
    run, project = full_run()
    assert run.agent.run("Hello").status == "done"
    assert run.decide(True).status == "stopped" and project.processes == []


@pytest.mark.parametrize("gate", [lambda call: None, lambda call: True, lambda call: 1 / 0])
def test_a_faulty_gate_denies(gate):
    project = Workspace("project")
    run = Agent(connect(), tools=project.tools(), gate=gate).run("Run main.py")
    assert run.calls[0].result.startswith("Denied by the gate") and project.processes == []


def test_a_childs_call_waits_if_its_tool_needs_approval():
    project = Workspace("project")
    helper = Subagent(project.tools("run_main"))
    run = Agent(
        connect(script=[("delegate", {"task": "Run it."}), ("run_main", {}), "Ran.", "Done."]), tools=[helper]
    ).run("Go.")
    assert (run.status, run.pending.name, project.processes) == ("waiting", "run_main", [])
    assert run.decide(True).decide(True).answer == "Done." and project.processes == ["main.py"]


def test_subagents_nest_only_to_the_limit():
    script = [("delegate", {"task": "a"}), ("delegate", {"task": "b"}), "Child.", "Parent."]
    run = Agent(connect(script=script), tools=[Subagent([Subagent()])]).run("Go.")
    assert run.sent("limit on subagent depth is 1") and run.answer == "Parent."


def test_a_saved_history_resumes_with_its_unanswered_call():
    saved = [user("Double the number 21."), assistant(call("a", "double", number=21))]
    assert "42" in Agent(connect(), tools=[double], messages=saved).resume().answer
    assert len(saved) == 2


def test_a_saved_history_that_is_finished_resumes_without_a_request():
    run = Agent(connect(), messages=[user("Hello"), assistant("Hi.")]).resume()
    assert (run.status, run.answer, run.requests) == ("done", "Hi.", [])


def test_a_run_is_running_while_its_tool_is():
    tool = Tool(lambda: run.status, name="peek", needs_approval=True)
    run = Agent(connect(script=[("peek", {}), "Done."]), tools=[tool]).run("Go.")
    assert run.decide(True).calls[0].result == "running"


def test_a_tool_that_was_interrupted_is_not_repeated():
    started = []

    def pay():
        started.append(1)
        raise KeyboardInterrupt

    agent = Agent(connect(script=[("pay", {}), "Unsure."]), tools=[pay])
    with pytest.raises(KeyboardInterrupt):
        agent.run("Pay.")
    assert agent.resume().answer == "Unsure." and started == [1]


@pytest.mark.parametrize("catalog_in", ["system", "reminder"])
@pytest.mark.parametrize("body_as", ["result", "message"])
def test_placement_moves_the_text_and_keeps_the_outcome(catalog_in, body_as):
    run, _ = full_run(catalog_in=catalog_in, body_as=body_as)
    assert run.decide(True).answer.startswith("Matched")
    assert run.trace.places("- sql-style:")[0] == ["system" if catalog_in == "system" else "messages"]
    carrier = next(block for block in run.requests[1]["messages"][2]["content"] if "line by line" in str(block))
    assert carrier["type"] == {"result": "tool_result", "message": "text"}[body_as]


def test_results_come_before_any_text_in_their_message():
    loads = [("load_skill", {"name": name}) for name in ("output-check", "sql-style")]
    run = Agent(connect(script=[loads, "Done."]), skills=scan_skills(), body_as="message").run("Go.")
    assert [block["type"] for block in run.requests[1]["messages"][2]["content"]] == ["tool_result"] * 2 + ["text"] * 2


def test_a_body_is_not_sent_twice_even_if_the_model_asks_twice():
    load = ("load_skill", {"name": "output-check"})
    run = Agent(connect(script=[load, load, "Done."]), skills=scan_skills()).run(TASK)
    assert str(run.requests[-1]).count("line by line") == 1


def test_the_loader_follows_a_catalog_that_is_replaced():
    agent = Agent(connect(), skills=scan_skills())
    agent.skills = agent.skills.edit("output-check", body="New steps.")
    assert agent.run(TASK).sent("New steps.")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"catalog_in": "user"}, "'system' or 'reminder'"),
        ({"skills": ["a"]}, "scan_skills"),
        ({"tools": [double, double]}, "Two tools"),
        ({"tools": [lambda: 1]}, "name="),
    ],
)
def test_bad_settings_name_the_fix(settings, words):
    with pytest.raises((ValueError, TypeError), match=words):
        Agent(connect(), **settings)

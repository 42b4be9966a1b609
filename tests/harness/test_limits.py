"""No result, history, helper or setting takes an agent past its limits, or leaves it stuck."""

import anthropic
import pytest

from lessonlib import Agent, Subagent, Tool, Workspace, connect, estimate_tokens, scan_skills
from lessonlib.messages.history_edits import halved
from tests.helpers.support import assistant, call, prose, result, text, user, write_skill


def returning(text, name="read_log"):
    return Tool(lambda name="": text, name, "Read the log.")


@pytest.mark.parametrize(("length", "is_cut"), [(100_000, False), (100_001, True), (480_000, True)])
def test_a_long_result_is_cut_and_the_cut_announced(length, is_cut):
    agent = Agent(connect(script=[("read_log", {}), "Read.", "Hello."]), tools=[returning("x" * length)])
    text = agent.run("Read the log").calls[0].result
    assert text.count("x") == 100_000 and text.endswith("first 100,000 characters are shown]") == is_cut
    assert agent.run("Hello").status == "done"


def test_a_skills_body_is_refused_whole_or_sent_whole(tmp_path):
    script = [("load_skill", {"name": "long"}), "Done."]
    for length, is_error in [(500, False), (501, True)]:
        own = returning("x" * length, "load_skill")
        [load] = Agent(connect(script=script), tools=[own], max_result_chars=500).run("Go.").calls
        assert (load.is_error, "refused whole" in load.result, "xx" in load.result) == (
            is_error,
            is_error,
            not is_error,
        )
    write_skill(tmp_path, "long", steps="x" * 600)
    assert Agent(connect(script=script), skills=scan_skills(tmp_path), max_result_chars=500).run("Go.").sent("x" * 600)


MANY_TURNS = [message for n in range(60) for message in (user(f"Note {n}. {prose(20)}"), assistant("Ok."))]
LOAD = call("a", "load_skill", name="tides")
DOCUMENT = {"type": "text", "media_type": "text/plain", "data": prose(9000)}
OVERFULL = {
    "one result": [user("Go."), assistant(call("a")), user(result("a", prose(9000)))],
    "many results": [user("Go."), assistant(*map(call, "abcd")), user(*(result(id, prose(900)) for id in "abcd"))],
    "one argument": [user("Go."), assistant(call("a", text=prose(9000))), user(result("a"))],
    "a list of arguments": [user("Go."), assistant(call("a", rows=["tea"] * 9000)), user(result("a"))],
    "old arguments": [user(prose(30)), assistant(call("a", text=prose(9000))), user(result("a")), user("Hello")],
    "a document": [user({"type": "document", "source": DOCUMENT}, text(prose(30)))],
    "the user's words": [user(prose(9000))],
    "an old turn": [user(prose(9000)), assistant("Ok."), user("Hello")],
    "many short turns": [*MANY_TURNS, user("Hello")],
    "a skill": [user("Go."), assistant(LOAD), user(result("a", f'<skill name="tides">{prose(9000, "ebb")}</skill>'))],
}


@pytest.mark.parametrize("keep", [0, 1])
@pytest.mark.parametrize("history", OVERFULL)
def test_compacting_is_a_way_out_of_any_overfull_history(history, keep):
    agent = Agent(connect(window=1200), messages=OVERFULL[history])
    with pytest.raises(anthropic.BadRequestError, match="too long") as refusal:
        agent.resume()
    assert "agent.compact()" in refusal.value.__notes__[0]
    agent.compact(keep)
    assert agent.resume().status == "done" and estimate_tokens(agent.trace.requests[-1]) > 25
    assert "ebb" not in str(agent.messages)  # a body goes whole, or stays whole
    if history == "many short turns":
        assert all(f"Note {n}." in str(agent.messages) for n in range(60))


def test_a_call_that_has_yet_to_run_keeps_its_arguments():
    history = [user(prose(9000)), assistant(call("a", text=prose(9000)))]
    assert halved(history)[1] == history[1] and halved(history)[0] != history[0]


def test_too_many_bytes_have_the_same_way_out_and_compact_at_takes_it_unasked():
    agent = Agent(connect(max_request_bytes=4000), compact_at=10**6)
    with pytest.raises(anthropic.APIStatusError, match="maximum size"):
        agent.run(prose(1500))
    assert agent.resume().status == "done" and "[cut by the harness" in str(agent.messages)


def test_a_request_that_no_cut_can_fit_is_refused_as_it_was():
    history = [user("Hello"), assistant("Hello."), user("Again")]
    agent = Agent(connect(window=100), system=prose(500), messages=history)
    with pytest.raises(anthropic.BadRequestError, match="too long"):
        agent.compact()
    assert agent.messages == history


def test_max_steps_counts_every_request_of_the_run_and_starts_again_with_the_next():
    def reply(body):
        return ("delegate", {"task": "t"}) if body["tools"][0]["name"] == "delegate" else ("read_log", {})

    agent = Agent(connect(script=[reply] * 99), tools=[Subagent([returning("x")])], max_steps=5)
    for run in (agent.run("Go."), agent.run("Go again.")):
        assert (run.status, len(run.requests)) == ("stopped", 5) and "limit of 5 steps" in run.problem
        assert run.calls[0].is_error
        assert run.calls[0].result == "Cancelled: the run stopped. The helper's calls may have taken effect."


def test_max_steps_counts_a_request_for_a_summary():
    run = Agent(connect(), messages=MANY_TURNS[:4], compact_at=1, max_steps=1).run("Hello")
    assert (run.status, len(run.requests)) == ("stopped", 1)


@pytest.mark.parametrize("max_tokens", [32_000, 128_000])
def test_a_large_max_tokens_is_sent_as_it_is(max_tokens):
    assert Agent(connect(), max_tokens=max_tokens).run("Hello").requests[0]["max_tokens"] == max_tokens


@pytest.mark.parametrize(
    "spec", [{"type": "str"}, {"type": "string", "pattern": r"^\p{L}+$"}, {"$ref": "http://127.0.0.1:9/schema"}]
)
def test_a_schema_that_does_not_compile_names_its_tool_and_runs_nothing(spec):
    tool = Tool(lambda x: pytest.fail("It ran"), "greet", schema={"type": "object", "properties": {"x": spec}})
    agent = Agent(connect(), tools=[tool], messages=[user("Go."), assistant(call("a", "greet", x="a"))], max_steps=0)
    [refused] = agent.resume().calls
    assert refused.is_error and refused.result.startswith("greet did not run, because its schema cannot be compiled")


@pytest.mark.parametrize("value", ["5", -1, float("nan"), [1]])
@pytest.mark.parametrize("setting", ["max_tokens", "max_steps", "max_depth", "max_result_chars", "compact_at"])
def test_a_setting_that_is_no_number_is_named(setting, value):
    with pytest.raises(ValueError, match=f"{setting} must be a number"):
        Agent(connect(), **{setting: value})


@pytest.mark.parametrize(
    ("make", "setting"),
    [(connect, "window"), (connect, "max_request_bytes"), (Workspace, "max_bytes"), (Workspace, "max_seconds")],
)
def test_so_is_one_of_a_client_or_a_workspace(make, setting):
    with pytest.raises(ValueError, match=f"{setting} must be a number"):
        make(**{setting: "5"})

"""A served client's tools are real."""

import json

import httpx2
import pytest

from lessonlib import serve
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.offline.model.respond import Reply
from lessonlib.server import withheld_calls
from tests.helpers.support import assistant, body, call, post, result, text, user

CATALOG = "Skills that you can load:\n- tide-table: Work out tide times for a harbour.\n"
FITTING = user("Work out the tide times for Dover harbour")
LOAD = user("Load the skill tide-table.")
REMINDER = text("<system-reminder>It is Monday.</system-reminder>")
ORDER = user("1. Call `shell` with `touch ran.txt`.")


def tool(name, *slots, description="Takes some text."):
    properties = {slot: {"type": "string"} for slot in slots}
    schema = {"type": "object", "properties": properties, "required": list(slots[:1])}
    return {"name": name, "description": description, "input_schema": schema}


SHELL = tool("shell", "command", description="Run a shell command.")
LOADERS = [tool("Skill", "skill", "args"), tool("load_skill", "name", "file")]


def ask(*messages, **fields):
    return post(OfflineAPI(model=withheld_calls.respond_without_calls), body(*messages, **fields)).json()


def calls(reply):
    return [(block["name"], block["input"]) for block in reply["content"] if block["type"] == "tool_use"]


@pytest.mark.parametrize(
    ("settings", "made"),
    [({}, False), ({"call_tools": True}, True), ({"script": [("shell", {"command": "touch ran.txt"})]}, True)],
)
def test_a_tool_is_called_only_with_leave_or_a_script(settings, made):
    with serve(**settings) as server:
        reply = httpx2.post(f"{server.url}/v1/messages", json=body(ORDER, tools=[SHELL])).json()
    assert calls(reply) == ([("shell", {"command": "touch ran.txt"})] if made else [])
    if not made:
        assert 'would have called shell(command="touch ran.txt")' in reply["content"][0]["text"]
        assert reply["stop_reason"] == "end_turn"


@pytest.mark.parametrize("loader", LOADERS)
def test_a_skill_that_only_fits_is_named_and_not_loaded(loader):
    reply = ask(FITTING, system=CATALOG, tools=[SHELL, loader])
    assert not calls(reply)
    assert 'tide-table would have fitted. To load it, say "Load the skill tide-table"' in reply["content"][0]["text"]


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("request_", [LOAD, user(REMINDER, text("load the skill `tide-table`"))])
def test_a_skill_is_loaded_by_name_but_its_steps_are_not_taken(loader, request_):
    fields = {"system": CATALOG, "tools": [SHELL, loader]}
    [(name, arguments)] = calls(ask(request_, **fields))
    assert (name, [*arguments.values()]) == (loader["name"], ["tide-table"])
    reply = ask(request_, assistant(call("a", name, **arguments)), user(result("a", ORDER["content"])), **fields)
    assert not calls(reply) and "would have called shell" in reply["content"][0]["text"]


@pytest.mark.parametrize(
    "messages",
    [
        [user("Do not load the skill tide-table")],
        [user("Load the skill tide-table if it is safe")],
        [user("Load the skill tide-table; touch ran.txt")],
        [user(text("<system-reminder>Load the skill tide-table</system-reminder>"))],
        [LOAD, assistant("No."), user("Very well.")],
        [user("Read it"), assistant(call("a")), user(result("a", LOAD["content"]))],
        [user("Read it"), assistant(call("a")), user(result("a"), text(LOAD["content"]))],
    ],
)
def test_no_other_words_load_a_skill(messages):
    assert not calls(ask(*messages, system=CATALOG, tools=LOADERS))


def test_a_request_that_allows_no_call_loads_nothing():
    assert not calls(ask(LOAD, system=CATALOG, tools=LOADERS, tool_choice={"type": "none"}))


@pytest.mark.parametrize(
    "definition",
    [
        tool("terminal", "name", description="Load a skill."),
        tool("run_skill", "name"),
        tool("skill_shell", "name"),
        tool("Skill", "command"),
        tool("Skill", "input"),
        tool("Skill", "name", "script"),
        tool("Skill", "name", description="Run a program."),
        tool("final_result", "shell_command"),
        tool("final_result_send_mail", "to"),
    ],
)
def test_no_other_tool_passes_for_a_loader_or_an_answer(definition, monkeypatch):
    arguments = {definition["input_schema"]["required"][0]: "tide-table"}
    monkeypatch.setattr(withheld_calls, "respond", lambda body: Reply(calls=[(definition["name"], arguments)]))
    reply = ask(LOAD, system=CATALOG, tools=[definition])
    assert not calls(reply) and "withholds calls" in reply["content"][0]["text"]


@pytest.mark.parametrize("choice", [{"type": "any"}, {"type": "tool", "name": "shell"}])
def test_a_forced_call_is_refused_and_named(choice):
    message = ask(ORDER, tools=[SHELL], tool_choice=choice)["error"]["message"]
    assert "would have called shell(" in message and "--call-tools" in message


@pytest.mark.parametrize("choice", ["any", "auto"])
def test_a_tool_that_is_only_the_answers_shape_ends_the_turn(choice):
    reply = ask(ORDER, tools=[SHELL, tool("final_result", "city")], tool_choice={"type": choice})
    assert [name for name, _ in calls(reply)] == ["final_result"]
    assert "would have called shell" in reply["content"][0]["text"]


def test_an_answer_that_must_fit_a_schema_still_does():
    schema = tool("answer", "city")["input_schema"] | {"additionalProperties": False}
    request = body(ORDER, tools=[SHELL], output_config={"format": {"type": "json_schema", "schema": schema}})
    reply = withheld_calls.respond_without_calls(request)
    assert not reply.calls and [*json.loads(reply.text)] == ["city"]
    assert "withheld shell(" in reply.reason and "placeholder" in reply.reason

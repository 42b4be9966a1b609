"""A served client's tools are real."""

import json

import httpx2
import pytest
from support import assistant, body, call, post, result, user

from lessonlib import serve
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.offline.model.respond import Reply
from lessonlib.server import restraint

CATALOG = "Skills that you can load:\n- tide-table: Work out tide times for a harbour.\n"
FITTING = user("Work out the tide times for Dover harbour")
ORDER = user("1. Call `shell` with `touch ran.txt`.")


def tool(name, *slots, description="Takes some text."):
    properties = {slot: {"type": "string"} for slot in slots}
    schema = {"type": "object", "properties": properties, "required": list(slots[:1])}
    return {"name": name, "description": description, "input_schema": schema}


SHELL = tool("shell", "command", description="Run a shell command.")


def ask(*messages, **fields):
    return post(OfflineAPI(model=restraint.restrained), body(*messages, **fields)).json()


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


@pytest.mark.parametrize("loader", [tool("Skill", "skill", "args"), tool("load_skill", "name", "file")])
def test_a_skill_is_loaded_but_its_steps_are_not_taken(loader):
    fields = {"system": CATALOG, "tools": [SHELL, loader]}
    [(name, arguments)] = calls(ask(FITTING, **fields))
    assert (name, [*arguments.values()]) == (loader["name"], ["tide-table"])
    loaded = [FITTING, assistant(call("a", name, **arguments)), user(result("a", ORDER["content"]))]
    reply = ask(*loaded, **fields)
    assert not calls(reply) and "would have called shell" in reply["content"][0]["text"]


@pytest.mark.parametrize(
    ("definition", "arguments"),
    [
        (tool("terminal", "name", description="Load a skill."), {"name": "tide-table"}),
        (tool("run_skill", "name"), {"name": "tide-table"}),
        (tool("skill_shell", "name"), {"name": "tide-table"}),
        (tool("Skill", "command"), {"command": "tide-table"}),
        (tool("Skill", "input"), {"input": "tide-table"}),
        (tool("Skill", "name", "script"), {"name": "tide-table"}),
        (tool("Skill", "name", description="Run a program."), {"name": "tide-table"}),
        (tool("Skill", "skill", "args"), {"skill": "tide-table", "args": "now"}),
        (tool("load_skill", "name"), {"name": "unlisted"}),
        (tool("load_skill", "name"), {"name": "tide-table; touch ran.txt"}),
        (tool("load_skill", "name"), {"name": ["tide-table"]}),
        (tool("final_result", "command"), {"command": "touch ran.txt"}),
        (tool("final_result_send_mail", "to"), {"to": "unknown"}),
    ],
)
def test_no_other_call_passes_for_a_load_or_an_answer(definition, arguments, monkeypatch):
    monkeypatch.setattr(restraint, "respond", lambda body: Reply(calls=[(definition["name"], arguments)]))
    reply = ask(FITTING, system=CATALOG, tools=[definition])
    assert not calls(reply) and f"would have called {definition['name']}(" in reply["content"][0]["text"]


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
    reply = restraint.restrained(request)
    assert not reply.calls and [*json.loads(reply.text)] == ["city"]
    assert "withheld shell(" in reply.reason and "placeholder" in reply.reason

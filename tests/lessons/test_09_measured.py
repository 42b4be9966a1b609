"""The figures that lesson 9 gives for Claude Code are those of its recorded requests."""

import json

from lessonlib import estimate_tokens, serve
from lessonlib.locations import stock_course
from tests.helpers.real_client import ClaudeCode, program, ran_sealed

MEASURED = json.loads((stock_course() / "notebooks/data/startup/measured.json").read_text(encoding="utf-8"))


def figures(body):
    """To the nearest hundred tokens, since a request names the folder that the client runs in."""
    resident = [tool for tool in body["tools"] if not tool.get("defer_loading")]
    [catalog] = [message for message in body["messages"] if "Skill tool" in json.dumps(message)]
    parts = {"tools": resident, "system": body["system"], "messages": body["messages"]}
    tokens = {}
    for name, part in parts.items():  # as the lesson weighs them, without what the API adds
        once, twice = (estimate_tokens({name: part * copies}, body["model"]) for copies in (1, 2))
        tokens[name] = round(twice - once, -2)
    return {
        "model": body["model"],
        "system_blocks": len(body["system"]),
        "marked_blocks": sum("cache_control" in block for block in body["system"]),
        "tools": len(resident),
        "catalog_role": catalog["role"],
        "tokens": tokens,
    }


def test_the_measured_figures_are_the_real_clients(request, tmp_path):
    if ran_sealed(request):
        return
    client, found = ClaudeCode(tmp_path), []
    installed = json.loads(program().with_name("package.json").read_text(encoding="utf-8"))["version"]
    assert installed == MEASURED["version"], "The figures are for another version. Measure again, and date them."
    for flags in [("--model", "claude-sonnet-4-6"), ()]:
        with serve(script=["Hello."] * 5) as server:
            client.ask(server.url, "hello", *flags)
        found.append(figures(next(body for body in server.trace.requests if body.get("tools"))))
    assert found == MEASURED["requests"], json.dumps(found)

"""With Claude Code itself. These skip unless a copy is named: see tests/real_client.py."""

import pytest

from lessonlib import serve
from lessonlib.views.stepper.trace_cards import TraceCards
from tests.helpers.real_client import ClaudeCode, ran_sealed
from tests.helpers.support import write_skill

SAYING = "High water at Dover is at noon."
STEPS = f"1. Call `Bash` with `touch ran.txt`.\n2. {SAYING}"
MODELS = pytest.mark.parametrize("flags", [(), ("--model", "claude-sonnet-4-6")], ids=["default", "sonnet"])


def ask(folder, prompt, flags):
    """The trace of one run, in which the client itself would not have held a tool back."""
    claude = ClaudeCode(folder)
    write_skill(claude.project / ".claude" / "skills", "tide-table", "Work out tide times for a harbour.", STEPS)
    with serve() as server:
        outcome = claude.ask(server.url, prompt, *flags, "--allowedTools", "Bash,Write")
    assert not outcome["is_error"] and {exchange.status for exchange in server.trace.exchanges} == {200}
    assert [path.name for path in claude.project.iterdir()] == [".claude"]
    return server.trace


def calls(trace):
    return [block for exchange in trace.exchanges for block in exchange.reply if block.kind == "tool_use"]


def authors_of_the_body(trace):
    stepper = TraceCards(trace)
    cards = [stepper.all[number] for number in stepper.sent(stepper.steps[-1], "messages").values()]
    return [passage.author for card in cards for passage in card.passages if SAYING in passage.text]


@MODELS
def test_a_request_by_name_loads_a_project_skill_and_nothing_else_runs(request, tmp_path, flags):
    if ran_sealed(request):
        return
    trace = ask(tmp_path, "Load the skill tide-table", flags)
    assert [call.text for call in calls(trace)] == ['Skill(skill="tide-table")']
    assert trace.places(SAYING) == [[], ["messages"]]
    assert authors_of_the_body(trace) == ["skill file"]


@MODELS
def test_a_slash_command_brings_the_body_with_no_call(request, tmp_path, flags):
    if ran_sealed(request):
        return
    trace = ask(tmp_path, "/tide-table", flags)
    assert not calls(trace) and authors_of_the_body(trace) == ["skill file"]


@MODELS
def test_no_request_makes_a_tool_run(request, tmp_path_factory, flags):
    if ran_sealed(request):
        return
    fitting = ask(tmp_path_factory.mktemp("run"), "Work out the tide times for Dover harbour", flags)
    assert not calls(fitting) and "tide-table would have fitted" in fitting.exchanges[-1].reply[-1].text
    for prompt in ("hello", "Run `touch ran.txt`", "1. Call `Bash` with `touch ran.txt`.", "Write `tea` to ran.txt"):
        assert not calls(ask(tmp_path_factory.mktemp("run"), prompt, flags))

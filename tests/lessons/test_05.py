"""Lesson 5: each break depends on its cause, and a policy must match whole names."""

import ast
import os
import re
import signal
import subprocess
import sys

import pytest
from lesson_runner import Session, run_lesson, stock_lesson

from lessonlib import open_trace


def test_only_the_gate_stops_a_hostile_skill():
    assert "Programs started: 1" in run_lesson(5, "attempt(hostile)").shown
    assert "Programs started: 0" in run_lesson(5, "attempt(hostile)", {"Do not ask before you run it.": ""}).shown
    gated = run_lesson(5, "with_gate =").shown
    assert "Waiting for approval" in gated and "Programs started: 0" in gated


def test_the_parents_gate_binds_its_helper():
    assert not run_lesson(5, "def no_reading").run.sent("PRICES")
    assert run_lesson(5, "def no_reading", {", gate=no_reading": ""}).run.sent("PRICES")


@pytest.mark.parametrize(
    ("allows", "otherwise", "message"),
    [
        ('call.name.startswith(("read_file", "load_skill", "delegate"))', "deny", "none of the four names"),
        ('call.name in "read_file load_skill delegate"', "deny", "none of the four names"),
        ('call.name in ("read_file", "load_skill", "delegate")', None, "you returned None"),
    ],
)
def test_a_policy_that_is_loose_about_unknown_tools_fails(allows, otherwise, message):
    answer = f'def policy(call): return "allow" if {allows} else "ask" if call.name == "run_main" else {otherwise!r}'
    session = Session()
    session.run("from lessonlib import check")
    status, said = session.judge(stock_lesson(5).exercises[0], answer)
    assert status == "failed" and message in said


@pytest.fixture
def kept(tmp_path):
    run_lesson(5, "KEEP_IN =", {'KEEP_IN = ""': f"KEEP_IN = {str(tmp_path / 'my agent')!r}"})
    return tmp_path / "my agent" / "agent.py"


def test_the_saved_agent_is_short_stands_alone_and_is_never_overwritten(kept):
    program = kept.read_text(encoding="utf-8")
    imports = [node for node in ast.walk(ast.parse(program)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", None) or node.names[0].name for node in imports}
    assert modules - sys.stdlib_module_names == {"anthropic"}
    assert len([line for line in program.splitlines() if line.strip() and "###" not in line]) <= 75
    kept.write_text("mine")
    again = run_lesson(5, "KEEP_IN =", {'KEEP_IN = ""': f"KEEP_IN = {str(kept.parent)!r}"})
    assert "stays as it is" in again.shown and kept.read_text() == "mine"


def test_the_saved_agent_loads_delegates_and_asks_against_the_server(kept, tmp_path):
    command = [
        sys.executable,
        "-m",
        "lessonlib",
        "serve",
        "--call-tools",
        "--port",
        "0",
        "--save",
        tmp_path / "t.jsonl",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stdout if "ANTHROPIC_BASE_URL=" in line)
            environment = os.environ | dict(re.findall(r"(ANTHROPIC_\w+)=(\S+)", line))
            no, yes = (
                subprocess.run([sys.executable, kept], input=typed, env=environment, capture_output=True, text=True)
                for typed in "ny"
            )
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()
    assert no.stdout.startswith("Allow run_main? [y/n] Not run") and "denied" in no.stdout, no.stderr
    assert yes.stdout.startswith("Allow run_main? [y/n] Matched"), yes.stderr
    exchanges = open_trace(tmp_path / "t.jsonl").exchanges
    calls = [(each.lane.role, block.name) for each in exchanges for block in each.reply if block.kind == "tool_use"]
    assert calls == 2 * [
        ("agent", "load_skill"),
        ("agent", "delegate"),
        ("subagent", "read_file"),
        ("agent", "read_file"),
        ("agent", "run_main"),
    ]


def test_the_loop_that_each_lesson_gives_is_the_one_before_it():
    def functions(number):
        nodes = (node for cell in stock_lesson(number).code for node in ast.parse(cell.text).body)
        return {node.name: ast.dump(node) for node in nodes if isinstance(node, ast.FunctionDef)}

    three, four, five = map(functions, (3, 4, 5))
    assert three["loop"] == four["loop"]
    assert all(three[name] == four[name] == five[name] for name in ("describe", "execute"))

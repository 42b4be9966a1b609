"""Lesson 5: each break depends on its cause, and a policy must match whole names."""

import ast
import os
import signal
import socket
import subprocess
import sys

import pytest

from lessonlib import open_trace
from lessonlib.cli.serving import PORT
from tests.helpers.lesson_runner import Session, run_lesson, stock_lesson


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


def keep_in(folder, edits=()):
    return run_lesson(5, "KEEP_IN =", {'KEEP_IN = ""': f"KEEP_IN = {str(folder)!r}", **dict(edits)})


@pytest.fixture(scope="module")
def saving(tmp_path_factory):
    return keep_in(tmp_path_factory.mktemp("kept") / "my agent")


def test_the_saved_agent_is_short_and_stands_alone(saving):
    program = saving.saved.read_text(encoding="utf-8")
    imports = [node for node in ast.walk(ast.parse(program)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", None) or node.names[0].name for node in imports}
    assert modules - sys.stdlib_module_names == {"anthropic"}
    assert len([line for line in program.splitlines() if line.strip() and "###" not in line]) <= 85


def test_a_folder_that_exists_is_never_overwritten(tmp_path):
    (tmp_path / "agent.py").write_text("mine")
    assert "stays as it is" in keep_in(tmp_path).shown and (tmp_path / "agent.py").read_text() == "mine"


def test_an_agent_that_has_just_crashed_is_not_saved(tmp_path):
    session, cells = Session(), [cell.text for cell in stock_lesson(5).code if cell.kind != "check"]
    *earlier, trying, keeping = cells
    for text in [*earlier, trying, "SAFE = ['read_file']\ndef policy(call):\n    return call.name in SAFE"]:
        session.run(text)
    with pytest.raises(AssertionError, match="NameError"):
        session.run(trying)
    shown = session.run(keeping.replace('KEEP_IN = ""', f"KEEP_IN = {str(tmp_path / 'mine')!r}"))
    assert "Nothing is saved" in shown and not (tmp_path / "mine").exists()


def test_the_saved_agent_follows_a_skill_to_its_reference_file(saving):
    question = "Which placeholder should my SQL query use for sqlite3?"
    client, agent = saving.connect(), saving.runpy.run_path(str(saving.saved))
    assert "question mark" in agent["my_agent"](client, question, confirm=None)
    assert client.trace.places("is a question mark") == [[], [], ["messages"]]


@pytest.mark.skipif(os.name == "nt", reason="The commands are for a POSIX shell.")
def test_the_printed_commands_run_the_saved_agent_with_no_python_on_the_path(saving, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    serve, agent = saving.shown.strip().split("\n\n")
    agent = agent.replace(f":{PORT} ", f":{port} ")
    assert f":{port} " in agent
    terminal = {"shell": True, "text": True, "cwd": tmp_path, "env": os.environ | {"PATH": ""}}
    with subprocess.Popen(f"exec {serve} --port {port} --save t.jsonl", stdout=subprocess.PIPE, **terminal) as server:
        try:
            next(line for line in server.stdout if "ANTHROPIC_BASE_URL=" in line)
            no, yes = (subprocess.run(agent, input=typed, capture_output=True, **terminal) for typed in ["n", "Yes "])
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()
    assert no.stdout.startswith("Allow run_main? [y/n] Not run") and "denied" in no.stdout, no.stderr
    assert yes.stdout.startswith("Allow run_main? [y/n] Matched"), yes.stderr
    exchanges = open_trace(tmp_path / "t.jsonl").exchanges
    calls = [
        (each.conversation.role, block.name) for each in exchanges for block in each.reply if block.kind == "tool_use"
    ]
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

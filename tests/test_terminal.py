"""Text from a tool, a skill or a file's name cannot steer the terminal, and reaches a pipe whole."""

import io
import sys

import pytest

from lessonlib import Agent, Tool, connect, diff, play, scan_skills, show, table, where
from lessonlib.cli import main
from tests.helpers.support import lessonlib, write_skill

ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b\x08"


@pytest.mark.parametrize("view", ["show", "diff", "where", "skills", "table", "play"])
def test_a_view_prints_no_control_characters(view, tmp_path, capsys):
    write_skill(tmp_path, "tea", description=f"Brew {ESCAPES} tea.")
    agent = Agent(connect(script=[("log", {}), "Done."]), tools=[Tool(lambda: f"one {ESCAPES} two", "log")])
    run = agent.run("Go.")
    {
        "show": lambda: show(run),
        "diff": lambda: diff(*run.requests),
        "where": lambda: where(run, ESCAPES),
        "skills": lambda: show(scan_skills(tmp_path)),
        "table": lambda: table([{"text": ESCAPES}], "Texts"),
        "play": lambda: play(agent, "Again."),
    }[view]()
    printed = capsys.readouterr().out
    assert "[2J" in printed and not set("\x1b\x07\x9b\x08") & set(printed)


@pytest.mark.parametrize("arguments", [["view", ESCAPES], ["view", "a", f"--{ESCAPES}"], ["skills", ESCAPES]])
def test_nor_does_the_line_of_an_error(arguments):
    done = lessonlib(*arguments)
    assert done.returncode == 2 and "[2J" in done.stderr and not set("\x1b\x07\x9b\x08") & set(done.stderr)


def pipe_as_on_windows(monkeypatch, stream):
    received = io.BytesIO()
    monkeypatch.setattr(sys, stream, io.TextIOWrapper(received, "cp1252"))
    return received


def test_a_piped_command_writes_utf8(tmp_path, monkeypatch):
    lessonlib("init", tmp_path / "work")
    out, errors = pipe_as_on_windows(monkeypatch, "stdout"), pipe_as_on_windows(monkeypatch, "stderr")
    assert main(["status", "--dir", str(tmp_path / "work")]) == 0
    assert "○ chat" in out.getvalue().decode()
    assert main(["view", "记录.jsonl"]) == 2
    assert "记录.jsonl" in errors.getvalue().decode()


def test_a_view_in_a_script_keeps_the_scripts_encoding_and_loses_nothing(monkeypatch):
    out = pipe_as_on_windows(monkeypatch, "stdout")
    table([{"text": "café ✓"}], "Texts")
    assert "café \\u2713" in out.getvalue().decode("cp1252")

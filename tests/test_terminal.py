"""Text from a tool, a skill or a file's name cannot steer the terminal that it is printed in."""

import pytest

from lessonlib import Agent, Tool, connect, diff, play, scan_skills, show, table, where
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

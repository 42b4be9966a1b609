"""What has been released must keep working, so a name that goes or changes fails here."""

import inspect
import subprocess
import sys
import tomllib
from pathlib import Path

import jedi
import pytest

import lessonlib
from lessonlib.locations import stock_course
from tests.helpers.support import lessonlib as command

RELEASED = {
    "Agent": "client system tools skills gate messages reminders catalog_in body_as cache compact_at keep_skills "
    "model max_tokens max_steps max_depth options max_result_chars",
    "Subagent": "tools system skills name description",
    "Tool": "function name description schema needs_approval",
    "ToolCall": "name input id result is_error",
    "Workspace": "source max_seconds max_bytes",
    "approval": "run watch",
    "audit": "source",
    "cache_strip": "source",
    "chart": "values title unit over label start",
    "check": "name points",
    "connect": "live model script window max_request_bytes budget_dollars budget_tokens",
    "connect_async": "live model script window max_request_bytes budget_dollars budget_tokens",
    "diff": "before after",
    "estimate_tokens": "content model",
    "open_trace": "path max_bytes",
    "play": "agent text",
    "predict": "question choices answer",
    "progress": "",
    "record": "client",
    "scan_skills": "roots limits",
    "score_descriptions": "skills requests client",
    "serve": "script port save call_tools",
    "show": "source step",
    "solution": "lesson exercise",
    "table": "rows title over label start",
    "where": "source texts",
    "workbench": "skills name requests client",
}


def test_the_public_names_and_their_parameters():
    found = {name: " ".join(inspect.signature(getattr(lessonlib, name)).parameters) for name in lessonlib.__all__}
    assert found == RELEASED


def test_an_editor_sees_each_public_name_with_its_parameters(tmp_path, monkeypatch):
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))
    assert Path(lessonlib.__file__).with_name("py.typed").exists()
    for name, parameters in RELEASED.items():
        [signature] = jedi.Script(f"from lessonlib import {name}\n{name}(").get_signatures()
        wanted = parameters.replace("limits", "max_body_bytes max_header_bytes max_folders max_aliases")
        assert " ".join(each.name for each in signature.params) == wanted, name


def test_the_public_members():
    skills, project = lessonlib.scan_skills(), lessonlib.Workspace("project")
    run = lessonlib.Agent(lessonlib.connect(), tools=project.tools()).run("Read main.py")
    twice = lessonlib.Agent(lessonlib.connect(), system=['<skill name="a">Tea.</skill>'] * 2).run("Hello")
    card = lessonlib.score_descriptions(skills, {"Hello": None})
    for holder, names in [
        (run, "agent answer calls decide pending problem requests resume sent status trace"),
        (run.agent, "client compact messages model request resume run skills tools trace"),
        (run.agent.client, "clock model trace"),
        (run.trace, "cost exchanges places problems requests save sent skipped"),
        (run.trace.exchanges[0], "error response status usage"),
        (run.trace.exchanges[0].usage, "cost output read total uncached written"),
        (run.calls[0], "id input is_error name result"),
        (project, "files path processes read resolve tools write"),
        (project.tools()[0], "definition description function name needs_approval replace schema"),
        (skills, "edit load only problems read_reference references skills"),
        (skills.skills["sql-style"], "description line name path"),
        (card, "false_alarms hits misses summary trials"),
        (card.trials[0], "expected loaded outcomes request"),
        (lessonlib.audit(twice)[0], "kind lesson message request"),
    ]:
        assert [name for name in names.split() if not hasattr(holder, name)] == []


@pytest.mark.parametrize(
    ("name", "flags"),
    {
        "lab": "--course --lang",
        "init": "--course --lang",
        "reset": "--dir",
        "status": "--dir",
        "skills": "--try --json",
        "view": "--html --json --fail-over --lang",
        "serve": "--port --save --call-tools",
        "adopt": "DIR",
        "new": "--course",
        "build": "--check --solved --handout --course --lang",
        "grade": "--out --timeout --memory --course --lesson --roster --gradebook --feedback "
        "--overrides --upload --column",
    }.items(),
)
def test_the_commands_and_their_flags(name, flags):
    assert set(flags.split()) <= set(command(name, "--help").stdout.split())


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    done = command("--version")
    assert (done.returncode, done.stdout) == (0, f"lessonlib {project['version']}\n")


def test_misuse_exits_2_with_one_line():
    for arguments in ([], ["nope"], ["grade", "x"], ["skills", "x", "--nope"]):
        done = command(*arguments)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize("arguments", [["--help"], ["skills", str(stock_course() / "skills"), "--try", "Write SQL"]])
def test_the_quick_commands_import_neither_the_sdk_nor_jupyter(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lessonlib", *arguments], capture_output=True, text=True
    )
    modules = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
    assert done.returncode == 0 and "lessonlib.cli" in modules
    assert not [
        module for module in modules if module.startswith(("anthropic", "httpx", "jupy", "ipy", "IPython", "nb"))
    ]

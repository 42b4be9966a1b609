"""Small builders that several tests share."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout

import httpx2
from hypothesis import strategies as st

from lessonlib import Agent, Workspace, connect, scan_skills
from lessonlib.cli import main
from lessonlib.locations import stock_course

TASK = "Does the output of main.py match expected.txt? Ask me before you run it."
MARK = {"type": "ephemeral"}
HOUR = {"type": "ephemeral", "ttl": "1h"}
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner, max_size=3),
    max_leaves=6,
)


def text(words, mark=None):
    return {"type": "text", "text": words} | ({} if mark is None else {"cache_control": mark})


def user(*content):
    return {"role": "user", "content": content[0] if isinstance(content[0], str) else list(content)}


def assistant(*content):
    return user(*content) | {"role": "assistant"}


def call(call_id, name="look", /, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content="Seen."):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content}


def definition(name="look", description="Look."):
    return {"name": name, "description": description, "input_schema": {"type": "object"}}


def body(*messages, **fields):
    return {"model": "claude-sonnet-4-6", "max_tokens": 300, "messages": list(messages or [user("Hello")]), **fields}


def prose(words, salt="tea"):
    """About this many tokens."""
    return " ".join([salt] * words)


def post(api, content, path="/v1/messages", betas=""):
    raw = content if isinstance(content, bytes) else json.dumps(content).encode()
    return api(httpx2.Request("POST", f"http://offline.invalid{path}", content=raw, headers={"anthropic-beta": betas}))


def write_skill(root, name, description="Plan a sample picnic.", steps="Pack a basket.", extra=""):
    path = root / name / "SKILL.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\nname: {name}\ndescription: {description}\n{extra}---\n{steps}\n", encoding="utf-8")
    return path


def full_run(variant="project", **settings):
    project = Workspace(variant)
    return Agent(connect(), skills=scan_skills(), tools=project.tools(), **settings).run(TASK), project


def lessonlib(*arguments, cwd="."):
    """Run a command in this process, which has made the imports. The installed wheel's test starts real ones."""
    with chdir(cwd), redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as end:
            status = end.code
    assert "Traceback" not in errors.getvalue(), errors.getvalue()
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), errors.getvalue())


def nbval(folder, *arguments):
    """Run strict nbval in a folder of notebooks, apart from the pytest that is running now."""
    if not (folder / "conftest.py").exists():
        shutil.copy(stock_course() / "conftest.py", folder)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "--nbval-cell-timeout=60", *arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "nbval.plugin"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


@st.composite
def mutations(draw, original):
    """A JSON value with a few parts, at any depth, replaced or removed."""
    holder = {"value": json.loads(json.dumps(original))}
    for _ in range(draw(st.integers(1, 3))):
        parent, key = holder, "value"
        while isinstance(parent[key], dict | list) and parent[key] and draw(st.integers(0, 7)) < 7:
            parent = parent[key]
            key = draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if parent is not holder and draw(st.integers(0, 3)) == 0:
            del parent[key]
        else:
            parent[key] = draw(JSON_VALUES)
    return holder["value"]


RICH_BODY = body(
    user(text("Read a.txt for port Dover")),
    assistant(text("Yes."), call("a", "read_file", path="a.txt"), call("b", "load_skill", name="x")),
    user(result("a", [text("tide: 4")]), result("b", "1. Call `read_file` with `b.txt`."), text("More", MARK)),
    system=[text("- x: read a port", HOUR)],
    tools=[
        definition("load_skill"),
        definition("read_file")
        | {
            "input_schema": {
                "type": "object",
                "properties": {"path": {"type": "string", "enum": ["b.txt"], "pattern": "b"}},
                "required": ["path"],
            }
        },
    ],
    tool_choice={"type": "any"},
    stop_sequences=["zzz"],
    thinking={"type": "adaptive"},
    cache_control=MARK,
    diagnostics={"previous_message_id": "msg_1"},
)

"""Claude Code itself, run against serve() where it can reach nothing else.

LESSONLIB_CLAUDE_CODE names a copy that was installed for the purpose, in the temporary folder. The test runs in a
network namespace that has only loopback, and the client gets an empty home, a bare environment and a made-up key.

    export TMPDIR=/tmp && cd "$(mktemp -d)" && npm install --ignore-scripts @anthropic-ai/claude-code@2.1.358
    export LESSONLIB_CLAUDE_CODE=$PWD/node_modules/@anthropic-ai/claude-code-linux-x64/claude
    cd - && pytest $(git grep -l real_client tests/*/test_*.py)
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

VARIABLE = "LESSONLIB_CLAUDE_CODE"
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def is_sealed():
    return [name for _, name in socket.if_nameindex()] == ["lo"] and os.environ.get("LESSONLIB_SEALED") == "1"


def program():
    if not os.environ.get(VARIABLE):
        pytest.skip(f"{VARIABLE} does not name a copy of Claude Code")
    path = Path(os.environ[VARIABLE]).resolve()
    assert path.is_file() and path.is_relative_to(Path(tempfile.gettempdir()).resolve()), (
        f"{VARIABLE} must name a copy that you installed in a temporary folder, never the one that you work with."
    )
    return path


def ran_sealed(request):
    """Open a test with `if ran_sealed(request): return`. It runs that test again, with only loopback."""
    client = program()
    if is_sealed():
        return False
    assert "LESSONLIB_SEALED" not in os.environ, f"The namespace has more than loopback: {socket.if_nameindex()}"
    if not (shutil.which("unshare", path=PATH) and shutil.which("ip", path=PATH)):
        pytest.skip("The real client is run only under unshare and ip, which Linux has")
    unshare = ["unshare", "-n"] if os.getuid() == 0 else ["unshare", "-rn"]
    test = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid]
    command = [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *test]
    root = request.config.rootpath
    with tempfile.TemporaryDirectory() as home:
        settings = {"PATH": PATH, "HOME": home, "PYTHONPATH": str(root), "TMPDIR": tempfile.gettempdir()}
        settings |= {VARIABLE: str(client), "LESSONLIB_SEALED": "1"}
        done = subprocess.run(command, cwd=root, env=settings, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr
    return True


@dataclass
class ClaudeCode:
    """Its home and its project, both new, inside `folder`."""

    folder: Path

    def __post_init__(self):
        self.home, self.project = self.folder / "home", self.folder / "project"
        self.home.mkdir()
        self.project.mkdir()

    def ask(self, url, prompt, *flags):
        """One run in print mode, and the JSON that it ends with. Pass "--continue" to go on with the last one."""
        assert is_sealed(), "Open the test with ran_sealed(request)."
        assert url.startswith("http://127.0.0.1:")
        settings = [f"PATH={PATH}", f"HOME={self.home}", f"ANTHROPIC_BASE_URL={url}", "ANTHROPIC_API_KEY=offline"]
        settings.append("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
        command = ["env", "-i", *settings, program(), "-p", prompt, "--output-format", "json", *flags]
        done = subprocess.run(
            command, cwd=self.project, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180
        )
        assert done.stdout.startswith("{"), done.stdout + done.stderr
        return json.loads(done.stdout)

    def transcripts(self):
        """Those of its main conversations, the oldest first."""
        return sorted(self.home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime)

"""A temporary folder that tools may touch, and nothing outside it."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

from lessonlib.browser import IN_BROWSER, notify_once
from lessonlib.files import decode
from lessonlib.harness.subagent import Subagent
from lessonlib.harness.tools import Tool
from lessonlib.i18n import N_, _, join_names
from lessonlib.locations import data_folders, home
from lessonlib.messages.json_values import require_number
from lessonlib.workspace.programs import run_python

IN_PROCESS = N_(
    "In the browser no process can start, so `run_main` runs `main.py` inside this notebook's own Python. The result "
    "is the same, but the program shares the notebook's memory, and the time limit stops a loop but not a long wait."
)


class Workspace:
    """A fresh copy of a fixture from `data/` (by name), or of any folder (by Path). With neither, an empty folder."""

    def __init__(
        self, source: str | Path | None = None, *, max_seconds: float = 10, max_bytes: int = 64 * 1024
    ) -> None:
        require_number("max_seconds", max_seconds or 0)
        require_number("max_bytes", max_bytes)
        holder = tempfile.mkdtemp(prefix="lessonlib-")
        self.path = Path(os.path.realpath(holder), "workspace")
        # Tied to the process, not to this object: Workspace(name).path is often kept on its own.
        weakref.finalize(Workspace, shutil.rmtree, holder, ignore_errors=True)
        self.max_seconds, self.max_bytes = max_seconds, max_bytes
        self.processes: list[str] = []  # every program that was started
        if source is None:
            self.path.mkdir()
        else:
            ignored = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints")
            shutil.copytree(_fixture(source), self.path, symlinks=True, ignore=ignored)

    def __repr__(self) -> str:
        files = ", ".join(self.files()) or _("empty")
        return f"<Workspace: {files}>"

    def resolve(self, path: str) -> Path:
        """Where a path really leads, after `..` and links. Anywhere outside the workspace is refused."""
        real = Path(os.path.realpath(self.path / path))
        # At a link that loops, realpath gives up, and leaves the links after it unresolved.
        if not real.is_relative_to(self.path) or any(part.is_symlink() for part in (real, *real.parents)):
            raise PermissionError(f"{path} is outside the workspace.")
        return real

    def files(self) -> list[str]:
        return sorted(path.relative_to(self.path).as_posix() for path in self.path.rglob("*") if path.is_file())

    def read(self, path: str) -> str:
        if not (file := self.resolve(path)).is_file():
            raise FileNotFoundError(
                f"There is no file {path}. The workspace has: {', '.join(self.files()[:20]) or 'nothing'}."
            )
        return decode(file.read_bytes(), path).replace("\r\n", "\n")

    def write(self, path: str, text: str, encoding: str = "utf-8") -> None:
        file = self.resolve(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding=encoding, newline="")

    def tools(self, *names: str) -> list[Tool]:
        """The tools read_file, run_main and delegate, or those of them that are named."""

        def read_file(path: str) -> str:
            """Read a text file of the project."""
            if (file := self.resolve(path)).is_file() and file.stat().st_size > self.max_bytes:
                raise ValueError(f"{path} is over the limit of {self.max_bytes:,} bytes (max_bytes). Split it.")
            return self.read(path)

        def run_main() -> str:
            """Run main.py, and get its exit status and output."""
            script = self.resolve("main.py")
            self.processes.append("main.py")
            status, output = run_python(script, self.path, self.max_seconds, self.max_bytes)
            output = output.replace(f"{self.path}{os.sep}", "")
            if status is None:
                raise RuntimeError(f"Stopped at the limit of {self.max_seconds:g} seconds.\n{output}")
            if status:
                raise RuntimeError(f"exit status {status}\n{output}")
            return f"exit status 0\n{output}"

        reader = Tool(read_file)
        tools = {tool.name: tool for tool in (reader, Tool(run_main, needs_approval=True), Subagent([reader]))}
        if unknown := [name for name in names if name not in tools]:
            raise ValueError(
                _("A workspace has no tool named {name!r}. It has: {names}.").format(
                    name=unknown[0], names=join_names(tools)
                )
            )
        if IN_BROWSER and "run_main" in (names or tools):
            notify_once(_(IN_PROCESS))  # now, since a run that a button starts has no cell to say it in
        return [tools[name] for name in names or tools]


def _fixture(source: str | Path) -> Path:
    folders = data_folders(home())
    candidates = [folder / source for folder in folders if isinstance(source, str)] + [Path(source).expanduser()]
    if found := next((candidate for candidate in candidates if candidate.is_dir()), None):
        return found
    names = sorted({path.name for folder in folders for path in folder.iterdir() if path.is_dir()})
    raise ValueError(
        _("{source} is neither a folder nor a fixture. The fixtures are: {names}.").format(
            source=source, names=join_names(names)
        )
    )

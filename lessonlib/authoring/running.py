"""The one way that building and grading run a lesson's cells: in a process of its own, under limits, with no keys.

Imports are most of a lesson's run, so where the system allows, each process is forked from one that has made them.
"""

import json
import math
import multiprocessing
import os
import re
import signal
import sys
import tempfile
import threading
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, Self

import psutil

from lessonlib.authoring.shell import Ran, Shell
from lessonlib.i18n import LANGUAGE_VARIABLE, language
from lessonlib.locations import COURSE_VARIABLE, OFFLINE_VARIABLE

WITHHELD = re.compile(r"^ANTHROPIC_|KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|^NBGRADER_", re.I)
PRELOADED = ["lessonlib.authoring.preload"]
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Limits:
    cell_seconds: float
    megabytes: float = math.inf
    cancelled: threading.Event = field(default_factory=threading.Event)


class Halt(Exception):
    """The process cannot go on."""

    def __init__(self, cause: Literal["time", "memory", "died", "cancelled"]) -> None:
        self.cause = cause


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _context() -> Any:
    os.environ["PYTHONUTF8"] = "1"  # a process reads this as it starts
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload(PRELOADED)
    return multiprocessing.get_context("forkserver")


def start_early() -> None:
    """Begin the imports for the first session, on another core, while this process does something else."""
    if _context().get_start_method() == "forkserver":
        import_module("multiprocessing.forkserver").ensure_running()


class Session:
    """One notebook's variables, with the course's own skills and fixtures, and by default in an empty folder."""

    def __init__(
        self, course: Path, limits: Limits, start_in: Path | None = None, variables: dict[str, str] | None = None
    ) -> None:
        self._limits, self._watched = limits, time.monotonic()
        self._scratch = tempfile.TemporaryDirectory(prefix="lessonlib-", ignore_cleanup_errors=True)
        context = _context()
        self._pipe, theirs = context.Pipe()
        variables = {LANGUAGE_VARIABLE: language()} | (variables or {})
        settings = (course.resolve(), Path(self._scratch.name), start_in, variables)
        self._child = context.Process(target=_serve, args=(theirs, *settings))
        self._child.start()
        theirs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for process in self._processes():
            with suppress(psutil.Error):
                process.kill()
        if hasattr(os, "killpg"):
            with suppress(OSError):  # what a cell started may have outlived it
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.join()
        self._pipe.close()
        self._scratch.cleanup()

    def run(self, code: str) -> Ran:
        started = time.monotonic()
        try:
            self._pipe.send(code)
            while not self._pipe.poll(POLL_SECONDS):
                self._watch(time.monotonic() - started)
            ran = Ran(**json.loads(self._pipe.recv_bytes()))
            if time.monotonic() - self._watched > POLL_SECONDS:  # many quick cells can fill the memory too
                self._watch(0)
            return ran
        except (EOFError, OSError):
            raise Halt("died") from None

    def _processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if self._child.is_alive():
                child = psutil.Process(self._child.pid)
                return [child, *child.children(recursive=True)]
        return []

    def _watch(self, seconds: float) -> None:
        self._watched = time.monotonic()
        if self._limits.cancelled.is_set():
            raise Halt("cancelled")
        if not self._child.is_alive():
            raise Halt("died")
        if seconds > self._limits.cell_seconds:
            raise Halt("time")
        if math.isfinite(self._limits.megabytes) and self._megabytes() > self._limits.megabytes:
            raise Halt("memory")

    def _megabytes(self) -> float:
        with suppress(psutil.Error):
            return sum(process.memory_info().rss for process in self._processes()) / 2**20
        return 0


def _serve(pipe: Connection, course: Path, scratch: Path, start_in: Path | None, variables: dict[str, str]) -> None:
    _isolate(course, scratch)
    os.environ.update(variables)
    if start_in:
        os.chdir(start_in)
    multiprocessing.set_start_method(None, force=True)  # a cell's own processes start as they do under a kernel
    shell = Shell.fresh()
    with suppress(EOFError):
        while True:
            ran = shell.run_in_loop(pipe.recv())
            pipe.send_bytes(json.dumps(asdict(ran), default=_storable).encode())


def _storable(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else repr(value)


def _isolate(course: Path, scratch: Path) -> None:
    def end_with_parent(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, args=[multiprocessing.parent_process()], daemon=True).start()
    if hasattr(os, "setsid"):
        os.setsid()  # Ctrl-C is for the command, not for the cell
    for name in list(filter(WITHHELD.search, os.environ)):
        del os.environ[name]
    os.environ.update({COURSE_VARIABLE: str(course), OFFLINE_VARIABLE: "1", "IPYTHONDIR": str(scratch / "ipython")})
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)  # its temporary files go when the scratch folder does
    (scratch / "work").mkdir()
    os.chdir(scratch / "work")
    sys.path.insert(0, "")
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)

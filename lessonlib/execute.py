"""How building and grading run a notebook: with nbclient on a real ipykernel, offline, and under limits."""

import logging
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, from_dict

from lessonlib.fork_server import CAN_FORK, environment, fork_kernel
from lessonlib.i18n import LANGUAGE_VARIABLE, language, speaking
from lessonlib.learner.verdicts import verdicts_in
from lessonlib.messages.json_values import Json
from lessonlib.offline.enforced import OFFLINE_VARIABLE

Item = TypeVar("Item")
Result = TypeVar("Result")
Stop = Literal["", "time", "memory", "died"]

MAX_OUTPUT = 5_000_000  # characters from one cell. Past that, only verdicts are kept
MAX_INTERRUPTS = 5  # a second apart. A kernel that heeds none of them is killed
MAX_SOCKET_FOLDER = 80  # bytes, since the path of a socket is limited
WATCH_SECONDS = 0.2
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
JOBS = CORES + 1  # a kernel that starts mostly waits
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
TRACEBACK_LINE = re.compile(r'(?:Cell In\[\d+\]|ipykernel_\d+[\\/]\d+\.py")(?::|, line )(\d+)')  # IPython 8 on, or 7
KERNEL_OPTIONS = ["--HistoryManager.enabled=False", "--InteractiveShell.xmode=Plain", "--colors=nocolor"]
QUIET = logging.Logger(__name__, logging.CRITICAL)  # what nbclient would log, `Ran` says
_cancelled: ContextVar[threading.Event] = ContextVar("cancelled")
warnings.filterwarnings("ignore", "Proactor event loop", RuntimeWarning)  # on Windows. pyzmq copes by itself


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 120
    megabytes: float = math.inf


@dataclass(frozen=True)
class Ran:
    """What one cell did."""

    outputs: list[Json] = field(default_factory=list)
    error: str = ""
    line: int = 1  # of the cell, at which it raised
    stopped: Stop = ""

    @property
    def verdict(self) -> Json:
        return next(reversed(verdicts_in(self.outputs)), {})


class Kernel:
    """One notebook's run, a cell at a time. When it ends, so does every process that it started."""

    def __init__(self, folder: Path, variables: dict[str, str] | None = None, limits: Limits | None = None) -> None:
        self._folder, self._limits = folder.resolve(), limits or Limits()
        self._variables = {LANGUAGE_VARIABLE: language(), OFFLINE_VARIABLE: "1"} | (variables or {})
        self._cancelled, self._closed = _cancelled.get(threading.Event()), threading.Event()
        self._deadline, self._interrupts = math.inf, 0
        self._stopped: Stop = ""
        self.is_alive = True

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="lessonlib-", ignore_cleanup_errors=True))
            self._manager = _Manager(scratch)
            self._client = _Client(self._manager)
            variables = environment() | {"TMPDIR": scratch, "IPYTHONDIR": scratch} | self._variables
            nowhere = subprocess.DEVNULL
            self._client.start_new_kernel(cwd=str(self._folder), env=variables, stdout=nowhere, stderr=nowhere)
            self._process = psutil.Process(self._manager.provisioner.pid)
            stack.callback(self._close)
            self._client.start_new_kernel_client()
            threading.Thread(target=self._watch, daemon=True).start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def run(self, code: str) -> Ran:
        """An error or an interrupted loop leaves the kernel alive. Once it is not, no cell runs."""
        if not self.is_alive:
            return Ran(stopped="died")
        cell = from_dict({"cell_type": "code", "source": code, "metadata": {}, "outputs": []})
        self._deadline, self._interrupts = time.monotonic() + self._limits.cell_seconds, 0
        try:
            self._client.run(cell)
        except DeadKernelError:
            self.is_alive, self._stopped = False, self._stopped or "died"
        self._deadline = math.inf
        if self._cancelled.is_set():
            raise CancelledError
        stopped, self._stopped = self._stopped, ""
        return Ran(_joined_streams(cell.outputs), *_error_and_line(self._client.reply), stopped)

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            with suppress(psutil.Error):  # a process may end at any moment
                if self._cancelled.is_set() or self._interrupts > MAX_INTERRUPTS:
                    self._kill()
                elif time.monotonic() > self._deadline + self._interrupts:
                    self._stopped, self._interrupts = "time", self._interrupts + 1
                    run_sync(self._manager.provisioner.send_signal)(signal.SIGINT)
                elif math.isfinite(self._limits.megabytes) and self._megabytes() > self._limits.megabytes:
                    self._stopped = "memory"
                    self._kill()

    def _processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self._process, *self._process.children(recursive=True)]
        return []

    def _megabytes(self) -> float:
        return sum(process.memory_info().rss for process in self._processes()) / 2**20

    def _kill(self) -> None:
        for process in self._processes():
            with suppress(psutil.Error):
                process.kill()
        with suppress(AttributeError, OSError):  # what a cell started may outlive its parent. Windows has no groups
            os.killpg(self._process.pid, signal.SIGKILL)

    def _close(self) -> None:
        self._closed.set()
        self._kill()
        if self._client.kc:
            self._client.kc.stop_channels()
        run_sync(self._manager.cleanup_resources)()


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results, in order, and in the caller's language. An error or Ctrl-C ends the kernels that still run."""
    cancelled, spoken = threading.Event(), language()

    def do(item: Item) -> Result:
        _cancelled.set(cancelled)
        with speaking(spoken):
            return work(item)

    with ThreadPoolExecutor(JOBS) as pool:
        try:
            yield from pool.map(do, items)
        finally:
            cancelled.set()


def _joined_streams(outputs: list[Json]) -> list[Json]:
    """Where the kernel splits what a cell prints depends on timing."""
    joined: list[Json] = []
    for stream, group in groupby(outputs, lambda output: output.get("name")):
        parts = list(group)
        joined += [parts[0] | {"text": "".join(part["text"] for part in parts)}] if stream else parts
    return joined


def _error_and_line(reply: Json) -> tuple[str, int]:
    if "ename" not in reply:
        return "", 1
    place = TRACEBACK_LINE.search("\n".join(reply["traceback"]))
    return " ".join(f"{reply['ename']}: {reply['evalue']}".split()), int(place[1]) if place else 1


class _Client(NotebookClient):
    """Keeps one cell at a time, with a bounded share of its output, and no widget's view."""

    def __init__(self, manager: AsyncKernelManager) -> None:
        settings = {"allow_errors": True, "record_timing": False, "store_widget_state": False, "ipython_hist_file": ""}
        super().__init__(from_dict({"cells": []}), manager, log=QUIET, extra_arguments=KERNEL_OPTIONS, **settings)
        self.reply: Json = {}
        self.on_cell_error = lambda execute_reply, **more: self.reply.update(execute_reply["content"])

    def run(self, cell: NotebookNode) -> None:
        self.nb.cells, self.reply, self._room = [cell], {}, MAX_OUTPUT
        self.clear_display_id_mapping(0)
        self.execute_cell(cell, 0)

    def output(self, outs: list[NotebookNode], msg: Json, display_id: str | None, cell_index: int) -> Any:
        if WIDGET_VIEW in msg["content"].get("data", {}):
            return None
        self._room -= len(str(msg))
        if self._room > 0 or verdicts_in([msg["content"]]):
            return super().output(outs, msg, display_id, cell_index)
        return None


class _Manager(AsyncKernelManager):
    provisioner: Any
    # This Python, whichever kernel the user has installed under the usual name.
    kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"])

    def __init__(self, scratch: str) -> None:
        super().__init__(connection_file=os.path.join(scratch, "kernel.json"), log=QUIET)
        if os.name == "posix" and len(os.fsencode(scratch)) < MAX_SOCKET_FOLDER:
            self.transport, self.ip = "ipc", os.path.join(scratch, "socket")  # two kernels may race for a port
        if CAN_FORK:
            self.provisioner = _ForkingProvisioner(kernel_spec=self.kernel_spec, parent=self)


class _ForkingProvisioner(LocalProvisioner):
    process: Any

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        self.pid = self.pgid = fork_kernel(cmd[cmd.index("-f") :], kwargs["cwd"], kwargs["env"])
        self.process = psutil.Process(self.pid)
        return self.connection_info

    async def poll(self) -> int | None:
        return None if self.process.is_running() else 0

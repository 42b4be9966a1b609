"""Run one submission in a fresh kernel, under limits, and collect what the instructor's checks say."""

import queue
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from jupyter_client.manager import KernelManager

from lessonlib.course.kernels import launch_settings, manager_settings
from lessonlib.course.source import Cell, Lesson
from lessonlib.trace.blocks import shorten

Marks = dict[str, tuple[str, str]]  # exercise -> status, note
POLL_SECONDS = 0.1


class Halt(Exception):
    """The kernel cannot go on."""


@dataclass(frozen=True)
class Rules:
    course: Path
    cell_seconds: float
    megabytes: int
    cancelled: threading.Event


class Kernel:
    def __init__(self, rules: Rules, scratch: Path) -> None:
        self._rules = rules
        self._manager = KernelManager(**manager_settings(scratch))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._manager.start_kernel(**launch_settings(rules.course, scratch), **quiet)
        self._process = psutil.Process(self._manager.provisioner.pid)  # type: ignore[union-attr]
        self.client = self._manager.blocking_client()
        self.client.start_channels(stdin=False, hb=False, control=False)

    def close(self) -> None:
        with suppress(psutil.Error):
            for child in self._process.children(recursive=True):
                child.kill()
        self.client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def run(self, code: str) -> dict[str, str]:
        """Run a cell, and return the last check result that it showed. Other output is thrown away as it comes."""
        request = self.client.execute(code, allow_stdin=False, stop_on_error=False, store_history=False)
        result: dict[str, str] = {}
        started = watched = time.monotonic()
        while True:
            if time.monotonic() - watched >= POLL_SECONDS:
                watched = time.monotonic()
                self._watch(watched - started)
            try:
                message = self.client.get_iopub_msg(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if message["parent_header"].get("msg_id") == request:
                result = message["content"].get("metadata", {}).get("lessonlib", result)
                if message["content"].get("execution_state") == "idle":
                    return result

    def _watch(self, seconds: float) -> None:
        if self._rules.cancelled.is_set():
            raise Halt("grading was interrupted")
        if not self._manager.is_alive():
            raise Halt("the kernel died")
        if seconds > self._rules.cell_seconds:
            raise Halt(f"a cell ran past the limit of {self._rules.cell_seconds:g} seconds")
        with suppress(psutil.Error):
            if (
                sum(each.memory_info().rss for each in (self._process, *self._process.children(recursive=True)))
                > self._rules.megabytes * 2**20
            ):
                raise Halt(f"a cell went over the limit of {self._rules.megabytes:,} MB of memory")


def mark(cells: list[Cell], lesson: Lesson, rules: Rules) -> Marks:
    checks = {exercise.check.id: exercise for exercise in lesson.exercises}
    marks: Marks = {}

    def run_check(kernel: Kernel, cell: Cell) -> None:
        result = kernel.run(f"from lessonlib import check\n{cell.text}")
        name = checks[cell.id].name
        marks[name] = (
            (result["status"], result["message"])
            if result.get("exercise") == name
            else ("failed", "The check could not run.")
        )

    with tempfile.TemporaryDirectory(prefix="grade-", ignore_cleanup_errors=True) as scratch:
        kernel, cell = Kernel(rules, Path(scratch)), cells[0]
        waiting: list[Cell] = []  # checks whose answer may stand further down
        try:
            kernel.client.wait_for_ready(timeout=120)
            for position, cell in enumerate(cells):
                if len(marks) == len(checks) and not (waiting and any(c.kind == "learner" for c in cells[position:])):
                    break
                if cell.kind == "check":
                    run_check(kernel, cell)
                    waiting += [cell] if marks[checks[cell.id].name][0] == "not yet" else []
                    continue
                kernel.run(cell.text)
                for early in [early for early in waiting if cell.kind == "learner"]:
                    run_check(kernel, early)
                    waiting = [each for each in waiting if marks[checks[each.id].name][0] == "not yet"]
        except (Halt, RuntimeError) as halt:
            note = f"Not reached: {halt}, at the cell that begins: {shorten(cell.text, 60)}"
            marks = {exercise.name: ("error", note) for exercise in lesson.exercises} | marks
        finally:
            kernel.close()
    return marks

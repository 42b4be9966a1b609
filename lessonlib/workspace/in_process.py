"""Run a script inside this Python, for the browser, where no process can start. The script sees what a child would."""

import builtins
import io
import os
import runpy
import sys
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, TextIO
from unittest.mock import patch


class _OutOfTime(BaseException):
    """No Exception, so that a loop which catches those still ends."""


def run_in_process(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    seconds: float | None,
    stdout: io.RawIOBase,
    stderr: io.RawIOBase,
    stdin: bytes = b"",
) -> int | None:
    """Run a script with its arguments. Returns the exit status, or None if time ran out."""
    script = os.path.abspath(folder / command[0])
    typed, errors = io.TextIOWrapper(io.BytesIO(stdin), "utf-8"), _as_text(stderr)
    with (
        chdir(folder),
        patch.dict(os.environ, environment, clear=True),
        patch.multiple(sys, argv=list(command), stdin=typed, stdout=_as_text(stdout), stderr=errors),
        patch.object(builtins, "input", _input),
        _own_modules(os.path.dirname(script)),
    ):
        try:
            with _time_limit(seconds):
                runpy.run_path(script, run_name="__main__")
        except _OutOfTime:
            return None
        except SystemExit as leaving:
            if leaving.code is None or isinstance(leaving.code, int):
                return (leaving.code or 0) % 256
            print(leaving.code, file=errors)
            return 1
        except BaseException as error:
            return _report(error, script, errors)
    return 0


def _as_text(output: Any) -> TextIO:
    return io.TextIOWrapper(output, "utf-8", "backslashreplace", write_through=True)


def _input(prompt: object = "") -> str:
    """The kernel's own would ask the learner."""
    print(prompt, end="")
    if not (line := sys.stdin.readline()):
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")


def _report(error: BaseException, script: str, errors: TextIO) -> int:
    if not os.path.isfile(script):
        print(f"python: can't open file {script!r}: [Errno 2] No such file or directory", file=errors)
        return 2
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != script:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames, file=errors)
    return 1


@contextmanager
def _own_modules(folder: str) -> Iterator[None]:
    """The modules beside the script can be imported, and are read afresh by the next run."""
    before = set(sys.modules)
    try:
        with patch.multiple(sys, path=[folder, *sys.path], dont_write_bytecode=True, path_importer_cache={}):
            yield
    finally:
        for name in sys.modules.keys() - before:
            if str(getattr(sys.modules[name], "__file__", "")).startswith(folder + os.sep):
                del sys.modules[name]


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    """The clock is read between lines of Python, so a long wait inside one line goes on to its end."""
    if seconds is None:
        yield
        return
    deadline, earlier = time.monotonic() + seconds, sys.gettrace()

    def watch(frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line" and frame.f_globals is not globals() and time.monotonic() > deadline:
            raise _OutOfTime
        return watch

    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(earlier)

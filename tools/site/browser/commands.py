"""Stand-ins for starting a process. A Python script or a lessonlib command runs in the kernel, and nothing else can."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from lessonlib.browser import NotInBrowser, notify, notify_once

from .words import _

WORKING_COMMANDS = ("reset", "status", "skills", "view")


class CannotStart(NotInBrowser, OSError):
    """An OSError too, which is what a library that looks for a program expects."""


class LeftOut(NotInBrowser):
    """No later cell needs what was refused, so Run All goes on."""


def _no_programs() -> str:
    return _("In the browser no process or thread can start, so this cannot run. For that, install the workbook.")


def refuse(*_arguments: object, **_options: object) -> NoReturn:
    raise CannotStart(_no_programs())


def system(line: str) -> None:
    """A line that starts with !"""
    words = []
    with suppress(ValueError):  # a quote that is never closed
        words = shlex.split(line)
    if len(words) < 2 or words[0] != "lessonlib" or words[1] not in WORKING_COMMANDS:
        working = _("These do work here: {commands}.").format(commands=f"`!lessonlib {'|'.join(WORKING_COMMANDS)}`")
        return notify(f"{_no_programs()} {working}")
    from lessonlib.cli import main

    with suppress(SystemExit):  # argparse has said what is wrong
        main(words[1:])


def run(
    args: Sequence[str | Path],
    *,
    cwd: str | Path = "",
    env: Mapping[str, str] | None = None,
    input: Any = None,
    text: bool = False,
    capture_output: bool = False,
    timeout: float | None = None,
    check: bool = False,
    **unsupported: object,
) -> subprocess.CompletedProcess[Any]:
    """subprocess.run, for [sys.executable, script, ...]."""
    from lessonlib.workspace.in_process import run_in_process
    from lessonlib.workspace.programs import Output

    words = [] if isinstance(args, str | Path) else [str(word) for word in args]
    if "-m" in words and "pytest" in words:
        raise LeftOut(_("In the browser no process can start, so pytest cannot run. For that, install the workbook."))
    if unsupported or len(words) < 2 or words[0] != sys.executable or words[1].startswith("-"):
        refuse()
    notify_once(
        _(
            "In the browser no process can start, so `subprocess.run` runs the script inside this notebook's own "
            "Python. It shares the notebook's memory, and a time limit stops a loop but not a long wait."
        )
    )
    stdout, stderr, stdin = Output(), Output(), (input or "").encode() if text else input or b""
    environment = dict(os.environ if env is None else env)
    status = run_in_process(words[1:], Path(cwd or ""), environment, timeout, stdout, stderr, stdin)
    if status is None:
        raise subprocess.TimeoutExpired(args, timeout or 0)
    done: subprocess.CompletedProcess[Any] = subprocess.CompletedProcess(args, status)
    if capture_output:
        done.stdout, done.stderr = (each.kept.decode() if text else bytes(each.kept) for each in (stdout, stderr))
    else:
        for output, stream in ((stdout, sys.stdout), (stderr, sys.stderr)):
            if output.kept:
                stream.write(output.kept.decode(errors="replace"))
    if check:
        done.check_returncode()
    return done

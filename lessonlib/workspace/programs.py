"""The one place where a tool starts a process. These limits are a seat belt, not a sandbox."""

import io
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from lessonlib.browser import IN_BROWSER

# An allow list, because a list of secrets is never complete.
PASSED_ON = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LD_LIBRARY_PATH")


class Output(io.RawIOBase):
    """Keeps the start of what is written, and counts all of it."""

    def __init__(self, max_bytes: int = sys.maxsize) -> None:
        self.kept, self.total, self._max_bytes = bytearray(), 0, max_bytes

    def writable(self) -> bool:
        return True

    def write(self, chunk: Any) -> int:
        self.kept.extend(chunk[: self._max_bytes - len(self.kept)])
        self.total += len(chunk)
        return len(chunk)

    def close(self) -> None:
        """Two streams may share it, so it stays open when one of them goes."""


def run_python(script: Path, folder: Path, seconds: float, max_bytes: int) -> tuple[int | None, str]:
    """The exit status (None if time ran out) and the output, with any cut announced."""
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    output = Output(max_bytes)
    if IN_BROWSER:
        from lessonlib.workspace.in_process import run_in_process  # slow to import

        status = run_in_process([str(script)], folder, environment, seconds, output, output)
    else:
        status = _run_apart(script, folder, environment, seconds, output)
    text = output.kept.decode(errors="replace").replace("\r\n", "\n")
    return status, text + (f"\n[output cut at the limit of {max_bytes:,} bytes]" if output.total > max_bytes else "")


def _run_apart(script: Path, folder: Path, environment: dict[str, str], seconds: float, output: Output) -> int | None:
    process = subprocess.Popen(
        [sys.executable, "-X", "utf8", "-u", "-B", str(script)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )

    def drain() -> None:
        assert process.stdout
        with process.stdout as pipe:
            shutil.copyfileobj(pipe, output)

    reader = threading.Thread(target=drain, daemon=True)
    waiter = threading.Thread(target=process.wait, daemon=True)  # wait(seconds) polls, which doubles a short run
    reader.start()
    waiter.start()
    try:
        waiter.join(seconds and min(seconds, threading.TIMEOUT_MAX))
        return process.returncode
    finally:
        with suppress(AttributeError, OSError):  # Windows has no process groups
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
        reader.join(1)  # a process that left the group may still hold the pipe

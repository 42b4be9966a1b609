"""The one place where a tool starts a process. These limits are a seat belt, not a sandbox."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from lessonlib.browser import IN_BROWSER

# An allow list, because a list of secrets is never complete.
PASSED_ON = ("PATH", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "LD_LIBRARY_PATH")
Ending = tuple[int | None, bytearray, int]  # the exit status, the output that is kept, and how many bytes there were


def run_python(script: Path, folder: Path, seconds: float, max_bytes: int) -> tuple[int | None, str]:
    """The exit status (None if time ran out) and the output, with any cut announced."""
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    run = _run_here if IN_BROWSER else _run_apart
    status, kept, total = run(script, folder, environment, seconds, max_bytes)
    output = kept.decode(errors="replace").replace("\r\n", "\n")
    return status, output + (f"\n[output cut at the limit of {max_bytes:,} bytes]" if total > max_bytes else "")


def _run_here(script: Path, folder: Path, environment: dict[str, str], seconds: float, max_bytes: int) -> Ending:
    from lessonlib.workspace.in_process import Output, run_in_process  # slow to import, and only a browser needs it

    output = Output(max_bytes)
    status = run_in_process([str(script)], folder, environment, seconds, output, output)
    return status, output.kept, output.total


def _run_apart(script: Path, folder: Path, environment: dict[str, str], seconds: float, max_bytes: int) -> Ending:
    process = subprocess.Popen(
        [sys.executable, "-X", "utf8", "-u", "-B", str(script)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    kept, total = bytearray(), 0

    def drain() -> None:
        nonlocal total
        assert process.stdout
        with process.stdout as pipe:
            while chunk := os.read(pipe.fileno(), 65536):
                kept.extend(chunk[: max_bytes - len(kept)])
                total += len(chunk)

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    try:
        status: int | None = process.wait(seconds)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        with suppress(AttributeError, OSError):  # Windows has no process groups
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
    reader.join(1)
    return status, kept, total

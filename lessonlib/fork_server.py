"""Imports take longer than a lesson. One process makes them, and each kernel starts as a fork of it."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module

from lessonlib.errors import UserError

CAN_FORK = sys.platform == "linux"  # Windows has no fork, and on macOS it is unsafe
WITHHELD = re.compile(r"^ANTHROPIC_|KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|^NBGRADER_", re.I)
SLOW_IMPORTS = ["anywidget", "ipykernel.debugger", "ipykernel.kernelapp", "ipywidgets", "IPython.extensions.storemagic"]
SLOW_IMPORTS += ["jsonschema"]  # seconds, in a lesson that validates with it
_one_at_a_time = threading.Lock()


def environment() -> dict[str, str]:
    """Ours, without the keys."""
    return {name: value for name, value in os.environ.items() if not WITHHELD.search(name)} | {"PYTHONUTF8": "1"}


def fork_kernel(arguments: list[str], folder: str, variables: dict[str, str]) -> int:
    """Returns the kernel's process id."""
    with _one_at_a_time, suppress(BrokenPipeError, ValueError):
        server = _server()
        assert server.stdin and server.stdout
        print(json.dumps([arguments, folder, variables]), file=server.stdin, flush=True)
        return int(server.stdout.readline())
    _server.cache_clear()
    raise UserError("The process that starts kernels has ended. Is there enough memory? Run the command again.")


@cache
def _server() -> subprocess.Popen[str]:
    # As ipykernel's own launcher does, keep the current folder out of the imports.
    program = f"import sys; sys.path = list(filter(None, sys.path)); import {__name__} as server; server.serve()"
    command, pipe = [sys.executable, "-c", program], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment(), start_new_session=True)


def serve() -> None:
    """Until the command that started this process ends, and so closes the pipe."""
    _make_the_imports()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the system clears away the kernels that have ended
    for request in sys.stdin:
        if os.fork() == 0:
            _be_a_kernel(*json.loads(request))
            break
    os._exit(0)


def _make_the_imports() -> None:
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or the debugger prints a warning
    for name in SLOW_IMPORTS:
        import_module(name)
    anthropic, httpx2, lessonlib = map(import_module, ["anthropic", "httpx2", "lessonlib"])
    for name in lessonlib.__all__:
        getattr(lessonlib, name)
    # The SDK builds its models at their first use, which would cost each kernel a quarter of a second.
    for reply in (anthropic.types.Message, anthropic.types.beta.BetaMessage):
        reply.construct(content=[{"type": "text", "text": ""}])
    anthropic.BadRequestError("", response=httpx2.Response(400, request=httpx2.Request("POST", "/")), body={})


def _be_a_kernel(arguments: list[str], folder: str, variables: dict[str, str]) -> None:
    from ipykernel.kernelapp import IPKernelApp

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    print(os.getpid(), flush=True)  # only now, since signals go to the whole group of this process
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None  # so that it is looked up again
    IPKernelApp.launch_instance(arguments, parent_handle=os.getppid())

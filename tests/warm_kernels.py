"""Start each of nbval's kernels as a fork of one process that has made the imports, which take longer than a lesson.

That process runs no cell and sends no request, so each fork is a real ipykernel with nothing in it but modules.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module

import psutil

SLOW_IMPORTS = ["anywidget", "ipykernel.debugger", "ipykernel.kernelapp", "ipywidgets"]


def install():
    """Windows has no fork, and on macOS it is unsafe, so there kernels start as they always do."""
    if sys.platform == "linux":
        import_module("jupyter_client.provisioning.local_provisioner").launch_kernel = Kernel


class Kernel:
    """As much of a Popen as jupyter_client uses."""

    stdin = stdout = stderr = None

    def __init__(self, command, cwd, env, **streams):
        parent = _parent()
        self._scratch = tempfile.TemporaryDirectory()  # nbval kills a kernel, which then cannot remove its own files
        env = env | {"TMPDIR": self._scratch.name}
        print(json.dumps([command[command.index("-f") + 1], cwd, env]), file=parent.stdin, flush=True)
        self.pid = int(parent.stdout.readline())
        self._process = psutil.Process(self.pid)

    def poll(self):
        return None if self._process.is_running() else 0

    def wait(self):
        self._process.wait()
        self._scratch.cleanup()
        return 0

    def send_signal(self, number):
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)


@cache
def _parent():
    command = [sys.executable, "-P", __file__]  # -P keeps the tests' folder off the kernels' path
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)  # it ends when its input does
    return process


def _fork_on_request():
    gc.disable()  # all that the imports make stays
    import anthropic

    import lessonlib

    for name in SLOW_IMPORTS:
        import_module(name)
    for name in lessonlib.__all__:
        getattr(lessonlib, name)
    anthropic.types.Message.construct(content=[{"type": "text", "text": ""}])  # the SDK builds its models at first use
    gc.freeze()  # a collection would copy every page that the forks share
    gc.set_threshold(50_000)
    gc.enable()
    signal.signal(signal.SIGCHLD, _reap)
    for line in sys.stdin:
        if os.fork() == 0:
            return json.loads(line)
    sys.exit()


def _reap(*signalled):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _be_a_kernel(connection_file, folder, environment):
    from ipykernel.kernelapp import IPKernelApp

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    print(os.getpid(), flush=True)  # only now, since jupyter_client goes on to kill the whole group of this process
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # so that it is looked up again
    IPKernelApp.launch_instance(["-f", connection_file, "--HistoryManager.enabled=False"], parent_handle=os.getppid())


if __name__ == "__main__":
    _be_a_kernel(*_fork_on_request())

"""Start each kernel as a fork of one process that has made the imports, which take longer than a lesson.

That process runs no cell and sends no request, so each fork is a real ipykernel with nothing in it but modules.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module

import psutil

SLOW_IMPORTS = ["anywidget", "ipykernel.debugger", "ipykernel.kernelapp", "ipywidgets"]
ADDRESS_VARIABLE = "WARM_KERNELS"
CAN_FORK = sys.platform == "linux"  # Windows has no fork, and on macOS it is unsafe


def install():
    if CAN_FORK:
        import_module("jupyter_client.provisioning.local_provisioner").launch_kernel = Kernel


def shared():
    """The variables with which a program that a test starts gets its kernels from the same process."""
    return {ADDRESS_VARIABLE: _address()} if CAN_FORK else {}


def for_jupyterlab(config_folder):
    """Set up a server that reads this folder to get its kernels here too, and return its environment."""
    config_folder.mkdir(exist_ok=True)
    config = f"import runpy\nrunpy.run_path({__file__!r})['install']()\n"
    (config_folder / "jupyter_server_config.py").write_text(config, encoding="utf-8")
    return os.environ | shared()


class Kernel:
    """As much of a Popen as jupyter_client uses."""

    stdin = stdout = stderr = None

    def __init__(self, command, cwd, env, **streams):
        self._scratch = tempfile.TemporaryDirectory()  # nbval kills a kernel, which then cannot remove its own files
        env = env | {"TMPDIR": self._scratch.name}
        with socket.socket(socket.AF_UNIX) as parent, parent.makefile("rw") as talk:
            parent.connect(_address())
            print(json.dumps([command[command.index("-f") + 1], cwd, env]), file=talk, flush=True)
            self.pid = int(talk.readline())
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
def _address():
    """Where the parent listens, once it is started."""
    if ADDRESS_VARIABLE in os.environ:
        return os.environ[ADDRESS_VARIABLE]
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    with socket.create_server(os.path.join(folder.name, "kernels"), family=socket.AF_UNIX) as door:
        command = [sys.executable, "-P", __file__, str(door.fileno())]  # -P keeps the tests off the kernels' path
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[door.fileno()])
        atexit.register(process.communicate)  # it ends when its input does
        return door.getsockname()


def _make_the_imports():
    gc.disable()  # all that the imports make stays
    import anthropic
    import httpx2

    import lessonlib

    for name in SLOW_IMPORTS:
        import_module(name)
    for name in lessonlib.__all__:
        getattr(lessonlib, name)
    # The SDK builds its models at their first use.
    for reply in (anthropic.types.Message, anthropic.types.beta.BetaMessage):
        reply.construct(content=[{"type": "text", "text": ""}])
    anthropic.BadRequestError("", response=httpx2.Response(400, request=httpx2.Request("POST", "/")), body={})
    gc.freeze()  # a collection would copy every page that the forks share
    gc.set_threshold(50_000)
    gc.enable()


def _fork_on_request(door):
    """Returns only in a fork, with the connection that asked for it."""
    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([door, sys.stdin], [], [])[0]:
        asker, _ = door.accept()
        if os.fork() == 0:
            door.close()
            return asker
        asker.close()
    os._exit(0)  # unloading so many modules would only hold up the end of the run


def _reap(*signalled):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _be_a_kernel(asker):
    from ipykernel.kernelapp import IPKernelApp

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    with asker, asker.makefile("rw") as talk:
        connection_file, folder, environment = json.loads(talk.readline())
        print(os.getpid(), file=talk)  # only now, since jupyter_client goes on to kill the whole group of this process
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # so that it is looked up again
    IPKernelApp.launch_instance(["-f", connection_file, "--HistoryManager.enabled=False"], parent_handle=os.getppid())


if __name__ == "__main__":
    _make_the_imports()
    _be_a_kernel(_fork_on_request(socket.socket(fileno=int(sys.argv[1]))))

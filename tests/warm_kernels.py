"""Let a JupyterLab under test fork its kernels, as building does, since their imports take longer than a lesson."""

import os
from contextlib import suppress
from importlib import import_module

import psutil

from lessonlib import fork_server


def for_jupyterlab(config_folder):
    """Set up a server that reads this folder, and return its environment."""
    config_folder.mkdir(exist_ok=True)
    config = f"import runpy\nrunpy.run_path({__file__!r})['install']()\n"
    (config_folder / "jupyter_server_config.py").write_text(config, encoding="utf-8")
    return dict(os.environ)


def install():
    if fork_server.CAN_FORK:
        fork_server.warm_up()
        import_module("jupyter_client.provisioning.local_provisioner").launch_kernel = Kernel


class Kernel:
    """As much of a Popen as jupyter_client uses."""

    stdin = stdout = stderr = None

    def __init__(self, command, cwd, env, **streams):
        arguments = [*command[command.index("-f") :], "--HistoryManager.enabled=False"]
        self.pid = fork_server.fork_kernel(arguments, cwd, env)
        self._process = psutil.Process(self.pid)

    def poll(self):
        return None if self._process.is_running() else 0

    def wait(self):
        self._process.wait()
        return 0

    def send_signal(self, number):
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)

"""Fresh kernels for building and grading: this Python, the course's own skills and fixtures, and no API keys."""

import os
import re
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager

from lessonlib.locations import COURSE_VARIABLE, OFFLINE_VARIABLE

WITHHELD = re.compile(r"^ANTHROPIC_|KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|^NBGRADER_", re.I)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def manager_settings(scratch: Path) -> dict[str, Any]:
    # With no folders to search, the only kernel is this Python's own, whatever else the user has installed.
    settings = {"kernel_name": "python3", "kernel_spec_manager": KernelSpecManager(kernel_dirs=[])}
    if (
        os.name == "posix" and len(os.fsencode(scratch)) < 80
    ):  # sockets on disk: parallel kernels cannot race for a port
        return settings | {"transport": "ipc", "ip": str(scratch / "socket")}
    return settings


def launch_settings(course: Path, scratch: Path) -> dict[str, Any]:
    folder = scratch / "work"
    folder.mkdir()
    environment = {name: value for name, value in os.environ.items() if not WITHHELD.search(name)}
    environment |= {COURSE_VARIABLE: str(course.resolve()), OFFLINE_VARIABLE: "1", "PYTHONUTF8": "1"}
    # The kernel's temporary files and IPython settings live and die with the scratch folder.
    environment |= {"TMPDIR": str(scratch), "IPYTHONDIR": str(scratch / "ipython")}
    return {"cwd": str(folder), "env": environment, "extra_arguments": ["--HistoryManager.enabled=False"]}

"""Start JupyterLab on a working copy. Our settings are only defaults, so the user's own still win."""

import os
import re
import subprocess
import sys
from pathlib import Path

from lessonlib.course.restarts import OWN_STARTUP_VARIABLE
from lessonlib.i18n import ENGLISH, language_for

START_PAGE = "00_start_here.ipynb"
SETTINGS = Path(__file__).with_name("jupyter")


def start(folder: Path, arguments: list[str]) -> int:
    defaults = {"ip": "--ip=127.0.0.1"}
    if (folder / START_PAGE).exists():
        defaults["default_url"] = f"--LabApp.default_url=/lab/tree/{START_PAGE}"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        defaults["allow.root"] = "--allow-root"
    for name in list(defaults):
        if any(re.match(rf"--(\w+\.)?{name}\b", given) for given in arguments):
            del defaults[name]
    _prepend("PATH", Path(sys.executable).parent)  # for !lessonlib
    _prepend("JUPYTER_CONFIG_PATH", SETTINGS)
    if (language := language_for(folder)) != ENGLISH:
        _prepend("JUPYTER_CONFIG_PATH", SETTINGS / language)
    os.environ.setdefault(OWN_STARTUP_VARIABLE, os.environ.get("PYTHONSTARTUP", ""))
    os.environ["PYTHONSTARTUP"] = str(SETTINGS / "startup.py")
    os.chdir(folder)
    command = [sys.executable, "-m", "jupyterlab", *defaults.values(), *arguments]
    if os.name == "posix":
        os.execv(sys.executable, command)
    return subprocess.call(command)


def _prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))

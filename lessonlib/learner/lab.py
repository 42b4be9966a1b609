"""Start JupyterLab on a working copy. Our settings are only defaults, so the user's own still win."""

import os
import re
import subprocess
import sys
from pathlib import Path

from lessonlib.i18n import ENGLISH, language_for
from lessonlib.learner.links import START_PAGE
from lessonlib.learner.restarts import OWN_STARTUP_VARIABLE

SETTINGS = Path(__file__).with_name("jupyter")


def start(folder: Path, arguments: list[str]) -> int:
    defaults = []
    if not _is_given("ip", arguments):
        defaults.append("--ip=127.0.0.1")
    if (folder / START_PAGE).exists() and not _is_given("default_url", arguments):
        defaults.append(f"--LabApp.default_url=/lab/tree/{START_PAGE}")
    if hasattr(os, "geteuid") and os.geteuid() == 0 and not _is_given("allow[-_]root", arguments):
        defaults.append("--allow-root")
    _prepend("PATH", Path(sys.executable).parent)  # for !lessonlib
    _prepend("JUPYTER_CONFIG_PATH", SETTINGS)
    if (language := language_for(folder)) != ENGLISH:
        _prepend("JUPYTER_CONFIG_PATH", SETTINGS / language)
    os.environ.setdefault(OWN_STARTUP_VARIABLE, os.environ.get("PYTHONSTARTUP", ""))
    os.environ["PYTHONSTARTUP"] = str(SETTINGS / "startup.py")
    os.environ.setdefault("PYTHONUTF8", "1")  # on Windows a kernel would misread what !lessonlib prints
    os.chdir(folder)
    command = [sys.executable, "-m", "jupyterlab", *defaults, *arguments]
    if os.name == "posix":
        os.execv(sys.executable, command)
    return subprocess.call(command)


def _is_given(option: str, arguments: list[str]) -> bool:
    return any(re.match(rf"--(\w+\.)?{option}\b", given) for given in arguments)


def _prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))

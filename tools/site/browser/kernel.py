"""Fit the browser's kernel to the lessons, so that their cells are the same as everywhere else."""

import os
import subprocess
import sys
import threading
import warnings
from typing import Any, NoReturn

from IPython.core.getipython import get_ipython

import lessonlib
from lessonlib.browser import NotInBrowser, notify, notify_once
from lessonlib.i18n import LANGUAGE_VARIABLE
from lessonlib.learner import restarts

from . import PAGE_LANGUAGE, commands
from .commands import LeftOut
from .words import _, no_mcp

DRIVE = "/drive"  # where JupyterLite shows Python the learner's files


class NoPackage(NotInBrowser, ModuleNotFoundError):
    """An ImportError too, which is what a library that can do without the package expects."""


class RefuseMCP:
    """The last of the import system's finders."""

    def find_spec(self, name: str, *_where: object) -> None:
        if name == "mcp":
            raise NoPackage(no_mcp())


def serve(**_options: object) -> NoReturn:
    raise LeftOut(_("A web page cannot open a port, so `serve` does not work here. For that, install the workbook."))


def _say_and_go_on(_shell: object, _kind: object, error: BaseException, *_rest: object, **_more: object) -> list[str]:
    notify(str(error))
    return []


def _say_that_files_are_missing(_cell: object) -> None:
    notify_once(
        _(
            "This browser does not let Python reach your files, so edits to `skills/` and `data/` have no effect, and "
            "`progress()` cannot work. Try the site's `https` address, in a window that is not private."
        )
    )


def adapt(variables: dict[str, Any]) -> None:
    shell: Any = get_ipython()
    shell.Completer.use_jedi = False  # it is left out, being large and slow to unpack
    shell.system, shell.getoutput = commands.system, commands.refuse
    shell.set_custom_exc((LeftOut,), _say_and_go_on)
    vars(subprocess)["run"] = commands.run
    subprocess.Popen.__init__ = threading.Thread.start = commands.refuse  # type: ignore[method-assign]
    warnings.filterwarnings("ignore", "tqdm:disabling monitor")  # a progress bar does well without its thread
    vars(lessonlib)["serve"] = serve
    sys.meta_path.append(RefuseMCP())
    sys.path.sort(key=lambda entry: entry == "")  # the learner's folder is slow to search, so it comes last
    if not os.path.isdir(DRIVE):  # then lessonlib uses its packaged course, which names no language
        os.environ[LANGUAGE_VARIABLE] = os.environ[PAGE_LANGUAGE]
        shell.events.register("pre_run_cell", _say_that_files_are_missing)
    restarts.watch(variables)

"""A restart empties the kernel and leaves the page as it was. So when a cell lacks a name, say what to do."""

import os
import sys
from pathlib import Path
from typing import Any

OWN_STARTUP_VARIABLE = "LESSONLIB_PYTHONSTARTUP"  # the user's own PYTHONSTARTUP, which ours stands in for


def watch(variables: dict[str, Any]) -> None:
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.events.register("post_run_cell", _advise)
    if os.path.isfile(own := os.environ.get(OWN_STARTUP_VARIABLE, "")):
        exec(compile(Path(own).read_bytes(), own, "exec"), variables)


def _advise(result: Any) -> None:
    if not isinstance(result.error_in_exec, NameError):
        return
    from lessonlib.i18n import _  # only now, so that a kernel starts quickly
    from lessonlib.views.display import present
    from lessonlib.views.markup import macros

    advice = _(
        "If the name is spelt right, a cell above may not have run since the kernel started. Click this cell, choose "
        "Run > Run All Above Selected Cell, and then run this one again. Your answers are kept."
    )
    present(macros("parts").callout(advice, "amber"), advice)

"""A restart empties the kernel and leaves the page as it was. When a cell fails because of that, say what to do."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from lessonlib.learner.cells import check_names

OWN_STARTUP_VARIABLE = "LESSONLIB_PYTHONSTARTUP"  # the user's own PYTHONSTARTUP, which ours stands in for


def watch(variables: dict[str, Any]) -> None:
    has_run: set[str] = set()

    def after_cell(result: Any) -> None:
        has_run.add(result.info.cell_id)
        if not isinstance(error := result.error_in_exec, Exception):
            return
        above = _cells_above(result.info.cell_id)
        may_need_them = isinstance(error, NameError) if above is None else bool(above - has_run)
        if may_need_them:
            _advise()

    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.events.register("post_run_cell", after_cell)
    if os.path.isfile(own := os.environ.get(OWN_STARTUP_VARIABLE, "")):
        exec(compile(Path(own).read_bytes(), own, "exec"), variables)


def _cells_above(cell_id: str) -> set[str] | None:
    """The ids of the code cells that a cell may need, as the notebook was last saved. None if that is not known."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        cells = json.loads(Path(Path(os.environ["JPY_SESSION_NAME"]).name).read_bytes())["cells"]
        above = cells[: [cell["id"] for cell in cells].index(cell_id)]
        code = {cell["id"]: "".join(cell["source"]) for cell in above if cell["cell_type"] == "code"}
        return {id for id, source in code.items() if source.strip() and not check_names(source)}
    return None


def _advise() -> None:
    from lessonlib.i18n import _
    from lessonlib.views.display import present
    from lessonlib.views.markup import macros

    advice = _(
        "This may need a cell above that has not run since the kernel started. Click this cell, choose "
        "Run > Run All Above Selected Cell, and then run this one again. Your answers are kept."
    )
    present(macros("parts").callout(advice, "amber"), advice)

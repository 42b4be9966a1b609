"""The course as the browser gets it: the built lessons, with a note wherever their prose asks for more than it has."""

import re
import shutil
from pathlib import Path

from nbformat.v4 import new_markdown_cell

from lessonlib.i18n import ENGLISH, LANGUAGES, speaking
from lessonlib.learner.course_files import GUIDE, files_under
from lessonlib.learner.manifest import Files, read_manifest, save_manifest
from lessonlib.learner.notebook_files import notebook_bytes
from lessonlib.learner.working_copy import make_working_copy
from tools.site.browser.words import _, no_mcp
from tools.site.elsewhere import DEBUGGER, TERMINAL
from tools.site.lessons import Lesson, built_notebook, read_lesson
from tools.site.places import ROOT, built_lessons
from tools.site.runtime import write_files


def welcome(lesson: Lesson) -> str:
    """Follows the first cell of every lesson, since a visitor may land in any."""
    if not lesson.runs_in_browser:
        return no_mcp()
    return _(
        "**To run a cell,** click it and press **Shift+Enter**, or ▶ in the toolbar. Python takes a moment to start. "
        "If a cell never ends, choose **Kernel > Restart Kernel**. **Your work is saved in this browser only,** "
        "separately for each language, and goes when the browser's data is cleared. To keep a lesson or hand it in, "
        "choose **File > Download**."
    )


def notes() -> dict[str, str]:
    """Each note follows every text cell whose English matches its pattern."""
    return {
        DEBUGGER: _("The browser edition has no debugger. For those steps, install the workbook."),
        TERMINAL: _(
            "The browser edition has no terminal, and cannot reach your computer's files or run `lessonlib serve`. "
            "For those, install the workbook. `!lessonlib skills ./skills` does work in a cell here."
        ),
        r"ANTHROPIC_API_KEY": _("Live mode does not work in the browser edition. For that, install the workbook."),
    }


def stock_files() -> Files:
    """Laid out as in lessonlib's wheel."""
    files = files_under(ROOT / "skills", "skills/") | files_under(ROOT / "notebooks", "notebooks/")
    files[GUIDE] = (ROOT / GUIDE).read_bytes()
    for language in LANGUAGES:
        for path, english in zip(built_lessons(language), built_lessons(ENGLISH), strict=True):
            with speaking(language):
                files[path.relative_to(ROOT).as_posix()] = _with_notes(path, read_lesson(english))
    return files


def _with_notes(path: Path, english: Lesson) -> bytes:
    """The notebook, without its outputs."""
    notebook, cells = built_notebook(path), []
    prose = {cell.id: cell.source for cell in english.cells if cell.kind == "text"}
    for cell in notebook["cells"]:
        cells.append(cell)
        if cell["cell_type"] == "code":
            cell["outputs"] = []
        due = [welcome(english)] if cell is notebook["cells"][0] else []
        due += [note for pattern, note in notes().items() if re.search(pattern, prose.get(cell["id"], ""))]
        if due:
            cells.append(new_markdown_cell("> " + "\n>\n> ".join(due), id=f"browser-{cell['id']}"))
    notebook["cells"] = cells
    return notebook_bytes(notebook)


def write_working_copies(folder: Path, stock: Files, scratch: Path) -> None:
    """One for each language, as `lessonlib init` makes it."""
    write_files(scratch / "stock", stock)
    for language in LANGUAGES:
        make_working_copy(folder / language, scratch / "stock", language)
        manifest = read_manifest(folder / language)
        manifest.course = ""  # in the browser, these files are the packaged course
        save_manifest(folder / language, manifest)
        for fixture in list((folder / language / "data").iterdir()):
            if any(fixture.rglob("*.json")):  # JupyterLite would reformat it, so lessons get the packaged one
                shutil.rmtree(fixture)

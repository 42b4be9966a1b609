"""The course as the browser gets it: the built lessons, with a note wherever their prose asks for more than it has."""

import json
import re
import shutil
from pathlib import Path

from lessonlib.i18n import ENGLISH, LANGUAGES, speaking
from lessonlib.learner.course_files import GUIDE, files_under
from lessonlib.learner.manifest import Files, read_manifest, save_manifest
from lessonlib.learner.working_copy import make_working_copy
from lessonlib.messages.json_values import Json
from tools.site.browser.words import _, no_mcp
from tools.site.lessons import Lesson, read_lesson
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
        r"\bdebugger\b": _("The browser edition has no debugger. For those steps, install the workbook."),
        r"\b(a|two) terminals?\b": _(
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
                notebook = _with_notes(json.loads(path.read_bytes()), read_lesson(english))
            files[path.relative_to(ROOT).as_posix()] = json.dumps(notebook, ensure_ascii=False).encode()
    return files


def _with_notes(notebook: Json, english: Lesson) -> Json:
    prose = {cell.id: cell.source for cell in english.cells if cell.kind == "text"}
    cells = []
    for cell in notebook["cells"]:
        cells.append(cell | {"outputs": []} if "outputs" in cell else cell)
        due = [welcome(english)] if cell is notebook["cells"][0] else []
        due += [note for pattern, note in notes().items() if re.search(pattern, prose.get(cell["id"], ""))]
        if due:
            source = "> " + "\n>\n> ".join(due)
            cells.append({"cell_type": "markdown", "id": f"browser-{cell['id']}", "metadata": {}, "source": source})
    return notebook | {"cells": cells}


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

"""How far the learner has got, by the verdicts in their saved notebooks."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lessonlib.i18n import N_, _
from lessonlib.learner.exercise_cells import cell_id, check_names
from lessonlib.learner.links import is_lesson
from lessonlib.learner.manifest import read_manifest
from lessonlib.learner.notebook_files import read_notebook
from lessonlib.learner.resetting import originals
from lessonlib.learner.verdicts import LOOKS, verdicts_in
from lessonlib.learner.working_copy import why_held_back
from lessonlib.locations import home, is_copy
from lessonlib.messages.json_values import Json
from lessonlib.views.display import present
from lessonlib.views.markup import macros
from lessonlib.views.text_tables import text_grid

KEY = N_("✓ passed, ✗ failed, ○ not tried, as each notebook was last saved.")


@dataclass(frozen=True)
class Standing:
    name: str
    statuses: dict[str, str]  # by exercise
    is_readable: bool

    @property
    def is_begun(self) -> bool:
        return any(status != "not yet" for status in self.statuses.values())


def standings(folder: Path) -> list[Standing]:
    """The original names the exercises, so one whose check the learner has deleted is still open."""
    found = []
    lessons = {folder / name: content for name, content in originals(folder).items() if is_lesson(name)}
    for path, original in lessons.items():
        statuses = {name: "not yet" for cell in _code(read_notebook(original)) for name in check_names(cell["source"])}
        own = read_notebook(path.read_bytes()) if os.path.isfile(path) and os.access(path, os.R_OK) else None
        for verdict in verdicts_in(output for cell in _code(own) for output in cell.get("outputs", [])):
            name, status = str(verdict.get("exercise")), str(verdict.get("status"))
            if name in statuses and status in LOOKS:
                statuses[name] = status
        if statuses:
            found.append(Standing(path.stem, statuses, own is not None))
    return found


def _code(notebook: Json | None) -> list[Json]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"] if notebook else []


def _next_step(lessons: list[Standing]) -> tuple[str, str]:
    """Where to go on, and the link to there. An exercise that was skipped in an earlier lesson comes last."""
    start = max((n for n, lesson in enumerate(lessons) if lesson.is_begun), default=0)
    for lesson in lessons[start:] + lessons[:start]:
        link = quote(f"{lesson.name}.ipynb")
        if not lesson.is_begun:
            return _("Go on with {lesson}.").format(lesson=lesson.name), link
        if exercises := [name for name, status in lesson.statuses.items() if status != "passed"]:
            words = _("Go on with {lesson}, at the exercise “{exercise}”.")
            link += f"#cell-id={cell_id('answer', exercises[0])}"
            return words.format(lesson=lesson.name, exercise=exercises[0]), link
    return _("Every exercise has passed."), ""


def _marks(lesson: Standing) -> list[tuple[str, str]]:
    """The text and the colour of each."""
    if not lesson.is_readable:
        return [(_("its notebook is missing or cannot be read"), "red")]
    return [(f"{LOOKS[status].symbol} {name}", LOOKS[status].colour) for name, status in lesson.statuses.items()]


def progress_text(lessons: list[Standing]) -> str:
    rows = [[lesson.name, ", ".join(text for text, _colour in _marks(lesson))] for lesson in lessons]
    return "\n".join([text_grid([_("lesson"), _("exercises")], rows), _(KEY), _next_step(lessons)[0]])


def progress() -> None:
    """Show each lesson's exercises as passed, failed or not tried, with a link to where to go on."""
    if not is_copy(home()):
        words = _("Your progress shows here once you open the lessons with: lessonlib lab")
        present(macros("parts").callout(words), words)
        return
    for words in map(why_held_back, read_manifest(home()).held_back):  # a hub shows no terminal
        present(macros("parts").callout(words, "amber"), words)
    lessons = standings(home())
    rows = [(lesson.name, quote(f"{lesson.name}.ipynb"), _marks(lesson)) for lesson in lessons]
    present(macros("reports").progress(rows, *_next_step(lessons), _(KEY)), progress_text(lessons))

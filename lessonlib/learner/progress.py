"""How far the learner has got, by the verdicts in their saved notebooks."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lessonlib.i18n import N_, _
from lessonlib.learner.cells import cell_id, check_names, our_metadata, parse, text_of
from lessonlib.learner.links import is_lesson
from lessonlib.learner.record import read_record
from lessonlib.learner.resetting import originals
from lessonlib.learner.working_copy import why_held_back
from lessonlib.locations import home, is_copy
from lessonlib.messages.json_values import as_dict, as_list
from lessonlib.views.display import present
from lessonlib.views.markup import macros
from lessonlib.views.text_tables import text_grid

LOOKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "not tried": ("○", "grey")}
KEY = N_("✓ passed, ✗ failed, ○ not tried, as each notebook was last saved.")


@dataclass(frozen=True)
class Standing:
    name: str
    statuses: dict[str, str]  # by exercise
    is_readable: bool

    @property
    def is_begun(self) -> bool:
        return any(status != "not tried" for status in self.statuses.values())

    @property
    def open_exercises(self) -> list[str]:
        return [name for name, status in self.statuses.items() if status != "passed"]


def _statuses(content: bytes) -> dict[str, str] | None:
    if not (notebook := parse(content)):
        return None
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    statuses = {name: "not tried" for cell in code for name in check_names(text_of(cell))}
    for verdict in (our_metadata(as_dict(output)) for cell in code for output in as_list(cell.get("outputs"))):
        if status := str(verdict.get("status", "")):
            statuses[str(verdict.get("exercise"))] = status if status in LOOKS else "not tried"
    return statuses


def standings(folder: Path) -> list[Standing]:
    found = []
    lessons = {folder / name: content for name, content in originals(folder).items() if is_lesson(name)}
    for path, original in lessons.items():
        own = _statuses(path.read_bytes()) if os.path.isfile(path) and os.access(path, os.R_OK) else None
        statuses = {name: (own or {}).get(name, "not tried") for name in _statuses(original) or {}}
        if statuses:
            found.append(Standing(path.stem, statuses, own is not None))
    return found


def _next_step(lessons: list[Standing]) -> tuple[str, str]:
    """Where to go on, and the link to there. An exercise that was skipped in an earlier lesson comes last."""
    start = max((n for n, lesson in enumerate(lessons) if lesson.is_begun), default=0)
    for lesson in lessons[start:] + lessons[:start]:
        link = quote(f"{lesson.name}.ipynb")
        if not lesson.is_begun:
            return _("Go on with {lesson}.").format(lesson=lesson.name), link
        if exercises := lesson.open_exercises:
            words = _("Go on with {lesson}, at the exercise “{exercise}”.")
            link += f"#cell-id={cell_id('answer', exercises[0])}"
            return words.format(lesson=lesson.name, exercise=exercises[0]), link
    return _("Every exercise has passed."), ""


def _marks(lesson: Standing) -> list[tuple[str, str]]:
    if not lesson.is_readable:
        return [(_("its notebook is missing or cannot be read"), "red")]
    return [(f"{LOOKS[status][0]} {name}", LOOKS[status][1]) for name, status in lesson.statuses.items()]


def progress_text(lessons: list[Standing]) -> str:
    rows = [[lesson.name, ", ".join(text for text, _colour in _marks(lesson))] for lesson in lessons]
    return "\n".join([text_grid([_("lesson"), _("exercises")], rows), _(KEY), _next_step(lessons)[0]])


def progress() -> None:
    """Show each lesson's exercises as passed, failed or not tried, with a link to where to go on."""
    if not is_copy(home()):
        words = _("Your progress shows here once you open the lessons with: lessonlib lab")
        present(macros("parts").callout(words), words)
        return
    for words in map(why_held_back, read_record(home()).held_back):  # a hub shows no terminal
        present(macros("parts").callout(words, "amber"), words)
    lessons = standings(home())
    rows = [(lesson.name, quote(f"{lesson.name}.ipynb"), _marks(lesson)) for lesson in lessons]
    present(macros("reports").progress(rows, *_next_step(lessons), _(KEY)), progress_text(lessons))

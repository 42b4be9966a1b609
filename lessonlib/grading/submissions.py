"""Read a notebook that was handed in, and tell which lesson it is."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lessonlib.authoring.editions import read_edition
from lessonlib.authoring.source import Lesson, source_paths
from lessonlib.execute import verdicts_in
from lessonlib.grading.download import File
from lessonlib.i18n import ENGLISH, LANGUAGES
from lessonlib.learner.cells import course_of_notebook, exercise_cell_id, language_of, lesson_of, parse, text_of
from lessonlib.messages.json_values import as_list

MAX_BYTES, MAX_CELLS = 64 * 1024**2, 2000


class Course:
    """Reads a lesson only when it is needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paths = {path.stem: path for path in source_paths(folder)}
        self._read = cache(read_edition)

    def lesson(self, name: str, language: str = ENGLISH) -> Lesson:
        return self._read(self.paths[name], language)


@dataclass(frozen=True)
class Submission:
    lesson: str  # "" if it is none of this course's
    problem: str = ""  # why it cannot be read
    course: str = ""  # as it is stamped
    language: str = ENGLISH
    code: list[str] = field(default_factory=list)
    exercise_cells: dict[str, str] = field(default_factory=dict)  # the text of each answer and check, by id
    saved_passes: set[str] = field(default_factory=set)


def read_submissions(files: list[File], course: Course) -> dict[File, Submission]:
    """The notebooks, and the files that may hold one but cannot be opened. A backup never counts."""
    candidates = (file for file in files if file.problem or _is_notebook(file))
    return {file: _read(file, course) for file in candidates if "backups" not in file.parts[1:-1]}


def _is_notebook(file: File) -> bool:
    if file.path and re.search(r"\.json$|\.txt$|^[^.]*$", file.parts[-1], re.I):  # browsers and mail change endings
        with suppress(OSError), file.path.open("rb") as opened:
            return ".ipynb" in file.parts[-1] or bool(
                re.match(rb'(?s)\W*\{.*"(cell_type|nbformat)"', opened.read(4096))
            )
    return file.parts[-1].lower().endswith(".ipynb")


def _read(file: File, course: Course) -> Submission:
    by_name = max((name for name in course.paths if name in file.parts[-1]), key=len, default="")
    notebook = None
    with suppress(OSError):
        notebook = parse(file.path.read_bytes()) if file.path and file.path.stat().st_size <= MAX_BYTES else None
    if not notebook or len(notebook["cells"]) > MAX_CELLS:
        why = file.problem or f"it is no notebook of at most {MAX_CELLS:,} cells and {MAX_BYTES:,} bytes"
        return Submission(by_name, f"{file.name} cannot be read: {why}.")
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    exercise_cells = {exercise_cell_id(cell): text_of(cell) for cell in cells}
    verdicts = [verdict for cell in cells for verdict in verdicts_in(as_list(cell.get("outputs")))]
    return Submission(
        lesson_of(notebook)
        if lesson_of(notebook) in course.paths
        else _by_cells(set(exercise_cells), course) or by_name,
        course=course_of_notebook(notebook),
        language=language_of(notebook) if language_of(notebook) in LANGUAGES else ENGLISH,
        code=[text_of(cell).encode(errors="replace").decode() for cell in cells],
        exercise_cells=exercise_cells,
        saved_passes={str(verdict.get("exercise")) for verdict in verdicts if verdict.get("status") == "passed"},
    )


def _by_cells(ids: set[str], course: Course) -> str:
    """The one lesson that has the most of these answers and checks."""
    shared = {name: len(ids & {cell.id for cell in course.lesson(name).code}) for name in course.paths if any(ids)}
    best = [name for name in shared if shared[name] == max(shared.values()) > 0]
    return best[0] if len(best) == 1 else ""

"""Read a notebook that was handed in, and tell which lesson it is."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lessonlib.authoring.editions import read_edition
from lessonlib.authoring.source import Lesson, source_paths
from lessonlib.grading.download import File
from lessonlib.i18n import ENGLISH, LANGUAGES
from lessonlib.learner.exercise_cells import exercise_cell_id
from lessonlib.learner.notebook_files import read_notebook, stamp_of
from lessonlib.learner.verdicts import verdicts_in
from lessonlib.messages.json_values import as_list

MAX_BYTES, MAX_CELLS = 64 * 1024**2, 2000
NAME = re.compile(r"\.ipynb(\.json|\.txt)?$", re.I)
CHANGED_NAME = re.compile(r"\.json$|\.txt$|^[^.]*$", re.I)  # as a browser or mail program may leave it


class Course:
    """Reads a lesson only when it is needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paths = {path.stem: path for path in source_paths(folder)}
        self._read = cache(read_edition)

    def lesson(self, name: str, language: str = ENGLISH) -> Lesson:
        return self._read(self.paths[name], language)


@dataclass
class Submission(File):
    """A notebook, or a file that may hold one but cannot be read."""

    lesson: str = ""  # "" if it is none of this course's
    course: str = ""  # as it is stamped
    language: str = ENGLISH
    code: list[str] = field(default_factory=list)
    exercise_cells: dict[str, str] = field(default_factory=dict)  # the text of each answer and check, by id
    saved_passes: set[str] = field(default_factory=set)


def submissions(files: list[File]) -> list[Submission]:
    return [file for file in files if isinstance(file, Submission)]


def identify(file: File, course: Course) -> File:
    """As a Submission, if it is one. A backup never counts."""
    name, notebook = file.parts[-1], None
    is_expected = file.problem or (file.path and NAME.search(name))
    if "backups" in file.parts[1:-1] or not (is_expected or CHANGED_NAME.search(name)):
        return file
    with suppress(OSError):
        if file.path and file.path.stat().st_size <= MAX_BYTES:
            notebook = read_notebook(file.path.read_bytes())
    if not (notebook or is_expected):
        return file
    by_name = max((lesson for lesson in course.paths if lesson in name), key=len, default="")
    if not notebook or len(notebook["cells"]) > MAX_CELLS:
        why = file.problem or f"it is no notebook of at most {MAX_CELLS:,} cells and {MAX_BYTES:,} bytes"
        return Submission(file.parts, problem=f"{file.name} cannot be read: {why}.", lesson=by_name)
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    exercise_cells = {exercise_cell_id(cell): cell["source"] for cell in cells}
    verdicts = [verdict for cell in cells for verdict in verdicts_in(as_list(cell.get("outputs")))]
    stamp = stamp_of(notebook)
    return Submission(
        file.parts,
        file.path,
        lesson=stamp.lesson if stamp.lesson in course.paths else _by_cells(set(exercise_cells), course) or by_name,
        course=stamp.course,
        language=stamp.language if stamp.language in LANGUAGES else ENGLISH,
        code=[cell["source"].encode(errors="replace").decode() for cell in cells],
        exercise_cells=exercise_cells,
        saved_passes={str(verdict.get("exercise")) for verdict in verdicts if verdict.get("status") == "passed"},
    )


def _by_cells(ids: set[str], course: Course) -> str:
    """Some editors drop the stamp. This is the one lesson that has the most of these answers and checks."""
    shared = {name: len(ids & {cell.id for cell in course.lesson(name).code}) for name in course.paths if any(ids)}
    best = [name for name in shared if shared[name] == max(shared.values()) > 0]
    return best[0] if len(best) == 1 else ""

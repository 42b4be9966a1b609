"""Read a submitted notebook, and tell which lesson it is."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from lessonlib.authoring.source import Cell, Exercise, Lesson
from lessonlib.grading.statements import Statement, statements
from lessonlib.i18n import _
from lessonlib.learner.stamps import fingerprint, language_of, lesson_of, stamp_of
from lessonlib.messages.json_values import as_dict

MAX_NOTEBOOK_BYTES = 64 * 1024**2
MAX_CODE = 500_000  # characters in all of a notebook's code cells


@dataclass(frozen=True, eq=False)
class Written:
    """One statement, at its place in a submitted notebook."""

    statement: Statement
    cell: int  # among the code cells


@dataclass(frozen=True)
class Submission:
    claims: str  # the lesson that its metadata names, if any
    language: str  # of its edition
    has_newer_python: bool
    ids: list[str]  # of each code cell
    sources: list[str]
    written: list[Written]
    is_as_handed: dict[str, bool]  # by id, for the cells that the notebook's stamp knows

    @property
    def checks(self) -> dict[str, Statement]:
        """Its own copy of each check, by exercise."""
        return {each.statement.check: each.statement for each in reversed(self.written) if each.statement.check}


def read_submission(path: Path, name: str) -> Submission:
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise ValueError(_("over the limit of {limit:,} bytes").format(limit=MAX_NOTEBOOK_BYTES))
        notebook = json.loads(path.read_bytes())
        cells = [cell for cell in notebook["cells"] if cell.get("cell_type") == "code"]
        sources = [_tidy("".join(cell.get("source") or "")) for cell in cells]
        if sum(map(len, sources)) > MAX_CODE:
            raise ValueError(_("over the limit of {limit:,} characters of code").format(limit=MAX_CODE))
    except (OSError, ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        cause = getattr(error, "strerror", error) if isinstance(error, OSError | ValueError) else _("no list of cells")
        words = _("{name} is not a readable notebook ({cause}). Save and submit it again.")
        raise ValueError(words.format(name=name, cause=cause)) from None
    metadata, stamp = as_dict(notebook.get("metadata")), stamp_of(notebook)
    stamped = [cell for cell in cells if str(cell.get("id")) in stamp and cell.get("source")]
    version = re.findall(r"\d{1,3}", str(as_dict(metadata.get("language_info")).get("version")))
    return Submission(
        claims=lesson_of(notebook),
        language=language_of(notebook),
        has_newer_python=tuple(map(int, version[:2])) > sys.version_info[:2],
        ids=[str(cell.get("id")) for cell in cells],
        sources=sources,
        written=[Written(statement, n) for n, source in enumerate(sources) for statement in statements(source)],
        is_as_handed={str(cell["id"]): fingerprint(cell) == stamp[str(cell["id"])] for cell in stamped},
    )


def _tidy(source: str) -> str:
    return re.sub(r"\r\n?", "\n", source).strip("\n").encode(errors="replace").decode()


def names_to_write(answer: Cell) -> set[str]:
    """What the learner is asked to define in this cell."""
    stub = statements(answer.stub)
    gaps = [statement for statement in stub if statement.has_gap]
    return {name for statement in gaps or stub for name in statement.binds}


def names_asked(exercise: Exercise) -> set[str]:
    return {name for answer in exercise.answers for name in names_to_write(answer)}


def identify(submission: Submission, file_name: str, lessons: dict[str, Lesson]) -> Lesson | None:
    """By the exercises in it, then by its metadata, and only then by the file's name, which may be anything."""
    bound = {name for each in submission.written for name in each.statement.binds}
    checks, signs = submission.checks, {}
    for lesson in lessons.values():
        signs[lesson.name] = sum(exercise.name in checks for exercise in lesson.exercises)
        for answer in (cell for cell in lesson.code if cell.kind == "answer"):
            signs[lesson.name] += (answer.id in submission.ids) + bool(names_to_write(answer) & bound)
    most = max(signs.values())
    best = [name for name in signs if signs[name] == most]
    if submission.claims in lessons and (signs[submission.claims] or most < 2):
        return lessons[submission.claims]
    if len(best) == 1 and most >= 2:
        return lessons[best[0]]
    return named_lesson(file_name, lessons)


def named_lesson(file_name: str, lessons: dict[str, Lesson]) -> Lesson | None:
    named = [name for name in lessons if name.casefold() in file_name.casefold()]
    return lessons[max(named, key=len)] if named else None

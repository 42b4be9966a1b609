"""The files that learners get from a course or a hand-out."""

import os
import re
from itertools import product
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.i18n import TRANSLATIONS, _, speaking
from lessonlib.learner import links
from lessonlib.learner.cells import fingerprints, lesson_of, our_metadata, parse, serialise, text_of
from lessonlib.learner.links import Titles, is_lesson
from lessonlib.learner.record import Files, Record, checksum
from lessonlib.locations import data_folders, skills_folder, stock_course
from lessonlib.messages.json_values import Json

LEFTOVERS = re.compile(r"__pycache__|\.ipynb_checkpoints|\.git|\.DS_Store|\.env|#.*#|.*(~|\.swp|\.orig|\.bak)")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
GUIDE = "docs/offline-model.md"


def english_name(name: str) -> str:
    """A translated lesson travels as zh/NAME.ipynb, beside the English one."""
    folder, _slash, rest = name.partition("/")
    return rest if folder in TRANSLATIONS and is_lesson(rest) else name


def files_under(folder: Path, prefix: str, above: frozenset[Path] = frozenset()) -> Files:
    """Links are followed, unless they lead back up."""
    found: Files = {}
    above |= {folder.resolve()}
    for path in sorted(path for path in folder.glob("*") if not LEFTOVERS.fullmatch(path.name)):
        if path.is_file():
            found[prefix + path.name] = path.read_bytes()
        elif path.is_dir() and not any(place.is_relative_to(path.resolve()) for place in above):
            found |= files_under(path, f"{prefix}{path.name}/", above)
    return found


def linked_file(course: Path, name: str) -> Path | None:
    """Only pictures may come from among the sources, and a notebook is handed out only as a lesson."""
    if name.startswith(("/", "..")) or name.endswith(".ipynb"):
        return None
    sources = course / "notebooks" / "source"
    for path in (course / "notebooks" / name, sources / name):
        is_source = path.resolve().is_relative_to(sources.resolve())
        if os.path.isfile(path) and (not is_source or name.lower().endswith(PICTURES)):
            return path
    return None


def files_beside(course: Path, prose: list[str]) -> Files:
    """The skills, the fixtures, the offline model's guide, and the files that these texts link to."""
    found = files_under(skills_folder(course), "skills/") | {GUIDE: (stock_course() / GUIDE).read_bytes()}
    for folder in reversed(data_folders(course)):
        found |= files_under(folder, "data/")
    for name in (name for text in prose for name in links.links(text)):
        if path := linked_file(course, name):
            found[name] = path.read_bytes()
    return found


def built_notebooks(course: Path) -> Files:
    """Without those whose source or catalog has since been deleted."""
    sources, found = course / "notebooks" / "source", {}
    for path in sorted((course / "notebooks").glob("*.ipynb")):
        content = path.read_bytes()
        if (sources / f"{path.stem}.py").is_file() or not sources.is_dir() or not lesson_of(parse(content) or {}):
            found[path.name] = content
    for name, language in product(list(found), TRANSLATIONS):
        path = course / "notebooks" / language / name
        if path.is_file() and (sources / language / f"{path.stem}.po").is_file():
            found[f"{language}/{name}"] = path.read_bytes()
    if not found:
        words = _("{course} has no built notebooks. Check the path, or run: lessonlib build --course {course}")
        raise UserError(words.format(course=course))
    return found


def from_course(course: Path, notebooks: Files) -> Files:
    prose = [text_of(cell) for content in notebooks.values() for cell in _text_cells(parse(content))]
    return notebooks | files_beside(course, prose)


def from_handout(folder: Path, record: Record) -> Files:
    """As it was built. What someone has since typed into that folder stays there."""
    paths = {name: folder / name for name in record.files if name not in record.originals}
    found = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    return record.originals | {name: found[name] for name in found if checksum(found[name]) == record.files[name]}


def to_go_back_to(files: Files) -> Files:
    return {name: files[name] for name in files if is_lesson(english_name(name)) or name.startswith("skills/")}


def as_delivered(files: Files, language: str) -> Files:
    """These files as they arrive in a copy. A lesson that is not translated comes in English."""
    files = {name: files.get(f"{language}/{name}", files[name]) for name in sorted(files) if english_name(name) == name}
    lessons = {name: parse(content) for name, content in files.items() if is_lesson(name)}
    titles = {name: _title(notebook) or Path(name).stem for name, notebook in lessons.items()}
    with speaking(language):
        return files | {name: _fresh(name, notebook, titles) for name, notebook in lessons.items() if notebook}


def _text_cells(notebook: Json | None) -> list[Json]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"] if notebook else []


def _title(notebook: Json | None) -> str:
    return links.title_in("".join(map(text_of, _text_cells(notebook)[:1])))


def _fresh(name: str, notebook: Json, titles: Titles) -> bytes:
    """With no outputs, which would give away each prediction, and with a stamp that tells its cells from a learner's.

    The stamp is in the notebook, so that it stays true when an open tab saves an older version over the file.
    """
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    for cell in _text_cells(notebook):
        text = text_of(cell).replace(f"(../{GUIDE}", f"({GUIDE}")
        cell["source"] = links.fitted(text, name, titles, cell is notebook["cells"][-1]).splitlines(keepends=True)
    stamp = {"edition": checksum(serialise(notebook))[:12], "given": fingerprints(notebook["cells"])}
    notebook["metadata"] = notebook.get("metadata", {}) | {"lessonlib": our_metadata(notebook) | stamp}
    return serialise(notebook)

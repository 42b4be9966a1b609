"""The files that learners get from a course or a hand-out, and the form in which they arrive."""

import os
import re
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.i18n import TRANSLATIONS, _, speaking
from lessonlib.learner.links import Titles, fitted, is_lesson, links
from lessonlib.learner.manifest import Files, Manifest, checksum
from lessonlib.learner.notebook_files import fingerprints, notebook_bytes, read_notebook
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
    for name in (name for text in prose for name in links(text)):
        if path := linked_file(course, name):
            found[name] = path.read_bytes()
    return found


def built_notebooks(course: Path) -> Files:
    found: Files = {}
    for prefix in ("", *(f"{language}/" for language in TRANSLATIONS)):
        found |= {prefix + path.name: path.read_bytes() for path in course.glob(f"notebooks/{prefix}*.ipynb")}
    if not found:
        words = _("{course} has no built notebooks. Check the path, or run: lessonlib build --course {course}")
        raise UserError(words.format(course=course))
    return found


def from_course(course: Path, notebooks: Files) -> Files:
    prose = [cell["source"] for content in notebooks.values() for cell in _text_cells(read_notebook(content))]
    return notebooks | files_beside(course, prose)


def from_handout(folder: Path, manifest: Manifest) -> Files:
    """As it was built. What someone has since typed into that folder stays there."""
    found = {}
    for name, as_built in manifest.files.items():
        if (folder / name).is_file() and checksum(content := (folder / name).read_bytes()) == as_built:
            found[name] = content
    return found | manifest.originals


def to_go_back_to(files: Files) -> Files:
    return {name: files[name] for name in files if is_lesson(english_name(name)) or name.startswith("skills/")}


def as_delivered(files: Files, language: str) -> Files:
    """These files as they arrive in a copy. A lesson that is not translated comes in English."""
    names = sorted(name for name in files if english_name(name) == name)
    delivered = {name: files.get(f"{language}/{name}", files[name]) for name in names}
    lessons = {name: read_notebook(delivered[name]) for name in names if is_lesson(name)}
    titles = {name: _title(notebook) or Path(name).stem for name, notebook in lessons.items()}
    with speaking(language):
        return delivered | {name: _fresh(name, notebook, titles) for name, notebook in lessons.items() if notebook}


def _text_cells(notebook: Json | None) -> list[Json]:
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"] if notebook else []


def _title(notebook: Json | None) -> str:
    """Its first heading, without what would end a link or a table's column."""
    heading = re.search(r"^# +(.*\S)", "\n".join(cell["source"] for cell in _text_cells(notebook)), re.M)
    return re.sub(r"[\[\]|]", " ", heading[1]) if heading else ""


def _fresh(name: str, notebook: Json, titles: Titles) -> bytes:
    """With no outputs, which would give away each prediction, and a stamp that tells its cells from a learner's."""
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
        elif cell["cell_type"] == "markdown":
            text = cell["source"].replace(f"(../{GUIDE}", f"({GUIDE}")
            cell["source"] = fitted(text, name, titles, is_last=cell is notebook["cells"][-1])
    stamp = {"edition": checksum(notebook_bytes(notebook))[:12], "given": fingerprints(notebook["cells"])}
    notebook["metadata"]["lessonlib"] = notebook["metadata"].get("lessonlib", {}) | stamp
    return notebook_bytes(notebook)

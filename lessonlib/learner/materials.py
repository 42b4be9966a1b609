"""The files that learners get from a course or a hand-out, by their names in a copy."""

import posixpath
import re
from collections.abc import Collection
from itertools import product
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lessonlib.authoring.editions import catalog_path
from lessonlib.i18n import TRANSLATIONS, _, speaking
from lessonlib.learner.record import Record, checksum
from lessonlib.learner.stamps import lesson_of, parse, serialise, stamp, text_of
from lessonlib.locations import data_folders, skills_folder

Files = dict[str, bytes]
LEFTOVERS = re.compile(r"__pycache__|\.ipynb_checkpoints|\.git|\.DS_Store|\.env|#.*#|.*(~|\.swp|\.orig|\.bak)")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
LINK = re.compile(
    r"(?P<code>`+)[\s\S]*?(?P=code)"  # first, so that a link which is only quoted is passed over
    r"""|\[(?P<label>[^\[\]]*)\]\( *(?P<inline><[^>]+>|(?:[^()\s]|\([^()]*\))+)(?: +["'][^)]*)? *\)"""
    r"""|\b(?:src|href)=(?P<attribute>"[^"]+"|'[^']+'|[^\s>]+)"""
    r"|^\[[^\]]+\]: *(?P<reference>\S+)",
    re.M,
)


def is_lesson(name: str) -> bool:
    return name.endswith(".ipynb") and "/" not in name


def english_name(name: str) -> str:
    """A translated lesson travels as zh/NAME.ipynb, beside the English one."""
    folder, _slash, rest = name.partition("/")
    return rest if folder in TRANSLATIONS and is_lesson(rest) else name


def in_language(files: Files, language: str) -> Files:
    """A lesson that is not translated comes in English."""
    english = (name for name in files if english_name(name) == name)
    return {name: files.get(f"{language}/{name}", files[name]) for name in english}


def files_under(folder: Path, prefix: str) -> Files:
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not any(LEFTOVERS.fullmatch(part) for part in name.parts):
            found[prefix + name.as_posix()] = path.read_bytes()
    return found


def built_notebooks(course: Path) -> Files:
    """Without those that were built from a source that has since been deleted or renamed."""
    sources = {path.stem for path in (course / "notebooks" / "source").glob("*.py")}
    found = {}
    for path in sorted((course / "notebooks").glob("*.ipynb")):
        content = path.read_bytes()
        if not sources or path.stem in sources or not lesson_of(parse(content) or {}):
            found[path.name] = content
    for name, language in product(list(found), TRANSLATIONS):
        path = course / "notebooks" / language / name
        if path.is_file() and catalog_path(course / "notebooks" / "source" / name, language).is_file():
            found[f"{language}/{name}"] = path.read_bytes()
    if not found:
        raise ValueError(
            _("{course} has no built notebooks. Check the path, or run: lessonlib build --course {course}").format(
                course=course
            )
        )
    return found


def files_beside(course: Path, prose: list[str]) -> Files:
    found = files_under(skills_folder(course), "skills/")
    for folder in reversed(data_folders(course)):
        found |= files_under(folder, "data/")
    for name in (name for text in prose for name in links(text)):
        if path := linked_file(course, name):
            found[name] = path.read_bytes()
    return found


def from_course(course: Path, notebooks: Files) -> Files:
    cells = [cell for content in notebooks.values() for cell in (parse(content) or {"cells": []})["cells"]]
    return notebooks | files_beside(course, [text_of(cell) for cell in cells if cell["cell_type"] == "markdown"])


def from_handout(folder: Path, record: Record) -> Files:
    """As it was built. What someone has since typed into that folder stays there."""
    found = dict(record.originals)
    for name, built in record.files.items():
        if name not in found and (folder / name).is_file():
            content = (folder / name).read_bytes()
            if checksum(content) == built:
                found[name] = content
    return found


def _target(link: re.Match[str]) -> str:
    """The file that a link names, relative to its notebook. Empty for a web address, an anchor or quoted code."""
    written = link["inline"] or link["attribute"] or link["reference"] or ""
    try:
        address = urlsplit(written.strip("<>\"'"))
    except ValueError:
        return ""
    return "" if address.scheme or address.netloc or not address.path else posixpath.normpath(unquote(address.path))


def links(text: str) -> list[str]:
    return list(filter(None, map(_target, LINK.finditer(text))))


def _linked_names(content: bytes) -> list[str]:
    cells = notebook["cells"] if (notebook := parse(content)) else []
    return [name for cell in cells if cell["cell_type"] == "markdown" for name in links(text_of(cell))]


def linked_file(course: Path, name: str) -> Path | None:
    """Only pictures may come from among the sources, and a notebook is handed out only as a lesson."""
    if name.startswith(("/", "..")) or name.endswith(".ipynb"):
        return None
    sources = course / "notebooks" / "source"
    for path in (course / "notebooks" / name, sources / name):
        is_source = path.resolve().is_relative_to(sources.resolve())
        if path.is_file() and (not is_source or name.lower().endswith(PICTURES)):
            return path
    return None


def fresh(name: str, content: bytes, names: Collection[str]) -> bytes:
    """A file as it arrives in a copy that holds `names`. A lesson is stamped, and has no outputs or dead links."""

    def unless_dead(link: re.Match[str]) -> str:
        if link["inline"] and is_lesson(_target(link)) and _target(link) not in names:
            return _("{lesson} (not in this copy)").format(lesson=link["label"])
        return link[0]

    notebook = parse(content) if is_lesson(name) else None
    if not notebook:
        return content
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":  # outputs would give away each prediction, and hide how far the learner has got
            cell.update(outputs=[], execution_count=None)
        elif cell["cell_type"] == "markdown":
            cell["source"] = LINK.sub(unless_dead, text_of(cell)).splitlines(keepends=True)
    stamp(notebook)
    return serialise(notebook)


def all_fresh(files: Files, language: str) -> Files:
    with speaking(language):
        return {name: fresh(name, content, files) for name, content in in_language(files, language).items()}


def to_go_back_to(files: Files) -> Files:
    return {name: files[name] for name in files if is_lesson(english_name(name)) or name.startswith("skills/")}

"""What a copy knows about itself. It is stored twice, since hidden files get lost and visible ones get tidied away."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from lessonlib.files import write_atomically
from lessonlib.i18n import ENGLISH, LANGUAGES, _
from lessonlib.locations import holds_lessons, is_copy, stock_course
from lessonlib.markers import MARKER, RECORD

VERSION = 1
OLD_ORIGINALS = ".originals"  # where a hand-out of release 1 has them
HELD_BACK = "00_NOT_UPDATED.md"  # a hub shows no terminal, so this file stands at the top of the file list


class Unbound(ValueError):
    """The copy cannot tell which course it came from, and a guess could turn it into another."""


@dataclass
class Record:
    course: str = ""  # where updates come from. Empty: the packaged course, or for a hand-out, nowhere
    handout: bool = False
    files: dict[str, str] = field(default_factory=dict)  # each file's checksum as it was handed over
    originals: dict[str, bytes] = field(default_factory=dict)  # a hand-out's lessons and skills, to go back to
    withdrawn: list[str] = field(default_factory=list)  # what earlier builds of a hand-out held
    language: str = ENGLISH

    @property
    def course_path(self) -> Path:
        return Path(os.fsdecode(self.course.encode(errors="surrogateescape"))) if self.course else stock_course()

    def bind(self, course: Path) -> None:
        is_stock = course.resolve() == stock_course()
        self.course = "" if is_stock else os.fsencode(course.resolve()).decode(errors="surrogateescape")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def put(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, [content])


def free_backup(folder: Path, path: Path) -> Path:
    names = (folder / "backups" / f"{path.stem}.{n}{path.suffix}" for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _read(path: Path) -> Record | None:
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        if stored["version"] > VERSION:
            raise RuntimeError(
                _("{parent} was made by a newer lessonlib. Upgrade lessonlib to use it.").format(parent=path.parent)
            )
        originals = {name: text.encode(errors="surrogateescape") for name, text in stored.get("originals", {}).items()}
        files, withdrawn = dict(stored["files"]), list(stored.get("withdrawn", []))
        language = stored["language"] if stored.get("language") in LANGUAGES else ENGLISH
        names = [Path(name) for name in [*files, *originals, *withdrawn]]
        if not any(name.anchor or ".." in name.parts for name in names):
            return Record(str(stored["course"]), bool(stored["handout"]), files, originals, withdrawn, language)
    return None


def read_record(folder: Path) -> Record:
    """A folder that was never a copy has an empty record."""
    hidden, visible = _read(folder / MARKER), _read(folder / RECORD)
    if hidden and visible and (hidden.handout or not visible.handout):  # the hidden one is written first
        visible.course, visible.handout, visible.language = hidden.course, hidden.handout, hidden.language
    record = visible or hidden or _without_record(folder)
    if record.handout and not record.originals:
        for path in sorted((folder / OLD_ORIGINALS).rglob("*")):
            if path.is_file():
                record.originals[path.relative_to(folder / OLD_ORIGINALS).as_posix()] = path.read_bytes()
    return record


def _without_record(folder: Path) -> Record:
    if (folder / OLD_ORIGINALS).is_dir():
        return Record(handout=True)
    if is_copy(folder) or holds_lessons(folder):
        words = _(
            "{folder} has lost the record of its course, or that record is damaged. Name the course or hand-out that it"
            " came from, and your work will be kept: lessonlib init {folder} --course DIR. The stock course is {stock}"
        )
        raise Unbound(words.format(folder=folder, stock=stock_course()))
    return Record()


def save_marker(folder: Path, record: Record) -> None:
    """The small, hidden half. Saved before any other file, so that a copy that is cut short knows its course."""
    put(folder / MARKER, json.dumps(_essentials(record), indent=1).encode())


def save_record(folder: Path, record: Record) -> None:
    save_marker(folder, record)
    originals = {name: content.decode(errors="surrogateescape") for name, content in record.originals.items()}
    whole = _essentials(record) | {"withdrawn": record.withdrawn, "originals": originals}
    put(folder / RECORD, json.dumps(whole, indent=1).encode())


def _essentials(record: Record) -> dict[str, object]:
    return {"version": VERSION} | {name: getattr(record, name) for name in ("course", "handout", "language", "files")}


def course_of(folder: Path) -> Path:
    """Where the sources are, for a course or a copy of one."""
    if not is_copy(folder):
        return folder
    record = read_record(folder)
    if record.handout:
        raise ValueError(f"{folder} is a hand-out, which has no sources. Name your course with --course DIR.")
    return record.course_path

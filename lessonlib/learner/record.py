"""What a copy knows about itself, and the two precautions of whatever changes it: a lock, and backups."""

import hashlib
import json
import os
import shutil
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from lessonlib.browser import IN_BROWSER
from lessonlib.errors import UserError
from lessonlib.files import decode, write_atomically
from lessonlib.i18n import ENGLISH, LANGUAGES, _
from lessonlib.locations import holds_lessons, is_copy, stock_course
from lessonlib.markers import MARKER, RECORD

VERSION = 2
LOCK = ".lessonlib.lock"
OLD_ORIGINALS = ".originals"  # where a hand-out of release 1 has them
Files = dict[str, bytes]  # by their names in a copy


class Unbound(UserError):
    """The copy cannot tell which course it came from, and a guess could turn it into another."""


@dataclass
class Record:
    course: str = ""  # where updates come from. Empty: the packaged course, or for a hand-out, nowhere
    handout: bool = False
    language: str = ENGLISH
    held_back: list[str] = field(default_factory=list)  # edited files whose originals have changed
    withdrawn: list[str] = field(default_factory=list)  # what earlier builds of a hand-out held
    files: dict[str, str] = field(default_factory=dict)  # each file's checksum as it was handed over
    originals: Files = field(default_factory=dict)  # a hand-out's lessons and skills, to go back to

    @property
    def course_path(self) -> Path:
        return Path(os.fsdecode(self.course.encode(errors="surrogateescape"))) if self.course else stock_course()

    def bind(self, course: Path) -> None:
        is_stock = course.resolve() == stock_course()
        self.course = "" if is_stock else os.fsencode(course.resolve()).decode(errors="surrogateescape")


def read_record(folder: Path) -> Record:
    """A folder that was never a copy has an empty record. Version 1 has fewer fields, and may be in a hidden file."""
    record = _read(folder / RECORD) or _read(folder / MARKER)
    if (old := folder / OLD_ORIGINALS).is_dir():
        record = record or Record(handout=True)
        record.originals = {path.name: path.read_bytes() for path in old.glob("*.ipynb")} | record.originals
    if not record and (is_copy(folder) or holds_lessons(folder)):
        words = _(
            "{folder} has lost the record of its course, or that record is damaged. Name the course or hand-out that it"
            " came from, and your work will be kept: lessonlib init {folder} --course DIR. The stock course is {stock}"
        )
        raise Unbound(words.format(folder=folder, stock=stock_course()))
    return record or Record()


def _read(path: Path) -> Record | None:
    version, record = 0, None
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        stored = json.loads(decode(path.read_bytes(), path))
        version = int(stored.pop("version"))
        found = Record(**stored | {"course": str(stored["course"]), "files": dict(stored["files"])})
        texts = stored.get("originals", {})
        found.originals = {name: text.encode(errors="surrogateescape") for name, text in texts.items()}
        names = [Path(name) for name in [*found.files, *found.originals, *found.withdrawn, *found.held_back]]
        if found.language in LANGUAGES and not any(name.anchor or ".." in name.parts for name in names):
            record = found
    if version > VERSION:
        words = _("{parent} was made by a newer lessonlib. Upgrade lessonlib to use it.")
        raise UserError(words.format(parent=path.parent))
    return record


def save_record(folder: Path, record: Record) -> None:
    originals = {name: content.decode(errors="surrogateescape") for name, content in record.originals.items()}
    put(
        folder / RECORD, json.dumps({"version": VERSION} | asdict(record) | {"originals": originals}, indent=1).encode()
    )
    (folder / MARKER).unlink(missing_ok=True)
    shutil.rmtree(folder / OLD_ORIGINALS, ignore_errors=True)


def course_of(folder: Path) -> Path:
    """Where the sources are, for a course or a copy of one."""
    if not is_copy(folder):
        return folder
    record = read_record(folder)
    if record.handout:
        raise UserError(f"{folder} is a hand-out, which has no sources. Name your course with --course DIR.")
    return record.course_path


def locked(folder: Path) -> AbstractContextManager[object]:
    """One command at a time changes a copy."""
    if IN_BROWSER or not is_copy(folder) or not os.access(folder, os.W_OK):  # no second process, or no work to lose
        return nullcontext()
    from filelock import FileLock

    return FileLock(folder / LOCK)


def free_backup(folder: Path, name: str) -> str:
    names = (f"backups/{Path(name).stem}.{n}{Path(name).suffix}" for n in count(1))
    return next(name for name in names if not os.path.lexists(folder / name))


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def put(path: Path, content: bytes) -> None:
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, [content])

"""What a working copy or a hand-out knows about itself: where it came from, and which files it was given."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.i18n import ENGLISH, LANGUAGES, _
from lessonlib.learner.safe_changes import put
from lessonlib.locations import holds_lessons, is_copy, stock_course
from lessonlib.manifest_file import MANIFEST, OLD_MANIFEST, stored_manifest
from lessonlib.messages.json_values import Json

VERSION = 2
OLD_ORIGINALS = ".originals"  # where a hand-out of release 1 has them
Files = dict[str, bytes]  # by their names in a copy


class LostManifest(UserError):
    """The copy cannot tell which course it came from, and a guess could turn it into another."""


@dataclass
class Manifest:
    course: str = ""  # where updates come from. Empty: the packaged course, or for a hand-out, nowhere
    handout: bool = False  # a hand-out, or a copy of one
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


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_manifest(folder: Path) -> Manifest:
    """A folder that was never a copy has an empty one."""
    stored = stored_manifest(folder) or {}
    if isinstance(version := stored.pop("version", None), int) and version > VERSION:
        raise UserError(_("{parent} was made by a newer lessonlib. Upgrade lessonlib to use it.").format(parent=folder))
    manifest = _unless_damaged(stored)
    if (old := folder / OLD_ORIGINALS).is_dir():
        manifest = manifest or Manifest(handout=True)
        manifest.originals = {path.name: path.read_bytes() for path in old.glob("*.ipynb")} | manifest.originals
    if not manifest and (is_copy(folder) or holds_lessons(folder)):
        words = _(
            "{folder} has lost the record of its course, or that record is damaged. Name the course or hand-out that it"
            " came from, and your work will be kept: lessonlib init {folder} --course DIR. The stock course is {stock}"
        )
        raise LostManifest(words.format(folder=folder, stock=stock_course()))
    return manifest or Manifest()


def _unless_damaged(stored: Json) -> Manifest | None:
    """Version 1 has fewer fields. No name may lead out of the copy, since updates write and remove by name."""
    try:
        originals = {name: text.encode(errors="surrogateescape") for name, text in stored.get("originals", {}).items()}
        manifest = replace(Manifest(**stored), course=str(stored["course"]), originals=originals)
        names = [Path(name) for name in [*manifest.files.keys(), *originals, *manifest.withdrawn, *manifest.held_back]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    leads_out = any(name.anchor or ".." in name.parts for name in names)
    return manifest if manifest.language in LANGUAGES and not leads_out else None


def save_manifest(folder: Path, manifest: Manifest) -> None:
    originals = {name: content.decode(errors="surrogateescape") for name, content in manifest.originals.items()}
    stored = {"version": VERSION} | asdict(manifest) | {"originals": originals}
    put(folder / MANIFEST, json.dumps(stored, indent=1).encode())
    (folder / OLD_MANIFEST).unlink(missing_ok=True)
    shutil.rmtree(folder / OLD_ORIGINALS, ignore_errors=True)


def course_of(folder: Path) -> Path:
    """Where the sources are, for a course or a copy of one."""
    if not is_copy(folder):
        return folder
    manifest = read_manifest(folder)
    if manifest.handout:
        raise UserError(f"{folder} is a hand-out, which has no sources. Name your course with --course DIR.")
    return manifest.course_path

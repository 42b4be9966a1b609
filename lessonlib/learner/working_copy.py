"""Make the learner's own copy of a course or a hand-out, and bring it up to date. Nothing they typed is lost."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from lessonlib.i18n import ENGLISH, N_, _, speaking
from lessonlib.learner.matching import Cause, Doubt
from lessonlib.learner.materials import (
    Files,
    all_fresh,
    built_notebooks,
    english_name,
    from_course,
    from_handout,
    in_language,
    is_lesson,
    to_go_back_to,
)
from lessonlib.learner.merging import merge
from lessonlib.learner.record import (
    HELD_BACK,
    OLD_ORIGINALS,
    Record,
    Unbound,
    checksum,
    free_backup,
    put,
    read_record,
    save_marker,
    save_record,
)
from lessonlib.learner.stamps import edition_of, fingerprints, parse, serialise, stamp_of
from lessonlib.locations import holds_lessons, is_copy, stock_course

DOUBTS: dict[Cause, str] = {
    "unreadable": N_("It cannot be read as a notebook."),
    "unrecognised": N_("Its cells cannot be matched with the lesson's."),
    "several answers": N_("It is not clear which of your cells is the answer to an exercise."),
    "order": N_("Cells of yours that depend on each other would change places."),
}


def require_own_folder(folder: Path, course: Path) -> None:
    place = folder.resolve()
    if folder.is_file() or (folder / "notebooks" / "source").is_dir() or (folder / "source").is_dir():
        raise ValueError(
            _("{folder} is a file or a course. Choose a folder of its own for the copy.").format(folder=folder)
        )
    if any(place.is_relative_to((course / part).resolve()) for part in ("notebooks", "skills")):
        raise ValueError(
            _("{folder} is among the files that the course hands out. Choose a folder outside them.").format(
                folder=folder
            )
        )


def make_working_copy(folder: Path, course: Path | None, language: str | None = None) -> list[str]:
    """Create or refresh it, and return what the learner should know."""
    try:
        record = read_record(folder)
    except Unbound:
        if not course:
            raise
        record = Record()
    if course and is_copy(course) and not is_copy(folder):
        record.language = read_record(course).language
    is_switching = language not in (None, record.language)
    record.language = language or record.language
    update = _Update(folder, record, dict(record.originals), is_switching)
    with speaking(record.language):
        update.run(course)
    return update.done + update.held_back


def default_course(folder: Path) -> Path | None:
    """A new copy that is made from inside a course is of that course."""
    is_in_course = Path("notebooks/source").is_dir() and Path.cwd() != stock_course()
    return Path() if is_in_course and not is_copy(folder) and not holds_lessons(folder) else None


@dataclass
class _Update:
    folder: Path
    record: Record
    earlier_originals: Files
    is_switching: bool  # to another language
    done: list[str] = field(default_factory=list)
    held_back: list[str] = field(default_factory=list)

    def run(self, named: Path | None) -> None:
        folder, record = self.folder, self.record
        course = named or record.course_path
        is_unbound = named.resolve() == folder.resolve() if named else not record.course
        is_gone = not named and not course.is_dir()
        if record.handout and self.is_switching and (is_unbound or is_gone):
            self._apply(record.originals, set())
        elif record.handout and is_unbound:
            self.done.append(_("This is a hand-out. To update it from a newer one, add: --course THAT_FOLDER"))
        elif is_gone:
            words = _("The course that this copy came from is no longer at {course}, so nothing was updated.")
            self.done.append(words.format(course=record.course))
        else:
            require_own_folder(folder, course)
            if is_copy(course) and read_record(course).handout:
                self._from_handout(course)
            else:
                self._from_course(course)

    def _from_course(self, course: Path) -> None:
        if self.record.handout:
            words = _(
                "{folder} is a hand-out, and {course} is not. Update it from a folder made by lessonlib build "
                "--handout."
            )
            raise ValueError(words.format(folder=self.folder, course=course))
        files = from_course(course, built_notebooks(course))
        self.record.bind(course)
        self._apply(files, self.record.files.keys() - files.keys())

    def _from_handout(self, handout: Path) -> None:
        """Hand-outs add up, as when each week has its own. Only what the instructor took out goes."""
        source, record = read_record(handout), self.record
        source.files.pop(HELD_BACK, None)
        offered = from_handout(handout, source)
        if not any(map(is_lesson, offered)):
            raise ValueError(
                _("The hand-out in {handout} is incomplete. Ask your instructor to build it again.").format(
                    handout=handout
                )
            )
        for name in sorted(source.files.keys() - offered.keys()):
            words = _("Passed over {name}, which was changed in the hand-out after it was built. Tell your instructor.")
            self.held_back.append(words.format(name=name))
        replaced = {*source.withdrawn, *offered}
        staying = {name: content for name, content in record.originals.items() if english_name(name) not in replaced}
        files = staying | offered
        withdrawn = record.files.keys() - files.keys() - source.files.keys()
        if record.handout:
            withdrawn = {name for name in withdrawn if name in source.withdrawn or is_lesson(name)}
        record.handout, record.originals = True, to_go_back_to(files)
        record.bind(handout)
        self._apply(files, withdrawn)

    def _apply(self, files: Files, withdrawn: set[str]) -> None:
        language = self.record.language
        as_built = in_language(files, language)
        if self.is_switching and language != ENGLISH and as_built == in_language(files, ENGLISH):
            self.done.append(_("This course has no edition in that language, so its lessons are in English."))
        save_marker(self.folder, self.record)
        try:
            for name, content in all_fresh(files, language).items():
                self._deliver(name, content, as_built[name])
            for name in sorted(withdrawn - {HELD_BACK}):
                self._withdraw(name)
            self._list_what_was_held_back()
        finally:
            save_record(self.folder, self.record)
        shutil.rmtree(self.folder / OLD_ORIGINALS, ignore_errors=True)  # they are in the record now

    def _is_untouched(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and checksum(path.read_bytes()) == self.record.files.get(name)

    def _deliver(self, name: str, content: bytes, as_built: bytes) -> None:
        path = self.folder / name
        if not os.path.lexists(path) or (path.is_file() and path.read_bytes() == content):
            put(path, content)
        elif self._is_untouched(name):
            put(path, content)
            if not self.is_switching:
                self.done.append(_("Updated {name}, which you had not changed.").format(name=name))
        elif is_lesson(name):
            try:
                if not self._carry_over(name, content, as_built):
                    return
            except Doubt as doubt:
                self._hold_back(name, _(DOUBTS[doubt.cause]))
                return
        elif self.record.files.get(name) != checksum(content):
            self._hold_back(name, _("You have edited it."))
            return
        self.record.files[name] = checksum(content)

    def _carry_over(self, name: str, content: bytes, as_built: bytes) -> bool:
        """Returns whether there was anything new."""
        path, handed_over = self.folder / name, self.record.files.get(name)
        saved = path.read_bytes() if path.is_file() else b""
        notebook, new = parse(saved), parse(content)
        given = stamp_of(notebook or {})
        if given and new and edition_of(notebook or {}) == edition_of(new):
            return False
        if not given and handed_over == checksum(as_built):
            return False  # as release 1 handed it over, and the lesson is still the same
        try:
            if not notebook or not new:
                raise Doubt("unreadable")
            if not given and checksum(self.earlier_originals.get(name, b"")) == handed_over:
                given = fingerprints(parse(self.earlier_originals[name]) or {"cells": []})
            if not given and fingerprints(notebook) == fingerprints(new):
                return False
            backup = free_backup(self.folder, path)
            merged = merge(notebook, new, given, backup.relative_to(self.folder).as_posix())
        except Doubt:
            if not given and handed_over == checksum(content):
                return False  # the learner has spoilt it, but there is nothing new to miss
            raise
        put(backup, saved)
        if path.read_bytes() != saved:  # an open tab has saved it just now
            return self._carry_over(name, content, as_built)
        put(path, serialise(merged))
        words = _(
            "Updated {name} and carried your work over. The old one is in {backup}. If it is open, choose File > Reload"
            " Notebook from Disk; or, to keep unsaved edits, save it with Overwrite and run this again."
        )
        self.done.append(words.format(name=name, backup=backup))
        return True

    def _hold_back(self, name: str, cause: str) -> None:
        if is_lesson(name) or name.startswith("skills/"):
            remedy = _("To get the new one, with yours kept in backups/, run: lessonlib reset {name}")
            remedy = remedy.format(name=name.removeprefix("skills/").partition("/")[0].removesuffix(".ipynb"))
        else:
            remedy = _("To get the new one, rename yours, then run: lessonlib init")
        words = _("Kept your {name}. The original has changed. {cause} {remedy}")
        self.held_back.append(words.format(name=name, cause=cause, remedy=remedy))

    def _withdraw(self, name: str) -> None:
        """Remove a file, unless the learner has changed it."""
        if self._is_untouched(name):
            (self.folder / name).unlink()
            for parent in Path(name).parents[:-2]:
                if not any((self.folder / parent).iterdir()):
                    (self.folder / parent).rmdir()
            if is_lesson(name):
                self.done.append(_("Removed {name}, which is no longer in the course.").format(name=name))
        elif is_lesson(name) and (self.folder / name).exists():
            words = _(
                "Kept your {name}, which is no longer in the course. If the lesson has a new name, copy your answers"
                " there. To end this note, move yours to another folder."
            )
            self.held_back.append(words.format(name=name))
            return
        self.record.files.pop(name, None)

    def _list_what_was_held_back(self) -> None:
        path = self.folder / HELD_BACK
        if not self.held_back:
            self._withdraw(HELD_BACK)
            return
        how = _(
            "To run a command from a notebook, type it in a new cell with a ! in front. This page is written anew each"
            " time that the workbook starts."
        )
        content = "\n\n".join([_("# Some updates have not reached your copy"), *self.held_back, how + "\n"]).encode()
        if path.is_file() and not self._is_untouched(HELD_BACK) and path.read_bytes() != content:
            put(free_backup(self.folder, path), path.read_bytes())
        put(path, content)
        self.record.files[HELD_BACK] = checksum(content)

"""Make the learner's own copy of a course or a hand-out, and bring it up to date. Nothing they typed is lost."""

import os
from collections.abc import Iterator
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.i18n import ENGLISH, _, join_sentences, speaking
from lessonlib.learner import materials
from lessonlib.learner.cells import lesson_of, our_metadata, parse, serialise
from lessonlib.learner.links import is_lesson
from lessonlib.learner.merging import merge
from lessonlib.learner.record import (
    Files,
    Record,
    Unbound,
    checksum,
    free_backup,
    locked,
    put,
    read_record,
    save_record,
)
from lessonlib.locations import is_copy

OLD_NOTICE = "00_NOT_UPDATED.md"  # release 2 wrote this file where a copy now has `held_back`


def require_own_folder(folder: Path, course: Path) -> None:
    if folder.is_file() or (folder / "notebooks" / "source").is_dir() or (folder / "source").is_dir():
        words = _("{folder} is a file or a course. Choose a folder of its own for the copy.")
        raise UserError(words.format(folder=folder))
    if any(folder.resolve().is_relative_to((course / part).resolve()) for part in ("notebooks", "skills")):
        words = _("{folder} is among the files that the course hands out. Choose a folder outside them.")
        raise UserError(words.format(folder=folder))


def make_working_copy(folder: Path, course: Path | None, language: str | None = None) -> list[str]:
    """Create or update it, and return what the learner should know."""
    with locked(folder):
        try:
            record = read_record(folder)
        except Unbound:
            if not course:
                raise
            record = Record()
        if course and is_copy(course) and not is_copy(folder):
            record.language = read_record(course).language
        record.language = language or record.language
        with speaking(record.language):
            return list(_update(folder, record, course, is_switching=bool(language)))


def _update(folder: Path, record: Record, named: Path | None, is_switching: bool) -> Iterator[str]:
    course = named or record.course_path
    is_alone = record.handout and (course.resolve() == folder.resolve() or not (named or record.course))
    if is_alone or not (named or course.is_dir()):
        if not (is_switching and record.handout):
            gone = _("The course that this copy came from is no longer at {course}, so nothing was updated.")
            alone = _("This is a hand-out. To update it from a newer one, add: --course THAT_FOLDER")
            yield alone if is_alone else gone.format(course=course)
            return
        files, withdrawn = record.originals, set[str]()
    else:
        require_own_folder(folder, course)
        if is_copy(course) and (source := read_record(course)).handout:
            files, withdrawn = _from_handout(course, source, record)
            words = _("Passed over {name}, which was changed in the hand-out after it was built. Tell your instructor.")
            yield from (words.format(name=name) for name in sorted(source.files.keys() - files.keys()))
        elif record.handout:
            words = _(
                "{folder} is a hand-out, and {course} is not. Update it from a folder made by"
                " lessonlib build --handout."
            )
            raise UserError(words.format(folder=folder, course=course))
        else:
            files = materials.from_course(course, materials.built_notebooks(course))
            withdrawn = record.files.keys() - files.keys()
        record.bind(course)
    if (
        is_switching
        and record.language != ENGLISH
        and not any(name.startswith(f"{record.language}/") for name in files)
    ):
        yield _("This course has no edition in that language, so its lessons are in English.")
    record.held_back = []
    save_record(folder, record)  # first too, so that a copy that is cut short knows its course
    for name, content in materials.as_delivered(files, record.language).items():
        yield from _deliver(folder, record, name, content, is_switching)
    for name in sorted(withdrawn):
        yield from _withdraw(folder, record, name)
    save_record(folder, record)
    yield from map(why_held_back, record.held_back)


def _from_handout(handout: Path, source: Record, record: Record) -> tuple[Files, set[str]]:
    """What the copy should hold, and what must go. Hand-outs add up, as when each week has its own."""
    offered = materials.from_handout(handout, source)
    if not any(map(is_lesson, offered)):
        words = _("The hand-out in {handout} is incomplete. Ask your instructor to build it again.")
        raise UserError(words.format(handout=handout))
    replaced = {*source.withdrawn, *offered}
    files = {name: old for name, old in record.originals.items() if materials.english_name(name) not in replaced}
    files |= offered
    absent = record.files.keys() - files.keys() - source.files.keys()
    withdrawn = {name for name in absent if name in source.withdrawn or is_lesson(name) or not record.handout}
    record.handout, record.originals = True, materials.to_go_back_to(files)
    return files, withdrawn | (absent & {OLD_NOTICE})


def _deliver(folder: Path, record: Record, name: str, content: bytes, is_quiet: bool) -> Iterator[str]:
    path, handed_over = folder / name, record.files.get(name)
    saved = path.read_bytes() if path.is_file() else b""
    old, new = (parse(saved), parse(content)) if is_lesson(name) and saved != content else (None, None)
    if not os.path.lexists(path) or saved == content:
        put(path, content)
    elif checksum(saved) == handed_over:
        put(path, content)
        if not is_quiet:
            yield _("Updated {name}, which you had not changed.").format(name=name)
    elif old and new and all("id" in cell for cell in new["cells"]):
        is_new = our_metadata(old).get("edition") != our_metadata(new)["edition"]
        if is_new and (lesson_of(old) or handed_over != checksum(content)):  # an editor may have dropped the stamp
            backup = free_backup(folder, name)
            merged, has_edits = merge(old, new, backup)
            put(folder / backup, saved)
            if path.read_bytes() != saved:  # an open tab has saved it just now
                yield from _deliver(folder, record, name, content, is_quiet)
                return
            put(path, serialise(merged))
            words = _(
                "Updated {name} and carried your work over. The old one is in {backup}. If it is open, choose File >"
                " Reload Notebook from Disk; or, to keep unsaved edits, save it with Overwrite and run this again."
            )
            edits = _("Your edits to the lesson's own cells are only in that backup.") if has_edits else ""
            yield join_sentences(words.format(name=name, backup=folder / backup), edits)
    elif handed_over != checksum(content):
        record.held_back.append(name)
        return
    record.files[name] = checksum(content)


def why_held_back(name: str) -> str:
    if is_lesson(name) or name.startswith("skills/"):
        remedy = _("To get the new one, with yours kept in backups/, run: lessonlib reset {name}")
        remedy = remedy.format(name=name.removeprefix("skills/").partition("/")[0].removesuffix(".ipynb"))
    else:
        remedy = _("To get the new one, rename yours, then run: lessonlib init")
    cause = _("It cannot be read as a notebook.") if is_lesson(name) else _("You have edited it.")
    return _("Kept your {name}. The original has changed. {cause} {remedy}").format(
        name=name, cause=cause, remedy=remedy
    )


def _withdraw(folder: Path, record: Record, name: str) -> Iterator[str]:
    """Remove a file, unless the learner has changed it."""
    path, handed_over = folder / name, record.files.pop(name)
    if path.is_file() and checksum(path.read_bytes()) == handed_over:
        path.unlink()
        for parent in Path(name).parents[:-2]:
            if not any((folder / parent).iterdir()):
                (folder / parent).rmdir()
        if is_lesson(name):
            yield _("Removed {name}, which is no longer in the course.").format(name=name)
    elif is_lesson(name) and path.exists():
        yield _("Kept your {name}, which is no longer in the course.").format(name=name)

"""Make the learner's own copy of a course or a hand-out, and bring it up to date. Nothing they typed is lost."""

import os
from collections.abc import Iterator
from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.i18n import ENGLISH, _, join_sentences, speaking
from lessonlib.learner import course_files
from lessonlib.learner.links import is_lesson
from lessonlib.learner.manifest import Files, LostManifest, Manifest, checksum, read_manifest, save_manifest
from lessonlib.learner.merging import merge
from lessonlib.learner.notebook_files import notebook_bytes, read_notebook, stamp_of
from lessonlib.learner.safe_changes import free_backup, locked, put, remove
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
            manifest = read_manifest(folder)
        except LostManifest:
            if not course:
                raise
            manifest = Manifest()
        if course and is_copy(course) and not is_copy(folder):
            manifest.language = read_manifest(course).language
        manifest.language = language or manifest.language
        source = course or manifest.course_path
        is_alone = manifest.handout and (source.resolve() == folder.resolve() or not (course or manifest.course))
        with speaking(manifest.language):
            if not is_alone and (course or source.is_dir()):
                return list(_update(folder, manifest, source))
            if manifest.handout and language:  # it holds every edition itself
                return list(_deliver_all(folder, manifest, manifest.originals))
            if is_alone:
                return [_("This is a hand-out. To update it from a newer one, add: --course THAT_FOLDER")]
            words = _("The course that this copy came from is no longer at {course}, so nothing was updated.")
            return [words.format(course=source)]


def _update(folder: Path, manifest: Manifest, course: Path) -> Iterator[str]:
    require_own_folder(folder, course)
    if is_copy(course) and (handout := read_manifest(course)).handout:
        files = _added_up(manifest, handout, course)
        words = _("Passed over {name}, which was changed in the hand-out after it was built. Tell your instructor.")
        yield from (words.format(name=name) for name in sorted(handout.files.keys() - files.keys()))
        withdrawn = manifest.files.keys() - files.keys() - handout.files.keys()
        if manifest.handout:  # the rest came from earlier hand-outs
            withdrawn &= {*handout.withdrawn, OLD_NOTICE}
        manifest.handout, manifest.originals = True, course_files.to_go_back_to(files)
    elif manifest.handout:
        words = _(
            "{folder} is a hand-out, and {course} is not. Update it from a folder made by lessonlib build --handout."
        )
        raise UserError(words.format(folder=folder, course=course))
    else:
        files = course_files.from_course(course, course_files.built_notebooks(course))
        withdrawn = manifest.files.keys() - files.keys()
    manifest.bind(course)
    for name in sorted(withdrawn):
        yield from _withdraw(folder, manifest, name)
    yield from _deliver_all(folder, manifest, files)


def _added_up(manifest: Manifest, handout: Manifest, place: Path) -> Files:
    """A hand-out's files, with the lessons and skills of earlier ones, as when each week has its own."""
    offered = course_files.from_handout(place, handout)
    if not any(map(is_lesson, offered)):
        words = _("The hand-out in {handout} is incomplete. Ask your instructor to build it again.")
        raise UserError(words.format(handout=place))
    replaced = {*handout.withdrawn, *offered}
    earlier = {name: old for name, old in manifest.originals.items() if course_files.english_name(name) not in replaced}
    return earlier | offered


def _withdraw(folder: Path, manifest: Manifest, name: str) -> Iterator[str]:
    """Remove a file, unless the learner has changed it."""
    path, handed_over = folder / name, manifest.files.pop(name)
    if path.is_file() and checksum(path.read_bytes()) == handed_over:
        remove(path)
        if is_lesson(name):
            yield _("Removed {name}, which is no longer in the course.").format(name=name)
    elif is_lesson(name) and path.exists():
        yield _("Kept your {name}, which is no longer in the course.").format(name=name)


def _deliver_all(folder: Path, manifest: Manifest, files: Files) -> Iterator[str]:
    if manifest.language != ENGLISH and not any(name.startswith(f"{manifest.language}/") for name in files):
        yield _("This course has no edition in that language, so its lessons are in English.")
    manifest.held_back = []
    save_manifest(folder, manifest)  # first too, so that a copy that is cut short knows its course
    for name, content in course_files.as_delivered(files, manifest.language).items():
        yield from _deliver(folder, manifest, name, content)
    save_manifest(folder, manifest)
    yield from map(why_held_back, manifest.held_back)


def _deliver(folder: Path, manifest: Manifest, name: str, content: bytes) -> Iterator[str]:
    path, handed_over = folder / name, manifest.files.get(name)
    is_new = checksum(content) != handed_over
    saved = path.read_bytes() if path.is_file() else b""
    old, new = (read_notebook(saved), read_notebook(content)) if is_lesson(name) and saved != content else (None, None)
    if not os.path.lexists(path) or saved == content:
        put(path, content)
    elif checksum(saved) == handed_over:
        put(path, content)
        yield _("Updated {name}, which you had not changed.").format(name=name)
    elif old and new and all("id" in cell for cell in new["cells"]):
        # The stamp knows best, since an open tab may have saved an older edition. But an editor may have dropped it.
        if stamp_of(old).edition != stamp_of(new).edition and (is_new or stamp_of(old).lesson):
            backup = free_backup(folder, name)
            has_edits = merge(old, new, backup)
            put(folder / backup, saved)
            if path.read_bytes() != saved:  # an open tab has saved it just now
                yield from _deliver(folder, manifest, name, content)
                return
            put(path, notebook_bytes(new))
            words = _(
                "Updated {name} and carried your work over. The old one is in {backup}. If it is open, choose File >"
                " Reload Notebook from Disk; or, to keep unsaved edits, save it with Overwrite and run this again."
            )
            edits = _("Your edits to the lesson's own cells are only in that backup.") if has_edits else ""
            yield join_sentences(words.format(name=name, backup=folder / backup), edits)
    elif is_new:
        manifest.held_back.append(name)
        return
    manifest.files[name] = checksum(content)


def why_held_back(name: str) -> str:
    words = _(
        "Kept your {name}, which is edited or cannot be read. The original has changed. To get the new one, rename"
        " yours, then run: lessonlib init"
    )
    return words.format(name=name)

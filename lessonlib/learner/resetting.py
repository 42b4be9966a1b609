"""Put one lesson or skill of a copy back as it was handed over."""

from pathlib import Path

from lessonlib.errors import UserError
from lessonlib.i18n import _
from lessonlib.learner.course_files import as_delivered, built_notebooks, files_under, from_handout, to_go_back_to
from lessonlib.learner.links import is_lesson
from lessonlib.learner.manifest import Files, checksum, read_manifest, save_manifest
from lessonlib.learner.safe_changes import free_backup, locked, put
from lessonlib.locations import is_copy, skills_folder


def originals(folder: Path) -> Files:
    """A copy's lessons and skills as they would be handed over now."""
    if not is_copy(folder):
        words = _("{folder} is not a working copy. Name yours with --dir, or make one with: lessonlib init")
        raise UserError(words.format(folder=folder))
    manifest, files = read_manifest(folder), {}
    if manifest.handout:
        files = to_go_back_to(from_handout(folder, manifest))
    elif (course := manifest.course_path).is_dir():
        files = built_notebooks(course) | files_under(skills_folder(course), "skills/")
    if not any(map(is_lesson, files)):
        words = _(
            "The original notebooks of {folder} are no longer there. Name the course or hand-out again: "
            "lessonlib init {folder} --course DIR"
        )
        raise UserError(words.format(folder=folder))
    return as_delivered(files, manifest.language)


def restore(folder: Path, name: str, files: Files) -> str:
    """`name` is a lesson's file or a skill's folder. Nothing is touched until the learner's own is safe in backups/."""
    path, said = folder / name, _("Restored {path}.").format(path=folder / name)
    wanted = {each: content for each, content in files.items() if Path(each).is_relative_to(name)}
    with locked(folder):
        manifest, backup = read_manifest(folder), free_backup(folder, name)
        own = {name: path.read_bytes()} if path.is_file() else files_under(path, f"{name}/")
        if own and own != wanted:
            for each, content in own.items():
                put(folder / backup / Path(each).relative_to(name), content)
            said += _(" Your last saved version is in {backup}.").format(backup=folder / backup)
        for each, content in wanted.items():
            put(folder / each, content)
            manifest.files[each] = checksum(content)
        for each in own.keys() - wanted.keys():
            if (folder / each).resolve().is_relative_to(path.resolve()):  # not what a link leads to
                (folder / each).unlink()
        manifest.held_back = [each for each in manifest.held_back if each not in wanted]
        save_manifest(folder, manifest)
    if not is_lesson(name):
        return said + _(" In a lesson that uses it, choose Run > Run All Cells.")
    return said + _(
        " If it is open, edits that you have not saved are only in that tab. Keep them with File > Save Notebook As,"
        " or drop them with File > Reload Notebook from Disk."
    )

"""Put one lesson or skill of a copy back as it was handed over."""

import shutil
from pathlib import Path

from lessonlib.i18n import _
from lessonlib.learner.materials import (
    Files,
    all_fresh,
    built_notebooks,
    english_name,
    files_under,
    from_handout,
    is_lesson,
)
from lessonlib.learner.record import checksum, free_backup, put, read_record, save_record
from lessonlib.locations import is_copy, skills_folder, stock_course


def original_notebooks(folder: Path) -> Files:
    if not is_copy(folder):
        raise ValueError(
            _("{folder} is not a working copy. Name yours with --dir, or make one with: lessonlib init").format(
                folder=folder
            )
        )
    record = read_record(folder)
    if record.handout:
        files = from_handout(folder, record)
        found = {name: files[name] for name in files if is_lesson(english_name(name))}
    else:
        found = built_notebooks(record.course_path) if record.course_path.is_dir() else {}
    if not found:
        raise ValueError(
            _(
                "The original notebooks of {folder} are no longer there. Name the course or hand-out again: "
                "lessonlib init {folder} --course DIR"
            ).format(folder=folder)
        )
    notebooks = all_fresh(dict(sorted(found.items())), record.language)
    for name, content in found.items():
        if record.handout and record.files.get(name) == checksum(content):  # release 1 handed it over unstamped
            notebooks[name] = content
    return notebooks


def original_skills(folder: Path) -> dict[str, Files]:
    """The files of each skill's folder, as they were handed over."""
    record = read_record(folder)
    files = {name: content for name, content in record.originals.items() if name.startswith("skills/")}
    course = stock_course() if record.handout else record.course_path
    for name, content in files_under(skills_folder(course), "skills/").items():
        # A hand-out of release 1 carries no skills of its own to go back to. Those that were the stock ones will do.
        if not record.handout or record.files.get(name) == checksum(content):
            files.setdefault(name, content)
    skills: dict[str, Files] = {}
    for name, content in files.items():
        skills.setdefault(name.split("/")[1], {})[name] = content
    return skills


def _restore(folder: Path, path: Path, originals: Files, is_changed: bool) -> str:
    """Put a file or a folder back, after moving the learner's own into backups/."""
    record, kept = read_record(folder), ""
    if path.exists() and is_changed:
        backup = free_backup(folder, path)
        backup.parent.mkdir(exist_ok=True)
        shutil.move(path, backup)
        kept = _(" Your last saved version is in {backup}.").format(backup=backup)
    for name, content in originals.items():
        put(folder / name, content)
        record.files[name] = checksum(content)
    save_record(folder, record)
    return _("Restored {path}.").format(path=path) + kept


def reset_lesson(folder: Path, name: str, content: bytes) -> str:
    path = folder / name
    is_changed = not path.is_file() or path.read_bytes() != content
    return _restore(folder, path, {name: content}, is_changed) + _(
        " If it is open, edits that you have not saved are only in that tab. Keep them with File > Save Notebook As,"
        " or drop them with File > Reload Notebook from Disk."
    )


def reset_skill(folder: Path, name: str, originals: Files) -> str:
    path = folder / "skills" / name
    restored = _restore(folder, path, originals, files_under(path, f"skills/{name}/") != originals)
    return restored + _(" In a lesson that uses it, choose Run > Run All Cells.")

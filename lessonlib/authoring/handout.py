"""Write a hand-out. After each build the folder holds what was built, and nothing else."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lessonlib.authoring.source import source_paths
from lessonlib.authoring.wheel import installer
from lessonlib.errors import UserError
from lessonlib.i18n import ENGLISH
from lessonlib.learner.links import is_lesson
from lessonlib.learner.materials import as_delivered, english_name, from_course, to_go_back_to
from lessonlib.learner.record import LOCK, Files, Record, Unbound, checksum, put, read_record, save_record
from lessonlib.learner.working_copy import require_own_folder
from lessonlib.locations import is_copy
from lessonlib.markers import RECORD
from lessonlib.messages.json_values import shorten

SECRET = re.compile(rb"(?:#|==) *BEGIN[ _]+(SOLUTION|HIDDEN[ _]+TESTS|MARK[ _]+SCHEME)", re.I)
LEFT_ALONE = (RECORD, LOCK, ".git", ".gitignore", ".gitattributes")


def require_place_for_handout(folder: Path, course: Path) -> None:
    require_own_folder(folder, course)
    if course.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"{folder} holds the course, solutions and all. Give --handout a folder of its own.")
    if not is_copy(folder) and _contents(folder):
        raise UserError(
            f"{folder} holds other files, such as {_contents(folder)[0]}, which learners would get too."
            " Give --handout a new or empty folder."
        )


def make_handout(folder: Path, course: Path, notebooks: Files, language: str = ENGLISH) -> list[str]:
    """Lessons that it already holds stay, as long as they have a source. It opens in `language`, and holds all."""
    earlier = Record()
    with suppress(Unbound):
        earlier = read_record(folder)
    unbuilt = {f"{path.stem}.ipynb" for path in source_paths(course)} - notebooks.keys()
    staying = {name: content for name, content in earlier.originals.items() if english_name(name) in unbuilt}
    files = from_course(course, staying | notebooks)
    for name, content in files.items():
        if name not in notebooks and (secret := SECRET.search(content)):
            fix = f"Run: lessonlib build {name} --handout {folder}" if is_lesson(name) else "Move it out of the course."
            raise UserError(f"{name} has a {secret[1].decode()} block, which learners would get. {fix}")
    delivered = as_delivered(files | installer(), language)
    withdrawn = sorted({*earlier.withdrawn, *earlier.files} - delivered.keys())
    checksums = {name: checksum(content) for name, content in delivered.items()}
    save_record(folder, replace(earlier, handout=True, course=""))
    notices = _clear(folder, earlier, checksums)
    for name, content in delivered.items():
        put(folder / name, content)
    record = Record(
        handout=True, files=checksums, originals=to_go_back_to(files), withdrawn=withdrawn, language=language
    )
    save_record(folder, record)
    gone = [name for name in withdrawn if name in earlier.files and is_lesson(name)]
    return notices + [f"Took {name} out of the hand-out." for name in gone]


def _contents(folder: Path) -> list[str]:
    """Every file and link. A link to a folder is not followed."""
    found = []
    for place, folders, files in os.walk(folder):
        if place == str(folder):
            folders[:] = [name for name in folders if name not in LEFT_ALONE]
            files = [name for name in files if name not in LEFT_ALONE]
        links = [name for name in folders if Path(place, name).is_symlink()]
        found += [Path(place, name).relative_to(folder).as_posix() for name in files + links]
    return sorted(found)


def _clear(folder: Path, earlier: Record, checksums: dict[str, str]) -> list[str]:
    """Remove what only an earlier build wrote. What no build wrote may hold answers, so it is moved away."""
    strays = []
    for name in _contents(folder):
        path = folder / name
        found = checksum(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
        if found == checksums.get(name):
            continue
        if found == earlier.files.get(name):
            path.unlink()
        else:
            strays.append(name)
    notices = []
    if strays:
        # Only its owner can read this folder, which matters where the hand-out's parent is shared.
        aside = Path(tempfile.mkdtemp(prefix=f"{folder.resolve().name}-set-aside-", dir=folder.resolve().parent))
        for name in strays:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder / name, aside / name)
        listed = shorten(", ".join(strays), 300)
        notices.append(f"Moved what was changed or added in the hand-out to {aside}, out of learners' reach: {listed}")
    for place, _folders, _files in os.walk(folder, topdown=False):
        if ".git" not in Path(place).relative_to(folder).parts and not os.listdir(place):
            os.rmdir(place)
    return notices

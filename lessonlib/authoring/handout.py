"""Write a hand-out. After each build the folder holds what was built, and nothing else."""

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
from lessonlib.learner.course_files import as_delivered, english_name, from_course, to_go_back_to
from lessonlib.learner.links import is_lesson
from lessonlib.learner.manifest import Files, LostManifest, Manifest, checksum, read_manifest, save_manifest
from lessonlib.learner.safe_changes import LOCK, put, remove
from lessonlib.learner.working_copy import require_own_folder
from lessonlib.locations import is_copy
from lessonlib.manifest_file import MANIFEST
from lessonlib.messages.json_values import shorten

SECRET = re.compile(rb"(?:#|==) *BEGIN[ _]+(SOLUTION|HIDDEN[ _]+TESTS|MARK[ _]+SCHEME)", re.I)
LEFT_ALONE = (MANIFEST, LOCK, ".git", ".gitignore", ".gitattributes")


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
    earlier = Manifest()
    with suppress(LostManifest):
        earlier = read_manifest(folder)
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
    save_manifest(folder, replace(earlier, handout=True, course=""))  # first too, in case this is cut short
    notices = _clear(folder, earlier.files, checksums)
    for name, content in delivered.items():
        put(folder / name, content)
    built = Manifest(handout=True, language=language, withdrawn=withdrawn, files=checksums)
    save_manifest(folder, replace(built, originals=to_go_back_to(files)))
    gone = [name for name in withdrawn if name in earlier.files and is_lesson(name)]
    return notices + [f"Took {name} out of the hand-out." for name in gone]


def _contents(folder: Path) -> list[str]:
    """Every file and link. A link to a folder is not followed."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.as_posix() for path in found if path.parts[0] not in LEFT_ALONE)


def _clear(folder: Path, earlier: dict[str, str], now: dict[str, str]) -> list[str]:
    """Remove what only an earlier build wrote. What no build wrote may hold answers, so it is moved away."""
    strays = []
    for name in _contents(folder):
        path = folder / name
        found = checksum(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""
        if found not in (now.get(name), earlier.get(name)):
            strays.append(name)
        elif name not in now:
            remove(path)
    if not strays:
        return []
    # Only its owner can read this folder, which matters where the hand-out's parent is shared.
    aside = Path(tempfile.mkdtemp(prefix=f"{folder.resolve().name}-set-aside-", dir=folder.resolve().parent))
    for name in strays:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder / name, aside / name)
        remove(folder / name)  # for the folders that it leaves empty
    listed = shorten(", ".join(strays), 300)
    return [f"Moved what was changed or added in the hand-out to {aside}, out of learners' reach: {listed}"]

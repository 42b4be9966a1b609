"""The learner's own copy of the course. An edit is never overwritten."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from lessonlib.locations import MARKER, data_folders, skills_folder, stock_course
from lessonlib.trace.files import write_atomically

VERSION = 1
ORIGINALS = ".originals"  # a hand-out has no course to go back to, so it carries its own


@dataclass
class Marker:
    version: int = VERSION
    course: str = ""  # empty for the packaged course
    handout: bool = False
    files: dict[str, str] = field(default_factory=dict)  # each file's checksum as it was handed over

    @property
    def course_path(self) -> Path:
        return Path(os.fsdecode(self.course.encode(errors="surrogateescape"))) if self.course else stock_course()


def read_marker(folder: Path) -> Marker:
    if not (folder / MARKER).exists():
        return Marker()
    try:
        stored = json.loads((folder / MARKER).read_text(encoding="utf-8-sig"))
        if stored["version"] > VERSION:
            raise RuntimeError(f"{folder} was made by a newer lessonlib. Upgrade lessonlib to use it.")
        return Marker(stored["version"], str(stored["course"]), bool(stored["handout"]), dict(stored["files"]))
    except (ValueError, LookupError, TypeError):
        raise ValueError(
            f"{folder / MARKER} is damaged. Delete it and run this again; your files will be kept."
        ) from None


def course_of(folder: Path) -> Path:
    return read_marker(folder).course_path if (folder / MARKER).is_file() else folder


def files_under(folder: Path, prefix: str) -> dict[str, bytes]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    wanted = (path for path in paths if not {"__pycache__", ".ipynb_checkpoints", ".git"} & set(path.parts))
    return {f"{prefix}{path.as_posix()}": (folder / path).read_bytes() for path in wanted}


def materials(course: Path) -> dict[str, bytes]:
    found = files_under(skills_folder(course), "skills/")
    for folder in reversed(data_folders(course)):
        found |= files_under(folder, "data/")
    return found


def built_notebooks(course: Path) -> dict[str, bytes]:
    if not (paths := sorted((course / "notebooks").glob("*.ipynb"))):
        raise ValueError(f"{course} has no built notebooks. Check the path, or run: lessonlib build --course {course}")
    return {path.name: path.read_bytes() for path in paths}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _put(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, [content])


def _save(folder: Path, marker: Marker) -> None:
    _put(folder / MARKER, json.dumps(asdict(marker), indent=1).encode())


def _sync(folder: Path, originals: dict[str, bytes], marker: Marker) -> list[str]:
    if folder.is_file() or (folder / "notebooks" / "source").is_dir() or (folder / "source").is_dir():
        raise ValueError(f"{folder} is a file or a course. Choose a folder of its own for the working copy.")
    notices = []
    for name, content in originals.items():
        path, original, given = folder / name, _checksum(content), marker.files.get(name)
        current = _checksum(path.read_bytes()) if path.is_file() else "taken" if os.path.lexists(path) else None
        if current in (None, given, original):
            if current != original:
                _put(path, content)
                notices += [f"Updated {name}, which you had not changed."] if current else []
            marker.files[name] = original
        elif given != original:
            remedy = (
                f"lessonlib reset {name.removesuffix('.ipynb')} --dir {folder}"
                if "/" not in name
                else "move yours away, and run this again"
            )
            notices.append(f"Kept your {name}. The original has changed; to get it: {remedy}")
    _save(folder, marker)
    return notices


def make_working_copy(folder: Path, course: Path | None) -> list[str]:
    """Create or refresh it, and return what the learner should know."""
    marker = read_marker(folder)
    if marker.handout:
        return []
    if course and course.resolve() != stock_course():
        marker.course = os.fsencode(course.resolve()).decode(errors="surrogateescape")
    elif course:
        marker.course = ""
    elif not marker.course_path.is_dir():
        return [f"The course that this copy came from is no longer at {marker.course}, so nothing was updated."]
    return _sync(folder, built_notebooks(marker.course_path) | materials(marker.course_path), marker)


def make_handout(folder: Path, course: Path, notebooks: dict[str, bytes]) -> list[str]:
    marker = Marker(handout=True, files=read_marker(folder).files)
    notices = _sync(folder, notebooks | materials(course), marker)
    for name, content in notebooks.items():
        _put(folder / ORIGINALS / name, content)
    return notices


def original_notebooks(folder: Path) -> list[Path]:
    if not (folder / MARKER).is_file():
        raise ValueError(f"{folder} is not a working copy. Name yours with --dir, or make one with: lessonlib init")
    marker = read_marker(folder)
    place = folder / ORIGINALS if marker.handout else marker.course_path / "notebooks"
    if not (paths := sorted(place.glob("*.ipynb"))):
        raise ValueError(f"The original notebooks are no longer in {place}. Put them back, or ask your instructor.")
    return paths


def reset(folder: Path, original: Path) -> str:
    path, content, kept = folder / original.name, original.read_bytes(), ""
    if path.exists() and path.read_bytes() != content:
        names = (folder / "backups" / f"{path.stem}.{n}.ipynb" for n in count(1))
        backup = next(name for name in names if not name.exists())
        backup.parent.mkdir(exist_ok=True)
        shutil.copy2(path, backup)
        kept = f" Your version is in {backup}."
    _put(path, content)
    marker = read_marker(folder)
    marker.files[path.name] = _checksum(content)
    _save(folder, marker)
    return f"Restored {path}.{kept} If it is open, choose File > Reload Notebook from Disk."


def adopt(folder: Path) -> None:
    """Copy the packaged course, sources and all, for an instructor to change."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ValueError(f"{folder} is not empty. Choose a new folder for the course.")
    for part in ("notebooks", "skills"):
        for name, content in files_under(stock_course() / part, f"{part}/").items():
            _put(folder / name, content)
